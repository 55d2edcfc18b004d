#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "models/family.hpp"
#include "support/data.hpp"
#include "twinplane/error.hpp"
#include "twinplane/selection.hpp"

namespace twinplane::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

// Overlapping classes, with a noisy smooth target and weights.
Dataset any_task(Index rows, Index cols, int classes = 2) {
  Dataset data = blobs(rows, cols, classes, 31, 1.2 / std::sqrt(cols));
  Random random(1);
  for (Index i = 0; i < rows; ++i) {
    data.targets.push_back(std::sin(matrix_of(data)(i, 0)) + normal(random) / 4);
    data.weights.push_back(0.5 + i % 3 / 2.0);
  }
  return data;
}

std::string planned(const Model& model, std::string_view part) {
  for (const auto& [name, value] : model.report().plan) {
    if (name == part) return value.to_string();
  }
  return {};
}

// Forces each word of a part of the plan, and expects one model of them all.
void expect_one_model(const Dataset& data, const Settings& settings, const char* part,
                      const std::vector<const char*>& words, RunOptions run = {}) {
  std::vector<Matrix> values;
  for (const char* word : words) {
    run.plan[part] = word;
    const Model model = fit(data, settings, run);
    EXPECT_THAT(planned(model, part), ::testing::StartsWith(word));
    EXPECT_EQ(model.report().shortfall(), "") << settings.method() << " by " << word;
    values.push_back(model.plane_values(data.x));
    EXPECT_LT(max_difference(values[0], values.back()), 2e-3)
        << settings.method() << " by " << word;
  }
}

TEST(DualPlans, AllGiveOneModel) {
  const Dataset data = any_task(330, 4, 3);
  for (const char* method : {"svm", "ova-svm", "nu-svm", "svr", "nu-svr", "one-class"}) {
    const Settings settings(method, {{"tol", 1e-5}});
    expect_one_model(data, settings, "cache", {"local", "shared", "whole", "serial"});
    expect_one_model(data, settings, "precision", {"single", "double"});
    expect_one_model(data, settings, "storage", {"dense", "sparse"});
    if (settings.task() == Task::novelty || method == std::string("nu-svm")) continue;
    expect_one_model(data, settings.with("kernel", "linear"), "planes", {"weights", "support"},
                     {.plan = {{"solver", "smo"}}});
  }
}

// Too many rows for one working set, of which each third one repeats another.
Dataset large_task_with_copies(Index rows, int classes) {
  Dataset data = any_task(rows, 3, classes);
  Matrix x = matrix_of(data);
  for (Index i = 2 * classes; i < rows; i += 3)
    std::ranges::copy(x.row(i - 2 * classes), x.row(i).begin());
  Dataset copied = make_dataset(std::move(x), data.labels.codes);
  copied.targets = data.targets;
  copied.weights = data.weights;
  return copied;
}

TEST(DualPlans, MergedCopiesAndCachesGiveTheSameModelInRounds) {
  const Dataset data = large_task_with_copies(4200, 3);
  for (const char* method : {"svm", "ova-svm", "nu-svm", "svr", "nu-svr", "one-class"}) {
    const Settings settings(method, {{"tol", 1e-5}});
    expect_one_model(data, settings, "copies", {"merged", "apart"});
    expect_one_model(data, settings, "cache", {"local", "shared", "serial"});
  }
}

// The report's objective is made from the solver's residuals, so it shows a pass that was half
// made.
TEST(DualPlans, AFitThatIsCutShortReportsItsOwnObjective) {
  const Dataset data = blobs(20'000, 3, 2, 5, 0.6);
  const auto expect_true_report = [&](const Model& model) {
    const Matrix values = model.plane_values(data.x);
    double objective = 2 / std::pow(model.data().fit.support.margins[0], 2);
    for (Index i = 0; i < values.rows(); ++i)
      objective += std::max(0.0, 1 - (2 * data.labels.codes[i] - 1) * values(i, 0));
    EXPECT_NEAR(model.report().problems[0].objective, objective, 1e-4 * objective);
  };
  for (const int steps : {700, 1500, 3000})
    expect_true_report(fit(data, Settings("svm", {{"max_iter", steps}})));
  for (const double seconds : {0.002, 0.005, 0.01})
    expect_true_report(fit(data, Settings("svm"), {.time_limit = seconds}));
}

TEST(DualPlans, TheLinearSolversAgree) {
  for (const char* method : {"svm", "svr"}) {
    expect_one_model(any_task(200, 4), Settings(method, {{"kernel", "linear"}, {"tol", 1e-6}}),
                     "solver", {"smo", "newton"});
  }
  expect_one_model(blobs(100, 4, 2, 1, 5), Settings("hard-svm", {{"tol", 1e-6}}), "solver",
                   {"smo", "active set"});
}

TEST(DualPlans, AFitRepeatsWhenTheCacheIsTooSmall) {
  const Dataset data = any_task(1200, 150, 4);
  for (const char* method : {"svm", "ova-svm"}) {
    for (const double megabytes : {1.0, 4.0, 200.0}) {
      const Settings settings(method, {{"cache_size", megabytes}});
      const Matrix first = fit(data, settings, {.threads = 1}).plane_values(data.x);
      for (const int threads : {2, 4}) {
        EXPECT_EQ(
            max_difference(first, fit(data, settings, {.threads = threads}).plane_values(data.x)),
            0);
      }
    }
  }
}

// ½‖w‖² + C Σ hinge, from what the model answers.
double linear_objective(const Model& model, const Dataset& data) {
  const Matrix values = model.plane_values(data.x);
  const Matrix weights = model.linear_planes().weights;
  double objective =
      std::inner_product(weights.data(), weights.data() + weights.size(), weights.data(), 0.0) / 2;
  for (Index i = 0; i < values.rows(); ++i) {
    objective += model.settings().number("C") *
                 std::max(0.0, 1 - (2 * data.labels.codes[i] - 1) * values(i, 0));
  }
  return objective;
}

TEST(LinearSvm, TheReportDescribesTheModelOverTheWholeGrid) {
  Random random(2);
  for (int trial = 0; trial < 12; ++trial) {
    const Index cols = 1 + random.below(trial % 3 == 0 ? 60 : 6);
    const Dataset centred = blobs(21 + random.below(150), cols, 2, trial, 1 / std::sqrt(cols));
    Matrix x = matrix_of(centred);
    const double shift = std::array{0.0, 1e3, 1.7e9}[random.below(3)];
    for (Index i = 0; i < x.rows(); ++i) x(i, 0) += shift;
    const Dataset data = make_dataset(std::move(x), centred.labels.codes);
    for (int power = -15; power <= 15; power += 2) {
      const Settings settings("svm",
                              {{"kernel", "linear"}, {"scale", "none"}, {"C", std::exp2(power)}});
      const double best = linear_objective(
          fit(centred, settings.with("tol", 1e-7), {.plan = {{"solver", "smo"}}}), centred);
      for (const char* solver : {"smo", "newton"}) {
        SCOPED_TRACE(::testing::Message()
                     << solver << ", trial " << trial << ", shift " << shift << ", C 2^" << power);
        const Model model = fit(data, settings, {.plan = {{"solver", solver}}});
        const double objective = linear_objective(model, data);
        // Each row may miss the margin by tol.
        const double slack = 1e-3 * std::exp2(power) * data.x.rows();
        EXPECT_EQ(model.report().shortfall(), "");
        EXPECT_NEAR(model.report().problems[0].objective, objective, 0.01 * slack);
        EXPECT_LT(objective, best + slack);
      }
    }
  }
}

TEST(LinearSvm, AColumnOfTimesDoesNoHarm) {
  const Dataset plain = blobs(300, 100, 2, 3, 0.3);
  Matrix x = matrix_of(plain);
  Random random(4);
  for (Index i = 0; i < x.rows(); ++i) x(i, 0) = 1.7e9 + random.below(1'000'000);
  const Dataset data = make_dataset(std::move(x), plain.labels.codes);
  for (const char* storage : {"dense", "sparse"}) {
    const Model model = fit(data, Settings("sklearn-svc", {{"kernel", "linear"}}),
                            {.plan = {{"storage", storage}}});
    EXPECT_EQ(model.evaluate(data.x).classes, data.labels.codes);
  }
}

TEST(LinearSvm, WideSparseRowsGiveASmallModel) {
  SparseMatrix x;
  x.width = 1 << 19;
  Random random(5);
  for (int i = 0; i < 600; ++i) {
    for (int k = 0; k < 16; ++k) {
      x.columns.push_back(static_cast<std::int32_t>((k << 15) + random.below(1 << 15)));
      x.values.push_back(0.25);
    }
    x.row_starts.push_back(std::ssize(x.values));
  }
  const Dataset data = make_dataset(std::move(x), blobs(600, 1, 20, 0).labels.codes);
  const Model model = fit(data, Settings("sklearn-svc", {{"kernel", "linear"}, {"C", 10}}));
  EXPECT_EQ(planned(model, "planes"), "support");
  EXPECT_EQ(model.evaluate(data.x).classes, data.labels.codes);
}

TEST(Machines, AFitThatStopsShortIsNoWorseThanAConstant) {
  Dataset data = blobs(401, 2, 2, 6, 0.3);
  for (const char* kernel : {"rbf", "linear", "poly"}) {
    for (const int steps : {1, 3, 20, 200}) {
      const Model model =
          fit(data, Settings("svm", {{"kernel", kernel}, {"C", 1e4}, {"max_iter", steps}}));
      const Matrix values = model.plane_values(data.x);
      double loss = 0;
      for (Index i = 0; i < values.rows(); ++i)
        loss += std::max(0.0, 1 - (2 * data.labels.codes[i] - 1) * values(i, 0));
      EXPECT_LE(loss, 400.001) << kernel << " after " << steps;
    }
  }
}

TEST(Machines, NuBoundsTheErrorsAndTheSupport) {
  Dataset data = any_task(700, 3);
  data.weights.clear();
  for (const char* method : {"nu-svm", "nu-svr", "one-class"}) {
    for (const double nu : {0.45, 0.8, 1.0}) {
      const Model model = fit(data, Settings(method, {{"nu", nu}, {"gamma", 2}}));
      const std::vector<double>& alphas = model.data().fit.support.planes[0].alphas;
      const auto size = [](double alpha) { return std::abs(alpha); };
      const double limit = size(std::ranges::max(alphas, {}, size));
      EXPECT_EQ(model.report().shortfall(), "") << method;
      EXPECT_GE(std::ssize(alphas), 700 * nu - 1e-6) << method;
      EXPECT_LE(std::ranges::count(alphas, limit, size), 700 * nu + 1e-6) << method;
    }
  }
}

TEST(Machines, TiesBetweenTheSidesDoNotStallIt) {
  for (int seed = 0; seed < 60; ++seed) {
    const Dataset data = blobs(450, 1, 2, seed, 0.5);
    Matrix x = matrix_of(data);
    for (Index i = 0; i < x.size(); ++i) x.data()[i] = std::round(x.data()[i]);
    const Model model =
        fit(make_dataset(x, data.labels.codes),
            Settings("sklearn-nu-svc", {{"kernel", "poly"}, {"gamma", 0.1}, {"nu", 0.3}}));
    EXPECT_EQ(model.report().shortfall(), "") << "seed " << seed;
  }
}

TEST(Machines, NuSvrIsSvrAtTheEpsilonThatItFinds) {
  const Dataset data = any_task(200, 3);
  const Model by_nu = fit(data, Settings("nu-svr", {{"tol", 1e-7}}));
  const Options& choices = by_nu.report().choices;
  const auto found = std::ranges::find(choices, "epsilon", &Options::value_type::first);
  ASSERT_NE(found, choices.end());
  const Model by_epsilon = fit(data, Settings("svr", {{"tol", 1e-7}, *found}));
  EXPECT_LT(max_difference(by_nu.plane_values(data.x), by_epsilon.plane_values(data.x)), 1e-5);
}

TEST(Machines, AnInfeasibleNuSaysWhatWouldDo) {
  const Dataset data = make_dataset(normal_matrix(5, 2, 7), {0, 0, 0, 0, 1});
  EXPECT_THAT(
      [&] { fit(data, Settings("nu-svm")); },
      ThrowsMessage<DataError>(::testing::AllOf(HasSubstr("infeasible"), HasSubstr("0.4"))));
  EXPECT_NO_THROW(fit(data, Settings("nu-svm", {{"nu", 0.4}})));
  EXPECT_NO_THROW(fit(data, Settings("nu-svm", {{"class_weight", "balanced"}})));
}

TEST(Machines, ANuThatLeavesNoMarginIsWarnedOf) {
  const Model model =
      fit(blobs(300, 2, 2, 8, 0.1), Settings("nu-svm", {{"nu", 0.05}, {"kernel", "linear"}}));
  EXPECT_THAT(model.report().warnings, ::testing::Contains(HasSubstr("raise nu")));
}

TEST(Machines, AConstantTargetNeedsNoSupport) {
  Dataset data = any_task(700, 2);
  data.targets.assign(700, 5);
  for (const char* method : {"sklearn-svr", "sklearn-nu-svr"}) {
    const Model model = fit(data, Settings(method, {{"C", 100}}));
    EXPECT_THAT(model.evaluate(data.x).values, ::testing::Each(::testing::DoubleNear(5, 1e-9)));
  }
}

TEST(Machines, AnInfiniteCKeepsAllRowsInTheTube) {
  const Dataset data = any_task(60, 20);
  for (const char* method : {"sklearn-svr", "sklearn-nu-svr"}) {
    const Model model = fit(data, Settings(method, {{"C", INFINITY}}));
    EXPECT_THAT(model.evaluate(data.x).values,
                ::testing::Pointwise(::testing::DoubleNear(0.101), data.targets));
  }
}

TEST(Machines, ASweepInLittleMemoryGivesWhatEachFitGives) {
  const Dataset data = any_task(500, 3, 12);
  const Split split{index_range(0, 400), index_range(400, 500)};
  for (const char* method : {"svm", "svr", "nu-svr"}) {
    std::vector<Settings> candidates;
    for (int power = 5; power > -5; --power)
      candidates.emplace_back(method, Options{{"C", std::exp2(power)}, {"tol", 1e-6}});
    Context context({.memory = 2'000'000});
    const TrainingSet train = make_training_set(context, data, split.train, candidates[0]);
    const ScaledRows test(data.x, split.test, train.x.preprocessor());
    const auto values_by = [&](const auto& sweep) {
      std::vector<double> sums(candidates.size());
      const auto observe = [&](Index at, Index, const Rule&, const Matrix& values, bool) {
        sums[at] +=
            std::inner_product(values.data(), values.data() + values.size(), values.data(), 0.0) /
            values.cols();
      };
      sweep(context, {train, test, candidates, observe});
      return sums;
    };
    EXPECT_THAT(values_by(svm_trainer().sweep),
                ::testing::Pointwise(::testing::DoubleNear(1e-2), values_by(sweep_one_by_one)))
        << method;
  }
}

TEST(Machines, ATubeThatHoldsAllRowsGivesTheirMiddle) {
  Dataset data = any_task(4, 2);
  data.targets = {1, 2, 3, 7};
  for (const char* kernel : {"rbf", "linear"}) {
    const Model model = fit(data, Settings("sklearn-svr", {{"epsilon", 10}, {"kernel", kernel}}));
    EXPECT_TRUE(model.data().fit.support.rows.empty());
    EXPECT_THAT(model.evaluate(data.x).values, ::testing::Each(::testing::DoubleNear(4, 1e-9)));
  }
}

}  // namespace
}  // namespace twinplane::testing
