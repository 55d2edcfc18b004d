#include "solvers/dual/working_set.hpp"

#include <array>
#include <utility>

namespace twinplane::smo {
namespace {

// Leaves about `count` that rise or fall, by `keep(variables, count, score)`. The worst of each
// side stay in any case, so that those left violate as much as the whole does.
void thin_out(const Dual& dual, Candidates& candidates, Index count, const auto& keep) {
  const auto thin = [&](Buffer<Index>& variables, Index wanted, const auto& score) {
    if (std::ssize(variables) <= wanted) return;
    std::array<std::pair<double, Index>, 2> worst_of_side{{{-kUnbounded, -1}, {-kUnbounded, -1}}};
    for (const Index i : variables) {
      if (auto& best = worst_of_side[dual.side(i)]; score(i) > best.first) best = {score(i), i};
    }
    keep(variables, wanted, score);
    for (const auto& [highest, i] : worst_of_side) {
      if (i >= 0 && std::ranges::find(variables, i) == variables.end()) variables.push_back(i);
    }
  };
  thin(candidates.rising, std::max(count / 2, count - std::ssize(candidates.falling)),
       [&](Index i) { return dual.rising(i); });
  thin(candidates.falling, std::max<Index>(1, count - std::ssize(candidates.rising)),
       [&](Index i) { return -dual.falling(i); });
}

}  // namespace

std::vector<Index> Candidates::all() const {
  std::vector<Index> joined(free.begin(), free.end());
  joined.insert(joined.end(), rising.begin(), rising.end());
  joined.insert(joined.end(), falling.begin(), falling.end());
  return joined;
}

std::vector<Index> free_and_worst(const Dual& dual, Candidates candidates, Index count) {
  thin_out(dual, candidates, count, [](auto&&... all) { keep_highest(all...); });
  return candidates.all();
}

std::vector<Index> free_and_sample(const Dual& dual, const Bracket& bracket, Candidates candidates,
                                   Index count, Random& random) {
  double bias = candidates.free.empty() ? bracket.middle() : 0;
  for (const Index i : candidates.free) bias += dual.rising(i) / std::ssize(candidates.free);
  Candidates wrong = find_candidates(dual, {bias, bias});
  if (wrong.bounded() <= count) return free_and_worst(dual, std::move(candidates), count);
  thin_out(dual, wrong, count, [&](Buffer<Index>& variables, Index wanted, const auto& /*score*/) {
    const Index size = std::ssize(variables);
    const Index start = random.below(size);
    for (Index k = 0; k < wanted; ++k) variables[k] = variables[(start + k * size) / wanted];
    variables.resize(wanted);
  });
  return wrong.all();
}

std::vector<Index> recent_and_worst(const Dual& dual, Candidates candidates, Index count,
                                    std::vector<Index> last) {
  std::erase_if(last, [&](Index i) { return !dual.is_free(i); });
  std::vector<Index> chosen(last.end() - std::min(std::ssize(last), count / 4), last.end());
  std::vector<char> is_chosen(dual.size());
  for (const Index i : chosen) is_chosen[i] = 1;
  // A free variable may move either way.
  for (const Index i : std::exchange(candidates.free, {})) {
    if (is_chosen[i] != 0) continue;
    candidates.rising.push_back(i);
    candidates.falling.push_back(i);
  }
  for (const Index i : free_and_worst(dual, std::move(candidates), count - std::ssize(chosen))) {
    if (std::exchange(is_chosen[i], 1) == 0) chosen.push_back(i);
  }
  return chosen;
}

Index very_worst(const Dual& dual, const Candidates& candidates, double bias) {
  std::pair<double, Index> found{0, 0};
  for (const Index i : candidates.free)
    found = std::max(found, {std::abs(dual.rising(i) - bias), i});
  for (const Index i : candidates.rising) found = std::max(found, {dual.rising(i) - bias, i});
  for (const Index i : candidates.falling) found = std::max(found, {bias - dual.falling(i), i});
  return found.second;
}

}  // namespace twinplane::smo
