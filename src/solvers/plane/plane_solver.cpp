#include "solvers/plane/plane_solver.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace twinplane {
namespace {

// No second attempt can mend a gap below this.
constexpr double kLeastMendableGap = 1e-12;

/// Lists the near rows' signs and targets after the far rows', and settles what the plan needs.
PlaneProblem completed(Context& context, PlaneProblem problem) {
  const std::size_t rows = problem.far.size() + problem.near.size();
  problem.signs.resize(rows, 1);
  problem.targets.resize(problem.far.size(), 1);
  problem.targets.insert(problem.targets.end(), problem.near_targets.begin(),
                         problem.near_targets.end());
  problem.targets.resize(rows, 0);
  const Design design(context, problem);
  if (problem.ridge == 0 && (is_wide(design, problem) || !problem.has_quadratic_near_rows())) {
    problem.ridge = positive_ridge(design, problem);
  }
  if (problem.bias != Bias::free) return problem;

  // A free bias makes the centre arbitrary. About the near rows' mean it parts from the weights.
  const bool is_held = problem.has_quadratic_near_rows();
  std::vector<double> shares =
      is_held ? problem.near_weights : std::vector(problem.far.size(), 1.0);
  const double total = std::reduce(shares.begin(), shares.end());
  for (double& share : shares) share /= total;
  problem.centre = Design(context, problem.x, problem.scaling)
                       .combine(is_held ? problem.near : problem.far, shares);
  problem.bias_scale = is_held && problem.ridge > 0 ? std::sqrt(problem.ridge / total) : 1;
  return problem;
}

}  // namespace

PlaneSolver::PlaneSolver(Context& context, PlaneProblem problem, std::optional<double> sor_omega)
    : context_(context),
      given_ridge_(problem.ridge),
      problem_(completed(context, std::move(problem))),
      design_(context, problem_),
      sor_omega_(problem_.loss.has_corners() ? sor_omega : std::nullopt) {
  if (!problem_.near.empty()) {
    joined_rows_ = problem_.far;
    joined_rows_.insert(joined_rows_.end(), problem_.near.begin(), problem_.near.end());
  }
  take_form(plan_form(context, design_, problem_, sor_omega_.has_value()));
}

void PlaneSolver::take_form(NearForm form) {
  form_ = form;
  pivoting_.reset();
  gram_.reset();
  own_design_.reset();
  coordinates_failed_ = false;
  const std::size_t rows = form == NearForm::variables ? problem_.signs.size() : far_count();
  iterate_ = {std::vector<double>(design_.size()), std::vector<double>(rows)};
  switch (form) {
    case NearForm::variables:
      break;
    case NearForm::factored:
      factor_.emplace(context_, design_, problem_);
      break;
    case NearForm::whitened:
      factor_.emplace(context_, design_, problem_);
      factor_->matrix = {};
      take_own_rows(factor_->whiten(context_, design_, problem_.far));
      break;
    case NearForm::gram:
      gram_.emplace(context_, design_, problem_);
      if (const Index most_free = sor_omega_ ? 0 : plan_pivots(context_, problem_); most_free > 0) {
        std::vector<double> pulls(rows);
        for (std::size_t i = 0; i < rows; ++i) pulls[i] = problem_.signs[i] * problem_.targets[i];
        pivoting_.emplace(gram_->matrix(), gram_->noise(), most_free, std::vector<double>(rows),
                          pulls);
      } else {
        take_own_rows(gram_->take_root());
      }
  }
  if (!problem_.near_targets.empty() && problem_.has_quadratic_near_rows()) move_origin();
}

void PlaneSolver::take_own_rows(Matrix rows) {
  own_rows_ = std::move(rows);
  own_places_ = index_range(0, far_count());
  own_design_.emplace(context_, rows_view(own_rows_));
  iterate_.u.assign(own_design_->size(), 0);
}

// Near rows can join the ridge or hold a free bias only about the plane that suits them best.
void PlaneSolver::move_origin() {
  std::vector<double> pulls(problem_.near.size());
  std::ranges::transform(problem_.near_targets, problem_.near_weights, pulls.begin(),
                         std::multiplies());
  const std::vector<double> pull = design_.combine(problem_.near, pulls);
  origin_.assign(design_.size(), 0);
  if (factor_) {
    origin_ = pull;
    linalg::solve_cholesky(factor_->lower, {origin_.data(), 1, design_.size()});
    left_out_ = (linalg::dot(pulls, problem_.near_targets) - linalg::dot(pull, origin_)) / 2;
  } else if (problem_.bias == Bias::free) {
    origin_.back() = pull.back() / problem_.ridge;
  }
  moved_targets_ = whole_task({}).residuals_at(origin_);
}

PlaneTask PlaneSolver::whole_task(const PlaneRequest& request) {
  PlaneTask task = far_task(context_, design_, problem_, request);
  if (problem_.near.empty()) return task;
  joined_costs_ = request.costs;
  joined_costs_.insert(joined_costs_.end(), problem_.near_weights.begin(),
                       problem_.near_weights.end());
  task.rows = joined_rows_;
  task.signs = problem_.signs;
  task.targets = problem_.targets;
  task.costs = joined_costs_;
  task.runs.push_back({problem_.near_loss, far_count(), task.size()});
  return task;
}

PlaneTask PlaneSolver::formed_task(const PlaneRequest& request) {
  const bool has_near_rows = form_ == NearForm::variables;
  PlaneTask task =
      has_near_rows ? whole_task(request) : far_task(context_, design_, problem_, request);
  if (!origin_.empty()) task.targets = std::span(moved_targets_).first(task.size());
  // The Gram form leaves room for the digits that it loses.
  task.tol /= gram_ ? 2 * strictness_ : strictness_;
  task.free_bias = task.free_bias && has_near_rows;
  if (form_ == NearForm::factored) task.factor = &*factor_;
  if (own_design_) {
    task.design = &*own_design_;
    task.rows = own_places_;
    task.ridge = 1;
  }
  return task;
}

// A plane that is not as good as its solver thought is solved again, with those after it.
std::vector<PlaneSolution> PlaneSolver::solve_path(std::span<const PlaneRequest> requests) {
  std::vector<PlaneSolution> solutions;
  Index spent = 0;  // On a plane that is then refined.
  strictness_ = 1;
  while (solutions.size() < requests.size()) {
    for (Draft& one : draft(requests.subspan(solutions.size()))) {
      const bool claims_success = !one.report.stopped_short();
      PlaneSolution solution = finish(whole_task(requests[solutions.size()]), std::move(one));
      if (strictness_ == 1 && solution.report.stop == Stop::stalled &&
          solution.report.gap > kLeastMendableGap) {
        if (claims_success && pivoting_ && !std::exchange(refines_, true)) {
          spent = solution.report.iterations;
          break;
        }
        const bool whitens = gram_ && plans_whitening_after_failure(context_, design_, problem_);
        if (whitens) take_form(NearForm::whitened);
        if (whitens || claims_success) {
          strictness_ = 10;
          break;
        }
      }
      solution.ridge_raised = problem_.ridge != given_ridge_ || (factor_ && factor_->ridge_raised);
      solution.report.iterations += std::exchange(spent, 0);
      solutions.push_back(std::move(solution));
    }
  }
  return solutions;
}

std::vector<Draft> PlaneSolver::draft(std::span<const PlaneRequest> requests) {
  if (!gram_ || refines_) requests = requests.first(1);
  std::vector<Draft> drafts;
  Matrix shares(std::ssize(requests), far_count());
  for (const PlaneRequest& request : requests) {
    SolveReport report = run(request);
    if (gram_) {
      std::ranges::copy(pivoting_ ? pivoting_->shares() : gram_->shares_of(iterate_.u),
                        shares.row(std::ssize(drafts)).begin());
    }
    drafts.push_back({{iterate_.u, iterate_.slopes, std::exchange(iterate_.residuals, {}),
                       iterate_.lower_bound + left_out_},
                      std::move(report)});
  }

  const PlaneTask task = whole_task(requests[0]);
  if (!gram_) {
    Draft& only = drafts[0];
    if (own_design_)
      linalg::solve_triangular(factor_->lower, linalg::Op::transposed,
                               {only.u.data(), 1, design_.size()});
    linalg::add_scaled(1, origin_, only.u);
    if (std::ssize(only.residuals) < task.size()) only.residuals = task.residuals_at(only.u);
    return drafts;
  }
  const Matrix planes = gram_->restore(shares);
  const Matrix values = design_.products(task.rows, planes);
  for (Index k = 0; k < planes.rows(); ++k) {
    drafts[k].u.assign(planes.row(k).begin(), planes.row(k).end());
    drafts[k].residuals.resize(task.size());
    for (Index i = 0; i < task.size(); ++i)
      drafts[k].residuals[i] = task.targets[i] - task.signs[i] * values(k, i);
  }
  if (pivoting_ && refines_) refine(requests[0], drafts[0]);
  return drafts;
}

// Under a tiny ridge the Gram form has few digits, but enough to correct for what the plane's own
// residuals show. Only the change is restored, since the whole would be rounded anew.
void PlaneSolver::refine(const PlaneRequest& request, Draft& draft) {
  constexpr Index kMostRounds = 50;
  Matrix step(1, far_count());
  std::vector<double> pulls(far_count());
  for (Index i = 0; i < far_count(); ++i) {
    step(0, i) = -pivoting_->shares()[i];
    pulls[i] = problem_.signs[i] * draft.residuals[i];
  }
  pivoting_->correct(std::move(pulls));
  solve_by_pivots(formed_task(request), *pivoting_, kMostRounds, draft);
  linalg::add_scaled(1, pivoting_->shares(), step.row(0));
  linalg::add_scaled(1, gram_->restore(step).row(0), draft.u);
  draft.residuals = whole_task(request).residuals_at(draft.u);
}

SolveReport PlaneSolver::run(const PlaneRequest& request) {
  const bool has_limit = request.max_iterations >= 0;
  const Index allowed = has_limit ? request.max_iterations : kMostIterations;
  const PlaneTask first = formed_task(request);
  carry_over(first);
  SolveReport report;
  if (const Index passes = sor_omega_ ? plan_sor_passes(first) : 0; passes > 0) {
    report = solve_by_coordinates(first, sor_omega_, has_limit ? allowed : passes, iterate_);
    report.solver = "sor";
    return report;
  }
  if (!pivoting_ && try_coordinates(request, report)) return report;
  if (form_ == NearForm::variables && (coordinates_failed_ || design_.is_deflated()) &&
      plans_gram_after_failure(context_, design_, problem_)) {
    take_form(NearForm::gram);
  }
  if (pivoting_) {
    report = followed_by(report, solve_by_pivots(formed_task(request), *pivoting_,
                                                 allowed - report.iterations, iterate_));
    if (report.stop != Stop::stalled) return report;
    take_own_rows(gram_->take_root());
    iterate_.u = own_design_->combine(own_places_, pivoting_->shares());
    pivoting_.reset();
    if (try_coordinates(request, report)) return report;
  }
  const Index steps = has_limit ? allowed - report.iterations : allowed;
  return followed_by(report, solve_by_newton(formed_task(request), steps, iterate_));
}

bool PlaneSolver::try_coordinates(const PlaneRequest& request, SolveReport& report) {
  // A rounded loss has no coordinate update, but its minimum is close to the sharp one's.
  const bool is_rounded = problem_.loss.is_rounded();
  if (coordinates_failed_ || (is_rounded && linalg::dot(iterate_.u, iterate_.u) > 0)) return false;
  PlaneTask task = formed_task(request);
  Index passes = plan_passes(task);
  if (request.max_iterations >= 0)
    passes = std::min(passes, (request.max_iterations - report.iterations) / 2);
  if (passes <= 0) return false;
  if (is_rounded) {
    task.runs[0].loss.smoothing = 0;
    task.tol = 1e-3;
  }
  report = followed_by(report, solve_by_coordinates(task, {}, passes, iterate_));
  coordinates_failed_ = report.stopped_short();
  return !is_rounded && (!coordinates_failed_ || report.stop == Stop::time_limit);
}

// As costs rise, α rises with them on rows that overlap, and stays on rows that are separated. The
// dual objective along the ray through the last α says how far to go between the two.
void PlaneSolver::carry_over(const PlaneTask& task) {
  const auto far_costs = task.runs[0].of(task.costs);
  const double total_cost = std::reduce(far_costs.begin(), far_costs.end());
  const double ratio = total_cost / std::exchange(total_cost_, total_cost);
  if (!std::isfinite(ratio) || pivoting_) return;
  double linear = 0;
  double quadratic = linalg::dot(iterate_.u, task.quadratic_times(iterate_.u));
  for (const LossRun& run : task.runs) {
    const double scale = run.begin == 0 ? 1 / ratio : 1;
    for (Index i = run.begin; i < run.end; ++i) {
      const double slope = iterate_.slopes[i] *= scale;
      linear += slope * task.costs[i] * (task.targets[i] - run.loss.edge(slope));
      quadratic += run.loss.softness * slope * slope * task.costs[i];
    }
  }
  const double growth = linear > 0 && linear < ratio * quadratic ? linear / quadratic : ratio;
  for (const LossRun& run : task.runs) {
    for (double& slope : run.of(iterate_.slopes)) {
      slope = std::clamp(slope * growth, run.loss.low, run.loss.high);
    }
  }
}

}  // namespace twinplane
