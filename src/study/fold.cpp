#include "study/fold.hpp"

#include <algorithm>
#include <cmath>

#include "compute/rows.hpp"
#include "selection/evaluate.hpp"

namespace twinplane {
namespace {

// A time is the median of at least so many runs, and of more while they are quick.
constexpr std::size_t kFewestTimings = 3;
constexpr std::size_t kMostTimings = 7;
constexpr double kEnoughSeconds = 0.02;

std::pair<double, double> median_and_spread(std::vector<double> seconds) {
  std::ranges::sort(seconds);
  return {seconds[seconds.size() / 2], (seconds.back() - seconds.front()) / 2};
}

/// Each flipped row gets one of the other classes.
Dataset with_noise(Dataset data, const StudyPlan& plan, const Split& split, Index index) {
  if (plan.noise == 0) return data;
  Random random(Random(plan.validation.seed).next() + index);
  std::vector<Index> flipped = split.train;
  random.shuffle(flipped);
  flipped.resize(std::lround(plan.noise * flipped.size()));
  const Index classes = std::ssize(data.labels.classes);
  for (const Index row : flipped) {
    int& code = data.labels.codes[row];
    code = static_cast<int>((code + 1 + random.below(classes - 1)) % classes);
  }
  return data;
}

Splitter inner_splitter(const Dataset& data, const StudyPlan& plan, const Split& split,
                        int threads) {
  Context context({.threads = threads});
  // Under `best` it only lists the rows, so copies need not be looked for.
  if (plan.protocol == Protocol::best)
    return {context, data, plan.task, index_range(0, data.x.rows()), true};
  return {context, data, plan.task, split.train, plan.validation.split_copies};
}

}  // namespace

Fold::Fold(const Dataset& data, const StudyPlan& plan, const SearchSpace& space, const Split& split,
           Index index, const RunOptions& run)
    : plan_(plan),
      space_(space),
      split_(split),
      run_(run),
      data_(with_noise(data, plan, split, index)),
      splitter_(inner_splitter(data_, plan, split, run.threads)),
      grid_(list_points(job(), space)) {}

SearchJob Fold::job() const {
  CrossValidation inner = plan_.validation;
  inner.folds = plan_.inner_folds;
  inner.repeats = 1;
  inner.splits = {};
  return {data_, splitter_, splitter_.rows(), plan_.task, inner, run_};
}

FoldRecord Fold::run() const {
  const bool has_choice = grid_.candidates.size() > 1;
  if (has_choice && plan_.protocol == Protocol::best) return try_all();
  FoldRecord record =
      has_choice ? choose_inside() : FoldRecord{.point = grid_.candidates.points[0]};
  test(chosen(record), record);
  return record;
}

FoldRecord Fold::try_all() const {
  const SearchJob whole = job();
  Candidates candidates = grid_.candidates;
  for (Settings& one : candidates.settings) one = whole.competing(one);
  whole.settle(candidates.settings);
  const Index points = candidates.size();
  const Scores scores = evaluate(data_, candidates, {&split_, 1},
                                 {.metrics = {plan_.validation.scoring},
                                  .test_weights = data_.weights,
                                  .keep_failures = true,
                                  .allows_one_class = true},
                                 run_);
  if (std::ssize(scores.failures) == points) std::rethrow_exception(scores.failures[0].error);
  FoldRecord record{.tuning = {scores.values[0].data(), scores.values[0].data() + points},
                    .lacks_points = !scores.failures.empty()};
  if (record.lacks_points)
    record.warnings.push_back(describe_failures(scores.failures, points, run_.spelling));
  if (scores.stopped_short > 0) {
    record.warnings.push_back(describe_short_fits(scores.stopped_short, points, run_.spelling));
  }
  return record;
}

FoldRecord Fold::choose_inside() const {
  const Search found = search(job(), space_);
  const Trial& best = found.trials[found.best];
  FoldRecord record{.warnings = found.warnings,
                    .chosen = found.raced ? best.choice : found.best,
                    .point = best.point};
  for (const Trial& trial : found.trials) {
    record.lacks_points = record.lacks_points || std::isnan(trial.mean);
    if (!found.raced) record.tuning.push_back(trial.mean);
  }
  return record;
}

Candidates Fold::chosen(const FoldRecord& record) const {
  const bool raced = record.tuning.empty() && grid_.candidates.size() > 1;
  Candidates one = raced ? Candidates{.settings = {std::get<0>(space_).at(record.chosen).settings}}
                         : only(grid_.candidates, record.chosen);
  for (Settings& settings : one.settings) {
    for (const auto& [name, value] : raced ? record.point : Options()) {
      if (name != "method") settings = settings.with(name, value);
    }
    if (!settings.flag("calibrate")) settings = job().competing(settings);
  }
  job().settle(one.settings);
  return one;
}

void Fold::test(const Candidates& one, FoldRecord& record) const {
  const auto keep = [&](Index, Index, const Tested& fit) { record.fit_warnings = fit.warnings; };
  const ScoreRequest request{.metrics = plan_.metrics(),
                             .test_weights = data_.weights,
                             .shares_work = false,
                             .allows_one_class = true,
                             .tested = keep};
  for (const Matrix& values : evaluate(data_, one, {&split_, 1}, request, run_).values)
    record.scores.push_back(values(0, 0));
}

Timing Fold::time(const Candidates& one) const {
  std::vector<double> fits;
  std::vector<double> predictions;
  double total = 0;
  const auto keep = [&](Index, Index, const Tested& tested) {
    fits.push_back(tested.fit_seconds);
    predictions.push_back(tested.predict_seconds);
    total += tested.fit_seconds + tested.predict_seconds;
  };
  while (fits.size() < (total < kEnoughSeconds ? kMostTimings : kFewestTimings)) {
    evaluate(data_, one, {&split_, 1},
             {.shares_work = false, .allows_one_class = true, .tested = keep}, run_);
  }
  Timing timing{.threads = run_.threads};
  std::tie(timing.fit, timing.fit_spread) = median_and_spread(fits);
  std::tie(timing.predict, timing.predict_spread) = median_and_spread(predictions);
  return timing;
}

}  // namespace twinplane
