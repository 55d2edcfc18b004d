// The twin planes that need their rows of φ: every loss but the squared one, and wide rows.
#include <algorithm>
#include <memory>
#include <numeric>

#include "compute/parallel.hpp"
#include "models/linear/linear_rows.hpp"
#include "models/twin/job.hpp"
#include "models/twin/plan.hpp"
#include "solvers/cholesky.hpp"
#include "solvers/eigen/proximal.hpp"
#include "solvers/plane/design.hpp"
#include "solvers/plane/plane_solver.hpp"

namespace twinplane {
namespace {

/// φ of the rows of a twin problem, and the plane problems over them. Under a metric G = L·Lᵀ the
/// rows are L⁻¹φ, over which the ridge is the plain one.
class ProblemRows {
 public:
  ProblemRows(Context& context, const TwinJob& job)
      : context_(context), setup_(job.setup), own_(setup_.set.rows_of(job.problem.classes)) {
    const TrainingSet& set = setup_.set;
    const Index count = std::ssize(own_.rows);
    const bool is_wide = are_wide(count, job.map.size());
    if (job.map.is_linear() && (!is_wide || set.is_sparse())) {
      phi_ = std::make_unique<LinearRows>(context, set.x, own_.rows, set.summary().density);
      if (2 * count > set.rows() || setup_.settings.family() == Family::gep) return;
      if (std::vector<std::int32_t> used = phi_->narrow(); !used.empty())
        columns_ = std::make_shared<const std::vector<std::int32_t>>(std::move(used));
      return;
    }
    context.require_memory(8.0 * count * (job.map.size() + (is_wide ? count : 0)),
                           "holding the rows of a plane", "use fewer landmarks or columns");
    Matrix phi(count, job.map.size());
    job.map.compute(context, set.x, own_.rows, phi);
    if (const Matrix* metric = job.map.penalty(setup_.settings).metric) {
      metric_factor_ = *metric;
      factor_with_retries(context, metric_factor_, 0);
      linalg::solve_triangular(context, metric_factor_, linalg::Op::plain, phi);
    }
    if (is_wide) {
      gram_ = Matrix(count, count);
      linalg::gram(context, phi, linalg::Op::plain, gram_);
      linalg::symmetrize(gram_);
    }
    phi_ = std::make_unique<LinearRows>(std::move(phi));
  }

  PlaneProblem make_problem(const PlaneSpec& spec, std::vector<Deflation> deflations) const {
    DualTerm near = setup_.term(own_, spec, true);
    DualTerm far = setup_.term(own_, spec, false);
    if (setup_.set.targets.empty()) near.targets.clear();
    PlaneProblem problem{.x = phi_->view(),
                         .scaling = phi_->scaling(),
                         .far = pick(phi_->places(), far.rows),
                         .signs = std::vector<double>(far.rows.size(), far.sign),
                         .targets = std::move(far.targets),
                         .near = pick(phi_->places(), near.rows),
                         .near_weights = std::move(near.costs),
                         .near_targets = std::move(near.targets),
                         .ridge = spec.theta,
                         .loss = far.loss,
                         .near_loss = near.loss,
                         .bias = has_kernel_ridge(setup_.settings) ? Bias::free : Bias::penalised,
                         .deflations = std::move(deflations),
                         .gram = gram_.rows() > 0 ? &gram_ : nullptr};
    if (setup_.settings.family() != Family::projection) return problem;
    problem.bias = Bias::none;
    problem.centre =
        Design(context_, problem.x, problem.scaling).combine(problem.near, problem.near_weights);
    const double total = std::reduce(problem.near_weights.begin(), problem.near_weights.end());
    for (double& value : problem.centre) value /= total;
    return problem;
  }

  DualTerm far_term(const PlaneSpec& spec) const { return setup_.term(own_, spec, false); }

  SolvedPlane to_plane(const PlaneSpec& spec, PlaneSolution solution) const {
    SolvedPlane plane{std::move(solution.weights), solution.bias, std::move(solution.report),
                      solution.ridge_raised};
    std::vector<double>& w = plane.weights;
    plane.columns = columns_;
    if (metric_factor_.size() > 0 || columns_) plane.norm = std::sqrt(linalg::dot(w, w));
    if (metric_factor_.size() > 0)
      linalg::solve_triangular(metric_factor_, linalg::Op::transposed,
                               {w.data(), 1, std::ssize(w)});
    if (solution.alphas.empty()) return plane;
    const DualTerm far = far_term(spec);
    for (std::size_t i = 0; i < far.rows.size(); ++i) {
      if (solution.alphas[i] == 0) continue;
      plane.duals.support.push_back(own_.rows[far.rows[i]]);
      plane.duals.alphas.push_back(solution.alphas[i]);
    }
    return plane;
  }

  Index count() const { return std::ssize(own_.rows); }

  /// Roughly the bytes that solving one plane takes.
  double bytes_for_one_plane() const {
    const double rows = count();
    const double order = std::min({count(), feature_count(phi_->view()), kFewRows});
    const double whitened = as_sparse(phi_->view()) == nullptr ? rows * order : 0;
    return 200 * rows + 8 * (whitened + 3 * order * order);
  }

 private:
  Context& context_;
  const TwinSetup& setup_;
  ClassRows own_;
  std::unique_ptr<LinearRows> phi_;
  std::shared_ptr<const std::vector<std::int32_t>> columns_;  // Null if `phi_` has them all.
  Matrix metric_factor_;
  Matrix gram_;  // Empty unless rows are few and wide.
};

/// Solves one plane at one theta for each C, from the answer to the last. `path` is among the
/// job's.
void solve_path(Context& context, const TwinJob& job, const ProblemRows& rows,
                std::span<const PlaneSpec> path) {
  const Settings& settings = job.setup.settings;
  std::optional<double> sor_omega;
  if (settings.word("solver") == "sor") sor_omega = settings.number("omega");
  const bool is_exact = solves_exactly(job.setup, rows.count());
  const double tol = settings.number("tol");
  std::vector<PlaneRequest> requests;
  for (const PlaneSpec& spec : path) {
    requests.push_back({rows.far_term(spec).costs, is_exact ? 1e-15 : tol,
                        static_cast<Index>(settings.number("max_iter")),
                        job.options.certifies && job.setup.losses.far.has_corners()});
  }
  std::vector<PlaneSolution> solutions =
      PlaneSolver(context, rows.make_problem(path[0], {}), sor_omega).solve_path(requests);
  for (std::size_t at = 0; at < path.size(); ++at) {
    job.find_directions(context, &path[at] - job.specs.data(), [&](const auto& deflations) {
      PlaneSolution solution =
          deflations.empty()
              ? std::move(solutions[at])
              : PlaneSolver(context, rows.make_problem(path[at], deflations), sor_omega)
                    .solve(requests[at]);
      if (is_exact && solution.report.gap <= tol) solution.report.stop = Stop::converged;
      return rows.to_plane(path[at], std::move(solution));
    });
  }
}

/// Under a free bias, two least-squares planes that weigh their rows alike and have opposite
/// targets add up to a constant. Returns that, if the job is such a pair, as it is at C = 1.
std::optional<double> sum_of_mirror_images(const TwinJob& job) {
  const TwinSetup& setup = job.setup;
  if (job.specs.size() != 2 || job.problem.classes.size() != 2 || !setup.losses.are_quadratic() ||
      setup.settings.family() != Family::twin || !has_kernel_ridge(setup.settings) ||
      !setup.are_rows_alike()) {
    return std::nullopt;
  }
  const PlaneSpec& one = job.specs[0];
  const PlaneSpec& other = job.specs[1];
  const double sum = one.targets[0] + other.targets[0];
  const bool mirrors = one.theta == other.theta && one.factors == other.factors &&
                       one.targets[1] + other.targets[1] == sum;
  return mirrors ? std::optional(sum) : std::nullopt;
}

/// The runs of the same plane and theta.
std::vector<std::span<const PlaneSpec>> split_into_paths(std::span<const PlaneSpec> specs) {
  std::vector<std::span<const PlaneSpec>> paths;
  for (auto first = specs.begin(); first != specs.end(); first += std::ssize(paths.back())) {
    paths.emplace_back(first, std::find_if(first, specs.end(), [&](const PlaneSpec& spec) {
                         return spec.plane != first->plane || spec.theta != first->theta;
                       }));
  }
  return paths;
}

}  // namespace

void solve_from_rows(Context& context, const TwinJob& job) {
  const ProblemRows rows(context, job);
  const std::optional<double> mirror_sum = sum_of_mirror_images(job);
  const auto paths = split_into_paths(mirror_sum ? job.specs.first(1) : job.specs);
  Stage stage(context, "fitting", static_cast<double>(job.specs.size()));
  const auto solve = [&](Index at, int /*worker*/) {
    if (job.options.is_overdue(context)) return;
    const PlaneSpec& spec = paths[at][0];
    if (job.setup.settings.family() == Family::gep) {
      job.planes[&spec - job.specs.data()] =
          solve_proximal(context, rows.make_problem(spec, {}), rows.far_term(spec).costs);
    } else {
      solve_path(context, job, rows, paths[at]);
    }
    stage.advance(static_cast<double>(paths[at].size()));
  };
  parallel_for(context, std::ssize(paths), solve,
               workers_that_fit(context, rows.bytes_for_one_plane()));
  if (!mirror_sum) return;
  SolvedPlane& image = job.planes[1] = job.planes[0];
  for (double& weight : image.weights) weight = -weight;
  image.bias = *mirror_sum - image.bias;
}

}  // namespace twinplane
