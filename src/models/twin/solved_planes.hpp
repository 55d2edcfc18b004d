#pragma once

#include <span>
#include <vector>

#include "models/model_data.hpp"
#include "models/twin/feature_map.hpp"
#include "models/twin/layout.hpp"

namespace twinplane {

/// The distinct planes that some candidate settings need. A plane depends only on its own C and
/// theta, so a grid over values per class needs no more solves than a plain one. With one
/// candidate, they are its planes in their order.
struct PlaneList {
  /// All three must outlive this.
  PlaneList(const TwinLayout& twin_layout, const TrainedClasses& trained,
            std::span<const Settings> settings);

  std::span<SolvedPlane> planes_of(Index problem) {
    return std::span(planes).subspan(starts[problem], starts[problem + 1] - starts[problem]);
  }
  /// Takes some planes that were solved over `map`. It measures the norms that a rule needs, and
  /// turns their weights into coefficients.
  void finish(Context& context, const FeatureMap& map, std::span<SolvedPlane> solved) const;
  Rule rule_of(Index candidate, Report* report = nullptr) const;
  /// The rule and the report of the only candidate.
  Fit describe() const;

  const TwinLayout& layout;
  const TrainedClasses& classes;
  std::span<const Settings> candidates;
  Index directions;
  std::vector<std::vector<PlaneSpec>> specs;  ///< Of each problem.
  std::vector<SolvedPlane> planes;            ///< The directions of each spec in turn.
  std::vector<Index> starts{0};               ///< Of each problem's planes, then their total.
  std::vector<std::vector<Index>> chosen;     ///< Each candidate's planes, in its own order.
};

Matrix pick_columns(const Matrix& values, std::span<const Index> columns);

/// Finished planes over one map, as the predictor takes them. It takes their weights from them.
Planes stack_planes(Context& context, const FeatureMap& map, std::span<SolvedPlane> planes);

}  // namespace twinplane
