#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "solvers/certificate.hpp"
#include "solvers/plane/smooth_problem.hpp"

namespace twinplane {
namespace {

// Two sums of many rows that should be equal differ by about this share.
constexpr double kRoundingOfSums = 1e-13;
// With a gap this small, a constant could be better only by rounding.
constexpr double kNearlyThere = 1e-9;
// A slope this close to a bound or a kink is at it.
constexpr double kAtBound = 1e-12;

GapEstimate estimate_of(const PlaneTask& task, const Draft& draft) {
  return task.estimate(draft.residuals, draft.slopes,
                       linalg::dot(draft.u, task.quadratic_times(draft.u)) / 2);
}

/// Turns f into factor·f.
void stretch(const PlaneTask& task, Draft& draft, double factor) {
  if (factor == 1) return;
  for (double& coefficient : draft.u) coefficient *= factor;
  for (Index i = 0; i < task.size(); ++i)
    draft.residuals[i] += (factor - 1) * (draft.residuals[i] - task.targets[i]);
}

/// Turns f into f + shift.
void add_to_bias(const PlaneTask& task, Draft& draft, double shift) {
  draft.u.back() += shift / task.design->bias_feature();
  linalg::add_scaled(-shift, task.signs, draft.residuals);
}

/// With every dual variable at a bound or a kink, a free bias has an interval. Take its middle.
void centre_bias(const PlaneTask& task, Draft& draft) {
  std::array most{-kUnbounded, -kUnbounded};  // By which a row wants f to rise, and to fall.
  for (Index i = 0; i < task.size() && most[0] + most[1] < 0; ++i) {
    const double residual = draft.residuals[i];
    const int way = task.signs[i] > 0 ? 0 : 1;
    most[way] = std::max(most[way], task.loss().rising_gain(residual, draft.slopes[i] + kAtBound));
    most[1 - way] =
        std::max(most[1 - way], task.loss().falling_gain(residual, draft.slopes[i] - kAtBound));
  }
  const double overlap = most[0] + most[1];
  if (overlap < 0 && std::isfinite(overlap)) add_to_bias(task, draft, (most[0] - most[1]) / 2);
}

FitCertificate measure(const PlaneTask& task, const Draft& draft) {
  const GapEstimate found = estimate_of(task, draft);
  if (task.bounds_violation) {
    double imbalance = 0;
    double total = 1e-300;
#pragma omp simd reduction(+ : imbalance, total)
    for (Index i = 0; i < task.size(); ++i) {
      imbalance += task.signs[i] * task.costs[i] * draft.slopes[i];
      total += task.costs[i] * std::abs(draft.slopes[i]);
    }
    return {found.objective, found.gap, found.violation, std::abs(imbalance) / total};
  }
  // The solver's dual point gives the bound, so the objective is all that is wanted of the rows.
  const double distance = std::abs(found.objective - draft.lower_bound);
  const double gap = distance == 0          ? 0
                     : std::isnan(distance) ? kUnbounded
                                            : distance / found.objective;
  const bool is_as_claimed = gap < draft.report.gap + kRoundingOfSums;
  return {found.objective, is_as_claimed ? std::min(gap, draft.report.gap) : gap};
}

/// How far the plane is from a constant, in the norm of the objective's quadratic part.
double bend_of(const PlaneTask& task, const Draft& draft) {
  const auto weights = std::span(draft.u).first(task.design->features());
  double bend = task.ridge * linalg::dot(weights, weights);
  if (!task.has_quadratic_near_rows()) return bend;
  const LossRun& near = task.runs[1];
  const auto costs = near.of(task.costs);
  const double mean =
      (linalg::dot(near.of(task.targets), costs) - linalg::dot(near.of(draft.residuals), costs)) /
      std::reduce(costs.begin(), costs.end());
  for (Index i = near.begin; i < near.end; ++i)
    bend += task.costs[i] * std::pow(task.targets[i] - draft.residuals[i] - mean, 2);
  return bend;
}

}  // namespace

PlaneSolution finish(PlaneTask task, Draft draft) {
  draft.slopes.resize(task.size());
  if (task.may_stretch) stretch(task, draft, estimate_of(task, draft).stretch);
  task.may_stretch = false;
  if (task.bounds_violation) centre_bias(task, draft);

  const Criterion criterion =
      task.bounds_violation ? Criterion::violation : Criterion::relative_gap;
  SolveReport report = draft.report;
  measure(task, draft).sign_off(report, criterion, task.tol);
  const bool is_short =
      report.stopped_short() && (report.gap > kNearlyThere || task.bounds_violation);
  // The noise that is left of a twin's direction would be mistaken for one.
  const bool may_be_flat =
      task.runs.size() > 1 && !task.loss().is_quadratic() &&
      bend_of(task, draft) <= 8 * (report.gap + kRoundingOfSums) * report.objective;
  if (is_short || may_be_flat) {
    Draft flat = draft;
    std::ranges::fill(flat.u, 0.0);
    flat.residuals = task.residuals_at(flat.u);
    if (is_short) std::ranges::fill(flat.slopes, 0.0);
    if (task.design->bias_feature() != 0)
      add_to_bias(task, flat, SmoothProblem::best_constant(task));
    if (task.bounds_violation) centre_bias(task, flat);
    const FitCertificate found = measure(task, flat);
    if (found.objective <= report.objective * (1 + kRoundingOfSums)) {
      draft = std::move(flat);
      if (found.sign_off(report, criterion, task.tol)) report.stop = Stop::converged;
    }
  }
  std::vector<double> alphas(task.request->keeps_alphas ? task.runs[0].end : 0);
  for (std::size_t i = 0; i < alphas.size(); ++i) alphas[i] = task.costs[i] * draft.slopes[i];
  return {.weights = {draft.u.begin(), draft.u.begin() + task.design->features()},
          .bias = task.design->bias_of(draft.u),
          .alphas = std::move(alphas),
          .report = std::move(report)};
}

}  // namespace twinplane
