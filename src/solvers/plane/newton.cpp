// Newton steps on the smoothed problem of smooth_problem.hpp. Near its minimum the slopes become
// the multipliers, and the penalty grows. A loss that is only flat in places needs none of this,
// but takes far fewer steps on separable rows if it also starts gently.
#include <algorithm>
#include <cmath>
#include <utility>

#include "solvers/plane/smooth_problem.hpp"

namespace twinplane {
namespace {

/// How far the quadratic term gives way to a typical row: the mean of cost·zᵀA⁻¹z, or a bound.
double typical_leverage(const PlaneTask& task) {
  constexpr Index kSample = 64;
  std::vector<Index> rows;
  std::vector<double> costs;
  for (Index i = 0; i < task.size(); i += task.size() / kSample + 1) {
    rows.push_back(task.rows[i]);
    costs.push_back(task.costs[i]);
  }
  if (task.factor == nullptr) {
    return linalg::dot(task.design->squared_norms(rows), costs) / std::ssize(rows) / task.ridge;
  }
  Matrix sample(std::ssize(rows), task.design->size());
  for (double& cost : costs) cost = std::sqrt(cost / std::ssize(rows));
  task.design->gather(rows, costs, sample);
  linalg::solve_triangular(task.factor->lower, linalg::Op::plain, sample);
  const std::span<const double> values(sample.data(), sample.size());
  return linalg::dot(values, values);
}

/// Steps zigzag when the ramp is steep and few rows are on it, which many rows a feature prevent.
double first_penalty(const PlaneTask& task) {
  const auto is_smooth = [](const LossRun& run) { return run.loss.is_smooth(); };
  if (std::ranges::all_of(task.runs, is_smooth)) return kUnbounded;
  const double rows_per_feature = std::max(1.0, 1.0 * task.size() / task.design->size());
  const double gentle = 3 * rows_per_feature * rows_per_feature / typical_leverage(task);
  if (!(gentle > 0)) throw_overflow();
  if (!task.has_corners()) return gentle < 1 ? gentle : kUnbounded;
  // All rows start on the ramp, so that the first step fits least squares.
  double largest = 0;
  for (const double target : task.targets) largest = std::max(largest, std::abs(target));
  return std::min(0.9 / (largest > 0 ? largest : 1), gentle);
}

class Newton {
 public:
  Newton(const PlaneTask& task, Index max_steps, const Iterate& start)
      : task_(task),
        max_steps_(max_steps),
        penalty_(first_penalty(task)),
        largest_penalty_(1e6 * std::max(1.0, penalty_)),
        point_(task, start.u, penalty_, start.slopes),
        objective_at_zero_(task.estimate(task.targets, start.slopes, 0).objective) {}

  SolveReport run(Iterate& iterate) {
    Stop stop = iterate_until_stop();
    const Buffer<double>& slopes = point_.rows().slopes;
    iterate = {.u = stop == Stop::converged ? point_.u() : best_u_,
               .slopes = {slopes.begin(), slopes.end()},
               .lower_bound = stop == Stop::converged ? estimate_.lower_bound() : lower_bound_};
    if (stop != Stop::converged && !task_.bounds_violation) {
      gap_ = std::abs(1 - lower_bound_ / best_objective_);
      if (gap_ <= task_.tol) stop = Stop::converged;
    }
    return {.solver = "newton", .stop = stop, .iterations = steps_, .gap = gap_};
  }

 private:
  Stop iterate_until_stop() {
    // On least squares, steps after the first only mend rounding, and soon cannot.
    const bool is_quadratic = task_.is_quadratic();
    const int most_idle_rounds = is_quadratic ? 2 : 30;
    constexpr double kRounding = 1e-24;
    double least_gap = INFINITY;
    for (int idle_rounds = 0;;) {
      measure();
      if (gap_ <= task_.tol && is_accurate()) {
        if (is_fresh_ || is_rounding_negligible()) return Stop::converged;
        point_.refresh();
        is_fresh_ = was_refreshed_ = true;
        // Fresh residuals shake the slopes on a steep ramp, and one more step fits them to u.
        const std::vector<double> shaken = point_.descent();
        if (task_.bounds_violation &&
            linalg::dot(shaken, shaken) > 1e-23 * linalg::dot(point_.u(), point_.u()))
          settled_ = false;
        continue;
      }
      if (task_.report_progress(std::min(least_gap, gap_))) return Stop::time_limit;
      if (steps_ >= max_steps_) return Stop::iteration_limit;
      if (gap_ < 0.9 * least_gap) idle_rounds = 0;
      least_gap = std::min(least_gap, gap_);

      const std::vector<double> descent = point_.descent();
      const std::vector<double> direction =
          point_.system().solve(point_.steepness(), damping_, descent);
      const double decrement = linalg::dot(direction, descent);
      settled_ = settled_ || !(decrement > kRounding * estimate_.objective);
      if ((settled_ || is_quadratic || penalty_ == largest_penalty_) &&
          ++idle_rounds > most_idle_rounds) {
        return Stop::stalled;
      }
      is_fresh_ = false;
      // The decrement at which the present smooth problem is solved well enough.
      const double enough = std::min(0.3 * estimate_.slack, 0.1 * point_.change().dual_gain);
      if (needs_multipliers() && (settled_ || decrement <= enough)) {
        update_multipliers();
      } else {
        settled_ = take_step(direction) || (settled_ && task_.bounds_violation);
      }
    }
  }

  bool is_accurate() const {
    if (task_.bounds_violation) {
      // The KKT conditions prove nothing unless the duals give this plane, and balance.
      double total = 0;
      for (Index i = 0; i < task_.size() && settled_; ++i) {
        total += task_.costs[i] * std::abs(point_.rows().slopes[i]);
      }
      return settled_ && std::abs(point_.descent().back()) <= 1e-7 * total;
    }
    // Under a tiny cost even u = 0 is within the tolerance, so u is judged by its gain over that.
    return settled_ ||
           gradient_gap_ <= 10 * task_.tol * std::abs(objective_at_zero_ - estimate_.objective);
  }

  /// Whether the errors that updates gather are far too small to matter.
  bool is_rounding_negligible() const {
    if (task_.bounds_violation) return was_refreshed_;
    return 1e-10 * steps_ * objective_at_zero_ < task_.tol * estimate_.objective;
  }

  void measure() {
    gradient_gap_ = task_.gradient_gap(point_.descent(), point_.u());
    estimate_ = task_.estimate(point_.rows().residuals, point_.rows().slopes, point_.quadratic(),
                               gradient_gap_);
    lower_bound_ = std::max(lower_bound_, estimate_.lower_bound());
    if (estimate_.objective <= best_objective_) {
      best_objective_ = estimate_.objective;
      best_u_ = point_.u();
    }
    gap_ = task_.bounds_violation ? estimate_.violation : estimate_.gap;
  }

  /// Whether the gap would stay too large even at the minimum of the present smooth problem.
  bool needs_multipliers() const {
    if (task_.bounds_violation) return gap_ > task_.tol;
    return std::isfinite(penalty_) && estimate_.slack > 0.9 * task_.tol * estimate_.objective;
  }

  void update_multipliers() {
    // A steeper ramp is harder, so it waits while steps are many or the multipliers converge fast.
    const auto steps = static_cast<double>(steps_ - std::exchange(last_update_, steps_));
    const double violation = point_.change().dual_gain / penalty_;
    const bool converges_fast = violation < 0.01 * std::exchange(last_violation_, violation);
    if (!converges_fast || !task_.has_corners()) {
      penalty_ = std::min(std::clamp(20 / (steps + 1), 1.5, 4.0) * penalty_, largest_penalty_);
    }
    if (task_.has_corners()) {
      // Many rows now leave the ramp and will come back. Without them the next steps would be tiny.
      point_.system().remember();
      damping_ = most_damping_ = 0.2 / (task_.loss().softness + 1 / penalty_);
    } else if (penalty_ >= 1) {
      penalty_ = INFINITY;
    }
    point_.update_multipliers(penalty_);
    settled_ = false;
  }

  /// Steps along a Newton direction, and adapts the damping. True if that reached the minimum.
  bool take_step(std::span<const double> direction) {
    ++steps_;
    const double length = point_.advance(direction);
    const bool kept_pieces = point_.change().kept_pieces;
    const bool was_damped = damping_ > 0;
    if (length > 0.3) damping_ = kept_pieces ? 0 : damping_ / 3;
    most_damping_ = most_damping_ > 1e-9 * penalty_ ? 0.7 * most_damping_ : 0;
    damping_ = std::min(length < 0.1 ? 3 * damping_ : damping_, most_damping_);
    return length == 0 || (length == 1 && !was_damped && kept_pieces && task_.bounds_violation);
  }

  const PlaneTask& task_;
  Index max_steps_;
  double penalty_;
  double largest_penalty_;
  SmoothProblem point_;
  double damping_ = 0;
  double most_damping_ = 0;  // It falls with each step, so that it cannot hold them up for ever.
  Index steps_ = 0;
  bool is_fresh_ = true;  // Whether the point is free of the errors that updates gather.
  bool was_refreshed_ = false;
  bool settled_ = false;  // Whether u minimises the smooth problem, up to rounding.

  GapEstimate estimate_;
  double gap_ = 0;  // What the tolerance bounds.
  double objective_at_zero_;
  double gradient_gap_ = 0;
  Index last_update_ = 0;
  double last_violation_ = 0;

  // What to return if the tolerance is not reached.
  double best_objective_ = INFINITY;
  std::vector<double> best_u_;
  double lower_bound_ = 0;
};

}  // namespace

SolveReport solve_by_newton(const PlaneTask& task, Index max_steps, Iterate& iterate) {
  return Newton(task, max_steps, iterate).run(iterate);
}

}  // namespace twinplane
