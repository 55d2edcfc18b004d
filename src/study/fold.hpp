#pragma once

#include "selection/search.hpp"
#include "twinplane/study.hpp"

namespace twinplane {

struct FoldRecord {
  /// Each point's score: on the fold's test rows under `best`, and else its mean in the inner
  /// folds. NaN if it failed. A race has none.
  std::vector<double> tuning{};
  std::vector<std::string> warnings{};  ///< Of the tuning.
  bool lacks_points = false;            ///< Some failed, so another try may do better.
  Index chosen = 0;                     ///< Among the points, or after a race among the methods.
  Options point{};
  /// `StudyPlan::metrics` of a whole fit of that point. Under `best`, they wait for all the folds.
  std::vector<double> scores{};
  std::vector<std::string> fit_warnings{};
  Timing timing{};        ///< Of no threads, unless this fold was timed.
  std::string failure{};  ///< Why the fold has no result.
};

std::string to_text(const FoldRecord& record);
/// Text that is damaged gives a fold that has failed.
FoldRecord read_fold(const std::string& text);

/// One fold of an experiment, with the labels that its methods see. All that it is given must
/// outlive it.
class Fold {
 public:
  Fold(const Dataset& data, const StudyPlan& plan, const SearchSpace& space, const Split& split,
       Index index, const RunOptions& run);

  /// Under `nested` they are made from the training rows alone, and else from all rows.
  const GridPoints& grid() const { return grid_; }
  /// Under `best` it tries every point. Otherwise it chooses one, and tests that.
  FoldRecord run() const;
  /// The point that `record` names, as the one candidate.
  Candidates chosen(const FoldRecord& record) const;
  /// Sets the scores and the warnings of the fit.
  void test(const Candidates& one, FoldRecord& record) const;
  Timing time(const Candidates& one) const;

 private:
  SearchJob job() const;
  FoldRecord try_all() const;
  FoldRecord choose_inside() const;

  const StudyPlan& plan_;
  const SearchSpace& space_;
  const Split& split_;
  const RunOptions& run_;
  Dataset data_;
  Splitter splitter_;
  GridPoints grid_;
};

}  // namespace twinplane
