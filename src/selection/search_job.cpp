#include "selection/search_job.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "compute/message.hpp"
#include "models/twin/plan.hpp"
#include "selection/evaluate.hpp"
#include "selection/fit.hpp"
#include "twinplane/text.hpp"

namespace twinplane {
namespace {

// Enough blocks for a t-test to be near a z-test, each with enough rows for any metric.
constexpr Index kBlocks = 16;
constexpr Index kFewestBlockRows = 15;
// Past this, scoring the best point again is cheaper than keeping a matrix for every point.
constexpr double kMostConfusionBytes = 32e6;
// A search may run so far past its limit for a first score.
constexpr double kGraceSeconds = 0.5;

}  // namespace

AutomaticGamma SearchJob::automatic_gamma() const {
  return [this](const Settings& settings) {
    Context context({.threads = run.threads});
    const TrainingSet training = make_training_set(context, data, rows, settings);
    return resolve_kernel(settings, training.summary()).gamma;
  };
}

void SearchJob::settle(std::span<Settings> candidates) const {
  const std::vector<Index> sizes = splitter.stratum_sizes(rows);
  for (Settings& one : candidates) {
    // One probe, of the untuned model, serves every point and round.
    const auto probe = [&] {
      if (tube_work) return *tube_work;
      Context context({.threads = run.threads, .memory = run.memory});
      const Settings untuned = one.with("C", 1)
                                   .with("theta", Settings().get("theta"))
                                   .with("gamma", Settings().get("gamma"));
      return *(tube_work =
                   probe_tube(context, make_training_set(context, data, rows, untuned), untuned));
    };
    // A point whose options clash is left to fail in its own fit.
    failure_of([&] { one = twinplane::settle(one, sizes, probe); });
  }
}

Settings SearchJob::competing(const Settings& settings) const {
  const bool calibrates = metric_row(validation.scoring).needs == Needs::probabilities;
  return calibrates == settings.flag("calibrate") ? settings
                                                  : settings.with("calibrate", calibrates);
}

// A sweep cannot keep half a factorisation, so a search ends as an interruption does.
RunOptions Tester::timed(bool stops_in_time) {
  const RunOptions& given = job_.run;
  RunOptions run = given;
  if (given.time_limit <= 0 || !stops_in_time) return run;
  run.time_limit = 0;
  run.interrupted = [this, &given] {
    if (given.interrupted && given.interrupted()) return true;
    return is_out_of_time_ =
               job_.clock.seconds() > given.time_limit + (has_a_score_ ? 0 : kGraceSeconds);
  };
  if (!given.progress) return run;
  run.progress = [this, &given](Progress progress) {
    progress.fraction = std::clamp(job_.clock.seconds() / given.time_limit, progress.fraction, 1.0);
    given.progress(progress);
  };
  return run;
}

Tester::Tester(const SearchJob& job, std::string_view stage, double work, bool stops_in_time)
    : job_(job),
      truth_(truth_of(job.data, job.task, job.data.weights)),
      context_(timed(stops_in_time)),
      stage_(context_, stage, work) {
  require_defined(job.validation.scoring, truth_.classes);
}

RoundScores Tester::begin_round(std::vector<Split> splits, Index repeats, Index points) {
  const Metric scoring = job_.validation.scoring;
  RoundScores round{scoring, routine_metrics(job_.task, scoring), std::ssize(splits), repeats, 0,
                    0};
  // Sorting the rows once for each class can cost more than a shared fit.
  std::erase_if(round.metrics, [&](Metric metric) {
    return points > 1 && metric != scoring && metric_row(metric).needs == Needs::scores;
  });
  for (const Split& split : splits) {
    round.train_rows = std::max(round.train_rows, std::ssize(split.train));
    round.test_rows += std::ssize(split.test);
  }
  round.blocks_per_fold = std::max<Index>(
      1, std::min(kBlocks * repeats, round.test_rows / kFewestBlockRows) / round.folds);
  round.test_rows /= repeats;
  context_.require_memory(
      8.0 * points * round.folds * (round.metrics.size() + round.blocks_per_fold),
      "keeping the scores", "use fewer points, folds or repeats");
  const double bytes = 8.0 * points * truth_.classes * truth_.classes;
  keeps_confusions_ =
      points == 1 || (bytes <= kMostConfusionBytes &&
                      (context_.surely_fits(bytes) || bytes <= context_.memory_budget() / 16));

  splits_ = std::move(splits);
  truths_ = {};
  blocks_ = {};
  Random random(job_.validation.seed);
  for (const Split& split : splits_) {
    truths_.push_back(truth_.of_rows(split.test));
    auto& blocks = blocks_.emplace_back(round.blocks_per_fold > 1 ? round.blocks_per_fold : 0);
    if (blocks.empty()) continue;
    const std::vector<int> block_of = job_.splitter.deal(split.test, std::ssize(blocks), random);
    for (Index i = 0; i < std::ssize(block_of); ++i) blocks[block_of[i]].push_back(i);
  }
  return round;
}

void Tester::test(Candidates candidates, double work_each, RoundScores& round) {
  const Index first = std::ssize(round.points);
  for (Index added = 0; added < candidates.size(); ++added) {
    PointScores& point = round.add_point();
    if (keeps_confusions_) point.confusion = Matrix(truth_.classes, truth_.classes, 0);
  }
  job_.settle(candidates.settings);

  std::mutex mutex;
  const auto tested = [&](Index candidate, Index split, const Tested& result) {
    const Truth& truth = truths_[split];
    PointScores& point = round.points[first + candidate];
    if (result.error) {
      const std::scoped_lock lock(mutex);
      if (!point.failure || split < point.failure->split)
        point.failure = {candidate, split, result.error};
      return;
    }
    for (Index at = split * round.blocks_per_fold; const auto& block : blocks_[split]) {
      const double score = score_all({&round.scoring, 1}, truth.of_rows(block),
                                     pick_rows(result.prediction, block))[0];
      point.blocks[at++] = merit_of(round.scoring, score);
    }
    const std::vector<double> values = score_all(round.metrics, truth, result.prediction);
    {
      const std::scoped_lock lock(mutex);
      round.record(first + candidate, split, values);
      if (point.tested == round.folds) has_a_score_ = true;
      point.stopped_short += result.stopped_short ? 1 : 0;
      if (keeps_confusions_) add_to_confusion(point.confusion, truth, result.prediction);
    }
    stage_.advance(work_each / static_cast<double>(splits_.size()));
  };
  try {
    fit_and_predict(context_, job_.data, candidates, splits_,
                    {.keep_failures = true, .allows_one_class = true, .tested = tested});
  } catch (const Interrupted&) {
    if (!is_out_of_time_) throw;
  }
}

void Tester::skip(double work) {
  if (!context_.poll()) stage_.advance(work);
}

Search Tester::describe(const RoundScores& round, Index best, const Candidates& winner,
                        double earlier_optimism) {
  Search search = describe_best(round, best, earlier_optimism);
  if (search.confusion.size() == 0 && truth_.classes > 0) {
    RoundScores again = round;
    again.points.clear();
    keeps_confusions_ = true;
    test(winner, 0, again);
    search.confusion = std::move(again.points[0].confusion);
  }
  if (job_.task == Task::novelty) {
    search.notes.push_back(
        std::ranges::count(truth_.codes, 0) == 0
            ? "no row is labelled as an outlier, so all that can be scored is the share of new "
              "rows that are taken as normal"
            : fmt::format("rows labelled {} are scored as normal, and the others as outliers",
                          normal_label(job_.data.labels)));
  }
  return search;
}

Search describe_best(const RoundScores& round, Index best, double earlier_optimism) {
  const PointScores& point = round.points[best];
  Search search{.best = best,
                .scoring = round.scoring,
                .expected = round.estimate(best, earlier_optimism),
                .confusion = point.confusion};
  for (Index m = 0; m < std::ssize(round.metrics); ++m) {
    search.metrics.push_back({round.metrics[m], spread_of(point.folds.row(m))});
  }
  const auto is_defined = [](double score) { return !std::isnan(score); };
  if (const Index defined = std::ranges::count_if(round.fold_scores(best), is_defined);
      defined < point.tested) {
    search.notes.push_back(
        fmt::format("{} of the {} folds hold only one {}, so have no {}", point.tested - defined,
                    round.folds, metric_row(round.scoring).needs == Needs::values ? "row" : "class",
                    metric_title(round.scoring)));
  }
  return search;
}

Trial trial_of(const RoundScores& round, Index point, Options shown) {
  const std::span<const double> scores = round.fold_scores(point);
  const Spread spread =
      round.points[point].failure ? Spread{kNoScore, kNoScore} : spread_of(scores);
  return {std::move(shown), {scores.begin(), scores.end()}, spread.mean, spread.deviation};
}

void warn_of_fits(std::span<const RoundScores> rounds, const Message::Spelling& spelling,
                  Search& search) {
  Index fits = 0;
  Index stopped_short = 0;
  std::vector<Failure> failures;
  for (const RoundScores& round : rounds) {
    for (const PointScores& point : round.points) {
      fits += point.tested;
      stopped_short += point.stopped_short;
      if (point.failure) failures.push_back(*point.failure);
    }
  }
  if (!failures.empty())
    search.warnings.push_back(describe_failures(failures, std::ssize(search.trials), spelling));
  if (stopped_short > 0)
    search.warnings.push_back(describe_short_fits(stopped_short, fits, spelling));
}

std::string describe_failures(std::span<const Failure> failures, Index points,
                              const Message::Spelling& spelling) {
  return fmt::format("{} of the {} points have no score and were left out: {}", failures.size(),
                     points, failures.front().message(spelling));
}

std::string describe_short_fits(Index count, Index fits, const Message::Spelling& spelling) {
  return message(
             "{} of the {} fits stopped short of their tolerance, so their scores may be too low; "
             "scaled columns, a smaller {}, or a higher {} or {} would help",
             count, fits, option("C"), option("max_iter"), option("time_limit"))
      .text(spelling);
}

Index require_best(const RoundScores& round) {
  if (const Index best = first_best(round.merits()); best >= 0) return best;
  for (const PointScores& point : round.points) {
    if (point.failure) std::rethrow_exception(point.failure->error);
  }
  const bool is_numeric = metric_row(round.scoring).needs == Needs::values;
  throw DataError(
      message("{} needs test rows of two {}, which no fold has; give fewer {}, or another {}",
              metric_title(round.scoring), is_numeric ? "targets" : "classes", option("folds"),
              option("scoring")));
}

}  // namespace twinplane
