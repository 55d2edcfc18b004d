#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "models/model_data.hpp"
#include "models/training_set.hpp"

namespace twinplane {

/// Many settings to score on one train/test split. They differ only in the family's swept options.
struct Sweep {
  const TrainingSet& train;
  const ScaledRows& test;
  std::span<const Settings> candidates;
  /// Takes a candidate's position, the first of a block of test rows, the rule, the block's rows ×
  /// planes, and whether a solver stopped short. A candidate's blocks come in order, but the
  /// candidates in any order and from several threads.
  std::function<void(Index, Index, const Rule&, const Matrix&, bool)> take;

  /// One candidate, from all its test rows × planes.
  void deliver(Index candidate, const Rule& rule, const Matrix& values, bool stopped_short) const {
    take(candidate, 0, rule, values, stopped_short);
  }

  struct Solved {
    Index candidate = 0;
    Rule rule;
    bool stopped_short = false;
  };
  /// Candidates whose planes follow one another in `planes`, so that a kernel value of a test row
  /// serves them all. It predicts in blocks of rows, whose memory stays within the budget.
  void deliver(Context& context, const Planes& planes, std::span<const Solved> solved) const;
};

/// What a family of methods provides. A classifier's trainer sees two classes or more.
struct Trainer {
  Fit (*fit)(Context&, const TrainingSet&, const Settings&) = nullptr;
  /// Gives what `fit` would for each candidate, sharing work. Null: `sweep_one_by_one`.
  void (*sweep)(Context&, const Sweep&) = nullptr;
  std::vector<std::string_view> swept_options{};
  /// Roughly the bytes that a fit or sweep takes, to decide how many run at once. May be null.
  double (*working_bytes)(const TrainingSet&, const Settings&) = nullptr;
};

Trainer twin_trainer();  ///< Also of the projection and GEP families.
Trainer svm_trainer();
Trainer linear_svm_trainer();
Trainer perceptron_trainer();
Trainer trainer_of(Family family);

/// The plain loop: fits and predicts each candidate.
void sweep_one_by_one(Context& context, const Sweep& sweep);

}  // namespace twinplane
