#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "compute/parallel.hpp"
#include "solvers/certificate.hpp"
#include "solvers/linear/joint_task.hpp"

namespace twinplane {
namespace {

/// Measures the planes as they are, against the solver's lower bound.
void certify_joint(const JointTask& task, const JointIterate& iterate, SolveReport& report) {
  const std::vector<double> residuals = task.worst_residuals(task.leads_of(iterate.planes));
  const MeasuredRows rows{task.plane.loss(), task.plane.costs, residuals};
  FitCertificate found = certify({squared_norm(iterate.planes) / 2}, {&rows, 1});
  found.relative_gap = std::abs(1 - iterate.lower_bound / found.objective);
  found.sign_off(report, Criterion::relative_gap, task.plane.request->tol);
}

// As for one plane, the dual objective along the ray through the last answer says how far to go.
void carry_over(const JointTask& task, JointIterate& iterate) {
  const double total_cost = std::reduce(task.plane.costs.begin(), task.plane.costs.end());
  const double ratio = total_cost / std::exchange(iterate.total_cost, total_cost);
  if (!std::isfinite(ratio)) return;
  double linear = 0;
  for (Index i = 0; i < task.plane.size(); ++i) {
    linear += task.plane.costs[i] / ratio * (1 - iterate.shares(i, task.labels[i]));
  }
  const double kept = linear / squared_norm(iterate.planes) / ratio;
  if (!(kept > 0 && kept < 1)) return;
  for (double& share : entries(iterate.shares)) share *= kept;
  for (Index i = 0; i < task.plane.size(); ++i) iterate.shares(i, task.labels[i]) += 1 - kept;
}

}  // namespace

Matrix JointTask::planes_of(const Matrix& shares) const {
  std::vector<std::vector<Index>> rows(groups);
  std::vector<std::vector<double>> scales(groups);
  for (Index i = 0; i < plane.size(); ++i) {
    for (Index k = 0; k < groups && shares(i, labels[i]) != 1; ++k) {
      const double scale = (k == labels[i] ? 1 : 0) - shares(i, k);
      if (scale == 0) continue;
      rows[k].push_back(plane.rows[i]);
      scales[k].push_back(plane.costs[i] * scale);
    }
  }
  Matrix planes(groups, plane.design->size());
  for (Index k = 0; k < groups; ++k)
    std::ranges::copy(plane.design->combine(rows[k], scales[k]), planes.row(k).begin());
  return planes;
}

Matrix JointTask::leads_of(const Matrix& planes) const {
  Matrix leads(plane.size(), groups);
  // Sparse rows go through one plane after another, which should stay in the cache for long.
  const Index chunk = plane.design->is_sparse() ? 4096 : 1024;
  parallel_chunks(plane.context, plane.size(), chunk, [&](Index begin, Index end, int) {
    const Matrix values = plane.design->products(plane.rows.subspan(begin, end - begin), planes);
    for (Index i = begin; i < end; ++i) {
      const double own = values(labels[i], i - begin);
      for (Index k = 0; k < groups; ++k) leads(i, k) = values(k, i - begin) - own;
    }
  });
  return leads;
}

std::vector<double> JointTask::worst_residuals(const Matrix& leads) const {
  std::vector<double> residuals(plane.size());
  for (Index i = 0; i < plane.size(); ++i) {
    double worst = -kUnbounded;
    for (Index k = 0; k < groups; ++k)
      worst = std::max(worst, k != labels[i] ? leads(i, k) : worst);
    residuals[i] = 1 + worst;
  }
  return residuals;
}

GapEstimate JointTask::estimate(const Matrix& planes, const Matrix& leads,
                                const Matrix& shares) const {
  double other_gap = 0;
  const std::vector<double> residuals = worst_residuals(leads);
  std::vector<double> slopes(plane.size());
  for (Index i = 0; i < plane.size(); ++i) {
    slopes[i] = 1 - shares(i, labels[i]);
    if (slopes[i] == 0) continue;
    // Shares on rivals other than the worst add to the gap.
    other_gap += plane.costs[i] *
                 (slopes[i] * (residuals[i] - 1) - linalg::dot(shares.row(i), leads.row(i)));
  }
  return plane.estimate(residuals, slopes, squared_norm(planes) / 2, other_gap);
}

// Michelot's method: the level at which the entries above it add up to 1 only ever rises.
void project_on_simplex(std::span<double> point) {
  const double top = std::ranges::max(point);
  double level = -1;
  for (std::size_t kept = point.size() + 1;;) {
    double sum = 0;
    std::size_t count = 0;
    for (const double entry : point) {
      const bool is_above = entry - top > level;
      sum += is_above ? entry - top : 0;
      count += static_cast<std::size_t>(is_above);
    }
    level = (sum - 1) / static_cast<double>(count);
    if (count >= kept || count <= 2) break;
    kept = count;
  }
  for (double& entry : point) entry = std::max(0.0, entry - top - level);
}

std::vector<PlaneSolution> solve_crammer_singer(Context& context, const PlaneProblem& problem,
                                                std::span<const int> labels, Index groups,
                                                const PlaneRequest& request,
                                                JointIterate& iterate) {
  const Design design(context, problem);
  JointTask task{far_task(context, design, problem, request), labels, groups};
  task.plane.tol *= 0.999;  // The last measure must not fail by rounding.
  if (iterate.total_cost == 0) {
    iterate.planes = Matrix(groups, design.size(), 0.0);
    iterate.shares = Matrix(std::ssize(labels), groups, 0.0);
    for (Index i = 0; i < std::ssize(labels); ++i) iterate.shares(i, labels[i]) = 1;
  }
  carry_over(task, iterate);
  iterate.lower_bound = 0;

  const JointPlan plan = plan_joint(context, design, task.plane.size(), groups);
  const Index allowed = request.max_iterations;
  SolveReport report{.stop = Stop::iteration_limit};
  const auto go_on = [&](const auto& solve, Index own_limit) {
    if (!report.stopped_short() || report.stop == Stop::time_limit) return;
    report = followed_by(
        report, solve(task, allowed < 0 ? own_limit : allowed - report.iterations, iterate));
  };
  if (plan.has_newton) {
    const Index passes = allowed < 0 ? plan.first_passes : std::min(plan.first_passes, allowed / 2);
    if (passes > 0 && !iterate.needed_newton)
      report = solve_joint_by_coordinates(task, passes, iterate);
    iterate.needed_newton = iterate.needed_newton || report.stopped_short();
    go_on(solve_joint_by_newton, kMostIterations);
  }
  if (!plan.has_newton || iterate.outgrew_newton)
    go_on(solve_joint_by_coordinates, plan.last_passes);
  for (double& coefficient : entries(iterate.planes)) coefficient *= iterate.stretch;
  certify_joint(task, iterate, report);
  if (report.objective > iterate.total_cost) {
    std::ranges::fill(entries(iterate.planes), 0.0);
    certify_joint(task, iterate, report);
  }

  std::vector<PlaneSolution> solutions;
  for (Index k = 0; k < groups; ++k) {
    const auto u = iterate.planes.row(k);
    solutions.push_back(
        {{u.begin(), u.begin() + design.features()}, design.bias_of(u), {}, report});
  }
  return solutions;
}

}  // namespace twinplane
