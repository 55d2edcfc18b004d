#include "solvers/plane/pivoting.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "compute/row_loops.hpp"

namespace twinplane {

Pivoting::Pivoting(linalg::ConstBlock q, std::span<const double> noise, Index most_free,
                   std::vector<double> shares, std::vector<double> pulls)
    : q_(q),
      noise_(noise),
      shares_(std::move(shares)),
      counted_(shares_),
      pulls_(std::move(pulls)),
      sides_(q.rows),
      factor_(most_free, most_free) {
  for (Index i = 0; i < q.rows; ++i) flatness_.push_back(1 / (std::abs(q(i, i)) + noise[i]));
}

void Pivoting::set_ranges(std::vector<Loss> ranges) {
  ranges_ = std::move(ranges);
  const Index factored = std::ssize(free_);
  for (Index i = 0; i < q_.rows; ++i) {
    double& share = shares_[i];
    share = std::clamp(share, ranges_[i].low, ranges_[i].high);
    if (sides_[i] != 0 || share == 0) continue;
    if (const double bound = share > 0 ? ranges_[i].high : ranges_[i].low; std::isfinite(bound)) {
      share = bound;
    } else {
      sides_[i] = std::copysign(1.0, share);
      free_.push_back(i);
    }
  }
  extend_factor(factored);
  update_pulls();
  minimise_over_free();
}

inline double Pivoting::gain_of(Index variable) const {
  return std::max(ranges_[variable].rising_gain(pulls_[variable], shares_[variable]), 0.0) -
         std::max(ranges_[variable].falling_gain(pulls_[variable], shares_[variable]), 0.0);
}

double Pivoting::violation() const {
  double largest = 0;
  for (Index i = 0; i < q_.rows; ++i) largest = std::max(largest, std::abs(gain_of(i)));
  return largest;
}

bool Pivoting::advance() {
  std::vector<std::pair<double, Index>> ranks(q_.rows);
  Index gaining = 0;
  for (Index i = 0; i < q_.rows; ++i) {
    const double gain = gain_of(i);
    ranks[gaining] = {-gain * gain * flatness_[i], i};
    gaining += static_cast<Index>(gain != 0) & static_cast<Index>(sides_[i] == 0);
  }
  // Many at once share an update of the pulls, but neighbours among them are freed in vain.
  const Index factored = std::ssize(free_);
  const Index count = std::min(gaining, 4 + factored / 10);
  if (factored + count > factor_.rows()) return false;
  std::partial_sort(ranks.begin(), ranks.begin() + count, ranks.begin() + gaining);
  for (const auto& [rank, i] : std::span(ranks).first(count)) {
    sides_[i] = std::copysign(1.0, shares_[i] != 0 ? shares_[i] : gain_of(i));
    free_.push_back(i);
  }
  extend_factor(factored);
  minimise_over_free();
  return true;
}

void Pivoting::update_pulls() {
  std::vector<Index> moved;
  std::vector<double> steps;
  for (Index i = 0; i < q_.rows; ++i) {
    if (shares_[i] == counted_[i]) continue;
    moved.push_back(i);
    steps.push_back(std::exchange(counted_[i], shares_[i]) - shares_[i]);
  }
  row_loops::accumulate(DenseView<double>{q_.data, q_.rows, q_.cols, q_.stride, 1}, moved,
                        steps.data(), pulls_.data());
}

void Pivoting::extend_factor(Index first) {
  const Index count = std::ssize(free_);
  const linalg::Block factor(factor_);
  for (Index i = first; i < count; ++i) {
    for (Index k = 0; k <= i; ++k) factor(i, k) = q_(free_[i], free_[k]);
  }
  if (first > 0 && count > first) {
    linalg::solve_triangular(factor.part(0, 0, first, first), linalg::Op::plain,
                             factor.part(first, 0, count - first, first));
  }
  for (Index i = first; i < count; ++i) {
    const auto left = [&](Index k) {
      return factor(i, k) - linalg::dot(factor.row(i).first(k), factor.row(k).first(k));
    };
    for (Index k = first; k < i; ++k) factor(i, k) = left(k) / factor(k, k);
    // One that depends on the others gives a long step, which ends where one meets a bound.
    // Rounding leaves Q a little indefinite, so without some damping many such would blow the
    // factor up.
    const double noise = noise_[free_[i]];
    factor(i, i) = std::sqrt(std::max(left(i) + 10 * noise, noise));
  }
}

// Without its row the factor has one entry too many in each later row, which rotations remove.
void Pivoting::set_bound(Index place, std::vector<double>& image) {
  sides_[free_[place]] = 0;
  free_.erase(free_.begin() + place);
  const Index count = std::ssize(free_);
  for (Index i = place; i < count; ++i) std::copy_n(&factor_(i + 1, 0), i + 2, &factor_(i, 0));
  for (Index j = place; j < count; ++j) {
    const double length = std::sqrt(std::pow(factor_(j, j), 2) + std::pow(factor_(j, j + 1), 2));
    const auto rotate = [cosine = factor_(j, j) / length,
                         sine = factor_(j, j + 1) / length](double* pair) {
      const double first = pair[0];
      pair[0] = cosine * first + sine * pair[1];
      pair[1] = cosine * pair[1] - sine * first;
    };
    for (Index i = j; i < count; ++i) rotate(&factor_(i, j));
    rotate(&image[j]);
  }
  image.pop_back();
}

void Pivoting::minimise_over_free() {
  const auto solve = [&](linalg::Op op, std::vector<double>& values) {
    const Index count = std::ssize(free_);
    linalg::solve_triangular(linalg::Block(factor_).part(0, 0, count, count), op,
                             {values.data(), 1, count});
  };
  // Each stays on its side of a kink at 0, where its price is one slope.
  std::vector<double> image;  // Of the gains, under the factor's inverse.
  for (const Index i : free_) image.push_back(pulls_[i] - ranges_[i].edge(sides_[i]));
  if (!free_.empty()) solve(linalg::Op::plain, image);
  std::vector<double> moves;
  while (!free_.empty()) {
    const Index count = std::ssize(free_);
    moves = image;
    solve(linalg::Op::transposed, moves);
    const auto end_of = [&](Index k) {
      const Loss& range = ranges_[free_[k]];
      if (range.has_dead_zone() && moves[k] * sides_[free_[k]] < 0) return 0.0;
      return moves[k] > 0 ? range.high : range.low;
    };
    double length = 1;
    Index blocking = -1;
    for (Index k = 0; k < count; ++k) {
      const double room = std::abs(end_of(k) - shares_[free_[k]]);
      if (moves[k] == 0 || room > length * std::abs(moves[k])) continue;
      length = room / std::abs(moves[k]);
      blocking = k;
    }
    for (Index k = 0; k < count; ++k) {
      double& share = shares_[free_[k]];
      const double moved = share + length * moves[k];
      if (moves[k] != 0)
        share = moves[k] > 0 ? std::min(moved, end_of(k)) : std::max(moved, end_of(k));
      image[k] *= 1 - length;
    }
    if (blocking < 0) break;
    shares_[free_[blocking]] = end_of(blocking);
    set_bound(blocking, image);
  }
  update_pulls();
}

SolveReport solve_by_pivots(const PlaneTask& task, Pivoting& pivoting, Index max_iterations,
                            Iterate& iterate) {
  const Loss& loss = task.loss();
  std::vector<Loss> ranges(task.size());
  for (Index i = 0; i < task.size(); ++i) {
    const double low = task.costs[i] * loss.low;
    const double high = task.costs[i] * loss.high;
    ranges[i] = task.signs[i] > 0 ? Loss{low, high, 0, loss.dead_below, loss.dead_above}
                                  : Loss{-high, -low, 0, loss.dead_above, loss.dead_below};
  }
  pivoting.set_ranges(std::move(ranges));

  constexpr int kMostIdleRounds = 20;
  std::vector<double> residuals(task.size());
  SolveReport report{.solver = "pivoting", .stop = Stop::stalled};
  double best_bound = -kUnbounded;
  for (int idle_rounds = 0;; ++report.iterations) {
    double quadratic = 0;
    for (Index i = 0; i < task.size(); ++i) {
      const double alpha = task.signs[i] * pivoting.shares()[i];
      residuals[i] = task.signs[i] * pivoting.pulls()[i];
      iterate.slopes[i] = alpha / task.costs[i];
      quadratic += alpha * (task.targets[i] - residuals[i]) / 2;
    }
    const GapEstimate estimate = task.estimate(residuals, iterate.slopes, quadratic);
    iterate.lower_bound = estimate.lower_bound();
    idle_rounds = iterate.lower_bound > best_bound ? 0 : idle_rounds + 1;
    best_bound = std::max(best_bound, iterate.lower_bound);
    if (task.stops(report, estimate.gap, report.iterations >= max_iterations) ||
        idle_rounds > kMostIdleRounds || !pivoting.advance()) {
      return report;
    }
  }
}

}  // namespace twinplane
