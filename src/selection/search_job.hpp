#pragma once

#include <span>
#include <string>
#include <vector>

#include "compute/stopwatch.hpp"
#include "selection/folds.hpp"
#include "selection/grid.hpp"
#include "selection/round.hpp"

namespace twinplane {

/// What a search is of. All that it refers to must outlive it.
struct SearchJob {
  const Dataset& data;
  const Splitter& splitter;
  std::span<const Index> rows;
  Task task;
  CrossValidation validation;  ///< Its scoring is not `automatic`.
  const RunOptions& run;
  Stopwatch clock{};
  mutable std::optional<double> tube_work{};  ///< Of `probe_tube`, once `settle` has needed it.

  /// Of these rows.
  AutomaticGamma automatic_gamma() const;
  /// Settles every `auto` from all of these rows, so that folds and the final fit agree.
  void settle(std::span<Settings> candidates) const;
  /// Points compete without calibration, unless they are scored by their probabilities.
  Settings competing(const Settings& settings) const;
};

/// Tests points, round after round, until the job's time is up.
class Tester {
 public:
  /// `work` is the total for the progress. Without `stops_in_time`, every fold is fitted, and the
  /// solvers keep what they have at the time limit.
  Tester(const SearchJob& job, std::string_view stage, double work, bool stops_in_time);

  /// Starts on new folds, for about so many points.
  RoundScores begin_round(std::vector<Split> splits, Index repeats, Index points);
  /// Adds the candidates to `round`, which is the latest begun. The first are fitted first.
  void test(Candidates candidates, double work_each, RoundScores& round);
  void skip(double work);
  /// Whether the time limit has ended the search. Nothing more is then tested.
  bool is_out_of_time() const { return is_out_of_time_; }

  /// All but the trials, rounds and settings of a search whose `best` point in `round` is `winner`.
  Search describe(const RoundScores& round, Index best, const Candidates& winner,
                  double earlier_optimism = 0);

 private:
  RunOptions timed(bool stops_in_time);

  const SearchJob& job_;
  Truth truth_;
  bool is_out_of_time_ = false;
  std::atomic<bool> has_a_score_ = false;
  Context context_;
  Stage stage_;
  std::vector<Split> splits_;
  std::vector<Truth> truths_;
  std::vector<std::vector<std::vector<Index>>> blocks_;  // Of each split, among its test rows.
  bool keeps_confusions_ = false;
};

/// The parts of a `Search` that come from the scores of its last round alone.
Search describe_best(const RoundScores& round, Index best, double earlier_optimism = 0);
Trial trial_of(const RoundScores& round, Index point, Options shown);
/// Warns of the points that failed and the fits that stopped short.
void warn_of_fits(std::span<const RoundScores> rounds, const Message::Spelling& spelling,
                  Search& search);
std::string describe_failures(std::span<const Failure> failures, Index points,
                              const Message::Spelling& spelling);
std::string describe_short_fits(Index count, Index fits, const Message::Spelling& spelling);
/// The best point of a round. If none has a score, it throws the reason.
Index require_best(const RoundScores& round);

}  // namespace twinplane
