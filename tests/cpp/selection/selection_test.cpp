#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "compute/rows.hpp"
#include "models/model_data.hpp"
#include "selection/assessment.hpp"
#include "selection/fit.hpp"
#include "selection/folds.hpp"
#include "selection/search.hpp"
#include "support/data.hpp"
#include "tasks/classify/platt.hpp"
#include "twinplane/active_options.hpp"
#include "twinplane/twinplane.hpp"
#include "twinplane/value_list.hpp"

namespace twinplane {
namespace {

using testing::blobs;
using ::testing::Contains;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pointwise;
using ::testing::ThrowsMessage;

Dataset with_labels(const std::vector<int>& labels) {
  return testing::make_dataset(testing::normal_matrix(std::ssize(labels), 2, 1), labels);
}

std::vector<Split> splits_of(const Dataset& data, const CrossValidation& validation) {
  return make_splits(data, validation);
}

TEST(Folds, PartitionTheRowsAndShareEachClassEvenly) {
  EXPECT_TRUE(rc::check([] {
    const auto labels =
        *rc::gen::container<std::vector<int>>(*rc::gen::inRange(2, 80), rc::gen::inRange(0, 5));
    const Dataset data = with_labels(labels);
    const int folds = *rc::gen::inRange(2, 12);
    const auto splits = splits_of(data, {.folds = folds, .seed = *rc::gen::arbitrary<unsigned>()});
    RC_ASSERT(splits.size() == std::min<std::size_t>(folds, labels.size()));
    std::vector<int> tested(labels.size());
    for (const Split& split : splits) {
      std::vector<Index> all;
      std::ranges::merge(split.train, split.test, std::back_inserter(all));
      RC_ASSERT(all == index_range(0, data.x.rows()));
      RC_ASSERT(!split.test.empty());
      for (const Index row : split.test) ++tested[row];
      for (int label = 0; label < 5; ++label) {
        const double share = 1.0 * std::ranges::count(labels, label) / splits.size();
        const auto held = std::ranges::count(split.test, label, [&](Index i) { return labels[i]; });
        RC_ASSERT(std::abs(held - share) < 1);
      }
    }
    RC_ASSERT(tested == std::vector<int>(labels.size(), 1));
  }));
}

TEST(Folds, FollowTheSeedAndDifferByRepeat) {
  const Dataset data = blobs(60, 2, 3, 1);
  const auto splits = splits_of(data, {.folds = 3, .repeats = 2, .seed = 5});
  ASSERT_EQ(splits.size(), 6);
  EXPECT_NE(splits[0].test, splits[3].test);
  EXPECT_EQ(splits[0].test, splits_of(data, {.folds = 3, .seed = 5})[0].test);
  EXPECT_NE(splits[0].test, splits_of(data, {.folds = 3, .seed = 6})[0].test);
}

TEST(Folds, KeepGroupsWholeAndClassesSpread) {
  Dataset data = blobs(240, 2, 2, 1);
  for (int row = 0; row < 240; ++row) data.groups.push_back(row % 24);
  for (const Split& split : splits_of(data, {.folds = 4})) {
    std::set<int> held;
    int positives = 0;
    for (const Index row : split.test) {
      held.insert(data.groups[row]);
      positives += data.labels.codes[row];
    }
    for (const Index row : split.train) EXPECT_FALSE(held.contains(data.groups[row]));
    EXPECT_EQ(held.size(), 6);
    EXPECT_EQ(positives, 30);
  }
  std::ranges::fill(data.groups, 7);
  EXPECT_THAT([&] { splits_of(data, {}); }, ThrowsMessage<DataError>(HasSubstr("two groups")));
}

TEST(Folds, TreatWeightZeroAsADeletedRow) {
  const Dataset whole = blobs(61, 3, 3, 2, 0.6);
  Dataset weighted = whole;
  weighted.weights.assign(61, 1);
  weighted.weights.back() = 0;
  EXPECT_THAT(cross_validate(weighted).fold_scores,
              ::testing::ElementsAreArray(cross_validate(blobs(60, 3, 3, 2, 0.6)).fold_scores));
}

TEST(Metrics, MatchTheirDefinitions) {
  // Class 3 is only predicted, and class 4 is absent.
  const std::vector truth{0, 0, 0, 0, 1, 1, 2, 2, 2};
  const std::vector predicted{0, 0, 0, 1, 1, 3, 2, 0, 0};
  Totals totals;
  totals.add({5, truth}, {predicted});
  const Tally& tally = totals.tally;
  EXPECT_DOUBLE_EQ(score(Metric::accuracy, tally), 5.0 / 9);
  EXPECT_DOUBLE_EQ(score(Metric::balanced_accuracy, tally), (0.75 + 0.5 + 1.0 / 3) / 3);
  EXPECT_DOUBLE_EQ(score(Metric::g_mean, tally), 0.5);
  EXPECT_DOUBLE_EQ(score(Metric::f1_macro, tally), (6.0 / 9 + 0.5 + 0.5 + 0) / 4);
  EXPECT_THAT(score_all(std::array{Metric::g_mean, Metric::sensitivity, Metric::specificity},
                        {2, {0, 1}}, {{0, 0}}),
              ElementsAre(0, 0, 1));

  Matrix confusion(5, 5, 0);
  add_to_confusion(confusion, {5, truth}, {predicted});
  EXPECT_EQ(confusion(2, 0), 2);
  EXPECT_EQ(score(Metric::f1_macro, tally_of(confusion)), score(Metric::f1_macro, tally));
}

TEST(Metrics, AucIsTheWeightOfRightlyOrderedPairs) {
  EXPECT_TRUE(rc::check([] {
    const Index rows = *rc::gen::inRange(2, 300);
    Random random(*rc::gen::arbitrary<unsigned>());
    std::vector<int> truth;
    std::vector<double> weights;
    Matrix scores(rows, 1);
    for (Index i = 0; i < rows; ++i) {
      truth.push_back(static_cast<int>(i < 2 ? i : random.below(2)));
      weights.push_back(1.0 + random.below(3));
      scores(i, 0) = 1.0 * random.below(rows);
    }
    double right = 0;
    double all = 0;
    for (Index i = 0; i < rows; ++i) {
      for (Index j = 0; j < rows; ++j) {
        const double pair = truth[i] > truth[j] ? weights[i] * weights[j] : 0;
        right += pair * (scores(i, 0) == scores(j, 0) ? 0.5 : scores(i, 0) > scores(j, 0));
        all += pair;
      }
    }
    RC_ASSERT(std::abs(score_ranking(Metric::auc, {2, truth, {}, weights}, scores) - right / all) <
              1e-12);
  }));
  EXPECT_TRUE(std::isnan(score_ranking(Metric::auc, {2, {1, 1}}, Matrix(2, 1, 0))));
}

TEST(Assessor, MatchesLabelsByNameAcrossBatches) {
  const Dataset data = testing::make_dataset(Matrix(3, 1, {5, 4, -5}), {1, 1, -1});
  const Model model = fit(data, Settings("hard-svm"));
  Context context;
  Assessor assessor(context, model);
  assessor.add({data.x, {{"+1"}, LabelKind::integer, {0, -1, 0}}});
  assessor.add({data.x, {{"-1.0", "7"}, LabelKind::integer, {0, 1, 0}}});
  const Assessment result = assessor.result();
  EXPECT_EQ(result.rows, 5);
  EXPECT_THAT(result.classes, ElementsAre("-1", "1", "7"));
  EXPECT_EQ(result.score(Metric::accuracy), 0.4);
}

TEST(Grid, ReadsListsAndRanges) {
  EXPECT_THAT(parse_values("C", "0.1, 1,10,1"), ElementsAre(0.1, 1, 10));
  EXPECT_THAT(parse_values("C", "2^-1..2^1,inf"), ElementsAre(0.5, 1, 2, INFINITY));
  EXPECT_THAT(parse_values("C", "10^2..10^-1:2"), ElementsAre(100, 1));
  EXPECT_THAT(parse_values("degree", "2..4"), ElementsAre(2, 3, 4));
  EXPECT_THAT(parse_values("kernel", "linear,RBF"), ElementsAre("linear", "rbf"));
  for (const char* bad : {"", "1,", "2^1..3^2", "0.1..10", "2^1..", "1..5:0", "1..1e9", "..."}) {
    EXPECT_THROW(parse_values("C", bad), OptionError) << bad;
  }
}

Candidates points_of(const Settings& settings, const Grid& grid = {}) {
  const auto gamma = [](const Settings& one) { return one.word("scale") == "none" ? 3.0 : 1.0; };
  return expand_grid(Context(), std::array{MethodChoice{settings, grid}}, gamma).candidates;
}

TEST(Grid, SearchesWhatIsLeftFree) {
  const auto size = [](const char* method, const Options& options = {}) {
    return points_of(Settings(method, options)).points.size();
  };
  EXPECT_EQ(size("twin"), 289 * 5);
  EXPECT_EQ(size("twin", {{"sigma", 2}}), 289);
  EXPECT_EQ(size("twin", {{"kernel", "poly"}}), 289);
  EXPECT_EQ(size("twin", {{"kernel", "linear"}, {"C", 1}}), 17);
  EXPECT_EQ(size("lstsvm"), 17 * 5);
  EXPECT_EQ(size("gepsvm", {{"gamma", 1}}), 17);
  EXPECT_EQ(size("hard-svm"), 1);
  EXPECT_EQ(size("perceptron"), 1);
}

TEST(Grid, HasParameterGridOrderAndNoInactiveAxes) {
  const Settings settings("svm", {{"C", 1}});
  const Candidates grid = points_of(settings, {{"kernel", {"linear", "poly"}}, {"degree", {2, 3}}});
  EXPECT_THAT(grid.points,
              ElementsAre(Options{{"kernel", "linear"}}, Options{{"degree", 2}, {"kernel", "poly"}},
                          Options{{"degree", 3}, {"kernel", "poly"}}));
  const Candidates scaled = points_of(settings, {{"scale", {"auto", "none"}}});
  ASSERT_EQ(scaled.points.size(), 10);
  EXPECT_EQ(scaled.settings[0].number("gamma"), 1.0 / 16);
  EXPECT_EQ(scaled.settings[9].number("gamma"), 3.0 * 16);
}

TEST(Grid, SearchesTheLimitsOfLinearLeastSquares) {
  const Settings rbf("twin", {{"loss", "squared"}, {"C", 1}, {"theta", 1}, {"gamma", 1}});
  const Settings linear = rbf.with("kernel", "linear");
  for (const char* limit : {"tol", "max_iter"}) {
    EXPECT_EQ(points_of(linear, {{limit, {1, 100}}}).points.size(), 2);
    EXPECT_EQ(points_of(rbf, {{limit, {1, 100}}}).points.size(), 1);
    EXPECT_THAT(active_options(linear), ::testing::Not(Contains(::testing::Key(limit))));
    EXPECT_THAT(active_options(linear.with(limit, 1)), Contains(::testing::Key(limit)));
  }
}

TEST(Grid, TakesAnAxisForEachClass) {
  const Candidates grid =
      points_of(Settings("lstsvm", {{"kernel", "linear"}}), {{"C[b]", {3, 4}}, {"C[a]", {1, 2}}});
  ASSERT_EQ(grid.points.size(), 4);
  EXPECT_EQ(grid.settings[1].get("C"), Value(PerClass{{"a", 1}, {"b", 4}}));
}

TEST(Grid, RefusesBadAxes) {
  const auto refusal = [](const Settings& settings, const Grid& grid, const char* message) {
    EXPECT_THAT([&] { points_of(settings, grid); }, ThrowsMessage<OptionError>(HasSubstr(message)));
  };
  refusal(Settings(), {{"C", {}}}, "no values");
  refusal(Settings(), {{"C", {1}}, {"C", {2}}}, "twice");
  refusal(Settings("twin", {{"kernel", "linear"}}), {{"gamma", {1, -1}}}, "gamma must be");
  refusal(Settings("twin", {{"sigma", 1}}), {{"gamma", {1, 2}}}, "only one");
  refusal(Settings(), {{"seed", parse_values("seed", "1..400")}}, "the limit is 500000");
}

TEST(Search, TakesTheFirstBestPointThatNeverFailed) {
  // Points 2 and 3 are right on every row, as is point 0 where it does not fail.
  const auto fit_point = [](Index point, const Dataset& data, const Split& split) {
    if (point == 0 && split.test[0] == 0) throw DataError("overflow");
    Tested tested{{pick(data.labels.codes, split.test)}};
    if (point == 1) std::ranges::fill(tested.prediction.classes, 0);
    return tested;
  };
  const Candidates candidates{{{{"C", 1}}, {{"C", 2}}, {{"C", 3}}, {{"C", 4}}}, {}, fit_point};
  const Search found = search(blobs(30, 2, 2, 1), candidates, {.folds = 3});
  EXPECT_EQ(found.best, 2);
  EXPECT_THAT(found.warnings, ElementsAre(HasSubstr("overflow")));
  EXPECT_TRUE(found.notes.empty());
  EXPECT_THAT(describe_edges(found.trials, 3), HasSubstr("largest C"));
}

TEST(Search, ScoresEachPointAsAPlainLoopDoes) {
  const Dataset data = blobs(90, 3, 3, 4, 0.8);
  const Settings settings("im-avo-mlstsvm", {{"sigma", 2}});
  const CrossValidation validation{.folds = 3, .scoring = Metric::f1_macro};
  const Tuned tuned = tune(data, settings, {{"C", {0.25, 4}}, {"theta", {0.01, 8}}}, validation);
  ASSERT_EQ(tuned.trials.size(), 4);
  for (const Trial& trial : tuned.trials) {
    const Settings point =
        settings.with("C", trial.point[0].second).with("theta", trial.point[1].second);
    std::vector<double> expected;
    for (const Split& split : splits_of(data, validation)) {
      Context context;
      const Prediction all = evaluate(context, fit(context, data, split.train, point), data.x);
      Matrix confusion(3, 3, 0);
      for (const Index row : split.test) ++confusion(data.labels.codes[row], all.classes[row]);
      expected.push_back(score(Metric::f1_macro, tally_of(confusion)));
    }
    EXPECT_EQ(trial.fold_scores, expected);
    EXPECT_LE(trial.mean, tuned.trials[tuned.best].mean);
  }
  EXPECT_EQ(tuned.model.settings().get("C"), tuned.trials[tuned.best].point[0].second);
}

TEST(Search, LetsATrainingFoldOfOneClassMissTheOther) {
  const Dataset data = with_labels({0, 0, 0, 0, 0, 1});
  const Search found = search(data, Candidates{.settings = {Settings()}}, {.folds = 3});
  EXPECT_THAT(found.trials[0].fold_scores, Contains(0.5));
  // Where it stands for single fits, it fails as they do.
  const Scores scores = evaluate(data, points_of(Settings("svm")), splits_of(data, {.folds = 3}),
                                 {.metrics = {Metric::accuracy}, .keep_failures = true});
  EXPECT_EQ(scores.failures.size(), 17 * 5);
}

TEST(Search, FindsTheConfusionsOfManyClassesAgain) {
  const MethodChoice method{
      Settings("twin", {{"kernel", "linear"}, {"multiclass", "ova"}, {"C", 1}}),
      {{"theta", parse_values("theta", "1..101")}}};
  const Search found = search(blobs(400, 4, 200, 1, 4), std::vector{method}, {.folds = 2});
  EXPECT_NEAR(score(Metric::accuracy, tally_of(found.confusion)), found.trials[found.best].mean,
              1e-12);
}

TEST(Platt, IsStationaryWhateverTheUnits) {
  for (const double unit : {1e-9, 1.0, 1e12}) {
    Random random(3);
    std::vector<PlattRow> rows;
    for (int i = 0; i < 200; ++i) {
      rows.push_back({unit * (50 + testing::normal(random) + (i < 40 ? 2 : 0)), 1, i < 40});
    }
    Context context;
    const PlattSolution found = solve_platt(context, rows);
    double by_offset = 0;
    double by_slope = 0;
    for (const PlattRow& row : rows) {
      const double residual = 1 / (1 + std::exp(-found.slope * row.value - found.offset)) -
                              (row.positive ? 41.0 / 42 : 1.0 / 162);
      by_offset += residual;
      by_slope += residual * (row.value / unit - 50);
    }
    EXPECT_NEAR(by_offset, 0, 1e-4);
    EXPECT_NEAR(by_slope, 0, 1e-4);
  }
}

TEST(Platt, NeverDecreases) {
  Context context;
  const std::vector<PlattRow> backwards{{1, 1, false}, {-1, 1, true}};
  EXPECT_EQ(solve_platt(context, backwards).slope, 0);
  const std::vector<PlattRow> constant{{3, 1, false}, {3, 1, true}};
  EXPECT_NEAR(solve_platt(context, constant).offset, 0, 1e-12);
}

TEST(Coupling, MinimisesTheDisagreementOfThePairs) {
  constexpr int kClasses = 5;
  const Matrix logits = testing::normal_matrix(20, 10, 9);
  const Matrix p = class_probabilities({.classes = kClasses}, std::vector<Sigmoid>(10, {4, 0}),
                                       logits, std::vector{0, 1, 2, 3, 5}, 6);
  const auto pairs = class_pairs(kClasses);
  for (Index row = 0; row < logits.rows(); ++row) {
    const std::array shares{p(row, 0), p(row, 1), p(row, 2), p(row, 3), p(row, 5)};
    std::vector<double> gradient(kClasses);
    for (Index at = 0; at < std::ssize(pairs); ++at) {
      const auto [i, j] = pairs[at];
      const double wins = 1 / (1 + std::exp(-4 * logits(row, at)));
      const double residual = (1 - wins) * shares[i] - wins * shares[j];
      gradient[i] += residual * (1 - wins);
      gradient[j] -= residual * wins;
    }
    EXPECT_THAT(gradient, Pointwise(DoubleNear(1e-8), std::vector(kClasses, gradient[0])));
    EXPECT_NEAR(std::accumulate(shares.begin(), shares.end(), 0.0), 1, 1e-12);
    EXPECT_EQ(p(row, 4), 0);
  }
}

TEST(Calibration, IsHonestWhereTrainingScoresAreNot) {
  // The kernel is so narrow that the model is right on every training row.
  const Dataset all = blobs(900, 2, 3, 6, 0.8);
  for (const char* multiclass : {"ovo", "ova", "avo", "dag", "ksvc"}) {
    const Settings settings(
        "twin", {{"multiclass", multiclass}, {"gamma", 30}, {"theta", 0.01}, {"calibrate", true}});
    Context context;
    const Prediction found =
        evaluate(context, fit(context, all, index_range(0, 210), settings), all.x);
    double confidence = 0;
    double right = 0;
    for (Index row = 210; row < 900; ++row) {
      confidence += found.probabilities(row, found.classes[row]) / 690;
      right += found.classes[row] == all.labels.codes[row] ? 1.0 / 690 : 0;
    }
    EXPECT_NEAR(confidence, right, 0.1) << multiclass;
  }
}

TEST(Calibration, WarnsWhenItsFoldsRunOutOfTime) {
  const Dataset data = blobs(200, 2, 2, 6);
  for (const char* method : {"svm", "perceptron"}) {
    const Model model = fit(data, Settings(method, {{"calibrate", true}}), {.time_limit = 1e-9});
    EXPECT_TRUE(model.is_calibrated());
    EXPECT_THAT(model.report().warnings,
                ::testing::Contains(::testing::HasSubstr("calibrated on training scores")));
  }
}

TEST(Calibration, TakesClassesOfOneRow) {
  for (const char* method :
       {"twin", "twsvm", "gepsvm", "ptsvm", "svm", "linear-svm", "perceptron"}) {
    const Dataset data = with_labels({0, 1});
    const Matrix p =
        fit(data, Settings(method, {{"calibrate", true}})).evaluate(data.x).probabilities;
    EXPECT_GE(p(0, 0), 0.5) << method;
    EXPECT_GE(p(1, 1), 0.5) << method;
  }
}

TEST(Calibration, HonoursClassWeights) {
  const Dataset data = blobs(300, 2, 3, 8, 0.4);
  const auto predicted = [&](const PerClass& weights, int label) {
    const Settings settings("twin", {{"class_weight", weights}, {"calibrate", true}});
    return std::ranges::count(fit(data, settings).evaluate(data.x).classes, label);
  };
  EXPECT_EQ(predicted({{"1", 0}}, 1), 0);
  EXPECT_GT(predicted({{"1", 10}}, 1), 2 * predicted({{"1", 1}}, 1));
}

}  // namespace
}  // namespace twinplane
