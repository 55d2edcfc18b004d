#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "twinplane/matrix.hpp"

// How classes become problems of two sides.

namespace twinplane {

/// Model files store the number, so a new one goes last.
enum class Multiclass : std::uint8_t { ova, avo, ovo, dag, ksvc };

/// "auto" goes by pairs, until a twin's plan says otherwise. Any other word that names no way to
/// split the classes, or none at all, gives a plane a class.
Multiclass parse_multiclass(std::string_view word);
bool goes_by_pairs(Multiclass multiclass);

/// The pairs i < j in lexicographic order.
std::vector<std::pair<int, int>> class_pairs(int classes);

/// Where the pair i < j is among them.
inline Index pair_position(Index i, Index j, Index classes) {
  return i * (2 * classes - i - 1) / 2 + j - i - 1;
}

/// One group of rows against another, or against all the rest.
struct Contest {
  static constexpr int kRest = -1;
  int positive = 0;
  int negative = kRest;

  /// 1 or -1 for a group that takes part, and else 0.
  int side(int group) const {
    return group == positive ? 1 : negative == kRest || group == negative ? -1 : 0;
  }
};

/// In the order in which a `Rule` reads them. Of two groups the second is positive. One group, as a
/// task without classes has, is one problem over all its rows.
std::vector<Contest> list_contests(Multiclass multiclass, int groups);

/// Such as "a against b". `names` has one for each group.
std::string describe(const Contest& contest, std::span<const std::string> names);

}  // namespace twinplane
