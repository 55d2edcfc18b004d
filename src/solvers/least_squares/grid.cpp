// With the band matrices T and P, and the rows H of one group, each problem is
//
//   (T + ridge·P + (c − 1)·HᵀH)·u = b.
//
// With R = (T + ridge·P)⁻¹ and Z = H·R·Hᵀ,
//
//   u = R·(b + Hᵀy)  where  (I + (c − 1)·Z)·y = (1 − c)·H·R·b.
//
// These systems differ only by a shift, so one Lanczos run on Z serves every c. The eigenvalues of
// Z lie in [0, 1), so the steps needed depend on c, and not on how badly T is conditioned.
#include "solvers/least_squares/grid.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <tuple>

#include "compute/parallel.hpp"
#include "solvers/least_squares/padded_products.hpp"

namespace twinplane {
namespace {

using linalg::Op;

// Of the residual, relative to the first and times max(c, 1/c), which is how far it can move a
// plane.
constexpr double kPlaneTolerance = 2e-8;
// Several times what the most extreme c needs.
constexpr Index kMostShiftedSteps = 5000;
// So many runs advance together, which makes a step two matrix products.
constexpr std::size_t kMostRuns = 64;

/// A problem divided by its common factor, with b = Σ pull_g·sum_g. Its plane is scale·u.
struct Form {
  Index problem;
  Index group;  ///< Whose rows are H.
  double ridge;
  double c;
  double level;  ///< Taken off all targets, for a free bias to carry.
  double scale = 0;
  std::vector<double> pulls{};
};

/// Rounds away the last bits, so that numbers which differ only by rounding share a Lanczos run.
double snapped(double value) {
  int exponent = 0;
  const double fraction = std::frexp(value, &exponent);
  return std::ldexp(std::round(fraction * 0x1p44), exponent - 44);
}

/// The groups that could be the odd one out: a lone far one, then a lone near one.
std::vector<Index> odd_groups(const LeastSquares& problem) {
  std::vector<Index> odd;
  for (const bool near : {false, true}) {
    const auto is_such = [&](double target) { return (target == 0) == near; };
    if (std::ranges::count_if(problem.targets, is_such) == 1)
      odd.push_back(std::ranges::find_if(problem.targets, is_such) - problem.targets.begin());
  }
  return odd;
}

/// With the odd group of the least `price` as H.
std::optional<Form> to_form(const LeastSquaresJob& job, Index at, const ReducedGram& reduced,
                            double eigenvalue, const auto& price) {
  const LeastSquares& problem = job.problems[at];
  const std::vector<Index> groups = odd_groups(problem);
  if (groups.empty()) return std::nullopt;
  const Index odd = std::ranges::min(groups, {}, price);
  const Index other = odd == 0 ? 1 : 0;
  const auto relative = [&](Index g) { return problem.factors[g] / reduced.factors[g]; };
  const double common = relative(other);
  // So the two planes of a pair, which are mirror images, share their runs.
  const double level = reduced.frees_bias ? problem.targets[other] : 0;
  Form form{at, odd, snapped(problem.ridge / common), relative(odd) / common, level};
  for (Index g = 0; g < std::ssize(reduced.factors); ++g) {
    if (g != odd && std::abs(relative(g) - common) > 1e-14 * common) return std::nullopt;
    form.pulls.push_back(relative(g) / common * (problem.targets[g] - level));
    if (std::abs(form.pulls.back()) > std::abs(form.scale)) form.scale = form.pulls.back();
  }
  const double rounding = std::numeric_limits<double>::epsilon() * eigenvalue;
  const bool accurate = rounding <= 1e-4 * std::min(form.ridge, form.ridge / form.c);
  const bool converges_soon = form.c >= 0x1p-13 && form.c <= 0x1p13;
  if (!accurate || !converges_soon || form.scale == 0) return std::nullopt;
  for (double& pull : form.pulls) pull = snapped(pull / form.scale);
  return form;
}

/// Solves forms that differ only in c and scale. It follows the residual of each by the recurrence
/// of conjugate gradients. Like them it needs no orthogonal basis, and keeping one costs more than
/// the steps that it saves.
class LanczosRun {
 public:
  LanczosRun(const ReducedGram& reduced, std::span<const Form> forms)
      : length_(reduced.group(forms[0].group).cols),
        side_(reduced.gram.size()),
        inverse_(reduced.gram.plus(forms[0].ridge, reduced.penalty), 0) {
    linalg::multiply(reduced.group_sums, Op::transposed, forms[0].pulls, side_);
    for (const Form& form : forms) shifts_.push_back({form.c - 1, std::max(form.c, 1 / form.c)});
  }

  bool is_done() const { return is_done_; }
  std::span<const double> side() const { return side_; }
  std::span<const double> newest() const { return std::span(basis_).last(length_); }
  /// Replaces the start of x by R times it.
  void apply_inverse(std::span<double> x) const { inverse_.solve(x.first(side_.size())); }

  /// Takes H·R·b at first, and then each Z·newest(). It overwrites them.
  void step(std::span<double> image) {
    if (!basis_.empty()) {
      const linalg::ConstBlock basis(basis_.data(), std::ssize(alphas_) + 1, length_);
      if (basis.rows > 1) linalg::add_scaled(-betas_.back(), basis.row(basis.rows - 2), image);
      alphas_.push_back(linalg::dot(newest(), image));
      linalg::add_scaled(-alphas_.back(), newest(), image);
    }
    betas_.push_back(std::sqrt(linalg::dot(image, image)));
    is_done_ = alphas_.empty() ? betas_[0] == 0 : follow_residuals();
    if (is_done_) return;
    basis_.resize(basis_.size() + length_, 0);
    linalg::add_scaled(1 / betas_.back(), image, std::span(basis_).last(length_));
  }

  /// Writes a row for each form, where there are zeros. That of a failed run is NaN.
  void write_solutions(linalg::Block y) const {
    const Index steps = std::ssize(alphas_);
    if (steps == 0) return;
    Matrix coefficients(y.rows, steps, has_failed_ ? NAN : 0);
    Pentadiagonal projected(steps);
    for (Index i = 0; i < y.rows; ++i) {
      const double slope = shifts_[i].slope;
      for (Index j = 0; j < steps; ++j) {
        projected.diagonal[j] = slope * alphas_[j];
        projected.first[j] = j + 1 < steps ? slope * betas_[j + 1] : 0;
      }
      coefficients(i, 0) -= slope * betas_[0];
      BandSolver(projected, 1).solve(coefficients.row(i));
    }
    linalg::multiply(coefficients, Op::plain, {basis_.data(), steps, length_}, Op::plain, y);
  }

 private:
  struct Shift {
    double slope;
    double residual;
    double pivot = 1;
  };

  /// Whether the run is over.
  bool follow_residuals() {
    const Index steps = std::ssize(alphas_);
    has_failed_ = steps == kMostShiftedSteps;
    for (Shift& shift : shifts_) {
      const double coupling = steps > 1 ? shift.slope * betas_[steps - 1] : 0;
      shift.pivot = 1 + shift.slope * alphas_.back() - coupling * coupling / shift.pivot;
      shift.residual *= std::abs(shift.slope * betas_.back() / shift.pivot);
      has_failed_ = has_failed_ || !(shift.pivot > 0 && std::isfinite(shift.residual));
    }
    return has_failed_ ||
           std::ranges::max(shifts_, {}, &Shift::residual).residual <= kPlaneTolerance;
  }

  Index length_;
  std::vector<double> side_;
  BandSolver inverse_;
  std::vector<Shift> shifts_;
  std::vector<double> basis_;
  std::vector<double> alphas_;
  std::vector<double> betas_;  // The first is the length of the start.
  bool is_done_ = false;
  bool has_failed_ = false;
};

void advance_together(Context& context, linalg::ConstBlock h_transposed,
                      std::span<LanczosRun> runs) {
  const Matrix tall = padded_copy(h_transposed, Op::plain);
  const Matrix flat = padded_copy(h_transposed, Op::transposed);
  std::vector<LanczosRun*> active;
  for (LanczosRun& run : runs) active.push_back(&run);
  const auto stack = [&](auto vector_of, Index width) {
    Matrix vectors(std::ssize(active), width, 0);
    for (Index i = 0; i < vectors.rows(); ++i)
      std::ranges::copy((active[i]->*vector_of)(), &vectors(i, 0));
    return vectors;
  };
  for (Matrix vectors = stack(&LanczosRun::side, flat.cols());;) {
    context.checkpoint();
    for (Index i = 0; i < vectors.rows(); ++i) active[i]->apply_inverse(vectors.row(i));
    Matrix images = padded_products(flat, vectors);
    for (Index i = 0; i < images.rows(); ++i) active[i]->step(images.row(i).first(flat.rows()));
    std::erase_if(active, std::mem_fn(&LanczosRun::is_done));
    if (active.empty()) return;
    vectors = padded_products(tall, stack(&LanczosRun::newest, tall.cols()));
  }
}

/// The forms of some runs on one group.
using Batch = std::vector<std::span<const Form>>;

void solve_batch(Context& context, const ReducedGram& reduced, const Batch& batch,
                 std::span<SolvedPlane> planes) {
  const linalg::ConstBlock h_transposed = reduced.group(batch[0][0].group);
  std::vector<LanczosRun> runs;
  std::vector<std::pair<const Form*, Index>> forms;  // Each with its run.
  for (const std::span<const Form> alike : batch) {
    for (const Form& form : alike) forms.emplace_back(&form, std::ssize(runs));
    runs.emplace_back(reduced, alike);
  }
  advance_together(context, h_transposed, runs);

  Matrix y(std::ssize(forms), h_transposed.cols, 0);
  for (Index at = 0, row = 0; row < y.rows(); row += std::ssize(batch[at++]))
    runs[at].write_solutions(linalg::Block(y).row_range(row, row + std::ssize(batch[at])));
  Matrix u(y.rows(), h_transposed.rows);
  linalg::multiply(context, y, Op::plain, h_transposed, Op::transposed, u);
  for (Index row = 0; row < u.rows(); ++row) {
    const auto [form, run] = forms[row];
    linalg::add_scaled(1, runs[run].side(), u.row(row));
    runs[run].apply_inverse(u.row(row));
    for (double& value : u.row(row)) value *= form->scale;
  }
  Matrix unrotated(u.rows(), u.cols());
  linalg::multiply(context, u, Op::plain, reduced.rotation, Op::plain, unrotated);
  for (Index row = 0; row < u.rows(); ++row) {
    const std::span<const double> found = unrotated.row(row);
    if (!std::isfinite(linalg::dot(found, found))) continue;
    const Form& form = *forms[row].first;
    SolvedPlane& plane = planes[form.problem];
    plane = {{found.begin() + 1, found.end()}, found[0] + form.level, {.solver = "lanczos"}};
    if (reduced.metric.size() > 0)
      plane.norm = std::sqrt(std::max(reduced.metric.quadratic_form(u.row(row)), 0.0));
  }
}

}  // namespace

Index grid_savings(const LeastSquaresJob& job, std::span<const double> factors, double eigenvalue) {
  const ReducedGram unreduced{false, {factors.begin(), factors.end()}};
  std::vector<Index> suited = job.open();
  std::erase_if(suited, [&](Index at) {
    return !to_form(job, at, unreduced, eigenvalue, [](Index /*group*/) { return 0; });
  });
  return job.factorisations(suited);
}

void solve_by_grid(Context& context, const ReducedGram& reduced, const LeastSquaresJob& job) {
  const double eigenvalue = reduced.gram.largest_row_sum();
  std::map<std::tuple<Index, std::vector<double>, double>, std::vector<Form>> runs;
  for (const Index at : job.open()) {
    // A near group as H takes more runs, as the ridge then changes with C, unless it shares them.
    const auto price = [&](Index g) {
      const bool takes_more = job.problems[at].targets[g] == 0 && !reduced.frees_bias;
      return std::pair(reduced.group(g).cols * (takes_more ? 1.25 : 1), g);
    };
    if (const std::optional<Form> form = to_form(job, at, reduced, eigenvalue, price))
      runs[{form->group, form->pulls, form->ridge}].push_back(*form);
  }
  std::vector<Batch> batches;
  for (const auto& [key, forms] : runs) {
    const bool joins = !batches.empty() && batches.back()[0][0].group == forms[0].group &&
                       batches.back().size() < kMostRuns;
    (joins ? batches.back() : batches.emplace_back()).emplace_back(forms);
  }
  parallel_for(context, std::ssize(batches),
               [&](Index at, int) { solve_batch(context, reduced, batches[at], job.planes); });
}

}  // namespace twinplane
