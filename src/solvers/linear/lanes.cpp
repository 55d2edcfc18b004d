// The steps and the damping are those of solvers/plane/coordinate_descent.cpp.
#include "solvers/linear/lanes.hpp"

#include <array>
#include <cmath>
#include <utility>

#include "compute/random.hpp"
#include "compute/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solvers/linear/lanes.cpp"
#include <hwy/foreach_target.h>

#include "compute/row_ops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace twinplane::row_loops::HWY_NAMESPACE {

class LaneDescent {
 public:
  LaneDescent(const PlaneTask& task, LanePlanes& planes)
      : task_(task),
        planes_(planes),
        x_(*as_sparse(task.design->stored())),
        shares_(plan_damping(task)),
        norms_(task.size(), -1) {
    shares_.resize(x_.cols + 1, 1);
    for (Index j = 0; j <= x_.cols; ++j) {
      if (shares_[j] < 1) damped_.push_back(j);
    }
    anchors_ = {std::ssize(damped_), kMost, 0};
    planes.slopes = {task.size(), kMost, 0};
    planes.weights = {x_.cols + 1, kMost, 0};
  }

  Index run(Index max_passes) {
    std::vector<Index> order = index_range(0, task_.size());
    Random random(1);
    const Index stretch = task_.size() / kProximalSteps + 1;
    const Index ahead = prefetch_distance(x_);
    double last_gap = kUnbounded;
    for (Index passes = 1;; ++passes) {
      random.shuffle(order);
      slacks_.fill(0);
      for (Index k = 0; k < task_.size(); ++k) {
        if (k + 2 * ahead < task_.size()) prefetch_place(x_, task_.rows[order[k + 2 * ahead]]);
        if (k + ahead < task_.size()) {
          prefetch(x_, task_.rows[order[k + ahead]]);
          hwy::Prefetch(&planes_.slopes(order[k + ahead], 0));
          hwy::Prefetch(&planes_.signed_costs(order[k + ahead], 0));
        }
        visit(order[k]);
        if (k % stretch == stretch / 2) move_anchors();
      }
      double gap = 0;
      for (Index lane = 0; lane < kMost; ++lane) {
        if (!std::isfinite(slacks_[lane] + duals_[lane])) return 0;
        if (duals_[lane] > 0) gap = std::max<double>(gap, slacks_[lane] / duals_[lane]);
      }
      // The slack was met halfway through the pass, on average, and has fallen since.
      const double fall = std::min(1.0, gap / std::exchange(last_gap, gap));
      const bool is_close = passes > 1 && gap * std::sqrt(fall) <= std::max(task_.tol, kLeastGap);
      if (is_close || passes >= max_passes || task_.report_progress(gap)) return passes;
    }
  }

 private:
  static constexpr Index kMost = LanePlanes::kMost;
  // Single precision cannot be relied on for less.
  static constexpr double kLeastGap = 1e-6;
  using Floats = hn::CappedTag<float, kMost>;
  using Part = hn::Vec<Floats>;  // Of a line of lanes, which may take several vectors.
  static constexpr Index kWidth = HWY_MIN(HWY_LANES(float), kMost);
  static constexpr Index kParts = kMost / kWidth;

  HWY_INLINE static Part each(double value) { return hn::Set(Floats(), static_cast<float>(value)); }
  HWY_INLINE static Part load(const float* line, Index p) {
    return hn::LoadU(Floats(), line + p * kWidth);
  }
  HWY_INLINE static void store(Part values, float* line, Index p) {
    hn::StoreU(values, Floats(), line + p * kWidth);
  }
  HWY_INLINE static void for_each_part(const auto& take) {
#pragma GCC unroll 4
    for (Index p = 0; p < kParts; ++p) take(p);
  }

  HWY_INLINE void visit(Index i) {
    const float* const shares = shares_.data();
    float* const weights = planes_.weights.data();
    const auto for_each_term = [&](const auto& take) TWINPLANE_LANES_LAMBDA {
      take(task_.design->bias_feature(), x_.cols);
      for_each_value(x_, task_.rows[i], take);
    };
    if (norms_[i] < 0) {
      double norm = 0;
      for_each_term([&](double value, Index j)
                        TWINPLANE_LANES_LAMBDA { norm += value * value * shares[j]; });
      norms_[i] = norm / task_.ridge;
    }

    // Two sums take turns, so that neither waits for itself.
    Part sums[kParts];
    Part others[kParts];
    for_each_part([&](Index p) TWINPLANE_LANES_LAMBDA { sums[p] = others[p] = each(0); });
    for_each_term([&](double value, Index j) TWINPLANE_LANES_LAMBDA {
      for_each_part([&](Index p) TWINPLANE_LANES_LAMBDA {
        const Part next = hn::MulAdd(each(value), load(weights + j * kMost, p), sums[p]);
        sums[p] = others[p];
        others[p] = next;
      });
    });

    Part scales[kParts];
    bool moves = false;
    for_each_part([&](Index p) TWINPLANE_LANES_LAMBDA {
      scales[p] = step(i, p, sums[p] + others[p]);
      moves = moves || !hn::AllTrue(Floats(), scales[p] == each(0));
    });
    if (!moves) return;
    for_each_term([&](double value, Index j) TWINPLANE_LANES_LAMBDA {
      const Part damped = hn::Set(Floats(), static_cast<float>(value) * shares[j]);
      for_each_part([&](Index p) TWINPLANE_LANES_LAMBDA {
        store(hn::MulAdd(damped, scales[p], load(weights + j * kMost, p)), weights + j * kMost, p);
      });
    });
  }

  /// Updates a row's slopes, given its values of f. Returns the multiple of the row that u gains.
  HWY_INLINE Part step(Index i, Index p, Part values) {
    const Loss& loss = task_.loss();
    const Part signed_cost = load(&planes_.signed_costs(i, 0), p);
    const Part cost = hn::Abs(signed_cost);
    const Part softness = each(loss.softness);
    const Part high = each(std::min(loss.high, 1e20));
    const Part residual = hn::NegMulAdd(hn::CopySign(each(1), signed_cost), values, each(1));
    const Part slope = load(&planes_.slopes(i, 0), p);
    const Part move = each(damped_.empty() ? 1 : kRelaxation) * (residual - softness * slope) /
                      (cost * each(norms_[i]) + each(loss.softness + 1e-20));
    const Part moved = hn::Clamp(slope + move, each(0), high);
    const Part best = hn::Clamp(residual * each(1 / (loss.softness + 1e-10)), each(0), high);
    const Part misfit = residual - each(0.5) * softness * (best + slope);
    store(hn::MulAdd(cost * (best - slope), misfit, load(slacks_.data(), p)), slacks_.data(), p);
    // At the minimum the objective is at least half of Σ α.
    store(hn::MulAdd(cost * (moved - slope), each(0.5), load(duals_.data(), p)), duals_.data(), p);
    store(moved, &planes_.slopes(i, 0), p);
    return (moved - slope) * signed_cost * each(1 / task_.ridge);
  }

  void move_anchors() {
    for (Index k = 0; k < anchors_.rows(); ++k) {
      float* line = &planes_.weights(damped_[k], 0);
      for (Index p = 0; p < kParts; ++p) {
        const Part now = load(line, p);
        store(now + (now - load(&anchors_(k, 0), p)) * each(1 - shares_[damped_[k]]), line, p);
        store(now, &anchors_(k, 0), p);
      }
    }
  }

  const PlaneTask& task_;
  LanePlanes& planes_;
  const SparseRows x_;
  std::vector<float> shares_;
  std::vector<double> norms_;  // Damped, and over the ridge. Negative until a row is met.
  std::vector<Index> damped_;
  BasicMatrix<float> anchors_;
  std::array<float, kMost> slacks_{};
  std::array<float, kMost> duals_{};
};

Index run_lanes(const PlaneTask& task, Index max_passes, LanePlanes& planes) {
  return LaneDescent(task, planes).run(max_passes);
}

}  // namespace twinplane::row_loops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twinplane {
namespace row_loops {
HWY_EXPORT(run_lanes);
}

void LanePlanes::descend(const PlaneTask& task, Index max_passes) {
  using namespace row_loops;
  passes = HWY_DYNAMIC_DISPATCH(run_lanes)(task, max_passes, *this);
}

Iterate LanePlanes::start_of(Index lane, Index size) const {
  Iterate start{std::vector<double>(size), std::vector<double>(slopes.rows())};
  for (Index j = 0; j < size; ++j) start.u[j] = weights(j, lane);
  for (Index i = 0; i < slopes.rows(); ++i) start.slopes[i] = slopes(i, lane);
  start.is_close = true;
  return start;
}

}  // namespace twinplane
#endif
