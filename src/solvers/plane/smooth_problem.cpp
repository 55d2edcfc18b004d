#include "solvers/plane/smooth_problem.hpp"

#include <algorithm>
#include <cmath>

#include "compute/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solvers/plane/smooth_problem.cpp"
#include <hwy/foreach_target.h>

#include "compute/row_ops-inl.hpp"

HWY_BEFORE_NAMESPACE();
// The lanes beyond the last row have a cost of 0.
namespace twinplane::row_loops::HWY_NAMESPACE {

struct RampPoint {
  Vector residual;
  Vector slope;
  Vector curvature;  // Over the ramp's steepness.
};

/// Where some rows are after a step.
HWY_INLINE RampPoint point_at(const Ramp& ramp, const SmoothProblem::Rows& rows, double step,
                              auto lanes, Index i) {
  const Loss& loss = ramp.loss;
  const Vector r =
      hn::NegMulAdd(all(step), lanes.load(&rows.moves[i]), lanes.load(&rows.residuals[i]));
  if (loss.is_rounded()) {
    const Vector square = all(loss.smoothing * loss.smoothing);
    const Vector root = hn::Sqrt(hn::MulAdd(r, r, all(4) * square));
    // (r + root)/2, without cancellation.
    const Vector sum = root + hn::Abs(r);
    const Vector shortfall = hn::IfThenElse(r > all(0), sum * all(0.5), all(2) * square / sum);
    const Vector share = shortfall / root;
    return {r, shortfall * share, share * share * (all(2) - r / root)};
  }
  Vector excess = r;
  if (ramp.give > 0) excess = hn::MulAdd(all(ramp.give), lanes.load(&rows.multipliers[i]), r);
  auto is_curved = hn::FirstN(Doubles(), kLanes);
  if (loss.has_dead_zone()) {
    excess -= hn::Clamp(excess, all(-loss.dead_below), all(loss.dead_above));
    is_curved = excess != all(0);
  }
  const Vector raw = all(ramp.steepness) * excess;
  is_curved = hn::And(is_curved, hn::And(raw > all(loss.low), raw < all(loss.high)));
  return {r, hn::Clamp(raw, all(loss.low), all(loss.high)), hn::IfThenElseZero(is_curved, all(1))};
}

/// Of Σ cost·loss with respect to the step, over the ramp's rows from the `begin`th to the `end`th.
LineDerivatives ramp_derivatives(const PlaneTask& task, const Ramp ramp,
                                 const SmoothProblem::Rows& rows, Index begin, Index end,
                                 double step) {
  Vector first = all(0);
  Vector second = all(0);
  for_each_vector(ramp.begin + begin, ramp.begin + end,
                  [&](auto lanes, Index i) TWINPLANE_LANES_LAMBDA {
                    const Vector move = lanes.load(&rows.moves[i]);
                    const Vector weighted = move * lanes.load(&task.costs[i]);
                    const RampPoint point = point_at(ramp, rows, step, lanes, i);
                    first = hn::MulAdd(weighted, lanes.load(&rows.slopes[i]) - point.slope, first);
                    second = hn::MulAdd(weighted, move * point.curvature, second);
                  });
  return {total(first), ramp.steepness * total(second)};
}

/// Moves the ramp's rows, and adds what that did to `change`.
void step_along(const PlaneTask& task, const Ramp ramp, SmoothProblem::Rows& rows, double step,
                SmoothProblem::Change& change) {
  Vector strayed = all(0);  // Σ cost·(slope − multiplier)².
  Vector curved = all(0);
  auto changed_piece = hn::FirstN(Doubles(), 0);
  for_each_vector(ramp.begin, ramp.end, [&](auto lanes, Index i) TWINPLANE_LANES_LAMBDA {
    const Vector cost = lanes.load(&task.costs[i]);
    const RampPoint point = point_at(ramp, rows, step, lanes, i);
    const Vector before = lanes.load(&rows.slopes[i]);
    const Vector pull = (point.slope - before) * cost * lanes.load(&task.signs[i]);
    const Vector weight = all(ramp.share) * cost * point.curvature;
    const Vector gain = weight - lanes.load(&rows.weights[i]);
    const auto append = [&](auto mask, Vector amounts, RowList& list) TWINPLANE_LANES_LAMBDA {
      const Packing packing(mask);
      packing.store(lanes.raw(&task.rows[i]), &list.row_room[list.count]);
      packing.store(amounts, &list.weight_room[list.count]);
      list.count += packing.count();
    };
    append(pull != all(0), pull, change.pulls);
    if (!hn::AllTrue(Doubles(), gain == all(0))) {
      append(gain > all(0), gain, change.gains);
      append(gain < all(0), hn::Neg(gain), change.losses);
    }
    // A row can also jump from one straight piece to another, or over the dead zone.
    changed_piece = hn::Or(changed_piece, hn::And(pull != all(0), weight == all(0)));
    if (ramp.loss.has_dead_zone())
      changed_piece = hn::Or(changed_piece, point.slope * before < all(0));
    if (ramp.give > 0) {
      const Vector distance = point.slope - lanes.load(&rows.multipliers[i]);
      strayed = hn::MulAdd(cost * distance, distance, strayed);
    }
    curved += hn::IfThenElseZero(weight > all(0), all(1));
    lanes.store(point.residual, &rows.residuals[i]);
    lanes.store(point.slope, &rows.slopes[i]);
    lanes.store(weight, &rows.weights[i]);
  });
  change.kept_pieces = change.kept_pieces && hn::AllFalse(Doubles(), changed_piece) &&
                       change.gains.count + change.losses.count == 0;
  change.dual_gain += ramp.give * total(strayed);
  change.curved += static_cast<Index>(total(curved));
}

}  // namespace twinplane::row_loops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twinplane {
namespace row_loops {
HWY_EXPORT(ramp_derivatives);
HWY_EXPORT(step_along);
}  // namespace row_loops

Ramp::Ramp(const LossRun& run, double penalty) : LossRun(run) {
  give = !loss.is_smooth() && penalty * loss.softness < 1 ? 1 / penalty : 0;
  steepness = give > 0 ? 1 / (loss.softness + give) : loss.steepness();
}

SmoothProblem::SmoothProblem(const PlaneTask& task, std::vector<double> u, double penalty,
                             std::span<const double> multipliers)
    : task_(task),
      u_(std::move(u)),
      rows_{Buffer<double>(task.size(), 0), Buffer<double>(task.size(), 0)},
      change_{.pulls = RowList(task.size()),
              .gains = RowList(task.size()),
              .losses = RowList(task.size())},
      system_(task, rows_.weights, 0) {
  set_penalty(penalty, multipliers);
  refresh();
}

void SmoothProblem::set_penalty(double penalty, std::span<const double> multipliers) {
  ramps_.clear();
  for (const LossRun& run : task_.runs) ramps_.emplace_back(run, penalty);
  for (Ramp& ramp : ramps_) ramp.share = ramp.steepness / steepness();
  if (std::isfinite(penalty)) rows_.multipliers.assign(multipliers.begin(), multipliers.end());
}

void SmoothProblem::refresh() {
  rows_.residuals = task_.residuals_at(u_);
  rows_.slopes.assign(task_.size(), 0);
  pushed_ = task_.quadratic_times(u_);
  pull_.assign(u_.size(), 0);
  update_slopes(0);
}

void SmoothProblem::update_multipliers(double penalty) {
  set_penalty(penalty, rows_.slopes);
  update_slopes(0);
}

std::vector<double> SmoothProblem::descent() const {
  std::vector<double> descent = pull_;
  linalg::add_scaled(-1, pushed_, descent);
  return descent;
}

void SmoothProblem::update_slopes(double step) {
  using namespace row_loops;
  change_.kept_pieces = true;
  change_.dual_gain = 0;
  change_.curved = change_.pulls.count = change_.gains.count = change_.losses.count = 0;
  for (const Ramp& ramp : ramps_)
    HWY_DYNAMIC_DISPATCH(step_along)(task_, ramp, rows_, step, change_);
  linalg::add_scaled(1, task_.design->combine(change_.pulls.rows(), change_.pulls.weights()),
                     pull_);
  system_.update(change_.gains, change_.losses, change_.curved);
}

LineDerivatives SmoothProblem::line_derivatives(double step) const {
  using namespace row_loops;
  LineDerivatives sum;
  for (const Ramp& ramp : ramps_) {
    sum =
        sum + sum_chunks(task_.context, ramp.end - ramp.begin, 65'536, [&](Index begin, Index end) {
          return HWY_DYNAMIC_DISPATCH(ramp_derivatives)(task_, ramp, rows_, begin, end, step);
        });
  }
  return sum;
}

double SmoothProblem::advance(std::span<const double> direction, std::optional<double> price) {
  const double slope = price.value_or(0) - linalg::dot(descent(), direction);
  if (!(slope < 0)) return 0;
  const std::vector<double> push = task_.quadratic_times(direction);
  task_.design->products(task_.rows, direction, rows_.moves, task_.signs);
  const double length = search_line(slope, linalg::dot(direction, push), price ? 1 : kUnbounded,
                                    [&](double step) { return line_derivatives(step); });
  linalg::add_scaled(length, direction, u_);
  linalg::add_scaled(length, push, pushed_);
  update_slopes(length);
  return length;
}

// Bisects on the derivative. With slopes of 0, `line_derivatives` gives the whole of it.
double SmoothProblem::best_constant(const PlaneTask& task) {
  SmoothProblem flat(task, std::vector<double>(task.design->size()));
  flat.rows_.moves.assign(task.signs.begin(), task.signs.end());
  flat.rows_.slopes.assign(task.size(), 0);
  const double stiffness =
      task.free_bias ? 0 : task.ridge / std::pow(task.design->bias_feature(), 2);
  double high = 1;
  for (const double target : task.targets) high = std::max(high, std::abs(target));
  double low = -high;
  for (int halving = 0; halving < 50; ++halving) {
    const double middle = (low + high) / 2;
    (flat.line_derivatives(middle).first + stiffness * middle < 0 ? low : high) = middle;
  }
  return low;
}

}  // namespace twinplane
#endif
