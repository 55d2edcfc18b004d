#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "models/model_data.hpp"
#include "models/twin/feature_map.hpp"
#include "twin/formula.hpp"
#include "twinplane/twinplane.hpp"

namespace twinplane::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

constexpr std::array kStrategies{"ova", "avo", "ovo", "dag", "ksvc"};
constexpr std::array kRidges{"coefficients", "kernel"};

/// The scores that the rules define, one row at a time.
std::vector<double> plain_scores(const std::string& multiclass, const std::string& decision,
                                 std::span<const double> f, const std::vector<double>& norms,
                                 int classes) {
  std::vector<double> far;
  for (std::size_t p = 0; p < f.size(); ++p) {
    far.push_back(decision == "value" ? f[p]
                                      : std::abs(f[p]) / (decision == "distance" ? norms[p] : 1));
  }
  if (classes == 2) return {multiclass == "avo" ? far[1] - far[0] : far[0] - far[1]};
  std::vector<double> scores(classes);
  if (multiclass == "ova" || multiclass == "avo") {
    for (int k = 0; k < classes; ++k) scores[k] = multiclass == "avo" ? far[k] : -far[k];
    return scores;
  }
  Matrix leads(classes, classes, 0);
  std::size_t p = 0;
  for (int i = 0; i < classes; ++i) {
    for (int j = i + 1; j < classes; ++j, p += 2) {
      leads(i, j) = far[p + 1] - far[p];
      leads(j, i) = -leads(i, j);
      const bool claims_i = multiclass != "ksvc" || f[p] < 0.8;
      const bool claims_j = multiclass != "ksvc" || f[p + 1] < 0.8;
      if (claims_i && claims_j) {
        ++scores[leads(i, j) >= 0 ? i : j];
      } else if (claims_i || claims_j) {
        ++scores[claims_i ? i : j];
      } else {
        --scores[i];
        --scores[j];
      }
    }
  }
  if (multiclass == "dag") {
    std::vector<Index> left = index_range(0, classes);
    for (int round = 1; round < classes; ++round) {
      const auto loser = leads(left.front(), left.back()) >= 0 ? left.end() - 1 : left.begin();
      scores[*loser] = round;
      left.erase(loser);
    }
    scores[left[0]] = classes;
    return scores;
  }
  for (int k = 0; k < classes; ++k) {
    const double total = std::reduce(leads.row(k).begin(), leads.row(k).end());
    scores[k] += total / (3 * (std::abs(total) + 1));
  }
  return scores;
}

void expect_one_formula(const Dataset& data, const Formula& formula) {
  const int classes = static_cast<int>(data.labels.classes.size());
  const Matrix test = normal_matrix(15, data.x.cols(), 77);
  const Formula::Result expected = formula.solve(data, test);
  for (const std::string decision : {"value", "absolute", "distance"}) {
    SCOPED_TRACE(formula.multiclass + " " + formula.kernel + " " + decision + " " + formula.ridge);
    const Model model = fit(data, Settings("twin", formula.options()).with("decision", decision));
    EXPECT_LT(max_difference(model.plane_values(test), expected.values), 1e-8);
    for (std::size_t plane = 0; plane < expected.objectives.size(); ++plane) {
      const SolveReport& report = model.report().problems[plane];
      EXPECT_NEAR(report.objective / expected.objectives[plane], 1, 1e-9);
      EXPECT_EQ(report.stop, Stop::exact);
    }
    const Prediction prediction = model.evaluate(test);
    for (Index row = 0; row < test.rows(); ++row) {
      const std::vector<double> scores = plain_scores(
          formula.multiclass, decision, expected.values.row(row), expected.norms, classes);
      for (Index k = 0; k < std::ssize(scores); ++k)
        EXPECT_NEAR(prediction.scores(row, k), scores[k], 1e-7);
      EXPECT_EQ(prediction.classes[row],
                classes == 2 ? scores[0] > 0 : std::ranges::max_element(scores) - scores.begin());
    }
  }
}

void expect_formula(const Dataset& data, Formula formula) {
  for (const char* ridge : kRidges) {
    formula.ridge = ridge;
    expect_one_formula(data, formula);
  }
}

TEST(SquaredTwin, EqualsTheFormulaForEveryStrategyKernelAndRule) {
  for (const int classes : {2, 4}) {
    Dataset data = blobs(28, 3, classes, 1);
    for (const char* multiclass : kStrategies) {
      for (const char* kernel : {"linear", "rbf", "poly"})
        expect_formula(data, {multiclass, kernel});
    }
  }
}

TEST(SquaredTwin, EqualsTheFormulaWithSampleAndClassWeights) {
  Dataset data = blobs(27, 3, 3, 2);
  for (Index row = 0; row < 27; ++row) data.weights.push_back(0.5 + row % 4);
  for (const char* multiclass : kStrategies) {
    for (const char* kernel : {"linear", "rbf"}) {
      expect_formula(data,
                     {.multiclass = multiclass, .kernel = kernel, .class_weights = {1, 3, 0.5}});
    }
  }
}

TEST(SquaredTwin, EqualsTheFormulaOverManyRowsAndExtremeCosts) {
  const Dataset data = blobs(9000, 9, 5, 3);
  const Matrix test = normal_matrix(5, 9, 4);
  for (const double cost : {1e-7, 1e7}) {
    const Formula formula{.multiclass = "ova", .kernel = "linear", .C = cost};
    EXPECT_LT(max_difference(fit(data, Settings("twin", formula.options())).plane_values(test),
                             formula.solve(data, test).values),
              1e-8);
  }
}

TEST(SquaredTwin, ConjugateGradientsGiveWhatCholeskyDoes) {
  Dataset data = blobs(1601, 4, 3, 15, 0.8);
  for (Index row = 0; row < 1601; ++row) data.weights.push_back(row % 2 == 0 ? 0.5 : 1.25);
  const Settings exact =
      TwinOptions{.method = "im-avo-mlstsvm", .multiclass = "ova", .C = 1.5, .theta = 2};
  const Model iterated = fit(data, exact, {.threads = 3});
  const Model factored = fit(data, exact, {.plan = {{"factorisation", "cholesky"}}});
  for (int again = 0; again < 3; ++again)
    EXPECT_EQ(fit(data, exact, {.threads = 3}).data().fit.planes.bias,
              iterated.data().fit.planes.bias);
  ASSERT_EQ(iterated.report().problems[0].solver, "conjugate gradients");
  ASSERT_EQ(factored.report().problems[0].solver, "cholesky");
  EXPECT_LT(max_difference(iterated.plane_values(data.x), factored.plane_values(data.x)), 1e-8);
  EXPECT_LT(max_difference(iterated.evaluate(data.x).scores, factored.evaluate(data.x).scores),
            1e-8);
  EXPECT_NEAR(iterated.report().problems[1].objective, factored.report().problems[1].objective,
              1e-6);
}

TEST(SquaredTwin, AWeightEqualsRepetitionWithScalerAndGamma) {
  Dataset weighted = blobs(30, 3, 3, 5);
  Buffer<double> cells;
  std::vector<int> labels;
  for (Index row = 0; row < 30; ++row) {
    weighted.weights.push_back(static_cast<double>(row % 4));
    for (Index copy = 0; copy < row % 4; ++copy) {
      std::ranges::copy(matrix_of(weighted).row(row), std::back_inserter(cells));
      labels.push_back(weighted.labels.codes[row]);
    }
  }
  const Dataset repeated = make_dataset(Matrix(std::ssize(labels), 3, cells), labels);
  for (const char* scale : {"auto", "standard", "minmax", "none"}) {
    const TwinOptions options{.decision = "distance", .class_weight = "balanced", .scale = scale};
    EXPECT_LT(max_difference(fit(weighted, options).evaluate(weighted.x).scores,
                             fit(repeated, options).evaluate(weighted.x).scores),
              1e-9);
  }
}

TEST(SquaredTwin, OvaMirrorsAvoWithoutARidge) {
  const Dataset data = blobs(60, 4, 3, 6);
  const Matrix ova =
      fit(data, TwinOptions{.multiclass = "ova", .kernel = "linear", .C = 0.25, .theta = 0})
          .plane_values(data.x);
  const Matrix avo =
      fit(data, TwinOptions{.multiclass = "avo", .kernel = "linear", .C = 4, .theta = 0})
          .plane_values(data.x);
  for (Index at = 0; at < ova.size(); ++at) EXPECT_NEAR(ova.data()[at], 1 - avo.data()[at], 1e-10);
}

TEST(SquaredTwin, APlaneTakesTheCostAndRidgeOfItsOwner) {
  const Dataset data = blobs(24, 2, 2, 7);
  const auto values = [&](const Value& cost, const Value& theta) {
    return fit(data, TwinOptions{.C = cost, .theta = theta}).plane_values(data.x);
  };
  const Matrix mixed = values(PerClass{{"0", 8}}, PerClass{{"0", 0.5}, {"1", 4}});
  EXPECT_NEAR(mixed(3, 0), values(8, 0.5)(3, 0), 1e-12);
  EXPECT_NEAR(mixed(3, 1), values(1, 4)(3, 1), 1e-12);
  EXPECT_THROW(values(PerClass{{"seven", 8}}, 1), OptionError);
}

TEST(SquaredTwin, ATimestampColumnKeepsItsDigits) {
  // One column in closed form, in extended precision.
  Matrix x(40, 1);
  std::vector<int> labels;
  long double sum = 0, squares = 0, far_sum = 0;
  for (Index row = 0; row < 40; ++row) {
    x(row, 0) = 1.7e9 + 60.0 * row;
    labels.push_back(row >= 20 ? 1 : 0);
    sum += x(row, 0);
    squares += static_cast<long double>(x(row, 0)) * x(row, 0);
    far_sum += labels.back() * x(row, 0);
  }
  const long double theta = 1e-12L;
  const long double determinant = (squares + theta) * (40 + theta) - sum * sum;
  const long double w = (far_sum * (40 + theta) - sum * 20) / determinant;
  const long double b = (20 - sum * w) / (40 + theta);
  const Dataset data = make_dataset(x, labels);
  const Model model = fit(
      data,
      TwinOptions{.kernel = "linear", .theta = 1e-12, .scale = "none", .ridge = "coefficients"});
  EXPECT_NEAR(model.plane_values(x)(39, 0), static_cast<double>(w * x(39, 0) + b), 1e-5);
}

TEST(SquaredTwin, RaisesTheRidgeAloudWhenCholeskyFails) {
  const Dataset data = blobs(300, 3, 2, 8, 30);
  const Model model = fit(data, TwinOptions{.method = "lstsvm",
                                            .kernel = "poly",
                                            .gamma = 1,
                                            .degree = 2,
                                            .coef0 = 1,
                                            .scale = "none"});
  EXPECT_THAT(model.report().warnings, Contains(HasSubstr("ridge was raised")));
  EXPECT_EQ(model.evaluate(data.x).classes, data.labels.codes);
}

TEST(SquaredTwin, DecidesByDistanceHoweverSmallAPlaneIs) {
  const Dataset data = blobs(60, 2, 3, 9);
  const Formula formula{.multiclass = "avo", .kernel = "linear", .C = 1e6};
  const Model model = fit(data, Settings("twin", formula.options()).with("decision", "distance"));
  const Formula::Result expected = formula.solve(data, matrix_of(data));
  ASSERT_LT(expected.norms[0], 1e-4);
  EXPECT_TRUE(model.report().notes.empty());
  EXPECT_NEAR(model.evaluate(data.x).scores(0, 0) * expected.norms[0] / expected.values(0, 0), 1,
              1e-6);
}

TEST(SquaredTwin, APlaneWithoutADirectionPutsItsPairOnValue) {
  // Both classes have the same mean, up to rounding.
  const Matrix x(6, 1, Buffer<double>{0.1, 0.3, 0.7, 0.9, 0.45, 0.55});
  const Dataset data = make_dataset(x, {0, 1, 1, 0, 1, 1});
  for (const char* ridge : kRidges) {
    const auto flat = [&](const char* decision) {
      return fit(data, TwinOptions{.kernel = "linear", .decision = decision, .ridge = ridge});
    };
    EXPECT_THAT(flat("distance").report().notes, Contains(HasSubstr("flat")));
    EXPECT_EQ(flat("distance").evaluate(data.x).scores, flat("value").evaluate(data.x).scores);
  }
}

TEST(SquaredTwin, LandmarksEqualTheFormulaOverThoseRows) {
  const Dataset data = blobs(90, 3, 3, 10);
  for (const char* multiclass : kStrategies) {
    for (const char* ridge : kRidges) {
      const Formula formula{.multiclass = multiclass, .ridge = ridge};
      const Model model = fit(data, Settings("twin", formula.options()).with("landmarks", 12));
      const auto& landmarks = std::get<Matrix>(model.data().fit.planes.basis);
      EXPECT_THAT(model.report().choices, Contains(Pair("landmarks", Value(12))));
      const Formula::Result expected = formula.solve(data, matrix_of(data), &landmarks);
      EXPECT_LT(max_difference(model.plane_values(data.x), expected.values), 1e-9);
      EXPECT_NEAR(model.report().problems[1].objective, expected.objectives[1], 1e-8);
    }
  }
}

TEST(Landmarks, AreStratifiedWithAFloor) {
  const std::vector<Index> sizes{90000, 9900, 90, 10};
  std::vector<Index> counts;
  for (const auto& chosen : choose_landmarks(sizes, 2048, {})) {
    counts.push_back(std::ssize(chosen));
    EXPECT_TRUE(std::ranges::adjacent_find(chosen, std::greater_equal()) == chosen.end());
  }
  EXPECT_THAT(counts, ElementsAre(1807, 199, 32, 10));
}

TEST(SquaredTwin, AClassOfWeightZeroIsScoredButNeverPredicted) {
  Dataset data = blobs(30, 2, 3, 11);
  for (const int label : data.labels.codes) data.weights.push_back(label == 1 ? 0 : 1);
  const Prediction prediction = fit(data).evaluate(data.x);
  ASSERT_EQ(prediction.scores.cols(), 3);
  for (Index row = 0; row < 30; ++row) {
    EXPECT_NE(prediction.classes[row], 1);
    EXPECT_LT(prediction.scores(row, 1),
              std::min(prediction.scores(row, 0), prediction.scores(row, 2)));
  }
}

TEST(SquaredTwin, WarnsOfOneClassForAllAndOfTinyWeights) {
  std::vector<int> labels(100, 0);
  labels[5] = labels[50] = 1;
  Dataset data = make_dataset(normal_matrix(100, 2, 12), labels);
  data.weights.assign(100, 0.01);
  EXPECT_THAT(fit(data).report().warnings,
              ElementsAre(HasSubstr("the same class"), HasSubstr("weights average")));
}

TEST(SquaredTwin, RefusesWhatWouldNotFitAndCanBeInterrupted) {
  const Dataset data = blobs(4000, 2, 2, 13);
  EXPECT_THAT([&] { fit(data, Settings("lstsvm"), {.memory = 50000000}); },
              ::testing::ThrowsMessage<MemoryError>(HasSubstr("landmarks")));
  EXPECT_THROW(fit(data, Settings("lstsvm"), {.interrupted = [] { return true; }}), Interrupted);
}

TEST(SquaredTwin, GivesOneModelOnAnyNumberOfThreads) {
  const Dataset data = blobs(900, 5, 3, 14);
  const TwinOptions options{.multiclass = "avo", .C = 3};
  EXPECT_LT(max_difference(fit(data, options, {.threads = 1}).plane_values(data.x),
                           fit(data, options, {.threads = 3}).plane_values(data.x)),
            1e-9);
}

}  // namespace
}  // namespace twinplane::testing
