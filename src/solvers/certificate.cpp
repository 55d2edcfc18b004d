#include "solvers/certificate.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace twinplane {
namespace {

// A dual point that is further than this from feasible proves nothing.
constexpr double kMostInfeasibility = 1e-6;

}  // namespace

FitCertificate certify(const MeasuredPlane& plane, std::span<const MeasuredRows> terms) {
  double objective = plane.penalty;
  double gap = plane.penalty_gap;
  std::array most_gains{0.0, 0.0};  // The most by which a row wants f to rise, and to fall.
  double outside = 0;               // Σ of how far each α is beyond its bounds.
  double signed_sum = 0;
  double total = 0;
  for (const MeasuredRows& term : terms) {
    const Loss loss = term.loss;
    for (std::size_t i = 0; i < term.residuals.size(); ++i) {
      const double cost = term.costs[i];
      const double residual = term.residuals[i];
      if (cost == 0) continue;
      const double sign = term.signs.empty() ? term.sign : term.signs[i];
      const double alpha = term.alphas.empty() ? cost * loss.slope(residual) : term.alphas[i];
      // A quotient could miss a bound by rounding.
      const double slope = alpha <= cost * loss.low    ? loss.low
                           : alpha >= cost * loss.high ? loss.high
                                                       : alpha / cost;
      objective += cost * loss.value(residual);
      gap += cost * loss.slack(residual, slope);
      const int way = sign > 0 ? 0 : 1;
      most_gains[way] = std::max(most_gains[way], loss.rising_gain(residual, slope));
      most_gains[1 - way] = std::max(most_gains[1 - way], loss.falling_gain(residual, slope));
      outside += std::max({0.0, alpha - cost * loss.high, cost * loss.low - alpha});
      signed_sum += sign * alpha;
      total += std::abs(alpha);
    }
  }
  outside += std::abs(signed_sum - plane.alpha_sum.value_or(signed_sum));
  if (!std::isfinite(objective + gap + outside)) return {objective, INFINITY, INFINITY, INFINITY};
  return {.objective = objective,
          .relative_gap = gap > 0 ? gap / std::abs(objective) : 0,
          .violation = most_gains[0] + most_gains[1],
          .infeasibility = outside > 0 ? outside / total : 0};
}

bool FitCertificate::sign_off(SolveReport& report, Criterion criterion, double tol) const {
  report.objective = objective;
  report.gap = criterion == Criterion::violation ? violation : relative_gap;
  if (infeasibility > kMostInfeasibility) report.gap = std::max(report.gap, infeasibility);
  const bool holds = report.gap <= tol;
  if (!holds && !report.stopped_short()) report.stop = Stop::stalled;
  return holds;
}

}  // namespace twinplane
