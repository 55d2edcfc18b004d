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
std::vector<std::string> gather_warnings(std::span<const FoldRecord> records) {
  std::vector<std::string> all;
  for (const FoldRecord& record : records) {
    all.insert(all.end(), record.fit_warnings.begin(), record.fit_warnings.end());
    all.insert(all.end(), record.warnings.begin(), record.warnings.end());
  }
  const auto kind_of = [](const std::string& warning) {
    std::string kind = warning.substr(0, warning.find(';'));
    std::erase_if(kind, [](unsigned char c) { return std::isalpha(c) == 0; });
    return kind;
  };
  std::vector<std::string> gathered;
  while (!all.empty()) {
    const std::string first = all.front();
    const auto count =
        std::erase_if(all, [&](const auto& one) { return kind_of(one) == kind_of(first); });
    gathered.push_back(fmt::format("{} (in {} of the {} folds)", first, count, records.size()));
  }
  return gathered;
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
    const double mean = has_failed ? kNoScore : spread_of(scores).mean;
    trials.push_back({grid.candidates.points[point], {}, mean, 0, grid.choices[point]});
  }
  return trials;
}

Index best_trial(std::span<const Trial> trials, Metric scoring) {
  std::vector<double> merits;
  for (const Trial& trial : trials) merits.push_back(merit_of(scoring, trial.mean));
  if (const Index best = first_best(merits); best >= 0) return best;
  throw DataError(
      fmt::format("no point has a {} on every fold; use fewer folds, or another scoring",
                  metric_title(scoring)));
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
  try {
    return to_text(Fold(data_, plan_, space_, splits_.at(fold), fold, run).run());
  } catch (const Interrupted&) {
    throw;
  } catch (const Error& error) {
    return to_text({.failure = error.message().text(run.spelling)});
  }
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
  const Fold first = fold_at(0);
  const GridPoints& grid = first.grid();
  const int workers = grid.candidates.foreign
                          ? 1
                          : fits_at_once(context, data_, splits_[0], grid.candidates.settings);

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
  const bool chooses_now = has_choice && plan_.protocol == Protocol::best;
  result.raced =
      has_choice && std::ranges::any_of(done, &std::vector<double>::empty, &FoldRecord::tuning);
  if (!result.raced) result.grid = mean_tuning(grid, done);
  if (chooses_now) {
    // Shared work gives no warnings, so the point is fitted again on each fold.
    const Index best = best_trial(result.grid, plan_.validation.scoring);
    const Candidates one = first.chosen({.tuning = done[0].tuning, .chosen = best});
    const auto retest = [&](Index at, int /*worker*/) {
      FoldRecord& record = done[at];
      if (record.chosen == best && !record.scores.empty()) return;
      record = {record.tuning, record.warnings, record.lacks_points, best, result.grid[best].point};
      fold_at(at).test(one, record);
    };
    parallel_for(context, folds, retest, workers);
  }
  find_usual_point(done, result);
  FoldRecord& usual = done[result.usual_fold];
  if (usual.timing.threads != inner.threads) {
    const Fold fold = fold_at(result.usual_fold);
    usual.timing = fold.time(fold.chosen(usual));
  }
  std::ranges::transform(done, records_.begin(), to_text);
  result.timing = usual.timing;
  result.warnings = gather_warnings(done);
  for (std::size_t m = 0; const Metric metric : plan_.metrics()) {
    // The score that chose the point is the one reported, even if a whole fit rounds otherwise.
    const bool chose = chooses_now && metric == plan_.validation.scoring;
    for (const FoldRecord& record : done) {
      result.scores[metric].push_back(chose ? record.tuning.at(record.chosen)
                                            : record.scores.at(m));
    }
    ++m;
  }
  return result;
}

Evaluation Experiment::complete(const RunOptions& run, std::string_view title) {
  Evaluation result;
  try {
    result = conclude(run, title);
  } catch (const Interrupted&) {
    save();
    throw;
  } catch (const Error& error) {
    result.failure = error.message().text(run.spelling);
  }
  save();
  return result;
}

}  // namespace twinplane
