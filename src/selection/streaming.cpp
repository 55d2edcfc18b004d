#include "selection/streaming.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <numeric>

#include "compute/parallel.hpp"
#include "data/row_reader.hpp"
#include "models/model_data.hpp"
#include "models/training_set.hpp"
#include "models/twin/accumulator.hpp"
#include "selection/copies.hpp"
#include "selection/evaluate.hpp"
#include "selection/search.hpp"
#include "twinplane/error.hpp"

namespace twinplane {
namespace {

// Reading takes a quarter of the budget, and blocks of rows some more.
constexpr double kShareOfBudget = 0.6;

/// Candidates that are solved from the same sums.
struct Group : CandidateGroup {
  Index landmarks = 0;
  std::vector<TwinAccumulator> sums{};  ///< Of each split's test rows.
};

std::vector<Group> group_by_sums(std::span<const Settings> candidates) {
  const auto solved_later = [](const Settings& one) {
    require_streamable(one);
    return TwinAccumulator::kSolvedLater;
  };
  std::vector<Group> groups;
  for (CandidateGroup& group : group_candidates(candidates, solved_later))
    groups.push_back({std::move(group)});
  return groups;
}

/// The first pass. It shows the rows to `copies` too, if that is given.
RowSummary summarise(Context& context, const RowStream& stream, const Settings& settings,
                     CopyDetector* copies = nullptr) {
  require_streamable(settings);
  RowSummary summary;
  stream.pass("measuring", [&](const Dataset& batch) {
    summary.merge(RowSummary::of(context, batch, settings));
    if (copies != nullptr) copies->add(context, batch.x, used_rows(batch, settings));
  });
  return summary;
}

/// Sets each group's landmarks, and cuts the automatic ones until all sums fit. True if any was
/// cut.
bool fit_landmarks_to_budget(const Context& context, const RowStream& stream,
                             const RowSummary& summary, std::span<Group> groups, double splits) {
  const double classes = std::ssize(summary.class_rows);
  const double features =
      learn_preprocessing(summary.stats, stream.schema, "none").preprocessor.features();
  const auto bytes = [&] {
    double kept = 0;
    double solving = 0;
    for (const Group& group : groups) {
      const double size = group.landmarks > 0 ? group.landmarks : features;
      const bool pairs = parse_multiclass(group.settings[0].word("multiclass")) >= Multiclass::ovo;
      const double planes = group.settings.size() * classes * (pairs ? classes - 1 : 1);
      kept +=
          splits * (size * size * classes + planes * (size + 16)) + 3 * group.landmarks * features;
      const double copies = splits > 1 ? 3 * classes + 4 : 3;
      solving = std::max(solving, size * size * copies + planes * (2 * size + 512));
    }
    return 8 * (kept + solving);
  };
  for (Group& group : groups) group.landmarks = streamed_landmark_count(group.settings[0], summary);
  constexpr Index kFewest = 16;
  bool cut = false;
  for (bool can_cut = true; can_cut && bytes() > kShareOfBudget * context.memory_budget();) {
    can_cut = false;
    for (Group& group : groups) {
      if (group.settings[0].word("landmarks") != "auto" || group.landmarks <= kFewest) continue;
      group.landmarks = std::max(kFewest, group.landmarks - 16);
      cut = can_cut = true;
    }
  }
  context.require_memory(
      bytes() / kShareOfBudget, "learning from this file in passes",
      "allow more memory, or use fewer landmarks, columns, folds or grid points");
  return cut;
}

/// Gives each group an empty accumulator for each split, after a pass for landmarks if any needs
/// them.
void start_sums(Context& context, const RowStream& stream, const RowSummary& summary,
                std::span<Group> groups, Index splits) {
  std::vector<Dataset> picked(groups.size(), {.labels = stream.labels, .schema = stream.schema});
  std::vector<SparseMatrix> rows(groups.size());
  std::vector<LandmarkPicker> pickers;
  for (const Group& group : groups)
    pickers.emplace_back(group.settings[0], summary, group.landmarks);
  std::vector<std::vector<Index>> rows_before(groups.size(),
                                              std::vector<Index>(summary.class_rows.size()));
  if (std::ranges::any_of(groups, &Group::landmarks)) {
    stream.pass("choosing landmarks", [&](const Dataset& batch) {
      RowReader reader(batch.x);
      for (std::size_t g = 0; g < groups.size(); ++g) {
        for (const Index row : pickers[g].pick(batch, rows_before[g])) {
          reader.append_to(row, rows[g]);
          picked[g].labels.codes.push_back(batch.labels.codes[row]);
          picked[g].weights.push_back(sample_weight(batch, row));
        }
      }
    });
  }
  for (std::size_t g = 0; g < groups.size(); ++g) {
    picked[g].x = rows[g];
    groups[g].sums.assign(splits,
                          TwinAccumulator(context, groups[g].settings[0], summary, picked[g]));
  }
}

Model finish_model(Context& context, const TwinAccumulator& sums, const Settings& settings,
                   bool cut) {
  Model model = sums.model(context, settings);
  if (!cut || settings.word("landmarks") != "auto" || settings.word("kernel") == "linear")
    return model;
  ModelData data = model.data();
  data.fit.report.notes.push_back(
      fmt::format("the automatic landmarks were cut to {} to fit the memory budget",
                  row_count(data.fit.planes.basis)));
  return Model(std::move(data));
}

/// The sums of one repeat's folds, but for `left_out`.
TwinAccumulator merge_folds(std::span<const TwinAccumulator> folds, Index left_out) {
  const Index first = left_out == 0 ? 1 : 0;
  TwinAccumulator merged = folds[first];
  for (Index fold = first + 1; fold < std::ssize(folds); ++fold) {
    if (fold != left_out) merged.merge(folds[fold]);
  }
  return merged;
}

/// Each group, solved for each split from the sums of the other folds: groups × splits.
std::vector<SolvedCandidates> solve_splits(Context& context, std::span<const Group> groups,
                                           Index folds) {
  const Index splits = std::ssize(groups[0].sums);
  Stage stage(context, "solving", static_cast<double>(std::ssize(groups) * splits));
  std::vector<SolvedCandidates> solved;
  for (const Group& group : groups) {
    for (Index split = 0; split < splits; ++split) {
      const auto repeat = std::span(group.sums).subspan(split / folds * folds, folds);
      solved.push_back(merge_folds(repeat, split % folds).solve(context, group.settings));
      stage.advance();
    }
  }
  return solved;
}

/// One pass, which adds each candidate's predictions to its totals on each split.
void score_splits(Context& context, const RowStream& stream, std::span<const Group> groups,
                  StreamSplitter splitter, RoundScores& round) {
  constexpr Index kBlock = 256;
  const auto classes = static_cast<int>(stream.labels.classes.size());
  const std::vector<SolvedCandidates> solved =
      solve_splits(context, groups, round.folds / round.repeats);
  std::vector<Totals> totals(round.points.size() * round.folds);
  std::mutex mutex;
  stream.pass("scoring", [&](const Dataset& batch) {
    const auto test_rows = splitter.deal(context, batch, used_rows(batch, groups[0].settings[0]));
    Truth all = truth_of(batch, Task::classify, batch.weights);
    all.classes = classes;
    parallel_for(context, std::ssize(solved), [&](Index task, int /*worker*/) {
      const Index split = task % round.folds;
      for (std::span<const Index> left = test_rows[split]; !left.empty(); context.checkpoint()) {
        const auto rows = left.first(std::min(kBlock, std::ssize(left)));
        left = left.subspan(rows.size());
        const Truth truth = all.of_rows(rows);
        solved[task].evaluate(context, batch.x, rows,
                              [&](Index at, const Rule& rule, const Matrix& values) {
                                const Index point = groups[task / round.folds].positions[at];
                                const Prediction prediction =
                                    decide(rule, values, solved[task].trained_classes(), classes);
                                totals[point * round.folds + split].add(truth, prediction);
                                const std::scoped_lock lock(mutex);
                                add_to_confusion(round.points[point].confusion, truth, prediction);
                              });
      }
    });
  });
  for (Index at = 0; at < std::ssize(totals); ++at) {
    std::vector<double> values;
    for (const Metric metric : round.metrics) values.push_back(score(metric, totals[at]));
    round.record(at / round.folds, at % round.folds, values);
  }
}

RoundScores begin_scores(const Context& context, const RowSummary& summary,
                         const CrossValidation& validation, Index folds, Index points) {
  const Index rows = std::reduce(summary.class_rows.begin(), summary.class_rows.end());
  const Index classes = std::ssize(summary.class_rows);
  const Metric scoring = scoring_for(Task::classify, validation.scoring);
  RoundScores round{scoring,
                    routine_metrics(Task::classify, scoring),
                    folds * validation.repeats,
                    validation.repeats,
                    rows - rows / folds,
                    rows};
  std::erase(round.metrics, Metric::auc);
  context.require_memory(4 * 8.0 * points * classes * (classes + 3 * round.folds),
                         "counting predictions", "use fewer grid points or folds");
  for (Index point = 0; point < points; ++point)
    round.add_point().confusion = Matrix(classes, classes, 0);
  return round;
}

}  // namespace

void require_streamable(const Settings& settings, const std::optional<Grid>& grid,
                        const std::optional<CrossValidation>& validation) {
  require_streamable(settings);
  const Metric scoring =
      scoring_for(settings.task(), validation.value_or(CrossValidation()).scoring);
  if (metric_row(scoring).needs != Needs::classes) {
    throw OptionError(
        fmt::format("the {} needs all rows in memory, and metrics of the predicted classes do not",
                    metric_title(scoring)));
  }
  for (const Axis& axis : grid.value_or(Grid())) {
    for (const Value& value : axis.values) require_streamable(settings.with(axis.option, value));
  }
}

Model fit(Context& context, const RowStream& stream, const Settings& settings) {
  const RowSummary summary = summarise(context, stream, settings);
  std::vector<Group> groups = group_by_sums({&settings, 1});
  const bool cut = fit_landmarks_to_budget(context, stream, summary, groups, 1);
  start_sums(context, stream, summary, groups, 1);
  TwinAccumulator& sums = groups[0].sums[0];
  stream.pass("training",
              [&](const Dataset& batch) { sums.add(context, batch, used_rows(batch, settings)); });
  return finish_model(context, sums, settings, cut);
}

StreamedSearch search_stream(Context& context, const RowStream& stream, const Settings& settings,
                             const std::optional<Grid>& grid, const CrossValidation& validation) {
  require_valid(validation);
  require_streamable(settings, grid, validation);
  require_defined(validation.scoring, std::ssize(stream.labels.classes));
  CopyDetector copies;
  const RowSummary summary =
      summarise(context, stream, settings, validation.split_copies ? nullptr : &copies);
  const auto automatic_gamma = [&](const Settings& candidate) {
    const Preprocessing learnt =
        learn_preprocessing(summary.stats, stream.schema, scaling_of(candidate));
    return resolve_kernel(candidate, learnt.summary).gamma;
  };
  const GridPoints points =
      grid ? expand_grid(context, std::array{MethodChoice{settings, *grid}}, automatic_gamma)
           : GridPoints{{{Options()}, {settings}}, {0}};
  const Index units = stream.groups > 0 ? stream.groups : std::ranges::max(summary.class_rows);
  const Index folds = std::min<Index>(validation.folds, units);
  if (folds < 2)
    throw DataError("cross-validation needs two groups or more, and a class of two rows or more");
  const Index splits = folds * validation.repeats;

  std::vector<Group> groups = group_by_sums(points.candidates.settings);
  const bool cut = fit_landmarks_to_budget(context, stream, summary, groups, splits);
  start_sums(context, stream, summary, groups, splits);
  const StreamSplitter splitter(validation, folds, std::ssize(stream.labels.classes), stream.groups,
                                copies.has_copies());
  stream.pass("summing the folds", [&, dealer = splitter](const Dataset& batch) mutable {
    const auto test_rows = dealer.deal(context, batch, used_rows(batch, settings));
    parallel_for(context, std::ssize(groups) * splits, [&](Index task, int) {
      groups[task / splits].sums[task % splits].add(context, batch, test_rows[task % splits]);
    });
  });

  RoundScores round = begin_scores(context, summary, validation, folds, points.candidates.size());
  score_splits(context, stream, groups, splitter, round);
  Search search = describe_best(round, require_best(round));
  list_trials(points, round, context.spelling(), search);
  std::ranges::copy(splitter.notes(), std::back_inserter(search.notes));
  if (grid && validation.search == SearchKind::race) {
    search.notes.emplace_back(
        "in passes a whole grid costs no more reading than one point, so it was not raced");
  }
  const Group& best = *std::ranges::find_if(groups, [&](const Group& group) {
    return std::ranges::binary_search(group.positions, search.best);
  });
  Model model = finish_model(context, merge_folds(std::span(best.sums).first(folds), -1),
                             search.settings, cut);
  return {std::move(search), std::move(model)};
}

}  // namespace twinplane
