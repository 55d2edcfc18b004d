#pragma once

#include <utility>
#include <vector>

#include "models/family.hpp"
#include "selection/evaluate.hpp"

namespace twinplane::testing {

/// Each candidate's plane values and rule, by its family's sweep or else by the plain loop.
inline std::vector<std::pair<Matrix, Rule>> swept_values(const Dataset& data, const Split& split,
                                                         std::span<const Settings> candidates,
                                                         bool shares_work,
                                                         const RunOptions& run = {}) {
  Context context(run);
  const Trainer trainer = trainer_of(candidates[0].family());
  std::vector<std::pair<Matrix, Rule>> found(candidates.size());
  for (const CandidateGroup& group :
       group_candidates(candidates, [&](const Settings&) { return trainer.swept_options; })) {
    const TrainingSet train = make_training_set(context, data, split.train, group.settings[0]);
    const ScaledRows test(data.x, split.test, train.x.preprocessor());
    const auto keep = [&](Index at, Index, const Rule& rule, const Matrix& values, bool) {
      found[group.positions[at]] = {values, rule};
    };
    (shares_work ? trainer.sweep : sweep_one_by_one)(context, {train, test, group.settings, keep});
  }
  return found;
}

}  // namespace twinplane::testing
