#include "solvers/linear/l1_solver.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "compute/random.hpp"
#include "solvers/certificate.hpp"
#include "solvers/plane/pivoting.hpp"
#include "solvers/plane/smooth_problem.hpp"

namespace twinplane {
namespace {

// Rows this far beyond their margin are left to the line search.
constexpr double kLassoReach = 0.05;
// The pull of a column with values beyond this swings with every step along another, and says
// little of how far a lasso has come.
constexpr double kLargeColumn = 1e4;

/// Each proximal Newton step from u searches along the way to the v of
///
///   minimise  ½ (v − u)ᵀH(v − u) − pull·(v − u) + price·‖v‖₁,   H = Σ weight·z·zᵀ
struct Lasso {
  std::span<const double> u;
  std::span<const double> pull;
  double price = 1;
  double accuracy = 0;  ///< The violation of the KKT conditions that may remain.
};

/// From the lower triangle of H, whose diagonal has the rounding errors `noise`. It is exact,
/// however badly H is conditioned.
std::vector<double> solve_lasso_by_pivots(Context& context, const Lasso& lasso, Matrix curvature,
                                          std::span<const double> noise) {
  const Index order = curvature.rows();
  linalg::symmetrize(curvature);
  for (Index j = 0; j < order; ++j) curvature(j, j) += noise[j];
  Pivoting pivoting(curvature, noise, order, {lasso.u.begin(), lasso.u.end()},
                    {lasso.pull.begin(), lasso.pull.end()});
  pivoting.set_ranges(std::vector(
      order, Loss{.softness = 0, .dead_below = lasso.price, .dead_above = lasso.price}));
  constexpr Index kMostRounds = 200;
  for (Index round = 0; round < kMostRounds && pivoting.violation() > lasso.accuracy; ++round) {
    context.checkpoint();
    if (context.out_of_time()) break;
    pivoting.advance();
  }
  return pivoting.shares();
}

/// The columns that u uses, and as many again of those that most want to be used.
std::vector<Index> working_columns(const Lasso& lasso) {
  constexpr Index kFewestNew = 100;
  std::vector<Index> chosen;
  std::vector<Index> others;
  for (Index j = 0; j < std::ssize(lasso.u); ++j) {
    if (lasso.u[j] != 0) {
      chosen.push_back(j);
    } else if (std::abs(lasso.pull[j]) > lasso.price) {
      others.push_back(j);
    }
  }
  const auto end =
      others.begin() + std::min(std::ssize(others), std::max(kFewestNew, std::ssize(chosen)));
  std::ranges::nth_element(others, end, {},
                           [&](Index j) { return std::pair(-std::abs(lasso.pull[j]), j); });
  chosen.insert(chosen.end(), others.begin(), end);
  std::ranges::sort(chosen);
  return chosen;
}

/// A column of the design is its stored values plus `constant` in every row.
struct LassoColumn {
  Index feature;
  Index begin;  // Of its stored values.
  Index end;
  double value;
  double constant;
  double curvature = 0;  // At most.
  double last_value = 0;
};

/// Minimises a quadratic above the objective along one column. Returns the violation that it met.
double update_column(LassoColumn& column, const SparseMatrix& stored,
                     std::span<const double> scales, double price, std::span<double> residuals) {
  const double* values = stored.values.data();
  const std::int32_t* places = stored.columns.data();
  // Two sums take turns, so that neither waits for itself. r + |r| is 2·max(0, r).
  double pull = 0;
  double other = 0;
  const auto take = [&](double value, double r) {
    pull = std::exchange(other, pull + value * (r + std::abs(r)));
  };
  for (Index at = column.begin; at < column.end; ++at) take(values[at], residuals[places[at]]);
  if (column.constant != 0) {
    for (std::size_t i = 0; i < scales.size(); ++i) take(column.constant * scales[i], residuals[i]);
  }
  const double free = (pull + other) / 2 + column.curvature * column.value;
  const double value = (free - std::clamp(free, -price, price)) / column.curvature;
  const double change = value - std::exchange(column.value, value);
  if (change == 0) return 0;
  for (Index at = column.begin; at < column.end; ++at) residuals[places[at]] -= change * values[at];
  if (column.constant != 0) linalg::add_scaled(-change * column.constant, scales, residuals);
  return std::abs(change) * column.curvature;
}

/// By coordinate descent over the columns that u uses and those that pull hardest. It needs no H:
/// the rows inside or near their margins keep their true loss. The design must have no factors.
std::vector<double> solve_lasso_by_coordinates(const PlaneTask& task, const Lasso& lasso,
                                               std::span<const double> all_residuals) {
  // Rows are scaled by their signs and the roots of their costs, so that each loss is ½max(0, r)².
  const Design& design = *task.design;
  std::vector<Index> rows;
  std::vector<double> scales;
  std::vector<double> residuals;
  for (Index i = 0; i < task.size(); ++i) {
    if (all_residuals[i] <= -kLassoReach) continue;
    rows.push_back(task.rows[i]);
    scales.push_back(task.signs[i] * std::sqrt(task.costs[i]));
    residuals.push_back(all_residuals[i] * std::abs(scales.back()));
  }
  const double total_cost = linalg::dot(scales, scales);
  const std::vector<Index> chosen = working_columns(lasso);
  const SparseMatrix stored = design.stored_columns(chosen, rows, scales);
  std::vector<LassoColumn> columns;

  for (Index k = 0; k < std::ssize(chosen); ++k) {
    const Index j = chosen[k];
    const double constant = j == design.features()    ? design.bias_feature()
                            : design.centre().empty() ? 0
                                                      : -design.centre()[j];
    double curvature = constant * constant * total_cost;
    for (Index at = stored.row_starts[k]; at < stored.row_starts[k + 1]; ++at) {
      curvature +=
          stored.values[at] * (stored.values[at] + 2 * constant * scales[stored.columns[at]]);
    }
    columns.push_back({j, stored.row_starts[k], stored.row_starts[k + 1], lasso.u[j], constant,
                       std::max(1e-100, curvature)});
  }

  // Neighbouring columns are often alike, but momentum needs the same order in every sweep.
  Random(1).shuffle(columns);
  std::vector<double> last_residuals = residuals;
  double last_objective = kUnbounded;
  double age = 0;  // Of the momentum.

  constexpr int kMostSweeps = 300;
  for (int sweep = 1;; ++sweep) {
    task.context.checkpoint();
    double violation = 0;
    for (LassoColumn& column : columns) {
      const double met = update_column(column, stored, scales, lasso.price, residuals);
      if (column.curvature < kLargeColumn * kLargeColumn * total_cost)
        violation = std::max(violation, met);
    }
    if (violation <= lasso.accuracy || sweep == kMostSweeps || task.context.out_of_time()) break;

    // Nesterov's momentum, started afresh whenever it has carried too far.
    double objective = 0;
    for (const double r : residuals) objective += (r + std::abs(r)) * r / 4;
    for (const LassoColumn& column : columns) objective += lasso.price * std::abs(column.value);
    age = objective < last_objective ? age + 1 : 1;
    last_objective = objective;

    const double momentum = (age - 1) / (age + 2);
    const auto carry = [&](double& value, double& last) {
      const double move = value - last;
      last = value;
      value += momentum * move;
    };
    for (LassoColumn& column : columns) carry(column.value, column.last_value);
    for (std::size_t i = 0; i < rows.size(); ++i) carry(residuals[i], last_residuals[i]);
  }
  std::vector<double> v(lasso.u.size());
  for (const LassoColumn& column : columns) v[column.feature] = column.value;
  return v;
}

double l1_norm(std::span<const double> u) {
  return std::transform_reduce(u.begin(), u.end(), 0.0, std::plus(),
                               [](double value) { return std::abs(value); });
}

/// The most by which the KKT conditions fail at a price of 1, and the largest pull.
std::pair<double, double> l1_violation(std::span<const double> u, std::span<const double> pull) {
  double violation = 0;
  double largest = 0;
  for (std::size_t j = 0; j < u.size(); ++j) {
    largest = std::max(largest, std::abs(pull[j]));
    if (u[j] != 0) violation = std::max(violation, std::abs(pull[j] - std::copysign(1.0, u[j])));
  }
  return {std::max(violation, largest - 1), largest};
}

/// The columns' pulls, as far as double precision can tell them. A column as large as a time stamp
/// pulls by far more than its price when f moves by a single rounding error.
class Pulls {
 public:
  explicit Pulls(const PlaneTask& task) : sizes_(task.design->size()) {
    const Index count = std::min<Index>(task.size(), 8);
    Matrix row(1, std::ssize(sizes_));
    for (Index k = 0; k < count; ++k) {
      task.design->gather(task.rows.subspan(k * task.size() / count, 1), std::array{1.0 / count},
                          row);
      for (Index j = 0; j < row.cols(); ++j) sizes_[j] += std::abs(row(0, j));
    }
  }

  /// Each is moved towards what the KKT conditions ask of it, by no more than its rounding error.
  std::vector<double> at(const SmoothProblem& point, double price = 1) const {
    const std::vector<double>& u = point.u();
    double terms = 1;  // The size of what adds up to a residual.
    for (std::size_t j = 0; j < u.size(); ++j) terms += std::abs(u[j]) * sizes_[j];
    const double cost = curved_cost(point);
    std::vector<double> pull = point.descent();
    for (std::size_t j = 0; j < u.size(); ++j) {
      const double error = kRounding * terms * cost * sizes_[j];
      const double asked =
          u[j] != 0 ? std::copysign(price, u[j]) : std::clamp(pull[j], -price, price);
      pull[j] = std::clamp(asked, pull[j] - error, pull[j] + error);
    }
    return pull;
  }

  /// Minimises along the largest column, if a sweep of coordinates leaves its pull far off.
  void settle_largest(SmoothProblem& point, double price) const {
    const auto j = std::ranges::max_element(sizes_) - sizes_.begin();
    for (int round = 0; round < 10 && sizes_[j] > kLargeColumn; ++round) {
      const double pull = at(point, price)[j];
      const double paid = std::copysign(price, point.u()[j] != 0 ? point.u()[j] : pull);
      if (pull == paid || (point.u()[j] == 0 && std::abs(pull) < price)) return;
      // Too long, for the line search to cut.
      std::vector<double> step(sizes_.size());
      step[j] = 100 * (pull - paid) / ((curved_cost(point) + 1e-100) * sizes_[j] * sizes_[j]);
      point.advance(step, paid * step[j]);
    }
  }

 private:
  static constexpr double kRounding = 4e-15;

  static double curved_cost(const SmoothProblem& point) {
    return std::reduce(point.rows().weights.begin(), point.rows().weights.end());
  }

  std::vector<double> sizes_;  // Of each column's values.
};

/// The dual point is the slopes, shrunk until no column pulls harder than its price.
FitCertificate certify_l1(const PlaneTask& task, const SmoothProblem& point,
                          std::span<const double> pull) {
  const double shrink = 1 / std::max(1.0, l1_violation(point.u(), pull).second);
  const double penalty = l1_norm(point.u());
  const GapEstimate estimate = task.estimate(point.rows().residuals, point.rows().slopes, penalty);
  const double gap =
      penalty - shrink * linalg::dot(pull, point.u()) + std::pow(1 - shrink, 2) * estimate.loss;
  return {estimate.objective, std::max(gap / estimate.objective, 0.0)};
}

}  // namespace

PlaneSolution solve_l1(Context& context, const PlaneProblem& problem, const PlaneRequest& request,
                       std::vector<double>& u) {
  const Design design(context, problem);
  PlaneTask task = far_task(context, design, problem, request);
  task.ridge = 0;
  u.resize(design.size());
  const bool by_pivots = plans_l1_by_pivots(context, design, task.size());
  SmoothProblem point(task, u);
  const Pulls pulls(task);
  const Index allowed = request.max_iterations < 0 ? kMostIterations : request.max_iterations;
  constexpr int kMostIdleSteps = 10;
  SolveReport report{.solver = by_pivots ? "newton by pivoting" : "newton by coordinates",
                     .stop = Stop::stalled};
  double least_objective = kUnbounded;
  std::vector<double> noise(by_pivots ? design.size() : 0, 1e-100);
  double price = 1;
  // The residuals gather rounding errors from step to step, so only fresh ones can end the search.
  bool is_fresh = true;
  for (int idle_steps = 0;;) {
    const std::vector<double> pull = pulls.at(point);
    const auto [violation, largest_pull] = l1_violation(point.u(), pull);
    const FitCertificate estimate = certify_l1(task, point, pull);
    if (task.stops(report, estimate.relative_gap, report.iterations >= allowed) ||
        idle_steps >= kMostIdleSteps) {
      if (std::exchange(is_fresh, true)) {
        estimate.sign_off(report, Criterion::relative_gap, task.tol);
        break;
      }
      point.refresh();
      if (!by_pivots) pulls.settle_largest(point, 1);
      continue;
    }
    is_fresh = false;
    idle_steps = estimate.objective < least_objective ? 0 : idle_steps + 1;
    least_objective = std::min(least_objective, estimate.objective);

    std::vector<double> step;
    if (by_pivots) {
      // Rows that have come and gone leave their rounding errors in the sum.
      const Matrix& curvature = point.system().outer_products();
      for (Index j = 0; j < design.size(); ++j)
        noise[j] = std::max(noise[j], 1e-12 * curvature(j, j));
      step = solve_lasso_by_pivots(context,
                                   {point.u(), point.descent(), 1, std::min(0.1, 1e-3 * violation)},
                                   curvature, noise);
    } else {
      // A price that falls tenfold at a time keeps the columns and the rows in play few.
      if (report.iterations == 0) price = largest_pull;
      if (largest_pull <= 6 * price) price = std::max(1.0, price / 10);
      const double accuracy = 0.2 * (price > 1 ? std::abs(largest_pull - price) : violation);
      step = solve_lasso_by_coordinates(task, {point.u(), pull, price, accuracy},
                                        point.rows().residuals);
    }
    // The norm is convex, so its change over the whole step bounds that over any part.
    double growth = 0;
    for (std::size_t j = 0; j < step.size(); ++j) {
      growth += std::abs(step[j]) - std::abs(point.u()[j]);
      step[j] -= point.u()[j];
    }
    point.advance(step, price * growth);
    if (!by_pivots) pulls.settle_largest(point, price);
    ++report.iterations;
  }
  u = point.u();
  return {{u.begin(), u.begin() + design.features()}, design.bias_of(u), {}, std::move(report)};
}

}  // namespace twinplane
