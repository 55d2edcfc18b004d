#include "solvers/perceptron/perceptron_pass.hpp"

#include <cmath>

#include "compute/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solvers/perceptron/perceptron_pass.cpp"
#include <hwy/foreach_target.h>

#include "compute/row_ops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace twinplane::row_loops::HWY_NAMESPACE {

HWY_INLINE void update(const auto& x, const PerceptronEpoch& epoch, Index k, PerceptronPass& pass) {
  const auto add_row = [&](double step, double* u) TWINPLANE_LANES_LAMBDA {
    add<1, true>(x, &epoch.rows[k], &step, u);
    u[epoch.offset] += step * (epoch.on_origin[k] + epoch.constant);
    u[epoch.offset + 1] += step;
  };
  const double step = pass.rates[epoch.groups[k] == pass.group] * epoch.weights[k];
  ++pass.updates;
  add_row(step, pass.trained);
  if (pass.lagged != nullptr) add_row(step * static_cast<double>(pass.rows_seen + k), pass.lagged);
}

// Updates are rare, so dense rows are tried a vector at a time, from the last update on. Only the
// first plane to take a block needs to fetch it.
template <class T>
void visit_block(const DenseView<T> x, const PerceptronEpoch& epoch, Index begin, Index end,
                 bool is_first, PerceptronPass& pass) {
  const Lanes<false> lanes;
  const auto rates_at = [&](Index k) TWINPLANE_LANES_LAMBDA {
    return hn::IfThenElse(lanes.load(&epoch.groups[k]) == all(pass.group), all(pass.rates[1]),
                          all(pass.rates[0]));
  };
  const auto find_wrong = [&](Index k, const double* u) TWINPLANE_LANES_LAMBDA {
    const Vector values =
        dots<true>(x, &epoch.rows[k], u) +
        hn::MulAdd(all(u[epoch.offset + 1]), lanes.load(&epoch.on_origin[k]), all(u[epoch.offset]));
    return hn::Not(hn::Xor(values, hn::And(rates_at(k), hn::SignBit(Doubles()))) > all(0));
  };
  const Index reach = x.cols <= 32 ? 48 : 2 * kLanes;
  Vector wrong_weight = all(0);
  Index next = begin;
  for (Index k = begin; k < end; k += kLanes) {
    const Index last_ahead = is_first ? std::min(k + reach + kLanes, end) : 0;
    for (Index ahead = k + reach; ahead < last_ahead; ++ahead) prefetch(x, epoch.rows[ahead]);
    if (pass.scored != nullptr) {
      const Vector weights = lanes.load(&epoch.weights[k]) * hn::Abs(rates_at(k));
      wrong_weight += hn::IfThenElseZero(find_wrong(k, pass.scored), weights);
    }
    while (pass.trained != nullptr && next < std::min(k + kLanes, end)) {
      const Index first_wrong = hn::FindFirstTrue(Doubles(), find_wrong(next, pass.trained));
      next += first_wrong < 0 ? kLanes : first_wrong;
      if (first_wrong >= 0 && next < end) update(x, epoch, next++, pass);
    }
  }
  pass.wrong_weight += total(wrong_weight);
}

void visit_block(const SparseRows x, const PerceptronEpoch& epoch, Index begin, Index end,
                 bool /*is_first*/, PerceptronPass& pass) {
  const Index ahead = std::min(prefetch_distance(x), PerceptronEpoch::kPadding / 2);
  const double counts[] = {1, 0};
  // The first and last passes have one of these, and take its product twice.
  const double* trained = pass.trained != nullptr ? pass.trained : pass.scored;
  const double* scored = pass.scored != nullptr ? pass.scored : pass.trained;
  double wrong_weight = 0;
  for (Index k = begin; k < end; ++k) {
    prefetch_place(x, epoch.rows[k + 2 * ahead]);
    prefetch(x, epoch.rows[k + ahead]);
    const double rate = pass.rates[epoch.groups[k] == pass.group];
    const auto is_right = [&](double product, const double* u) TWINPLANE_LANES_LAMBDA {
      const double offset = u[epoch.offset + 1] * epoch.on_origin[k] + u[epoch.offset];
      return std::copysign(1.0, rate) * (product + offset) > 0;
    };
    const std::array products = dot(x, epoch.rows[k], std::array{scored, trained});
    wrong_weight += epoch.weights[k] * std::abs(rate) * counts[is_right(products[0], scored)];
    if (pass.trained != nullptr && !is_right(products[1], trained)) update(x, epoch, k, pass);
  }
  pass.wrong_weight += wrong_weight;
}

// Several planes take a lane each, so that a row's values are looked up once for them all, and no
// lanes need adding up.
template <class Storage>
void visit_block_in_lanes(const Storage x, const PerceptronEpoch& epoch, Index begin, Index end,
                          std::span<PerceptronPass> passes) {
  const Lanes<false> lanes;
  const auto of_each = [&](const auto& field) TWINPLANE_LANES_LAMBDA {
    double values[kLanes] = {};
    std::ranges::transform(passes, values, field);
    return lanes.load(values);
  };
  const Vector groups = of_each(&PerceptronPass::group);
  const Vector other_rates = of_each([](const PerceptronPass& pass) { return pass.rates[0]; });
  const Vector own_rates = of_each([](const PerceptronPass& pass) { return pass.rates[1]; });
  const Vector trains = of_each([](const PerceptronPass& pass) { return pass.trained != nullptr; });
  const Index offset = epoch.offset;
  Matrix weights(offset + 2, 2 * kLanes, 0.0);  // The trained planes, then the scored ones.
  for (Index j = 0; j < weights.rows(); ++j) {
    for (Index lane = 0; lane < std::ssize(passes); ++lane) {
      if (passes[lane].trained != nullptr) weights(j, lane) = passes[lane].trained[j];
      if (passes[lane].scored != nullptr) weights(j, kLanes + lane) = passes[lane].scored[j];
    }
  }

  // Adding nothing to short rows is cheaper than a branch that cannot be predicted.
  const bool may_skip = values_per_row(x) > 24;
  double* const lines = weights.data();
  Vector wrong_weight = all(0);
  Vector updates = all(0);
  for (Index k = begin; k < end; ++k) {
    prefetch_place(x, epoch.rows[k + 8]);
    prefetch(x, epoch.rows[k + 4]);
    const auto for_each_term = [&](double constant, double last,
                                   const auto& visit) TWINPLANE_LANES_LAMBDA {
      const auto visit_line = [&](double term, Index line) TWINPLANE_LANES_LAMBDA {
        visit(all(term), lines + line * 2 * kLanes);
      };
      visit_line(constant, offset);
      visit_line(last, offset + 1);
      for_each_value(x, epoch.rows[k], visit_line);
    };
    // Two sums take turns, so that neither waits for itself.
    Vector value = all(0);
    Vector score = all(0);
    Vector other_value = all(0);
    Vector other_score = all(0);
    for_each_term(1, epoch.on_origin[k],
                  [&](Vector term, const double* line) TWINPLANE_LANES_LAMBDA {
                    const Vector next_value = hn::MulAdd(term, lanes.load(line), value);
                    const Vector next_score = hn::MulAdd(term, lanes.load(line + kLanes), score);
                    value = other_value;
                    score = other_score;
                    other_value = next_value;
                    other_score = next_score;
                  });
    value += other_value;
    score += other_score;
    const Vector step = all(epoch.weights[k]) *
                        hn::IfThenElse(groups == all(epoch.groups[k]), own_rates, other_rates);
    const Vector sign = hn::CopySign(all(1), step);
    wrong_weight += hn::IfThenZeroElse(sign * score > all(0), hn::Abs(step));
    const Vector is_updated = hn::IfThenZeroElse(sign * value > all(0), trains);
    if (may_skip && hn::AllTrue(Doubles(), is_updated == all(0))) continue;
    updates += is_updated;
    for_each_term(epoch.on_origin[k] + epoch.constant, 1,
                  [&](Vector term, double* line) TWINPLANE_LANES_LAMBDA {
                    lanes.store(hn::MulAdd(term, step * is_updated, lanes.load(line)), line);
                  });
  }

  double sums[2][kLanes];
  lanes.store(wrong_weight, sums[0]);
  lanes.store(updates, sums[1]);
  for (Index lane = 0; lane < std::ssize(passes); ++lane) {
    passes[lane].wrong_weight += sums[0][lane];
    passes[lane].updates += static_cast<Index>(sums[1][lane]);
  }
  for (Index j = 0; j < weights.rows(); ++j) {
    for (Index lane = 0; lane < std::ssize(passes); ++lane) {
      if (passes[lane].trained != nullptr) passes[lane].trained[j] = weights(j, lane);
    }
  }
}

void advance_passes(const PerceptronEpoch& epoch, Index begin, Index end, bool in_lanes,
                    std::span<PerceptronPass> passes) {
  const Index count = std::ssize(passes);
  for (Index first = 0; first < count; first += in_lanes ? kLanes : 1) {
    std::visit(
        [&](auto x) {
          if (!in_lanes) return visit_block(x, epoch, begin, end, first == 0, passes[first]);
          visit_block_in_lanes(x, epoch, begin, end,
                               passes.subspan(first, std::min(kLanes, count - first)));
        },
        epoch.x);
  }
}

}  // namespace twinplane::row_loops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twinplane {
namespace row_loops {
HWY_EXPORT(advance_passes);
}

void advance_passes(const PerceptronEpoch& epoch, Index begin, Index end, bool in_lanes,
                    std::span<PerceptronPass> passes) {
  using namespace row_loops;
  HWY_DYNAMIC_DISPATCH(advance_passes)(epoch, begin, end, in_lanes, passes);
}

}  // namespace twinplane
#endif
