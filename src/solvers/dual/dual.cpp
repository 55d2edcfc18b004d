#include "solvers/dual/dual.hpp"

#include <array>
#include <numeric>

#include "compute/linalg.hpp"
#include "compute/random.hpp"

namespace twinplane {
namespace {

// Sums and limits drift by rounding. Less than this share of them is not worth mending.
constexpr double kDrift = 1e-12;

std::array<double, 2> shortfalls(const Dual& dual) {
  std::array<double, 2> lacking{dual.sum, dual.has_sides ? -dual.sum : 0};
  for (Index i = 0; i < dual.size(); ++i) lacking[dual.side(i)] -= dual.betas[i];
  return lacking;
}

// The bias of the best constant, where the slopes balance.
double best_constant(const DualProblem& problem) {
  constexpr int kHalvings = 40;
  double low = INFINITY;
  double high = -INFINITY;
  for (const DualTerm& term : problem.terms) {
    const double zone = std::max(term.loss.dead_below, term.loss.dead_above);
    for (const double target : term.targets) {
      low = std::min(low, term.sign * target - zone);
      high = std::max(high, term.sign * target + zone);
    }
  }
  for (int halving = 0; halving < kHalvings; ++halving) {
    const double bias = (low + high) / 2;
    double pull = 0;
    for (const DualTerm& term : problem.terms) {
      for (std::size_t k = 0; k < term.rows.size(); ++k)
        pull += term.sign * term.costs[k] * term.loss.slope(term.targets[k] - term.sign * bias);
    }
    (pull > 0 ? low : high) = bias;
  }
  return (low + high) / 2;
}

}  // namespace

bool Dual::has_variable_at_limit() const {
  for (Index i = 0; i < size(); ++i) {
    if (is_at_limit(i)) return true;
  }
  return false;
}

Bracket Dual::align_sides() {
  if (!has_sides) return bracket();
  const Bracket positive = bracket(1);
  const Bracket negative = bracket(-1);
  const double shift = (negative.middle() - positive.middle()) / 2;
  if (std::isfinite(shift)) {
    margin += shift;
    for (Index i = 0; i < size(); ++i) residuals[i] += upper[i] > 0 ? shift : -shift;
  }
  return bracket();
}

double Dual::bias() const {
  double found = 0;
  Index count = 0;
  for (Index i = 0; i < size(); ++i) {
    // Few are free, so one test that rarely passes beats two that cannot be predicted.
    if (std::min(upper[i] - betas[i], betas[i] - lower[i]) <= 0 || !is_free(i)) continue;
    found += rising(i);
    ++count;
  }
  return count > 0 ? found / count : bracket().middle();
}

Dual Dual::part(std::span<const Index> variables) const {
  const auto of = [&](const auto& values) {
    return values.empty() ? values : pick(values, variables);
  };
  return {of(rows),  of(lower),    of(upper), of(betas),   of(residuals),
          of(kinks), of(diagonal), has_sides, repeats_rows};
}

double Dual::total() const {
  double found = 0;
  for (const double beta : betas) found += std::abs(beta);
  return found;
}

double Dual::squared_norm() const {
  double found = 0;
  for (Index i = 0; i < size(); ++i) found += betas[i] * value(i);
  return found;
}

std::vector<Index> Dual::first_of_rows() const {
  if (!repeats_rows) return index_range(0, size());
  std::vector<Index> of_row(std::ranges::max(rows) + 1);
  for (Index i = size() - 1; i >= 0; --i) of_row[rows[i]] = i;
  return pick(of_row, rows);
}

Expansion Dual::expansion() const {
  if (!repeats_rows) return expansion_of(betas);
  const std::vector<Index> firsts = first_of_rows();
  std::vector<double> sums(size());
  for (Index i = 0; i < size(); ++i) sums[firsts[i]] += betas[i];
  return expansion_of(sums);
}

Expansion Dual::expansion_of(std::span<const double> numbers) const {
  const std::vector<Index> support =
      indices_where(size(), [&](Index i) { return numbers[i] != 0; });
  return {pick(rows, support), pick(numbers, support)};
}

void Dual::start_from(const Dual& other, double factor) {
  std::vector<Index> place_of;
  if (rows != other.rows) {
    place_of.resize(std::ranges::max(rows) + 1);
    for (Index j = 0; j < other.size(); ++j) place_of.at(other.rows[j]) = j;
  }
  for (Index i = 0; i < size(); ++i) {
    const Index j = place_of.empty() ? i : place_of[rows[i]];
    const double new_value = factor * other.value(j);
    const double beta = factor * other.betas[j];
    const double limit = beta > 0 ? upper[i] : lower[i];
    betas[i] = std::abs(beta - limit) <= kDrift * std::abs(beta) ? limit : beta;
    residuals[i] = residual_at(i, new_value);
  }
}

bool Dual::is_feasible() const {
  for (Index i = 0; i < size(); ++i) {
    if (betas[i] < lower[i] || betas[i] > upper[i]) return false;
  }
  if (sum == 0) return true;
  const auto [positive, negative] = shortfalls(*this);
  return std::abs(positive) + std::abs(negative) <= 1e3 * kDrift * std::abs(sum);
}

std::vector<double> Dual::feasible_betas() const {
  std::array<double, 2> lacking = shortfalls(*this);
  std::vector<double> moved(size());
  for (Index i = 0; i < size(); ++i) {
    moved[i] = std::clamp(betas[i], lower[i], upper[i]);
    lacking[side(i)] += betas[i] - moved[i];
  }
  // Those that most want to move go first. At β = 0 the residuals say nothing of that, so rows are
  // taken at random, and a row that is on both sides cancels.
  const double size_of_betas = total();
  std::vector<Index> ranks;
  if (size_of_betas == 0) {
    ranks = index_range(0, std::ranges::max(rows) + 1);
    Random(0).shuffle(ranks);
  }
  std::vector<std::pair<double, Index>> order(size());
  for (Index i = 0; i < size(); ++i) {
    order[i] = {!ranks.empty()         ? ranks[rows[i]]
                : lacking[side(i)] > 0 ? -rising(i)
                                       : falling(i),
                i};
  }
  std::ranges::sort(order);
  for (const auto& [rank, i] : order) {
    double& left = lacking[side(i)];
    if (std::abs(left) <= kDrift * (size_of_betas + std::abs(sum))) continue;
    const double before = moved[i];
    moved[i] = std::clamp(before + left, lower[i], upper[i]);
    left -= moved[i] - before;
  }
  return moved;
}

Dual make_dual(const DualProblem& problem, double scale) {
  Dual dual;
  dual.rows.reserve(problem.terms.front().rows.size() + problem.terms.back().rows.size());
  for (const DualTerm& term : problem.terms)
    dual.rows.insert(dual.rows.end(), term.rows.begin(), term.rows.end());
  for (auto* values : {&dual.lower, &dual.upper, &dual.betas, &dual.targets})
    values->resize(dual.size());
  dual.has_sides = problem.side_sum.has_value();
  dual.sum = scale * problem.side_sum.value_or(problem.sum);

  Index i = 0;
  for (const DualTerm& term : problem.terms) {
    const Loss& loss = term.loss;
    const bool has_kink = loss.low < 0 && loss.has_dead_zone();
    if (has_kink) dual.kinks.resize(dual.size());
    if (loss.softness > 0) dual.diagonal.resize(dual.size());
    // The dead zone on the side where the residuals are kept.
    const double zone = term.sign > 0  ? loss.dead_above
                        : loss.low < 0 ? loss.dead_below
                                       : -loss.dead_above;
    for (std::size_t k = 0; k < term.rows.size(); ++k, ++i) {
      const double reach = scale * term.costs[k];
      const double back = loss.low == 0 ? 0 : term.sign * reach * loss.low;
      dual.lower[i] = std::min(back, term.sign * reach * loss.high);
      dual.upper[i] = std::max(back, term.sign * reach * loss.high);
      dual.targets[i] = term.sign * term.targets[k] - zone;
      if (has_kink) dual.kinks[i] = loss.dead_below + loss.dead_above;
      if (loss.softness > 0) dual.diagonal[i] = loss.softness / term.costs[k];
    }
  }
  dual.residuals = dual.targets;
  std::vector<bool> is_seen(std::ranges::max(dual.rows) + 1);
  for (const Index row : dual.rows) {
    dual.repeats_rows = dual.repeats_rows || is_seen[row];
    is_seen[row] = true;
  }
  return dual;
}

FitCertificate certify(const DualProblem& problem, const Dual& dual, double bias) {
  // Rows in the dead zone with no coefficient add nothing, and are often most.
  std::vector<double> room(3 * (dual.size() + 1));
  const linalg::Block measured(room.data(), 3, dual.size() + 1);
  std::vector<MeasuredRows> terms;
  terms.reserve(problem.terms.size());
  Index i = 0;
  Index count = 0;
  for (const DualTerm& term : problem.terms) {
    const Index first = count;
    const double lowest_idle = term.loss.low == 0 ? -kUnbounded : -term.loss.dead_below;
    for (std::size_t k = 0; k < term.rows.size(); ++k, ++i) {
      const double residual = term.targets[k] + dual.margin - term.sign * (dual.value(i) + bias);
      measured(0, count) = term.costs[k];
      measured(1, count) = residual;
      measured(2, count) = term.sign * dual.betas[i];
      count += 1 - (int{dual.betas[i] == 0} & int{residual > lowest_idle} &
                    int{residual < term.loss.dead_above});
    }
    const auto own = [&](Index row) { return measured.row(row).subspan(first, count - first); };
    terms.push_back({.loss = term.loss,
                     .costs = own(0),
                     .residuals = own(1),
                     .alphas = own(2),
                     .sign = term.sign});
  }
  const double multipliers = problem.sum * bias - 2 * problem.side_sum.value_or(0) * dual.margin;
  return certify({.penalty = dual.squared_norm() / 2 + multipliers, .alpha_sum = problem.sum},
                 terms);
}

double retreat_to_constant(const DualProblem& problem, Dual& dual, double bias) {
  const double constant = best_constant(problem);
  const double square = std::max(0.0, dual.squared_norm());
  const auto objective = [&](double share) {
    double found = share * share * square / 2;
    Index i = 0;
    for (const DualTerm& term : problem.terms) {
      for (std::size_t k = 0; k < term.rows.size(); ++k, ++i) {
        const double f = share == 0 ? constant : std::lerp(constant, dual.value(i) + bias, share);
        found += term.costs[k] * term.loss.value(term.targets[k] - term.sign * f);
      }
    }
    return found;
  };
  const double flat = objective(0);
  double least = objective(1);
  if (least <= flat) return bias;
  double share = 1;
  for (double next = 0; share > kDrift && (next = objective(share / 2)) < least; share /= 2)
    least = next;
  if (least < flat) {
    dual.start_from(dual, share);
    return std::lerp(constant, bias, share);
  }
  std::ranges::fill(dual.betas, 0);
  dual.residuals = dual.targets;
  return constant;
}

}  // namespace twinplane
