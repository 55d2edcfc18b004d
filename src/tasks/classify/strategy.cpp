#include "tasks/classify/strategy.hpp"

#include <array>

namespace twinplane {
namespace {

struct StrategyRow {
  std::string_view word;
  Multiclass multiclass;
  bool by_pairs;
};

// In the order of the enumeration.
constexpr std::array kStrategies{
    StrategyRow{"ova", Multiclass::ova, false}, StrategyRow{"avo", Multiclass::avo, false},
    StrategyRow{"ovo", Multiclass::ovo, true}, StrategyRow{"dag", Multiclass::dag, true},
    StrategyRow{"ksvc", Multiclass::ksvc, true}};

}  // namespace

Multiclass parse_multiclass(std::string_view word) {
  for (const StrategyRow& row : kStrategies) {
    if (row.word == word) return row.multiclass;
  }
  return word == "auto" ? Multiclass::ovo : Multiclass::ova;
}

bool goes_by_pairs(Multiclass multiclass) {
  return kStrategies.at(static_cast<std::size_t>(multiclass)).by_pairs;
}

std::vector<std::pair<int, int>> class_pairs(int classes) {
  std::vector<std::pair<int, int>> pairs;
  for (int i = 0; i < classes; ++i) {
    for (int j = i + 1; j < classes; ++j) pairs.emplace_back(i, j);
  }
  return pairs;
}

std::vector<Contest> list_contests(Multiclass multiclass, int groups) {
  if (groups == 2) return {{1, 0}};
  std::vector<Contest> contests;
  if (groups > 2 && goes_by_pairs(multiclass)) {
    for (const auto& [i, j] : class_pairs(groups)) contests.push_back({i, j});
  } else {
    for (int k = 0; k < groups; ++k) contests.push_back({k});
  }
  return contests;
}

std::string describe(const Contest& contest, std::span<const std::string> names) {
  if (names.size() == 1) return names[0];
  return names[contest.positive] + " against " +
         (contest.negative == Contest::kRest ? "the rest" : names[contest.negative]);
}

}  // namespace twinplane
