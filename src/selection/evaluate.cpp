#include "selection/evaluate.hpp"

#include <algorithm>
#include <mutex>

#include "compute/stopwatch.hpp"
#include "models/family.hpp"
#include "models/train.hpp"
#include "selection/fit.hpp"
#include "selection/metrics.hpp"

namespace twinplane {
namespace {

Tested fit_alone(Context& context, const Dataset& data, const Settings& settings,
                 const Split& split) {
  const Stopwatch clock;
  const Model model = fit(context, data, split.train, settings);
  Tested tested{.warnings = model.report().warnings, .fit_seconds = clock.seconds()};
  tested.prediction = evaluate(context, model, data.x, split.test);
  tested.predict_seconds = clock.seconds() - tested.fit_seconds;
  if (std::string shortfall = model.report().shortfall(context.spelling()); !shortfall.empty()) {
    tested.stopped_short = true;
    tested.warnings.push_back(std::move(shortfall));
  }
  return tested;
}

/// `deliver` takes a position among `candidates`, which are of one group, and its result.
void fit_together(Context& context, const Dataset& data, std::span<const Settings> candidates,
                  const Split& split, const std::function<void(Index, Tested)>& deliver) {
  const TrainingSet train = make_training_set(context, data, split.train, candidates[0]);
  if (task_row(train.task).groups_by_class) require_two_classes(train.classes);
  const ScaledRows test(data.x, split.test, train.x.preprocessor());
  std::vector<Prediction> answers(candidates.size());
  const auto take = [&](Index at, Index first, const Rule& rule, const Matrix& values,
                        bool stopped_short) {
    const Head head = train.head(rule);
    if (values.rows() == test.rows()) return deliver(at, {head.answer(values), stopped_short});
    if (first == 0) answers[at] = head.blank(test.rows());
    paste(head.answer(values), first, answers[at]);
    if (first + values.rows() == test.rows()) deliver(at, {std::move(answers[at]), stopped_short});
  };
  const auto sweep = trainer_of(candidates[0].family()).sweep;
  const bool sweeps =
      sweep != nullptr && holds_all_values(context, train, candidates[0], test.rows());
  (sweeps ? sweep : sweep_one_by_one)(context, {train, test, candidates, take});
}

}  // namespace

std::vector<CandidateGroup> group_candidates(
    std::span<const Settings> candidates,
    const std::function<std::vector<std::string_view>(const Settings&)>& varied) {
  std::vector<CandidateGroup> groups;
  for (Index at = 0; at < std::ssize(candidates); ++at) {
    const std::vector<std::string_view> options = varied(candidates[at]);
    auto group = std::ranges::find_if(groups, [&](const CandidateGroup& known) {
      return candidates[at].equals_apart_from(known.settings[0], options);
    });
    if (group == groups.end()) group = groups.emplace(group);
    group->positions.push_back(at);
    group->settings.push_back(candidates[at]);
  }
  return groups;
}

void fit_and_predict(Context& context, const Dataset& data, const Candidates& candidates,
                     std::span<const Split> splits, const ScoreRequest& request) {
  if (candidates.size() == 0 || splits.empty()) return;
  if (!candidates.foreign) require_finite(data.x, 0, data.x.rows(), data.schema.allows_missing);
  Stage stage(context, candidates.size() > 1 ? "tuning" : "cross-validating",
              candidates.size() * splits.size());
  const auto foregone = request.allows_one_class ? task_row(candidates.task()).foregone : nullptr;
  // Calibration needs folds of its own inside each split, so it shares nothing.
  const auto calibrates = [](const Settings& one) { return one.flag("calibrate"); };
  const bool shares = request.shares_work && !candidates.foreign &&
                      std::ranges::none_of(candidates.settings, calibrates);
  const auto swept = [](const Settings& one) { return trainer_of(one.family()).swept_options; };
  auto groups =
      shares ? group_candidates(candidates.settings, swept) : std::vector<CandidateGroup>();
  for (Index at = 0; !shares && at < candidates.size(); ++at) groups.push_back({{at}});

  const auto run = [&](Index task) {
    const CandidateGroup& group = groups[task / splits.size()];
    const Index number = task % std::ssize(splits);
    const Split& split = splits[number];
    const auto known = foregone != nullptr ? foregone(data, split.train, split.test) : std::nullopt;
    std::vector<char> is_delivered(group.positions.size());
    const auto deliver = [&](Index at, Tested result) {
      request.tested(group.positions[at], number, std::move(result));
      is_delivered[at] = 1;
      stage.advance();
    };
    const auto fit_some = [&](Index first, Index count) {
      if (known) {
        for (Index at = first; at < first + count; ++at)
          deliver(at, {.prediction = known->prediction, .warnings = {known->reason}});
      } else if (shares) {
        fit_together(context, data, std::span(group.settings).subspan(first, count), split,
                     [&](Index at, Tested result) { deliver(first + at, std::move(result)); });
      } else if (candidates.foreign) {
        deliver(0, candidates.foreign(group.positions[0], data, split));
      } else {
        deliver(0, fit_alone(context, data, candidates.settings[group.positions[0]], split));
      }
    };
    const Index count = std::ssize(group.positions);
    const std::exception_ptr of_all = failure_of([&] { fit_some(0, count); });
    // One candidate's failure must not take the others with it.
    for (Index at = 0; at < count && of_all; ++at) {
      if (is_delivered[at] != 0) continue;
      const std::exception_ptr error = count == 1 ? of_all : failure_of([&] { fit_some(at, 1); });
      if (error && !request.keep_failures) std::rethrow_exception(error);
      if (error) deliver(at, {.error = error});
    }
  };
  const Index tasks = std::ssize(groups) * std::ssize(splits);
  std::vector<Settings> firsts;
  for (const CandidateGroup& group : groups) {
    if (!candidates.foreign && tasks > 1) firsts.push_back(candidates.settings[group.positions[0]]);
  }
  run_fits(context, tasks, fits_at_once(context, data, splits[0], firsts), run);
}

Candidates only(const Candidates& candidates, Index chosen) {
  Candidates one{{candidates.points.empty() ? Options() : candidates.points.at(chosen)}};
  if (!candidates.foreign) return {one.points, {candidates.settings.at(chosen)}};
  one.foreign = [fit = candidates.foreign, chosen](Index, const Dataset& data, const Split& split) {
    return fit(chosen, data, split);
  };
  one.foreign_task = candidates.foreign_task;
  return one;
}

std::string Failure::message(const Message::Spelling& spelling) const {
  try {
    std::rethrow_exception(error);
  } catch (const Error& caught) {
    return caught.message().text(spelling);
  }
}

Scores evaluate(const Dataset& data, const Candidates& candidates, std::span<const Split> splits,
                const ScoreRequest& request, const RunOptions& run) {
  if (candidates.size() == 0) return {std::vector<Matrix>(request.metrics.size())};
  require_trainable(data, candidates.task());
  for (const Metric metric : request.metrics) scoring_for(candidates.task(), metric);
  Context context(run);
  context.require_memory(8.0 * request.metrics.size() * candidates.size() * splits.size(),
                         "keeping the scores", "use fewer points, folds or repeats");
  Scores scores;
  scores.values.resize(request.metrics.size(), {candidates.size(), std::ssize(splits), kNoScore});
  const Truth all = truth_of(data, candidates.task(), request.test_weights);
  if (request.metrics.size() == 1) require_defined(request.metrics[0], all.classes);
  std::vector<Truth> truths;
  for (const Split& split : splits) truths.push_back(all.of_rows(split.test));

  std::mutex mutex;
  ScoreRequest scoring = request;
  scoring.tested = [&](Index candidate, Index split, Tested result) {
    {
      const std::scoped_lock lock(mutex);
      if (result.error) return scores.failures.push_back({candidate, split, result.error});
      if (result.stopped_short) ++scores.stopped_short;
    }
    const std::vector<double> values = score_all(request.metrics, truths[split], result.prediction);
    for (std::size_t m = 0; m < values.size(); ++m) scores.values[m](candidate, split) = values[m];
    if (request.tested) request.tested(candidate, split, std::move(result));
  };
  fit_and_predict(context, data, candidates, splits, scoring);
  std::ranges::sort(scores.failures, {}, [](const Failure& failure) {
    return std::pair(failure.candidate, failure.split);
  });
  return scores;
}

std::array<Rows, 2> prepared_rows(const Dataset& data, const Split& split, std::string_view scale) {
  Context context;
  // A method without classes, for which no label is needed.
  const Settings settings("one-class", {{"scale", std::string(scale)}});
  const TrainingSet set = make_training_set(context, data, split.train, settings, true);
  const auto gather = [&](const std::vector<Index>& rows) {
    const ScaledRows scaled(data.x, rows, set.x.preprocessor());
    return scaled.gather(context, index_range(0, scaled.rows()), data.x.is_sparse());
  };
  return {gather(split.train), gather(split.test)};
}

}  // namespace twinplane
