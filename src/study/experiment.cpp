#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <mutex>

#include "compute/parallel.hpp"
#include "compute/rows.hpp"
#include "compute/stopwatch.hpp"
#include "selection/fit.hpp"
#include "study/fold.hpp"

namespace twinplane {
namespace {

// Quick folds are saved together, since each save waits for the disk.
constexpr double kSecondsBetweenSaves = 0.5;

/// Each kind of warning once, with the number of folds that gave it. A kind is the letters of
/// the first clause.
std::vector<std::string> gather_warnings(std::span<const std::vector<std::string>> folds) {
  std::vector<std::string> firsts;
  std::vector<std::string> kinds;
  std::map<std::string, Index> counts;
  for (const std::vector<std::string>& warnings : folds) {
    for (const std::string& warning : warnings) {
      std::string kind = warning.substr(0, warning.find(';'));
      std::erase_if(kind, [](unsigned char c) { return std::isalpha(c) == 0; });
      if (counts[kind]++ > 0) continue;
      firsts.push_back(warning);
      kinds.push_back(kind);
    }
  }
  for (std::size_t at = 0; at < firsts.size(); ++at) {
    firsts[at] += fmt::format(" (in {} of the {} folds)", counts[kinds[at]], folds.size());
  }
  return firsts;
}

/// The automatic γ differs a little from one training fold to the next.
bool is_same_point(const Options& a, const Options& b) {
  constexpr double kLargestRatio = 1.3;
  return std::ranges::equal(a, b, [](const auto& one, const auto& other) {
    const double* x = one.second.template as<double>();
    const double* y = other.second.template as<double>();
    return one == other || (one.first == "gamma" && other.first == "gamma" && x && y &&
                            std::abs(std::log(*x / *y)) < std::log(kLargestRatio));
  });
}

/// Each point's mean tuning score. A point that failed on a fold has none, so that it cannot win.
std::vector<Trial> mean_tuning(const GridPoints& grid, std::span<const FoldRecord> records) {
  std::vector<Trial> trials;
  for (Index point = 0; point < grid.candidates.size(); ++point) {
    std::vector<double> scores;
    bool has_failed = false;
    for (const FoldRecord& record : records) {
      if (std::ssize(record.tuning) != grid.candidates.size()) continue;
      scores.push_back(record.tuning[point]);
      has_failed = has_failed || (record.lacks_points && std::isnan(scores.back()));
    }
    trials.push_back({grid.candidates.points[point],
                      {},
                      has_failed ? kNoScore : spread_of(scores).mean,
                      0,
                      grid.choices[point]});
  }
  return trials;
}

/// Under `best`: makes each fold name the point with the best mean.
void choose_over_folds(std::span<const Trial> trials, Metric scoring,
                       std::span<FoldRecord> records) {
  std::vector<double> merits;
  for (const Trial& trial : trials) merits.push_back(merit_of(scoring, trial.mean));
  const Index best = first_best(merits);
  if (best < 0) {
    throw DataError(
        fmt::format("no point has a {} on every fold; use fewer folds, or another scoring",
                    metric_title(scoring)));
  }
  for (FoldRecord& record : records) {
    record.chosen = best;
    record.point = trials[best].point;
  }
}

void find_usual_point(std::span<const FoldRecord> records, Evaluation& result) {
  for (const FoldRecord& record : records) {
    const Index count = std::ranges::count_if(records, [&](const FoldRecord& other) {
      return result.raced ? is_same_point(other.point, record.point)
                          : other.chosen == record.chosen;
    });
    if (count > result.usual_count) {
      result.usual_fold = std::ssize(result.chosen);
      result.usual_count = count;
    }
    result.chosen.push_back(record.point);
  }
  result.is_on_edge =
      !result.raced && !describe_edges(result.grid, records[result.usual_fold].chosen).empty();
}

/// `tests` are those of the best point under `best`, and else empty.
void add_scores(const StudyPlan& plan, std::span<const FoldRecord> records,
                std::span<const FoldTest> tests, Evaluation& result) {
  const std::vector<Metric> metrics = plan.metrics();
  std::vector<std::vector<std::string>> warnings;
  for (std::size_t at = 0; at < records.size(); ++at) {
    const FoldRecord& record = records[at];
    const FoldTest& test = tests.empty() ? record.test : tests[at];
    for (std::size_t m = 0; m < metrics.size(); ++m) {
      // The score that chose the point is the one reported, even if a whole fit rounds otherwise.
      const bool chose = !tests.empty() && metrics[m] == plan.validation.scoring;
      result.scores[metrics[m]].push_back(chose ? record.tuning.at(record.chosen)
                                                : test.scores.at(m));
    }
    std::ranges::copy(record.warnings, std::back_inserter(warnings.emplace_back(test.warnings)));
  }
  result.warnings = gather_warnings(warnings);
}

}  // namespace

Experiment::Experiment(const Dataset& data, StudyPlan plan, SearchSpace space)
    : data_(data), plan_(std::move(plan)), space_(std::move(space)) {
  plan_.task = task_of(space_);
  plan_.check();
  splits_ = study_splits(data, plan_);
  records_.resize(splits_.size());
}

std::vector<Index> Experiment::missing_folds() const {
  std::vector<Index> folds = index_range(0, std::ssize(records_));
  std::erase_if(folds, [&](Index fold) { return !records_[fold].empty(); });
  return folds;
}

std::string Experiment::run_fold(const RunOptions& run, Index fold) const {
  FoldRecord record;
  const std::exception_ptr error =
      failure_of([&] { record = Fold(data_, plan_, space_, splits_.at(fold), fold, run).run(); });
  if (error) record.failure = Failure{.error = error}.message(run.spelling);
  return to_text(record);
}

void Experiment::add(Index fold, std::string record) {
  records_.at(fold) = std::move(record);
  save();
}

Evaluation Experiment::conclude(const RunOptions& run, std::string_view title) {
  const Index folds = std::ssize(splits_);
  Context context(run);
  RunOptions inner = run;
  inner.threads = context.threads();
  inner.interrupted = [&] { return context.poll(); };
  inner.progress = {};
  const auto fold_at = [&](Index at) { return Fold(data_, plan_, space_, splits_[at], at, inner); };
  const GridPoints grid = fold_at(0).grid();
  const int workers = fits_at_once(context, data_, splits_[0], grid.candidates.settings);

  Stage stage(context, title, static_cast<double>(folds));
  std::vector<FoldRecord> done(folds);
  std::mutex mutex;
  Stopwatch since_save;
  const auto run_one = [&](Index at, int /*worker*/) {
    done[at] = records_[at].empty() ? fold_at(at).run() : read_fold(records_[at]);
    if (!done[at].failure.empty()) throw DataError(done[at].failure);
    const std::scoped_lock lock(mutex);
    records_[at] = to_text(done[at]);
    if (since_save.seconds() > kSecondsBetweenSaves) {
      save();
      since_save = {};
    }
    stage.advance();
  };
  parallel_for(context, folds, run_one, workers);

  Evaluation result;
  const bool has_choice = grid.candidates.size() > 1;
  const Index retests = has_choice && plan_.protocol == Protocol::best ? folds : 0;
  result.raced =
      has_choice && std::ranges::any_of(done, &std::vector<double>::empty, &FoldRecord::tuning);
  if (!result.raced) result.grid = mean_tuning(grid, done);
  if (retests > 0) choose_over_folds(result.grid, plan_.validation.scoring, done);
  find_usual_point(done, result);

  // Shared work gives no warnings, so under `best` the point is fitted again on each fold.
  Conclusion conclusion = read_conclusion(conclusion_);
  if (conclusion.timing.threads != inner.threads || std::ssize(conclusion.tests) != retests) {
    const Fold usual = fold_at(result.usual_fold);
    const SearchSpace one = usual.chosen(done[result.usual_fold]);
    conclusion.tests.resize(retests);
    const auto retest = [&](Index at, int /*worker*/) {
      conclusion.tests[at] = Fold(data_, plan_, one, splits_[at], at, inner).run().test;
    };
    parallel_for(context, retests, retest, workers);
    conclusion.timing = usual.time(std::get<Candidates>(one));
    conclusion_ = to_text(conclusion);
  }
  result.timing = conclusion.timing;
  add_scores(plan_, done, conclusion.tests, result);
  return result;
}

Evaluation Experiment::complete(const RunOptions& run, std::string_view title) {
  Evaluation result;
  try {
    const std::exception_ptr error = failure_of([&] { result = conclude(run, title); });
    if (error) result.failure = Failure{.error = error}.message(run.spelling);
  } catch (const Interrupted&) {
    save();
    throw;
  }
  save();
  return result;
}

}  // namespace twinplane
