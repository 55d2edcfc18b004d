#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "compute/random.hpp"
#include "solvers/dual/dual.hpp"

// The ways to choose variables to work on.
namespace twinplane::smo {

/// Leaves the `count` variables of highest `score`, in any order.
void keep_highest(auto& variables, Index count, const auto& score) {
  if (std::ssize(variables) <= count) return;
  std::vector<std::pair<double, Index>> ranked(variables.size());
  std::ranges::transform(variables, ranked.begin(),
                         [&](Index i) { return std::pair<double, Index>(score(i), i); });
  std::ranges::nth_element(ranked, ranked.begin() + count, std::greater{},
                           &std::pair<double, Index>::first);
  variables.resize(count);
  for (Index k = 0; k < count; ++k) variables[k] = ranked[k].second;
}

/// The variables that may be worth moving. None is in two lists.
struct Candidates {
  Buffer<Index> free;
  Buffer<Index> rising;  ///< From a bound or kink.
  Buffer<Index> falling;

  Index bounded() const { return std::ssize(rising) + std::ssize(falling); }
  std::vector<Index> all() const;
};

/// The free variables, and the others that violate the bracket or are within `slack` of doing so.
Candidates find_candidates(const Dual& dual, const Bracket& bracket, double slack = 0);

/// All free candidates, and the worst `count` of the others.
std::vector<Index> free_and_worst(const Dual& dual, Candidates candidates, Index count);
/// The same, but the others are an even sample of those on the wrong side of the bias. The very
/// worst are neighbours, of which a few mend the rest.
std::vector<Index> free_and_sample(const Dual& dual, const Bracket& bracket, Candidates candidates,
                                   Index count, Random& random);
/// The worst, whether free or not, after some free variables of the `last` such choice, without
/// which the rounds would undo each other's work.
std::vector<Index> recent_and_worst(const Dual& dual, Candidates candidates, Index count,
                                    std::vector<Index> last);
/// The one whose residual is furthest from the bias on a side that it can follow.
Index very_worst(const Dual& dual, const Candidates& candidates, double bias);

}  // namespace twinplane::smo
