// The bias and the commonest words are in nearly every row of a text. They make up most of each
// coordinate's second derivative, and so keep its steps short, although other rows soon undo what
// it does to them. So their coefficients are damped: with v = Σ α·sign·z / ridge,
//
//   u = anchor + share·(v − anchor),
//
// which is the dual of a proximal step from the anchor. The anchor moves to u several times a pass,
// so that u and v meet at the minimum. Until then ½ ridge·‖u − v‖² is part of the duality gap.
#include <algorithm>
#include <cmath>
#include <utility>

#include "compute/random.hpp"
#include "compute/row_loops.hpp"
#include "compute/simd_targets.hpp"
#include "solvers/plane/plane_task.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solvers/plane/coordinate_descent.cpp"
#include <hwy/foreach_target.h>

#include "compute/row_ops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace twinplane::row_loops::HWY_NAMESPACE {

/// One dual variable, α = cost·slope. It fills one cache line.
struct Coordinate {
  Index row;
  Index run;  ///< 0 for a far row, 1 for a near one.
  double sign;
  double cost;
  double target;
  double slope;
  double step = 0;       ///< Of the slope: ω over the second derivative. 0 until it is needed.
  double on_centre = 0;  ///< The stored row times the damped centre.
};

/// Under a free bias b the centred near rows cost what they would at b = 0, plus a ridge on b. So
/// their coordinates leave the bias out, and are off from their slopes by b.
class CoordinateDescent {
 public:
  CoordinateDescent(const PlaneTask& task, std::optional<double> sor_omega, Iterate& iterate)
      : task_(task),
        design_(*task.design),
        iterate_(iterate),
        losses_{task.loss(), task.runs.back().loss},
        bias_features_{design_.bias_feature(), task.free_bias ? 0 : design_.bias_feature()},
        coordinates_(task.size()),
        order_(index_range(0, task.size())),
        shares_(sor_omega ? std::vector<float>() : plan_damping(task)),
        omega_(sor_omega.value_or(1)) {
    for (Index i = 0; i < task.size(); ++i) {
      const int run = i < task.runs[0].end ? 0 : 1;
      coordinates_[i] = {task.rows[i],    run,
                         task.signs[i],   task.costs[i],
                         task.targets[i], iterate.slopes[i] + left_out(run)};
    }
    start();
  }

  SolveReport run(Index max_passes) {
    const auto count = static_cast<double>(task_.size());
    Random random(1);
    double visits = 0;
    double dual = 0;  // A lower bound on the objective, to judge the slack by.
    SolveReport report{.solver = "coordinate descent", .stop = Stop::stalled};
    while (true) {
      const double stretch =
          std::exchange(iterate_.is_close, false) ? 0 : std::max(8 * count, visits / 4);
      const double next_check = std::min(visits + stretch, max_passes * count);
      double gain = 0;
      double last_slack = 0;
      while (visits < next_check && !order_.empty()) {
        random.shuffle(order_);
        visits += static_cast<double>(order_.size());
        const Pass pass = std::visit([&](auto x) { return take_pass(x); }, design_.stored());
        order_.resize(pass.kept);
        threshold_ = kSettledShare * pass.violation;
        gain += pass.gain;
        task_.context.checkpoint();
        // The slack was met halfway through the pass, on average, and has fallen since.
        const double fall = std::min(1.0, pass.slack / std::exchange(last_slack, pass.slack));
        if (std::sqrt(fall) * pass.slack + lag_gap() <= task_.tol * (dual + gain) ||
            task_.context.out_of_time())
          break;
      }
      const GapEstimate estimate = check();
      dual = iterate_.lower_bound = estimate.lower_bound();
      report.iterations = std::min(max_passes, static_cast<Index>(std::ceil(visits / count)));
      const bool is_spent =
          visits >= max_passes * count || !may_arrive({visits / count, estimate.gap}, max_passes);
      if (task_.stops(report, estimate.gap, is_spent)) return report;
      if (lag_gap() > estimate.gap * estimate.objective / 2) {
        // The anchors lag. In the end nothing is damped, and that always converges.
        for (float& share : shares_) share = std::min(1.0F, 4 * share);
        start();
      } else if (!(gain > 1e-28 * dual) && visits > count) {
        return report;
      }
      order_ = index_range(0, task_.size());
    }
  }

 private:
  /// u is `weights_` less `total` times the damped centre, and then `bias`. So an update touches
  /// only the stored values of its row.
  struct Sums {
    double total = 0;
    double on_centre = 0;  // The weights times the centre.
    double bias = 0;
  };

  struct Damped {
    Index feature;
    double anchor;
  };

  struct Pass {
    Index kept = 0;        // The coordinates still active, now first in the order.
    double violation = 0;  // The largest projected derivative.
    double slack = 0;      // Each coordinate's share of the duality gap, as it was met.
    double gain = 0;       // In the dual objective.
  };

  struct Milestone {
    double passes = 0;
    double gap = INFINITY;
  };

  double share_of(Index j) const { return shares_.empty() ? 1 : shares_[j]; }

  double coefficient(Index j) const {
    if (j == design_.features()) return sums_.bias;
    return weights_[j] - (centre_.empty() ? 0 : sums_.total * centre_[j]);
  }

  /// v − u.
  double lag_of(const Damped& column) const {
    return (coefficient(column.feature) - column.anchor) * (1 / share_of(column.feature) - 1);
  }

  double lag_gap() const {
    double squares = 0;
    for (const Damped& column : damped_) squares += std::pow(lag_of(column), 2);
    return task_.ridge * squares / 2;
  }

  /// Sums v from the coordinates, and takes the iterate as the anchor.
  void start() {
    std::vector<Index> rows;
    std::vector<double> scales;
    double bias = 0;
    for (const Coordinate& at : coordinates_) {
      if (at.slope == 0) continue;
      rows.push_back(at.row);
      scales.push_back(at.slope * at.cost * at.sign / task_.ridge);
      bias += scales.back() * bias_features_[at.run];
    }
    std::vector<double> sum = design_.combine(rows, scales);
    if (design_.bias_feature() != 0) sum.back() = bias;
    centre_.assign(design_.centre().begin(), design_.centre().end());
    damped_.clear();
    for (Index j = 0; j < std::ssize(shares_); ++j) {
      if (shares_[j] == 1) continue;
      damped_.push_back({j, iterate_.u[j]});
      sum[j] = iterate_.u[j] + shares_[j] * (sum[j] - iterate_.u[j]);
      if (j < std::ssize(centre_)) centre_[j] *= shares_[j];
    }
    if (damped_.empty()) shares_.clear();
    sums_ = {0, linalg::dot(design_.centre(), sum), design_.bias_feature() != 0 ? sum.back() : 0};
    weights_ = std::move(sum);
    weights_.resize(design_.features());
    centre_square_ = linalg::dot(design_.centre(), centre_);
    const std::vector<double> on_centre = design_.stored_products(task_.rows, centre_);
    for (Index i = 0; i < task_.size(); ++i) {
      coordinates_[i].on_centre = on_centre[i];
      coordinates_[i].step = 0;
    }
  }

  void move_anchors() {
    for (Damped& column : damped_) {
      const Index j = column.feature;
      const double change = share_of(j) * lag_of(column);
      column.anchor = coefficient(j);
      (j == design_.features() ? sums_.bias : weights_[j]) += change;
      if (j < std::ssize(centre_)) sums_.on_centre += change * design_.centre()[j];
    }
  }

  /// Updates each active coordinate in turn, and drops those that a derivative beyond the threshold
  /// presses against a bound.
  template <class Storage>
  HWY_NOINLINE Pass take_pass(const Storage x) {
    const Index count = std::ssize(order_);
    const Index ahead = prefetch_distance(x);
    const Index stretch =
        std::max<Index>(count / kProximalSteps, std::ssize(damped_) / values_per_row(x)) + 1;
    const double inverse_ridge = 1 / task_.ridge;
    const double bias_share = design_.bias_feature() != 0 ? share_of(design_.features()) : 0;
    const double omega = damped_.empty() ? omega_ : kRelaxation;
    const double least_share = damped_.empty() ? 0 : kLeastViolationShare;
    double typical = 0;  // Of the last violations.
    Pass pass;
    for (Index first = 0; first < count; first += stretch) {
      Sums sums = sums_;
      for (Index k = first; k < std::min(count, first + stretch); ++k) {
        if (k + 3 * ahead < count) hwy::Prefetch(&coordinates_[order_[k + 3 * ahead]]);
        if (k + 2 * ahead < count) prefetch_place(x, coordinates_[order_[k + 2 * ahead]].row);
        if (k + ahead < count) prefetch(x, coordinates_[order_[k + ahead]].row);
        Coordinate& at = coordinates_[order_[k]];
        const Loss& loss = losses_[at.run];
        const double bias_feature = bias_features_[at.run];
        const double offset = sums.total * (centre_square_ - at.on_centre) - sums.on_centre +
                              sums.bias * bias_feature;
        const double residual = at.target - at.sign * (dot(x, at.row, weights_.data()) + offset);
        const double rising = loss.rising_gain(residual, at.slope);
        const double violation = std::max(rising, loss.falling_gain(residual, at.slope));
        if (violation < -threshold_) continue;
        order_[pass.kept++] = order_[k];
        if (violation <= 0) continue;

        pass.violation = std::max(pass.violation, violation);
        pass.slack += at.cost * loss.slack(residual, at.slope);
        typical += (violation - typical) / 64;
        if (violation < least_share * typical) continue;
        if (at.step == 0) {
          const double norm = damped_norm(x, at.row) - 2 * at.on_centre + centre_square_ +
                              bias_share * bias_feature * bias_feature;
          at.step = omega / (at.cost * std::max(norm, 0.0) * inverse_ridge + loss.softness);
        }
        double slope =
            std::clamp(at.slope + std::copysign(at.step * violation, rising), loss.low, loss.high);
        if (loss.has_dead_zone() && slope * at.slope < 0) slope = 0;
        const double change = at.cost * (slope - std::exchange(at.slope, slope));
        pass.gain += std::abs(change) * violation / 2;
        const double scale = change * at.sign * inverse_ridge;
        add_damped(x, at.row, scale);
        sums.total += scale;
        sums.on_centre += scale * at.on_centre;
        sums.bias += scale * bias_share * bias_feature;
      }
      sums_ = sums;
      move_anchors();
    }
    return pass;
  }

  HWY_INLINE double damped_norm(const auto& x, Index row) const {
    if (shares_.empty()) return squared_norm(x, row);
    // Two sums take turns, so that neither waits for itself.
    double sum = 0;
    double other = 0;
    for_each_value(x, row,
                   [&, shares = shares_.data()](double value, Index j) TWINPLANE_LANES_LAMBDA {
                     const double next = sum + value * value * shares[j];
                     sum = other;
                     other = next;
                   });
    return sum + other;
  }

  HWY_INLINE void add_damped(const auto& x, Index row, double scale) {
    double* weights = weights_.data();
    if (shares_.empty()) return add(x, row, scale, weights);
    for_each_value(x, row,
                   [=, shares = shares_.data()](double value, Index j)
                       TWINPLANE_LANES_LAMBDA { weights[j] += scale * value * shares[j]; });
  }

  /// The part of f that the coordinates of a run do not see.
  double left_out(Index run) const {
    return (bias_features_[0] - bias_features_[run]) * iterate_.u.back();
  }

  /// On least squares the gap falls at a steady rate, which tells early if the passes will suffice.
  bool may_arrive(Milestone now, Index max_passes) {
    constexpr double kPassesToJudge = 24;
    if (!task_.is_quadratic() || now.passes < judged_.passes + kPassesToJudge) return true;
    const Milestone before = std::exchange(judged_, now);
    const double rate = std::log(before.gap / now.gap) / (now.passes - before.passes);
    return rate * (max_passes - now.passes) > std::log(now.gap / task_.tol) / 2;
  }

  /// Writes the present point to the iterate, and measures its gap over all rows.
  GapEstimate check() {
    std::vector<double>& u = iterate_.u = weights_;
    linalg::add_scaled(-sums_.total, centre_, u);
    if (design_.bias_feature() != 0) u.push_back(sums_.bias);
    for (Index i = 0; i < task_.size(); ++i)
      iterate_.slopes[i] = coordinates_[i].slope - left_out(coordinates_[i].run);
    iterate_.residuals = task_.residuals_at(u);
    return task_.estimate(iterate_.residuals, iterate_.slopes,
                          linalg::dot(u, task_.quadratic_times(u)) / 2, lag_gap());
  }

  const PlaneTask& task_;
  const Design& design_;
  Iterate& iterate_;
  std::array<Loss, 2> losses_;           // Of each run.
  std::array<double, 2> bias_features_;  // As each run's rows have it.
  Buffer<Coordinate> coordinates_;
  std::vector<Index> order_;  // The active coordinates.
  double threshold_ = INFINITY;
  std::vector<float> shares_;  // Empty if nothing is damped.
  double omega_;
  std::vector<Damped> damped_;
  std::vector<double> weights_;
  Sums sums_;
  std::vector<double> centre_;  // Times the shares.
  double centre_square_ = 0;    // That, times the centre itself.
  Milestone judged_;
};

SolveReport descend(const PlaneTask& task, std::optional<double> sor_omega, Index max_passes,
                    Iterate& iterate) {
  return CoordinateDescent(task, sor_omega, iterate).run(max_passes);
}

}  // namespace twinplane::row_loops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twinplane {
namespace row_loops {
HWY_EXPORT(descend);
}

SolveReport solve_by_coordinates(const PlaneTask& task, std::optional<double> sor_omega,
                                 Index max_passes, Iterate& iterate) {
  using namespace row_loops;
  return HWY_DYNAMIC_DISPATCH(descend)(task, sor_omega, max_passes, iterate);
}

}  // namespace twinplane
#endif
