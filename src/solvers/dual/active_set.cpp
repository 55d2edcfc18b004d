#include "solvers/dual/active_set.hpp"

#include <array>
#include <utility>

#include "solvers/dual/active_points.hpp"
#include "solvers/dual/plan.hpp"

namespace twinplane {
namespace active {
namespace {

template <class Points>
class ActiveSet {
 public:
  ActiveSet(Context& context, Points& points, const ActiveSetOptions& options, Dual& dual)
      : context_(context),
        points_(points),
        options_(options),
        dual_(dual),
        is_active_(dual.size()),
        is_below_(dual.size()) {
    for (Index i = 0; i < dual.size(); ++i) is_below_[i] = dual.betas[i] < 0;
  }

  // Makes the given variables active, and moves them until those of a side share one residual.
  void start_with(std::vector<Index> variables, Triangle triangle) {
    active_ = std::move(variables);
    triangle_ = std::move(triangle);
    for (const Index i : active_) {
      is_active_[i] = true;
      ++counts_[dual_.side(i)];
      excesses_.push_back(dual_.rising(i) - dual_.rising(active_[0]));
      for (int side = 0; side < dual_.sides(); ++side)
        ones_[side].push_back(dual_.side(i) == side ? 1 : 0);
    }
    for (int side = 0; side < dual_.sides(); ++side) triangle_.solve_transposed(ones_[side]);
    triangle_.solve_transposed(excesses_);

    while (std::max(counts_[0], counts_[1]) > 1 && !must_stop()) {
      count_step();
      const auto [step, blocker] = move_active(balance(excesses_, kNoSide).rates, 1);
      if (blocker < 0) break;
      for (double& excess : excesses_) excess *= 1 - step;
      deactivate(blocker);
    }
    excesses_.clear();
  }

  ActiveSetResult solve() {
    // Each side needs an active variable, whose residual is its bias.
    for (Index i = 0; i < dual_.size(); ++i) {
      if (counts_[dual_.side(i)] == 0) activate(i);
    }
    for (std::vector<Index> queue; !must_stop() && !(queue = worst_violators()).empty();) {
      for (const Index i : queue) {
        if (!is_active_[i] && !must_stop()) settle(i);
      }
    }
    return result_;
  }

 private:
  static constexpr int kNoSide = -1;

  struct Balance {
    Vector rates;          // Of the active variables.
    double tilt = 0;       // What was taken off along the first side's ones.
    double curvature = 0;  // What the equalities add.
  };

  // The combination of active points that is nearest to the given coordinates, among those whose
  // weights sum to 1 on `own_side` and to 0 on any other.
  Balance balance(Vector coordinates, int own_side) const {
    std::array<double, 2> misses{};
    std::array<double, 2> squares{1, 1};
    for (int side = 0; side < 2; ++side) {
      if (counts_[side] == 0) continue;
      misses[side] = dot(ones_[side], coordinates) - (side == own_side ? 1 : 0);
      squares[side] = dot(ones_[side], ones_[side]);
    }
    const double cross = counts_[0] > 0 && counts_[1] > 0 ? dot(ones_[0], ones_[1]) : 0;
    std::array<double, 2> tilts{};
    tilts[1] =
        (misses[1] - cross / squares[0] * misses[0]) / (squares[1] - cross / squares[0] * cross);
    tilts[0] = (misses[0] - cross * tilts[1]) / squares[0];
    for (int side = 0; side < dual_.sides(); ++side)
      add_scaled(-tilts[side], ones_[side], coordinates);
    triangle_.solve(coordinates);
    // A side's only variable cannot move, and rounding must not drive it out.
    for (int side = 0; side < 2; ++side) {
      if (side != own_side && counts_[side] == 1) coordinates[first_active(side)] = 0;
    }
    return {std::move(coordinates), tilts[0], tilts[0] * misses[0] + tilts[1] * misses[1]};
  }

  Index first_active(int side) const {
    return std::ranges::find(active_, side, [&](Index i) { return dual_.side(i); }) -
           active_.begin();
  }

  double bias_of(int side) const {
    if (counts_[side] == 0) return 0;
    const Index i = active_[first_active(side)];
    return points_.residual(i) + (is_below_[i] ? dual_.kink(i) : 0);
  }

  bool must_stop() {
    context_.checkpoint();
    return gave_up_ || result_.steps >= options_.max_steps || result_.work > options_.most_work ||
           context_.out_of_time();
  }

  void count_step() {
    ++result_.steps;
    result_.work += smo::active_step_cycles(triangle_.size(), points_.residual_work());
  }

  // How far the residual is from the bias, or 0 if a bound excuses that.
  double violation(Index i, double bias) const {
    const double excess = points_.residual(i) - bias;
    const double rising = excess + (dual_.betas[i] < 0 ? dual_.kink(i) : 0);
    const double falling = excess + (dual_.betas[i] <= 0 ? dual_.kink(i) : 0);
    if (rising > options_.tol / 2) return dual_.can_rise(i) ? rising : 0;
    return falling < -options_.tol / 2 && dual_.can_fall(i) ? falling : 0;
  }

  std::vector<Index> worst_violators() {
    const std::array biases{bias_of(0), bias_of(1)};
    std::vector<std::pair<double, Index>> ranked;
    for (Index i = 0; i < dual_.size(); ++i) {
      const double excess = is_active_[i] ? 0 : violation(i, biases[dual_.side(i)]);
      if (excess != 0) ranked.emplace_back(-std::abs(excess), i);
    }
    result_.work += static_cast<double>(dual_.size() * points_.residual_work());
    std::vector<Index> worst(std::min(ranked.size(), 4 + active_.size() / 4));
    std::ranges::partial_sort(ranked, ranked.begin() + std::ssize(worst));
    for (std::size_t k = 0; k < worst.size(); ++k) worst[k] = ranked[k].second;
    return worst;
  }

  // Moves variable i until it is active, or at a bound or kink.
  void settle(Index i) {
    const int side = dual_.side(i);
    while (!gave_up_) {
      const double excess = violation(i, bias_of(side));
      if (excess == 0) return;
      count_step();

      // A unit of variable i is balanced by `shares` of the active ones, which sum to 1.
      const Projection projection = points_.project(i, active_, triangle_);
      auto [shares, tilt, curvature] = balance(projection.coordinates, side);

      const double direction = excess > 0 ? 1 : -1;
      is_below_[i] = dual_.betas[i] == 0 ? excess < 0 : dual_.betas[i] < 0;
      const double to_margin = std::abs(excess) / (projection.square + curvature);
      for (double& share : shares) share *= -direction;
      const auto [step, blocker] = move_active(shares, std::min(to_margin, room(i, direction)));
      points_.advance(direction * step, direction * step * tilt, ones_[0]);

      move(i, direction, step);

      if (blocker < 0) {
        if (step == to_margin) activate(i, projection);
        return;
      }
      deactivate(blocker);
      if (counts_[side] == 0) return activate(i);
    }
  }

  // Returns the step taken, and the position of the variable whose bound cut it short, or -1.
  std::pair<double, Index> move_active(const Vector& rates, double step) {
    Index blocker = -1;
    for (Index m = 0; m < std::ssize(active_); ++m) {
      const double reach = room(active_[m], rates[m]);
      if (reach < step) {
        step = reach;
        blocker = m;
      }
    }
    for (Index m = 0; m < std::ssize(active_); ++m) move(active_[m], rates[m], step);
    return {step, blocker};
  }

  // A variable stays on its side of a kink.
  double end_of(Index i, double rate) const {
    if (dual_.kink(i) > 0 && is_below_[i] == (rate > 0)) return 0;
    return rate > 0 ? dual_.upper[i] : dual_.lower[i];
  }

  // The longest step that variable i can take at this rate.
  double room(Index i, double rate) const {
    return rate == 0 ? INFINITY : (end_of(i, rate) - dual_.betas[i]) / rate;
  }

  void move(Index i, double rate, double step) {
    const double beta = step >= room(i, rate)
                            ? end_of(i, rate)
                            : std::clamp(dual_.betas[i] + rate * step, end_of(i, -1), end_of(i, 1));
    points_.note_move(i, beta - dual_.betas[i]);
    dual_.betas[i] = beta;
    if (std::isnan(beta) || (options_.hard_margin && dual_.is_at_limit(i))) gave_up_ = true;
  }

  void activate(Index i) { activate(i, points_.project(i, active_, triangle_)); }

  void activate(Index i, const Projection& projection) {
    const double height = std::sqrt(projection.square);
    for (int side = 0; side < dual_.sides(); ++side) {
      const double own = dual_.side(i) == side ? 1 : 0;
      ones_[side].push_back((own - dot(ones_[side], projection.coordinates)) / height);
    }
    ++counts_[dual_.side(i)];
    triangle_.append(projection.coordinates, height);
    points_.append(height);
    active_.push_back(i);
    is_active_[i] = true;
  }

  void deactivate(Index position) {
    triangle_.remove(position, [&](Index j, const Rotation& rotation) {
      for (Vector* turned : {&ones_[0], &ones_[1], &excesses_}) {
        if (!turned->empty()) rotation.apply(&(*turned)[j], &(*turned)[j + 1], 1);
      }
      points_.rotate(j, rotation);
    });
    for (Vector* turned : {&ones_[0], &ones_[1], &excesses_}) {
      if (!turned->empty()) turned->pop_back();
    }
    --counts_[dual_.side(active_[position])];
    points_.drop_last();
    is_active_[active_[position]] = false;
    active_.erase(active_.begin() + position);
  }

  Context& context_;
  Points& points_;
  const ActiveSetOptions& options_;
  Dual& dual_;
  std::vector<Index> active_;
  std::vector<bool> is_active_;
  std::vector<bool> is_below_;     // Of its kink, for a variable that is active or moving.
  std::array<Index, 2> counts_{};  // Of each side's active variables.
  Triangle triangle_;
  std::array<Vector, 2> ones_;  // R⁻ᵀ·(1 for each active variable of the side).
  Vector excesses_;             // At the start: R⁻ᵀ·(the active residuals).
  ActiveSetResult result_;
  bool gave_up_ = false;
};

}  // namespace
}  // namespace active

template <class T>
ActiveSetResult solve_by_active_set(Context& context, const BasicMatrix<T>& kernel,
                                    const ActiveSetOptions& options, Dual& dual) {
  active::KernelPoints points(kernel, dual);
  active::ActiveSet active_set(context, points, options, dual);
  const std::vector<Index> free =
      indices_where(dual.size(), [&](Index i) { return dual.is_free(i); });
  active_set.start_with(free, points.factor(context, free));
  return active_set.solve();
}

template ActiveSetResult solve_by_active_set(Context&, const BasicMatrix<float>&,
                                             const ActiveSetOptions&, Dual&);
template ActiveSetResult solve_by_active_set(Context&, const Matrix&, const ActiveSetOptions&,
                                             Dual&);

ActiveSetResult separate_by_active_set(Context& context, const Matrix& points,
                                       const ActiveSetOptions& options, Dual& dual,
                                       std::vector<double>& weights) {
  active::ExplicitPoints explicit_points(points, dual, weights);
  const ActiveSetResult result = active::ActiveSet(context, explicit_points, options, dual).solve();
  for (Index i = 0; i < dual.size(); ++i) dual.residuals[i] = explicit_points.residual(i);
  return result;
}

}  // namespace twinplane
