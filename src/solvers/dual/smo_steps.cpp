#include "solvers/dual/smo_steps.hpp"

#include <bit>
#include <limits>

#include "compute/simd_targets.hpp"
#include "kernels/tile_ops.hpp"
#include "solvers/dual/working_set.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solvers/dual/smo_steps.cpp"
#include <hwy/foreach_target.h>

#include "compute/row_ops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace twinplane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
namespace ops = row_loops::HWY_NAMESPACE;

template <class T>
class Stepper {
 public:
  Stepper(Dual& dual, WorkingRows<T>& kernel)
      : dual_(dual),
        kernel_(kernel),
        width_(padded<T>(dual.size())),
        state_(2 + 2 * dual.sides(), width_ + kLanes<T>) {
    // Residuals are kept about the bias, where they have the most digits.
    const double centre = dual.align_sides().middle();
    std::fill(residuals_, rise_bars(0), T{});
    std::fill(rise_bars(0), state_.data() + state_.size(), kBarred);
    for (Index i = 0; i < dual.size(); ++i) {
      residuals_[i] = static_cast<T>(dual.residuals[i] - centre);
      half_diagonal_[i] = static_cast<T>(kernel.diagonal(i) / 2);
      update_bars(i);
    }
  }

  // A pair is always of one side, and the sides take turns.
  StepCounts run(const smo::StepLimits& limits) {
    stride_ = limits.stride;
    const std::vector<double> start = dual_.betas;
    const int last_side = dual_.sides() - 1;
    Index i = shift_residuals(half_diagonal_, half_diagonal_, 0, 0);
    Index steps = 0;
    for (int side = 0, idle = 0; idle <= last_side && steps < limits.steps && !kernel_.is_full() &&
                                 steps <= limits.steps_per_row * kernel_.count();) {
      const double share = steps < limits.spare_steps ? smo::kSpareToleranceShare : 1;
      const Index j = partner_of(i, side, static_cast<T>(share * limits.tolerance));
      const double step = j < 0 ? 0 : move(i, j, side);
      idle = step == 0 ? idle + 1 : 0;
      steps += static_cast<int>(step != 0);
      side ^= last_side;
      i = step == 0 ? shift_residuals(half_diagonal_, half_diagonal_, 0, side)
                    : shift_residuals(kernel_.find(i), kernel_.find(j), static_cast<T>(step), side);
    }
    return {steps, pass_on_changes(start)};
  }

 private:
  using Tag = hn::ScalableTag<T>;
  using Vector = hn::Vec<Tag>;
  using Bits = hwy::MakeUnsigned<T>;
  static constexpr Index kStep = hn::MaxLanes(Tag());
  static constexpr T kBarred = -std::numeric_limits<T>::max() / 4;

  // A bar is added to a score. It holds the kink where the move is allowed, and else `kBarred`.
  T* rise_bars(int side) { return &state_(2 + 2 * side, 0); }
  T* fall_bars(int side) { return &state_(3 + 2 * side, 0); }

  HWY_INLINE void update_bars(Index i) {
    const auto kink = static_cast<T>(dual_.kink(i));
    const double beta = dual_.betas[i];
    // Looked up, since no branch could predict whether a step has met a bound.
    const T rises[] = {kBarred, kBarred, 0, kink};
    const T falls[] = {kBarred, kBarred, 0, -kink};
    rise_bars(dual_.side(i))[i] = rises[2 * int{dual_.can_rise(i)} + int{beta < 0}];
    fall_bars(dual_.side(i))[i] = falls[2 * int{dual_.can_fall(i)} + int{beta <= 0}];
  }

  HWY_INLINE const T* row_of(Index i) {
    if (HWY_UNLIKELY(kernel_.find(i) == nullptr)) fetch_with_likeliest(i);
    return kernel_.find(i);
  }

  // The rows that will be needed next are most likely those of the worst violators.
  HWY_NOINLINE void fetch_with_likeliest(Index needed) {
    chosen_.clear();
    if (kernel_.at_once() > 1) {
      chosen_ = indices_where(dual_.size(),
                              [&](Index i) { return kernel_.find(i) == nullptr && i != needed; });
      smo::keep_highest(chosen_, kernel_.at_once() - 1, [&](Index i) {
        const T excess = residuals_[i] - residuals_[last_moved_];
        return std::max(rise_bars(dual_.side(i))[i] + excess, fall_bars(dual_.side(i))[i] - excess);
      });
    }
    chosen_.push_back(needed);
    kernel_.fetch(chosen_);
    for (const Index i : chosen_) half_diagonal_[i] = kernel_.find(i)[i] / 2;
  }

  // The steps' own residuals have been rounded many times, so the point's follow the net change.
  Index pass_on_changes(std::span<const double> start) {
    constexpr Index kRowsAtOnce = 128;
    const std::vector<Index> moved =
        indices_where(dual_.size(), [&](Index i) { return dual_.betas[i] != start[i]; });
    const Index size = std::ssize(moved);
    // Falls of one sign come in runs. Taken from both ends, their sums stay small and round less.
    std::array<const T*, kRowsAtOnce> rows;
    std::array<double, kRowsAtOnce> falls;
    for (Index first = 0; first < size; first += kRowsAtOnce) {
      const Index count = std::min(kRowsAtOnce, size - first);
      for (Index k = 0; k < count; ++k) {
        const Index i = moved[k % 2 == 0 ? (first + k) / 2 : size - 1 - (first + k) / 2];
        rows[k] = kernel_.find(i);
        falls[k] = start[i] - dual_.betas[i];
      }
      tile_ops<T>().combine_rows(std::span(rows).first(count), falls.data(), 0,
                                 std::span(residuals_, width_));
#pragma omp simd
      for (Index i = 0; i < dual_.size(); ++i) dual_.residuals[i] += residuals_[i];
    }
    return size;
  }

  // A score carries its position in its lowest bits, so that a plain maximum finds both.
  struct Best {
    Vector scores;
    Vector kept_bits;
    hn::Vec<hn::RebindToUnsigned<Tag>> positions = hn::Iota(hn::RebindToUnsigned<Tag>(), 0);

    HWY_INLINE void add(Vector next) {
      scores = hn::Max(scores, hn::OrAnd(hn::BitCast(Tag(), positions), next, kept_bits));
      positions = positions + hn::Set(hn::RebindToUnsigned<Tag>(), kStep);
    }
  };
  HWY_INLINE Best best_above(T floor) const {
    return {hn::Set(Tag(), floor), hn::Set(Tag(), std::bit_cast<T>(~position_bits_))};
  }
  HWY_INLINE Index position_of(const Best& best) const {
    return std::bit_cast<Bits>(hn::GetLane(hn::MaxOfLanes(Tag(), best.scores))) & position_bits_;
  }

  // 1/x within an eighth, which is enough to rank by, in one integer subtraction.
  static HWY_INLINE Vector rough_reciprocal(Vector x) {
    const hn::RebindToUnsigned<Tag> bits;
    return hn::BitCast(Tag(), hn::Set(bits, 2 * std::bit_cast<Bits>(T{1})) - hn::BitCast(bits, x));
  }

  // Follows a step from j to i, and returns the variable of `side` that most wants to rise.
  HWY_INLINE Index shift_residuals(const T* row_i, const T* row_j, T step, int side) {
    const Tag d;
    T* const residuals = residuals_;
    const T* const bars = rise_bars(side);
    const auto steps = hn::Set(d, step);
    Best best = best_above(2 * kBarred);
    for (Index k = 0, end = width_; k < end; k += kStep) {
      const auto residual = hn::MulAdd(steps, hn::Load(d, row_j + k) - hn::Load(d, row_i + k),
                                       hn::Load(d, residuals + k));
      hn::Store(residual, d, residuals + k);
      best.add(residual + hn::Load(d, bars + k));
    }
    return position_of(best);
  }

  // The variable whose fall gains most as i rises, or -1 if none violates the tolerance.
  HWY_INLINE Index partner_of(Index i, int side, T tolerance) {
    if (i >= width_ || rise_bars(side)[i] == kBarred) return -1;
    const Tag d;
    const T* row = row_of(i);
    const T* bars = fall_bars(side);
    const auto residual = hn::Set(d, residuals_[i] + rise_bars(side)[i]);
    const auto own_half = hn::Set(d, half_diagonal_[i]);
    const auto flattest = hn::Set(d, sizeof(T) == 4 ? T(1e-7) : T(1e-100));

    auto widest = hn::Zero(d);
    Best best = best_above(0);
    for (Index k = 0; k < width_; k += kStep) {
      // Summed in this order, a variable's gap to itself is exactly 0.
      const auto gap =
          hn::Max(hn::Zero(d), residual - (hn::Load(d, residuals_ + k) - hn::Load(d, bars + k)));
      const auto curvature = own_half + hn::Load(d, half_diagonal_ + k) - hn::Load(d, row + k);
      widest = hn::Max(widest, gap);
      best.add(gap * gap * rough_reciprocal(hn::Max(flattest, curvature)));
    }
    if (hn::AllFalse(d, widest > hn::Set(d, tolerance))) return -1;
    return position_of(best);
  }

  HWY_INLINE double move(Index i, Index j, int side) {
    const double gap = (residuals_[i] + rise_bars(side)[i]) - (residuals_[j] - fall_bars(side)[j]);
    if (!(gap > 0)) return 0;
    const T* row_i = kernel_.find(i);
    const double curvature = double{row_i[i]} + row_of(j)[j] - 2.0 * row_i[j];
    std::vector<double>& betas = dual_.betas;
    const double ceiling = dual_.ceiling(i);
    const double floor = dual_.floor(j);
    const double headroom = ceiling - betas[i];
    const double legroom = betas[j] - floor;
    const double step =
        std::min({curvature > 0 ? stride_ * gap / curvature : INFINITY, headroom, legroom});
    const double risen[] = {betas[i] + step, ceiling};
    const double fallen[] = {betas[j] - step, floor};
    betas[i] = risen[int{step == headroom}];
    betas[j] = fallen[int{step == legroom}];
    update_bars(i);
    update_bars(j);
    if (kernel_.at_once() > 1 && kernel_.count() < dual_.size() && step != legroom) last_moved_ = j;
    return step;
  }

  Dual& dual_;
  WorkingRows<T>& kernel_;
  Index width_;
  BasicMatrix<T> state_;
  T* residuals_ = &state_(0, 0);
  T* half_diagonal_ = &state_(1, 0);
  Bits position_bits_ = std::bit_ceil(static_cast<Bits>(width_)) - 1;
  std::vector<Index> chosen_;
  double stride_ = 1;
  Index last_moved_ = dual_.size();  // It stopped at about the bias. At first it is padding, so 0.
};

StepCounts float_steps(Dual& dual, WorkingRows<float>& kernel, const smo::StepLimits& limits) {
  return Stepper<float>(dual, kernel).run(limits);
}

StepCounts double_steps(Dual& dual, WorkingRows<double>& kernel, const smo::StepLimits& limits) {
  return Stepper<double>(dual, kernel).run(limits);
}

// Calls `visit(lanes, first variable, rising, falling)` on each vector. The two are the residuals
// that a move would meet, and are infinite where it is not allowed, as in lanes past the end.
HWY_INLINE void scan(const Dual& dual, const auto& visit) {
  const auto zero = ops::all(0);
  ops::for_each_vector(0, dual.size(), [&](auto lanes, Index i) TWINPLANE_LANES_LAMBDA {
    const auto beta = lanes.load(&dual.betas[i]);
    const auto residual = lanes.load(&dual.residuals[i]);
    const auto kink = dual.kinks.empty() ? zero : lanes.load(&dual.kinks[i]);
    visit(lanes, i,
          hn::IfThenElse(beta < lanes.load(&dual.upper[i]),
                         residual + hn::IfThenElseZero(beta < zero, kink), ops::all(-kUnbounded)),
          hn::IfThenElse(beta > lanes.load(&dual.lower[i]),
                         residual + hn::IfThenZeroElse(beta > zero, kink), ops::all(kUnbounded)));
  });
}

Bracket bracket_of(const Dual& dual, int sign) {
  auto highest = ops::all(-kUnbounded);
  auto lowest = ops::all(kUnbounded);
  scan(dual, [&](auto lanes, Index i, auto rising, auto falling) TWINPLANE_LANES_LAMBDA {
    const auto reach =
        sign == 0 ? ops::all(1) : lanes.load(&(sign > 0 ? dual.upper : dual.lower)[i]);
    highest = hn::IfThenElse(reach == ops::all(0), highest, hn::Max(highest, rising));
    lowest = hn::IfThenElse(reach == ops::all(0), lowest, hn::Min(lowest, falling));
  });
  return {hn::GetLane(hn::MaxOfLanes(ops::Doubles(), highest)),
          hn::GetLane(hn::MinOfLanes(ops::Doubles(), lowest))};
}

smo::Candidates candidates_of(const Dual& dual, double floor, double ceiling) {
  smo::Candidates found;
  const std::array lists{&found.free, &found.rising, &found.falling};
  std::array<Index, 3> counts{};
  for (Buffer<Index>* list : lists) list->resize(dual.size() + ops::kLanes);
  scan(dual, [&](auto /*lanes*/, Index first, auto up, auto down) TWINPLANE_LANES_LAMBDA {
    const auto append = [&](int list, auto mask) TWINPLANE_LANES_LAMBDA {
      const ops::Packing packing(mask);
      packing.store(hn::Iota(ops::Indices(), first), lists[list]->data() + counts[list]);
      counts[list] += packing.count();
    };
    const auto is_free = up == down;
    const auto excess = up - ops::all(floor);
    const auto lack = ops::all(ceiling) - down;
    const auto is_rising = excess > lack;
    append(0, is_free);
    append(1, hn::AndNot(is_free, hn::And(is_rising, excess > ops::all(0))));
    append(2, hn::AndNot(hn::Or(is_free, is_rising), lack > ops::all(0)));
  });
  for (int list = 0; list < 3; ++list) lists[list]->resize(counts[list]);
  return found;
}

}  // namespace
}  // namespace twinplane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twinplane {

HWY_EXPORT(float_steps);
HWY_EXPORT(double_steps);
HWY_EXPORT(bracket_of);
HWY_EXPORT(candidates_of);

StepCounts take_smo_steps(Dual& dual, WorkingRows<float>& kernel, const smo::StepLimits& limits) {
  return HWY_DYNAMIC_DISPATCH(float_steps)(dual, kernel, limits);
}

StepCounts take_smo_steps(Dual& dual, WorkingRows<double>& kernel, const smo::StepLimits& limits) {
  return HWY_DYNAMIC_DISPATCH(double_steps)(dual, kernel, limits);
}

Bracket Dual::bracket(int sign) const { return HWY_DYNAMIC_DISPATCH(bracket_of)(*this, sign); }

smo::Candidates smo::find_candidates(const Dual& dual, const Bracket& bracket, double slack) {
  return HWY_DYNAMIC_DISPATCH(candidates_of)(dual, bracket.falling - slack, bracket.rising + slack);
}

}  // namespace twinplane
#endif
