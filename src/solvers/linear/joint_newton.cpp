// With multipliers m_i and a penalty σ, a row's shares are the projection of m_i + σ·r_i on the
// simplex, and its loss is smooth. It bends only between the groups that have a share, so that
// the Newton system is a sum over pairs of groups.
#include <algorithm>
#include <cmath>
#include <utility>

#include "compute/parallel.hpp"
#include "solvers/cholesky.hpp"
#include "solvers/linear/joint_task.hpp"
#include "solvers/plane/line_search.hpp"

namespace twinplane {
namespace {

class JointNewton {
 public:
  JointNewton(const JointTask& task, JointIterate& iterate)
      : task_(task),
        plane_(task.plane),
        planes_(iterate.planes),
        shares_(iterate.shares),
        multipliers_(iterate.shares),
        leads_(task.leads_of(planes_)),
        moves_(plane_.size(), task.groups, 0.0) {}

  SolveReport run(Index max_steps, JointIterate& iterate) {
    constexpr double kLargestPenalty = 1e7;
    constexpr int kMostIdleRounds = 40;
    SolveReport report{.solver = "newton", .stop = Stop::stalled, .gap = kUnbounded};
    double best_objective = kUnbounded;
    Index last_update = 0;
    for (int idle_rounds = 0; idle_rounds < kMostIdleRounds;) {
      const double dual_gain = update_shares();
      Matrix descent = task_.planes_of(shares_);
      linalg::add_scaled(-1, entries(planes_), entries(descent));
      const GapEstimate estimate = task_.estimate(planes_, leads_, shares_);
      const double slack = estimate.gap * estimate.objective;
      iterate.lower_bound =
          std::max(iterate.lower_bound, estimate.lower_bound() - squared_norm(descent) / 2);
      if (estimate.objective < best_objective) {
        best_objective = estimate.objective;
        iterate.planes = planes_;
        iterate.stretch = estimate.stretch;
      }
      const double gap = 1 - iterate.lower_bound / best_objective;
      idle_rounds = gap < report.gap || penalty_ < kLargestPenalty ? 0 : idle_rounds + 1;
      if (plane_.stops(report, gap, report.iterations >= max_steps)) break;

      const Matrix direction = solve_system(descent);
      iterate.outgrew_newton = direction.size() == 0;
      if (iterate.outgrew_newton) break;
      const double decrement = linalg::dot(entries(direction), entries(descent));
      const bool needs_multipliers = estimate.gap > 0.7 * plane_.tol;
      const bool is_solved =
          needs_multipliers && decrement <= std::min(0.3 * slack, 0.1 * dual_gain);
      ++report.iterations;
      if (advance(direction, decrement) == 0 || is_solved) {
        const auto steps =
            static_cast<double>(report.iterations - std::exchange(last_update, report.iterations));
        update_shares();
        multipliers_ = shares_;
        penalty_ = std::min(std::clamp(20 / (steps + 1), 1.5, 4.0) * penalty_, kLargestPenalty);
      }
    }
    return report;
  }

 private:
  /// The sum of `visit(i, shares)` over the rows, with the shares that they have after a step.
  LineDerivatives sum_over_rows(double step, const auto& visit) const {
    return sum_chunks(
        plane_.context, plane_.size(), 50'000 / task_.groups + 1, [&](Index begin, Index end) {
          std::vector<double> shares(task_.groups);
          LineDerivatives sums;
          for (Index i = begin; i < end; ++i) {
            for (Index k = 0; k < task_.groups; ++k) {
              shares[k] = multipliers_(i, k) + penalty_ * (leads_(i, k) + step * moves_(i, k));
            }
            shares[task_.labels[i]] -= penalty_;
            project_on_simplex(shares);
            sums = sums + visit(i, shares);
          }
          return sums;
        });
  }

  /// Returns roughly what the dual would gain from taking the shares as multipliers.
  double update_shares() {
    const auto take = [&](Index i, std::span<const double> shares) {
      std::ranges::copy(shares, shares_.row(i).begin());
      double strayed = 0;
      for (Index k = 0; k < task_.groups; ++k)
        strayed += std::pow(shares[k] - multipliers_(i, k), 2);
      return LineDerivatives{plane_.costs[i] * strayed};
    };
    return sum_over_rows(0, take).first / penalty_;
  }

  /// Empty if the system is too large.
  Matrix solve_system(const Matrix& descent) const {
    const Index contrasts =
        std::ranges::count_if(entries(shares_), [](double share) { return share > 0; }) -
        plane_.size();
    const std::optional<NewtonStep> step =
        plan_joint_step(plane_.context, descent.size(), contrasts);
    if (!step) return {};
    return step == NewtonStep::rows ? solve_by_rows(descent, contrasts) : solve_by_columns(descent);
  }

  /// By Woodbury's identity. A row that n groups share bends along n − 1 orthonormal contrasts:
  /// each of the groups against those before it.
  Matrix solve_by_rows(Matrix descent, Index count) const {
    if (count == 0) return descent;
    Matrix contrasts(task_.groups, count, 0.0);
    std::vector<Index> rows;
    std::vector<double> softness;
    for (Index i = 0; i < plane_.size(); ++i) {
      double before = 0;
      for (Index k = 0; k < task_.groups; ++k) {
        if (!(shares_(i, k) > 0) || ++before == 1) continue;
        const double unit = 1 / std::sqrt(before * (before - 1));
        for (Index l = 0; l < k; ++l) contrasts(l, std::ssize(rows)) = shares_(i, l) > 0 ? unit : 0;
        contrasts(k, std::ssize(rows)) = (1 - before) * unit;
        rows.push_back(plane_.rows[i]);
        softness.push_back(1 / (penalty_ * plane_.costs[i]));
      }
    }
    Matrix system(count, count);
    plane_.design->extend_gram(rows, 0, system);
    parallel_chunks(plane_.context, count, 128, [&](Index begin, Index end, int) {
      for (Index a = begin; a < end; ++a) {
        std::vector<double> overlaps(a + 1);
        for (Index k = 0; k < task_.groups; ++k) {
          if (contrasts(k, a) != 0)
            linalg::add_scaled(contrasts(k, a), contrasts.row(k).first(a + 1), overlaps);
        }
        std::ranges::transform(overlaps, system.row(a), system.row(a).begin(), std::multiplies());
        system(a, a) += softness[a];
      }
    });
    factor_with_retries(plane_.context, system, 0);

    const Matrix values = plane_.design->products(rows, descent);
    std::vector<double> along(count);
    for (Index at = 0; at < values.size(); ++at)
      along[at % count] += entries(contrasts)[at] * entries(values)[at];
    linalg::solve_cholesky(system, {along.data(), 1, count});
    for (Index at = 0; at < values.size(); ++at) entries(contrasts)[at] *= along[at % count];
    linalg::add_scaled(-1, entries(plane_.design->combine(rows, contrasts)), entries(descent));
    return descent;
  }

  Matrix solve_by_columns(const Matrix& descent) const {
    const Index groups = task_.groups;
    const Index size = plane_.design->size();
    std::vector<std::vector<Index>> rows(groups * groups);
    std::vector<std::vector<double>> weights(groups * groups);
    std::vector<Index> sharing;
    for (Index i = 0; i < plane_.size(); ++i) {
      sharing.clear();
      for (Index k = 0; k < groups; ++k) {
        if (shares_(i, k) > 0) sharing.push_back(k);
      }
      for (Index a = 0; a < std::ssize(sharing); ++a) {
        for (const Index other : std::span(sharing).first(a)) {
          rows[sharing[a] * groups + other].push_back(plane_.rows[i]);
          weights[sharing[a] * groups + other].push_back(penalty_ * plane_.costs[i] /
                                                         std::ssize(sharing));
        }
      }
    }
    Matrix system(groups * size, groups * size, 0.0);
    const auto block = [&](Index k, Index l) {
      return linalg::Block(system).part(k * size, l * size, size, size);
    };
    parallel_for(plane_.context, groups * groups, [&](Index pair, int) {
      if (rows[pair].empty()) return;
      plane_.design->add_outer_products(rows[pair], weights[pair], -1,
                                        block(pair / groups, pair % groups));
      linalg::symmetrize(block(pair / groups, pair % groups));
    });
    for (Index pair = 0; pair < groups * groups; ++pair) {
      for (Index j = 0; j < size && !rows[pair].empty(); ++j) {
        for (const Index k : {pair / groups, pair % groups}) {
          linalg::add_scaled(-1, block(pair / groups, pair % groups).row(j), block(k, k).row(j));
        }
      }
    }
    factor_with_retries(plane_.context, system, 1);

    Matrix direction = descent;
    linalg::solve_cholesky(system, {direction.data(), 1, direction.size()});
    return direction;
  }

  /// Moves to the minimum along the direction, and returns the length of the step.
  double advance(const Matrix& direction, double decrement) {
    if (!(decrement > 0)) return 0;
    moves_ = task_.leads_of(direction);
    const auto of_row = [&](Index i, std::span<const double> shares) {
      double rise = 0;
      double count = 0;
      double total = 0;
      double squares = 0;
      for (Index k = 0; k < task_.groups; ++k) {
        const double move = shares[k] > 0 ? moves_(i, k) : 0;
        rise += (shares[k] - shares_(i, k)) * moves_(i, k);
        count += shares[k] > 0 ? 1 : 0;
        total += move;
        squares += move * move;
      }
      return LineDerivatives{plane_.costs[i] * rise,
                             penalty_ * plane_.costs[i] * (squares - total * total / count)};
    };
    const double length = search_line(-decrement, squared_norm(direction), kUnbounded,
                                      [&](double step) { return sum_over_rows(step, of_row); });
    linalg::add_scaled(length, entries(direction), entries(planes_));
    linalg::add_scaled(length, entries(moves_), entries(leads_));
    return length;
  }

  const JointTask& task_;
  const PlaneTask& plane_;
  Matrix planes_;
  Matrix& shares_;
  Matrix multipliers_;
  Matrix leads_;
  Matrix moves_;  // Of the leads, along the last direction.
  double penalty_ = 1;
};

}  // namespace

SolveReport solve_joint_by_newton(const JointTask& task, Index max_steps, JointIterate& iterate) {
  return JointNewton(task, iterate).run(max_steps, iterate);
}

}  // namespace twinplane
