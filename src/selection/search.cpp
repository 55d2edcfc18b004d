#include "selection/search.hpp"

#include <algorithm>
#include <cmath>

#include "compute/message.hpp"
#include "compute/rows.hpp"
#include "models/train.hpp"
#include "selection/evaluate.hpp"
#include "selection/plan.hpp"

namespace twinplane {
namespace {

/// The untuned model goes first, so that a search that is cut short has tried it.
Search search_whole(const SearchJob& job, const GridPoints& grid, std::vector<Split> splits,
                    bool is_tuning) {
  Candidates candidates = grid.candidates;
  for (Settings& one : candidates.settings) {
    if (is_tuning || !one.flag("calibrate")) one = job.competing(one);
  }
  std::vector<Index> order = index_range(0, candidates.size());
  if (!grid.distances.empty())
    std::ranges::stable_sort(order, {}, [&](Index at) { return grid.distances[at]; });

  Tester tester(job, is_tuning ? "tuning" : "cross-validating", candidates.size(), is_tuning);
  const Index repeats = job.validation.splits.empty() ? job.validation.repeats : 1;
  RoundScores round = tester.begin_round(std::move(splits), repeats, candidates.size());
  Candidates ordered = candidates;
  for (Index at = 0; at < std::ssize(ordered.settings); ++at)
    ordered.settings[at] = candidates.settings[order[at]];
  tester.test(std::move(ordered), 1, round);
  std::vector<PointScores> as_listed(order.size());
  for (std::size_t at = 0; at < order.size(); ++at)
    as_listed[order[at]] = std::move(round.points[at]);
  round.points = std::move(as_listed);

  Index best = tester.is_out_of_time() ? first_best(round.merits()) : require_best(round);
  const bool is_partial = best < 0 || round.points[best].tested < round.folds;
  if (tester.is_out_of_time() && is_partial) {
    const bool is_tried = best >= 0 && round.points[order[0]].tested > 0;
    if (!is_tried || !round.is_beaten(order[0], best)) best = order[0];
  }
  Search search = tester.describe(round, best, only(candidates, best));
  list_trials(grid, round, job.run.spelling, search);
  if (tester.is_out_of_time()) {
    search.warnings.push_back(fmt::format(
        "the time limit ended the search when {} of the {} points had been tested on every fold",
        std::ranges::count(round.points, round.folds, &PointScores::tested), candidates.size()));
  }
  return search;
}

bool races(const SearchJob& job, std::span<const MethodChoice> methods, Index folds) {
  switch (job.validation.search) {
    case SearchKind::automatic:
      return should_race(job, methods, folds);
    case SearchKind::grid:
      return false;
    case SearchKind::race:
      return methods.size() > 1 || Lattice(methods[0], {}, true).size() > 1;
  }
  throw Error("unknown kind of search");
}

void require_outliers(const SearchJob& job) {
  const std::vector<int> codes = pick(truth_of(job.data, job.task, {}).codes, job.rows);
  if (std::ranges::count(codes, 0) > 0) return;
  throw DataError(message(
      "without rows that are labelled as outliers, no setting can be called better than another; "
      "label some, or train with {} set to the share of outliers that you expect",
      option("nu")));
}

}  // namespace

SearchKind parse_search_kind(std::string_view name) {
  const auto* found = std::ranges::find(kSearchKindNames, name);
  if (found != kSearchKindNames.end()) {
    return static_cast<SearchKind>(found - kSearchKindNames.begin());
  }
  throw OptionError(message("{} must be auto, grid or race, not '{}'", option("search"), name));
}

Task task_of(const SearchSpace& space) {
  std::vector<const Settings*> all;
  if (const auto* listed = std::get_if<Candidates>(&space)) {
    if (listed->foreign && listed->size() > 0) return listed->foreign_task;
    for (const Settings& settings : listed->settings) all.push_back(&settings);
  } else {
    for (const MethodChoice& method : std::get<0>(space)) all.push_back(&method.settings);
  }
  if (all.empty()) throw OptionError("there is nothing to search");
  for (const Settings* other : all) {
    if (other->task() == all[0]->task()) continue;
    throw OptionError(message("{} is for {} and {} for {}, so they cannot be compared",
                              all[0]->method(), task_row(all[0]->task()).name, other->method(),
                              task_row(other->task()).name));
  }
  return all[0]->task();
}

GridPoints list_points(const SearchJob& job, const SearchSpace& space) {
  const auto* listed = std::get_if<Candidates>(&space);
  if (listed == nullptr) {
    return expand_grid(Context({.memory = job.run.memory}), std::get<0>(space),
                       job.automatic_gamma());
  }
  GridPoints grid{*listed, std::vector<Index>(listed->size())};
  grid.candidates.points.resize(listed->size());
  return grid;
}

void list_trials(const GridPoints& grid, const RoundScores& round,
                 const Message::Spelling& spelling, Search& search) {
  const std::vector<double> merits = round.merits();
  for (Index point = 0; point < grid.candidates.size(); ++point) {
    Trial& trial =
        search.trials.emplace_back(trial_of(round, point, grid.candidates.points[point]));
    trial.choice = grid.choices[point];
    if (std::isnan(merits[point]) && point != search.best) trial.mean = trial.deviation = kNoScore;
  }
  if (!grid.candidates.foreign) search.settings = grid.candidates.settings[search.best];
  search.rounds = {{round.train_rows, round.folds, grid.candidates.size()}};
  search.folds = round.folds;
  warn_of_fits({&round, 1}, spelling, search);
  if (std::string edges = describe_edges(search.trials, search.best); !edges.empty()) {
    search.notes.push_back(std::move(edges));
  }
}

Search search(const SearchJob& job, const SearchSpace& space) {
  const auto* methods = std::get_if<std::vector<MethodChoice>>(&space);
  const bool is_tuning = methods != nullptr || std::get<Candidates>(space).size() > 1;
  if (is_tuning && job.task == Task::novelty) require_outliers(job);
  std::vector<Split> splits =
      job.splitter.splits(Context({.memory = job.run.memory}), job.rows, job.validation);
  const Index folds = std::ssize(splits);
  Search found = methods != nullptr && races(job, *methods, folds)
                     ? race(job, *methods, std::move(splits))
                     : search_whole(job, list_points(job, space), std::move(splits), is_tuning);
  found.folds = folds;
  if (metric_row(found.scoring).needs == Needs::probabilities) {
    found.settings = job.competing(found.settings);
  }
  std::ranges::copy(job.splitter.notes(folds, job.validation), std::back_inserter(found.notes));
  return found;
}

Search search(const Dataset& data, const SearchSpace& space, const CrossValidation& validation,
              const RunOptions& run) {
  const Stopwatch clock;
  const Task task = task_of(space);
  require_trainable(data, task);
  CrossValidation settled = validation;
  settled.scoring = scoring_for(task, validation.scoring);
  const Splitter splitter = [&] {
    Context context(run);
    return Splitter(context, data, task, index_range(0, data.x.rows()), validation.split_copies);
  }();
  return search({data, splitter, splitter.rows(), task, std::move(settled), run, clock}, space);
}

Trial cross_validate(const Dataset& data, const Settings& settings,
                     const CrossValidation& validation, const RunOptions& run) {
  return search(data, Candidates{.settings = {settings}}, validation, run).trials.front();
}

Tuned tune(const Dataset& data, const std::vector<MethodChoice>& methods,
           const CrossValidation& validation, const RunOptions& run) {
  Search found = search(data, methods, validation, run);
  Model model = fit(data, found.settings, run);
  return {std::move(found), std::move(model)};
}

Tuned tune(const Dataset& data, const Settings& settings, const Grid& grid,
           const CrossValidation& validation, const RunOptions& run) {
  return tune(data, std::vector<MethodChoice>{{settings, grid}}, validation, run);
}

}  // namespace twinplane
