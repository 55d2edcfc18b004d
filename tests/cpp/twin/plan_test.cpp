#include "models/twin/plan.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "models/model_data.hpp"
#include "support/data.hpp"
#include "twinplane/twinplane.hpp"

namespace twinplane::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Pair;

Dataset weighted_blobs(Index rows, int classes) {
  Dataset data = blobs(rows, 3, classes, 1, 0.8);
  for (Index row = 0; row < rows; ++row) data.weights.push_back(0.5 + row % 4);
  return data;
}

/// `solvers` has the word that forces each plan, and the one that the report then shows.
void expect_one_model(const Dataset& data, const Settings& settings,
                      const std::vector<std::pair<const char*, const char*>>& solvers) {
  std::optional<Model> first;
  for (const auto& [forced, shown] : solvers) {
    SCOPED_TRACE(forced);
    const Model model = fit(data, settings, {.plan = {{"solver", forced}}});
    ASSERT_THAT(model.report().plan, Contains(Pair("solver", Value(shown))));
    EXPECT_EQ(model.report().shortfall(), "");
    if (!first) first = model;
    EXPECT_LT(max_difference(model.plane_values(data.x), first->plane_values(data.x)), 2e-3);
    for (std::size_t plane = 0; plane < model.report().problems.size(); ++plane) {
      EXPECT_NEAR(
          model.report().problems[plane].objective / first->report().problems[plane].objective, 1,
          1e-6);
    }
  }
}

TEST(TwinPlans, AllGiveOneModel) {
  const Dataset data = weighted_blobs(75, 3);
  for (const char* multiclass : {"avo", "ovo", "ksvc"}) {
    for (const char* kernel : {"rbf", "linear"}) {
      SCOPED_TRACE(std::string(multiclass) + " " + kernel);
      const Settings base = TwinOptions{.multiclass = multiclass,
                                        .kernel = kernel,
                                        .C = 2,
                                        .tol = 1e-8,
                                        .class_weight = "balanced"};
      const std::pair dual("dual", "smo");
      expect_one_model(data, base, {{"moments", "moments"}, {"rows", "rows"}, dual});
      if (base.word("kernel") == "rbf") expect_one_model(data, base, {{"kernel", "kernel"}, dual});
      expect_one_model(data, base.with("ridge", "coefficients"),
                       {{"moments", "moments"}, {"rows", "rows"}});
      for (const char* loss : {"hinge", "squared_hinge", "pinball"}) {
        for (const char* near_loss : {"squared", "tube"}) {
          SCOPED_TRACE(std::string(loss) + " " + near_loss);
          expect_one_model(data, base.with("loss", loss).with("near_loss", near_loss),
                           {dual, {"rows", "rows"}});
        }
      }
    }
  }
  for (const char* method : {"gepsvm", "ptsvm"}) {
    Settings settings(method);
    if (settings.has("loss")) settings = settings.with("loss", "squared");
    expect_one_model(data, settings, {{"moments", "moments"}, {"rows", "rows"}});
  }
}

std::string settled(const Settings& settings, const std::vector<Index>& class_sizes) {
  const Settings once = settle(settings, class_sizes);
  EXPECT_EQ(settle(once, std::vector<Index>{5, 5}).options(), once.options());
  return once.get("loss").to_string() + " " + once.get("near_loss").to_string();
}

TEST(TwinPlans, SettleTheLossesByTheRows) {
  const Settings twin;
  EXPECT_EQ(settled(twin, {1000, 0, 1000}), "squared squared");
  EXPECT_EQ(settled(twin, {1000, 1001}), "hinge tube");
  EXPECT_EQ(settled(twin, {100000, 100000}), "hinge tube");
  EXPECT_EQ(settled(twin, {500000, 500000}), "squared squared");
  EXPECT_EQ(settled(twin, std::vector<Index>(100, 3000)), "hinge tube");
  EXPECT_EQ(settled(twin.with("landmarks", "all"), {500000, 500000}), "hinge tube");
  const std::vector<Index> medium{5000, 5000};
  for (const auto& [name, value] :
       Options{{"kernel", "linear"}, {"ridge", "coefficients"}, {"landmarks", 500}})
    EXPECT_EQ(settled(twin.with(name, value), medium), "squared squared") << name;
  EXPECT_EQ(settled(twin.with("loss", "hinge"), medium), "hinge squared");
  EXPECT_THROW(settle(Settings("tbsvm", {{"near_loss", "tube"}}), medium), OptionError);
}

TEST(TwinPlans, KeepTheTubeForVeryManyRowsIfFewWouldBeSupportVectors) {
  for (const auto& [spread, loss] : {std::pair(4.0, "hinge"), std::pair(0.1, "squared")}) {
    const Dataset data = blobs(800000, 4, 2, 7, spread);
    Context context;
    const TrainingSet set = make_training_set(context, data, index_range(0, data.x.rows()), {});
    EXPECT_EQ(settle(context, set, {}).word("loss"), loss);
  }
}

TwinPlan plan_of(const Dataset& data, const Settings& settings, const RunOptions& run = {}) {
  Context context(run);
  const TrainingSet set = make_training_set(context, data, index_range(0, data.x.rows()), settings);
  return plan_twin(&context, TwinSetup(set, settings), false);
}

TEST(TwinPlans, TakeLandmarksOnlyForLargeDenseProblems) {
  const Dataset data = blobs(6144, 2, 3, 2);
  const Settings pairs("lstsvm");
  EXPECT_EQ(plan_of(data, pairs).basis, TwinBasis::own_rows);
  EXPECT_EQ(plan_of(data, pairs.with("multiclass", "ova")).size, 2048);
  EXPECT_EQ(plan_of(data, Settings("npsvm", {{"multiclass", "ova"}})).basis, TwinBasis::own_rows);
}

TEST(TwinPlans, HaveNoCliffWhereLandmarksBegin) {
  for (const int classes : {10, 100, 512}) {
    const Settings settings("ova-mlstsvm");
    EXPECT_LT(plan_of(blobs(4200, 2, classes, 3), settings).bytes,
              1.5 * plan_of(blobs(4096, 2, classes, 3), settings).bytes);
  }
}

TEST(TwinPlans, KeepToTheMemory) {
  const Model cut = fit(blobs(4200, 3, 2, 4), Settings("lstsvm"), {.memory = 4000000});
  EXPECT_THAT(cut.report().notes, Contains(HasSubstr("landmarks were cut")));
  EXPECT_LT(4 * 8 * std::pow(cut.basis_size(), 2), 4e6);
  const Dataset data = blobs(900, 3, 2, 5);
  const Model lean = fit(data, {}, {.memory = 4000000});
  EXPECT_THAT(lean.report().plan, Contains(Pair("solver", Value("smo"))));
  EXPECT_LT(max_difference(lean.plane_values(data.x), fit(data).plane_values(data.x)), 1e-3);
}

TEST(TwinPlans, AQuickFitStandsInAtTheTimeLimit) {
  const Dataset data = blobs(4000, 4, 2, 6, 3);
  for (const char* method : {"lstsvm", "tbsvm", "gepsvm"}) {
    const Model model = fit(data, Settings(method), {.time_limit = 1e-9});
    EXPECT_EQ(model.report().problems[1].stop, Stop::time_limit);
    EXPECT_LT(model.basis_size(), 2000);
    const std::vector<int> classes = model.evaluate(data.x).classes;
    EXPECT_GT(std::transform_reduce(classes.begin(), classes.end(), data.labels.codes.begin(), 0,
                                    std::plus(), std::equal_to()),
              3800)
        << method;
  }
}

}  // namespace
}  // namespace twinplane::testing
