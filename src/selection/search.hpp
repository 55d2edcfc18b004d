#pragma once

#include "selection/search_job.hpp"

namespace twinplane {

/// Throws `OptionError` unless there is something to search, and all of it has one task.
Task task_of(const SearchSpace& space);

/// The points of the whole grid.
GridPoints list_points(const SearchJob& job, const SearchSpace& space);

/// `search` on some rows, whose checks the caller has made.
Search search(const SearchJob& job, const SearchSpace& space);

/// Tries many points on a few rows, and gives more rows only to those that may still win, and to
/// their neighbours. The last round is on `splits`, the job's own folds.
Search race(const SearchJob& job, std::span<const MethodChoice> methods, std::vector<Split> splits);

/// Adds the trials of a whole grid, its best settings and its warnings, to a search that has its
/// best.
void list_trials(const GridPoints& grid, const RoundScores& round,
                 const Message::Spelling& spelling, Search& search);

}  // namespace twinplane
