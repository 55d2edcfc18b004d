#include <map>

#include "compute/row_loops.hpp"
#include "models/linear/linear_rows.hpp"
#include "models/svm/hard_margin.hpp"
#include "models/svm/solvers.hpp"
#include "solvers/dual/active_set.hpp"
#include "solvers/plane/plane_solver.hpp"

namespace twinplane::svm {
namespace {

// The thinnest margin that is found, as a share of the rows' radius.
constexpr double kHardMarginResolution = 1e-10;

Solution solve_hard_margin(Context& context, const DualJob& job, Index plane,
                           const DualProblem& problem) {
  Dual dual = make_dual(problem);
  const SmoOptions options = solver_options(job, dual.size());
  Matrix points = job.set.x.dense(context, dual.rows);
  std::vector<double> mean(points.cols());
  row_loops::centre_rows(points, std::vector(points.rows(), 1.0).data(), mean.data(), points);
  double square = 0;
  for (Index i = 0; i < points.rows(); ++i) {
    square = std::max(square, linalg::dot(points.row(i), points.row(i)));
  }
  limit_for_hard_margin(dual, kHardMarginResolution * std::sqrt(square));

  // The method is finite, and the last digits cost it few steps.
  const double tol = std::min(options.tol, 1e-6);
  Solution solution;
  const Index steps = separate_by_active_set(context, points, {tol, options.max_iterations, true},
                                             dual, solution.weights)
                          .steps;
  solution.expansion = dual.expansion();
  solution.bias = dual.bias();
  solution.squared_norm = linalg::dot(solution.weights, solution.weights);
  solution.report = {.problem = job.planes[plane].name,
                     .solver = "active set",
                     .stop = dual.bracket().violation() <= options.tol ? Stop::converged
                             : steps >= options.max_iterations         ? Stop::iteration_limit
                             : context.out_of_time()                   ? Stop::time_limit
                                                                       : Stop::stalled,
                     .iterations = steps};
  require_separated(dual, solution.bias, solution.squared_norm, options.tol, solution.report);
  solution.bias -= linalg::dot(solution.weights, mean);
  return solution;
}

// One plane, solved for one step after another. Its terms have one loss.
class NewtonPath {
 public:
  Solution solve(Context& context, const DualJob& job, const LinearRows& x,
                 const DualProblem& problem) {
    std::vector<Index> rows;
    std::vector<double> signs;
    std::vector<double> targets;
    std::vector<double> costs;
    for (const DualTerm& term : problem.terms) {
      rows.insert(rows.end(), term.rows.begin(), term.rows.end());
      signs.resize(rows.size(), term.sign);
      targets.insert(targets.end(), term.targets.begin(), term.targets.end());
      costs.insert(costs.end(), term.costs.begin(), term.costs.end());
    }
    if (!solver_ || problem.terms[0].loss != loss_ || targets != targets_) {
      loss_ = problem.terms[0].loss;
      targets_ = std::move(targets);
      solver_.emplace(context, PlaneProblem{.x = x.view(),
                                            .scaling = x.scaling(),
                                            .far = pick(x.places(), rows),
                                            .signs = signs,
                                            .targets = targets_,
                                            .loss = loss_,
                                            .bias = Bias::free});
    }
    PlaneSolution plane =
        solver_->solve({.costs = std::move(costs),
                        .tol = solver_options(job, 0).tol,
                        .max_iterations = static_cast<Index>(job.settings.number("max_iter"))});
    // Terms of one loss have no row in common.
    const std::vector<Index> support =
        indices_where(std::ssize(rows), [&](Index i) { return plane.alphas[i] != 0; });
    for (const Index i : support) plane.alphas[i] *= signs[i];
    const double squared_norm = linalg::dot(plane.weights, plane.weights);
    return {.expansion = {pick(rows, support), pick(plane.alphas, support)},
            .bias = plane.bias,
            .weights = std::move(plane.weights),
            .squared_norm = squared_norm,
            .report = std::move(plane.report)};
  }

 private:
  std::optional<PlaneSolver> solver_;
  Loss loss_;
  std::vector<double> targets_;
};

}  // namespace

JobSolver make_active_set_solver(Context& context, const DualJob& job) {
  return [&](const Batch&) {
    return [&](Index plane, const DualProblem& problem, const SolveProgress&) {
      return solve_hard_margin(context, job, plane, problem);
    };
  };
}

JobSolver make_newton_solver(Context& context, const DualJob& job) {
  const auto x = std::make_shared<const LinearRows>(context, job.set.x, job.set.summary().density);
  return [&, x](const Batch&) {
    return [&, x, paths = std::make_shared<std::map<Index, NewtonPath>>()](
               Index plane, const DualProblem& problem, const SolveProgress&) {
      return (*paths)[plane].solve(context, job, *x, problem);
    };
  };
}

}  // namespace twinplane::svm
