#include "solvers/plane/plane_task.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "compute/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solvers/plane/plane_task.cpp"
#include <hwy/foreach_target.h>

#include "compute/row_ops-inl.hpp"

HWY_BEFORE_NAMESPACE();
// The formulas are those of `Loss`. The lanes beyond the last row have a cost of 0.
namespace twinplane::row_loops::HWY_NAMESPACE {

HWY_INLINE double largest(Vector values) { return hn::GetLane(hn::MaxOfLanes(Doubles(), values)); }

/// Adds a run's loss, slack and violation to `found`. Returns the largest residual that a loss with
/// corners charges for although its slope is below ½.
double add_run(const PlaneTask& task, const LossRun run, const double* residuals,
               const double* slopes, GapEstimate& found) {
  const Loss& row = run.loss;
  const Vector steepness = all(row.steepness());
  const Vector half_softness = all(row.softness / 2);
  const Vector above = all(row.dead_above);
  const Vector below = all(-row.dead_below);
  Vector loss = all(0);
  Vector slack = all(0);
  Vector too_low = all(0);   // The most by which a row wants f to rise,
  Vector too_high = all(0);  // and to fall.
  Vector miss = all(0);
  for_each_vector(run.begin, run.end, [&](auto lanes, Index i) TWINPLANE_LANES_LAMBDA {
    const Vector residual = lanes.load(residuals + i);
    const Vector slope = lanes.load(slopes + i);
    const Vector cost = lanes.load(&task.costs[i]);
    if (row.is_rounded()) {
      // Its slopes are always the loss's own derivatives, so it has no slack.
      const Vector twice =
          residual + hn::Sqrt(residual * residual + all(4 * row.smoothing * row.smoothing));
      loss = hn::MulAdd(cost * all(0.125), twice * twice, loss);
      return;
    }
    const Vector nearest = hn::Clamp(residual, below, above);
    const Vector excess = residual - nearest;
    const Vector best = hn::Clamp(steepness * excess, all(row.low), all(row.high));
    const Vector edge = hn::IfThenElse(slope > all(0), above, below);
    loss = hn::MulAdd(cost * best, hn::NegMulAdd(half_softness, best, excess), loss);
    const Vector misfit = (best - slope) * hn::NegMulAdd(half_softness, best + slope, excess);
    slack = hn::MulAdd(cost, hn::MulAdd(slope, edge - nearest, misfit), slack);
    miss = hn::Max(miss, hn::IfThenElseZero(slope < all(0.5), residual));
    if (!task.bounds_violation) return;
    const Vector rising = hn::IfThenElseZero(
        slope < all(row.high), residual - hn::IfThenElse(slope < all(0), below, above));
    const Vector falling = hn::IfThenElseZero(slope > all(row.low), edge - residual);
    const auto is_positive = lanes.load(&task.signs[i]) > all(0);
    too_low = hn::Max(too_low, hn::IfThenElse(is_positive, rising, falling));
    too_high = hn::Max(too_high, hn::IfThenElse(is_positive, falling, rising));
  });
  found.loss += total(loss);
  found.slack += total(slack);
  found.violation += largest(too_low) + largest(too_high);
  return largest(miss);
}

/// The far rows' Σ cost·max(0, residual) if f were 1 + `extra` times what it is.
double stretched_shortfalls(const PlaneTask& task, const double* residuals, double extra) {
  Vector loss = all(0);
  for_each_vector(0, task.runs[0].end, [&](auto lanes, Index i) TWINPLANE_LANES_LAMBDA {
    const Vector residual = lanes.load(residuals + i);
    const Vector moved = hn::MulAdd(all(extra), residual - lanes.load(&task.targets[i]), residual);
    loss = hn::MulAdd(lanes.load(&task.costs[i]), hn::Max(moved, all(0)), loss);
  });
  return total(loss);
}

GapEstimate estimate_gap(const PlaneTask& task, const double* residuals, const double* slopes,
                         double quadratic, double other_gap) {
  GapEstimate found;
  if (task.runs.size() > 1) add_run(task, task.runs[1], residuals, slopes, found);
  const double squares = quadratic + found.loss;  // They grow with the square of a stretch.
  const double largest_miss = add_run(task, task.runs[0], residuals, slopes, found);
  const double unstretched = found.objective = quadratic + found.loss;
  if (!std::isfinite(unstretched)) throw_overflow();
  if (task.may_stretch && squares > 0 && largest_miss < 0.1) {
    const double extra = 1.25 * largest_miss + 1e-15;
    const double stretched = std::pow(1 + extra, 2) * squares +
                             task.loss().high * stretched_shortfalls(task, residuals, extra);
    found.stretch = stretched < unstretched ? 1 + extra : 1;
    found.objective = std::min(unstretched, stretched);
  }
  const double gap = found.slack + other_gap - (unstretched - found.objective);
  found.gap = gap <= 0 ? 0 : std::isnan(gap) ? kUnbounded : gap / found.objective;
  return found;
}

}  // namespace twinplane::row_loops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twinplane {
namespace row_loops {
HWY_EXPORT(estimate_gap);
}

GapEstimate PlaneTask::estimate(std::span<const double> residuals, std::span<const double> slopes,
                                double quadratic, double other_gap) const {
  using namespace row_loops;
  return HWY_DYNAMIC_DISPATCH(estimate_gap)(*this, residuals.data(), slopes.data(), quadratic,
                                            other_gap);
}

std::vector<double> PlaneTask::quadratic_times(std::span<const double> u) const {
  if (factor != nullptr) return symmetric_product(factor->matrix, u);
  std::vector<double> product(u.size());
  linalg::add_scaled(ridge, u.first(u.size() - (free_bias ? 1 : 0)), product);
  return product;
}

double PlaneTask::gradient_gap(std::vector<double> gradient, std::span<const double> u) const {
  if (factor != nullptr) {
    linalg::solve_triangular(factor->lower, linalg::Op::plain,
                             {gradient.data(), 1, std::ssize(gradient)});
    return linalg::dot(gradient, gradient) / 2;
  }
  // Duals that do not balance bound the objective only to within that much for each unit of bias.
  const bool must_balance = free_bias && !has_quadratic_near_rows();
  const double imbalance = must_balance ? std::abs(std::exchange(gradient.back(), 0)) : 0;
  return linalg::dot(gradient, gradient) / ridge / 2 + imbalance * (1 + std::abs(u.back()));
}

Buffer<double> PlaneTask::residuals_at(std::span<const double> u) const {
  if (linalg::dot(u, u) == 0) return {targets.begin(), targets.end()};
  Buffer<double> residuals(size());
  design->products(rows, u, residuals, signs);
  std::ranges::transform(targets, residuals, residuals.begin(), std::minus());
  return residuals;
}

bool PlaneTask::report_progress(double gap) const {
  if (context.shows_progress()) context.describe(fmt::format("gap {:.2g}, tol {:.2g}", gap, tol));
  if (request != nullptr && request->on_gap) request->on_gap(gap);
  context.checkpoint();
  return context.out_of_time();
}

bool PlaneTask::stops(SolveReport& report, double gap, bool is_spent) const {
  report.gap = gap;
  if (!(gap <= tol) && !is_spent && !report_progress(gap)) return false;
  report.stop = gap <= tol ? Stop::converged : is_spent ? Stop::iteration_limit : Stop::time_limit;
  return true;
}

PlaneTask far_task(Context& context, const Design& design, const PlaneProblem& problem,
                   const PlaneRequest& request) {
  const Loss& loss = problem.loss;
  const bool bounds_violation =
      problem.bias == Bias::free && problem.near.empty() && loss.has_corners();
  return {.context = context,
          .design = &design,
          .rows = problem.far,
          .signs = std::span(problem.signs).first(problem.far.size()),
          .targets = std::span(problem.targets).first(problem.far.size()),
          .costs = request.costs,
          .runs = {{loss, 0, std::ssize(problem.far)}},
          .ridge = problem.ridge,
          .free_bias = problem.bias == Bias::free,
          .bounds_violation = bounds_violation,
          .may_stretch = loss.has_corners() && loss.low == 0 && !loss.has_dead_zone() &&
                         problem.near_loss.is_quadratic() && problem.near_targets.empty() &&
                         !bounds_violation,
          .tol = request.tol,
          .request = &request};
}

SolveReport followed_by(const SolveReport& first, SolveReport second) {
  if (!first.solver.empty()) second.solver = first.solver + ", then " + second.solver;
  second.iterations += first.iterations;
  return second;
}

}  // namespace twinplane
#endif
