#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "models/model_data.hpp"
#include "support/data.hpp"
#include "support/kernel.hpp"
#include "support/simd.hpp"
#include "support/sweep.hpp"
#include "twinplane/error.hpp"

namespace twinplane::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

Settings svm(Options options = {}) {
  options.emplace(options.begin(), "scale", "none");
  return Settings("svm", options);
}

Matrix matrix_from(Index cols, std::initializer_list<double> values) {
  return {std::ssize(values) / cols, cols, Buffer<double>(values)};
}

// The side of each class in a plane: 1, -1, or 0 for a class that takes no part.
std::vector<int> sides_of(const Rule& rule, Index plane) {
  if (rule.classes == 2) return {-1, 1};
  std::vector<int> sides(rule.classes, rule.is_pairwise() ? 0 : -1);
  if (rule.is_pairwise()) {
    const auto [i, j] = class_pairs(rule.classes)[plane];
    sides[i] = 1;
    sides[j] = -1;
  } else {
    sides[plane] = 1;
  }
  return sides;
}

// Checks the optimality conditions of every plane, and its values, with the plain kernel formula.
void expect_optimal(const Model& model, const Dataset& data, const Matrix& x) {
  const Fit& fit = model.data().fit;
  const double C = model.settings().number("C");
  const double tol = model.settings().number("tol");
  Matrix vectors(std::ssize(fit.support.rows), x.cols());
  for (Index j = 0; j < vectors.rows(); ++j) {
    std::ranges::copy(x.row(fit.support.rows[j]), vectors.row(j).begin());
  }
  const Matrix kernel = plain_kernel(fit.planes.kernel, x, vectors);
  const Matrix values = model.plane_values(data.x);
  SCOPED_TRACE(::testing::Message()
               << x.rows() << " x " << x.cols() << ", C " << C << ", "
               << model.settings().word("kernel") << " by " << model.report().problems[0].solver);
  EXPECT_EQ(model.report().shortfall(), "");
  for (Index p = 0; p < fit.planes.count(); ++p) {
    const PlaneDuals& duals = fit.support.planes[p];
    const std::vector<int> sides = sides_of(fit.rule, p);
    std::vector<double> betas(x.rows());
    double sum = 0;
    double total = 0;
    for (std::size_t at = 0; at < duals.support.size(); ++at) {
      sum += betas[fit.support.rows[duals.support[at]]] = duals.alphas[at];
      total += std::abs(duals.alphas[at]);
    }
    EXPECT_LE(std::abs(sum), 1e-9 * total);
    double worst = 0;
    double value_error = 0;
    for (Index i = 0; i < x.rows(); ++i) {
      double f = fit.planes.bias[p];
      for (std::size_t at = 0; at < duals.support.size(); ++at) {
        f += duals.alphas[at] * kernel(i, duals.support[at]);
      }
      value_error = std::max(value_error, std::abs(f - values(i, p)));
      const int y = sides[data.labels.codes[i]];
      const double alpha = y * betas[i];
      const double cost = y == 0 ? 0 : C * (data.weights.empty() ? 1 : data.weights[i]);
      ASSERT_TRUE(alpha >= 0 && alpha <= cost && (y != 0 || betas[i] == 0)) << "row " << i;
      if (alpha < cost) worst = std::max(worst, 1 - y * f);
      if (alpha > 0) worst = std::max(worst, y * f - 1);
    }
    EXPECT_LE(worst, 1.1 * tol) << "plane " << p;
    EXPECT_LE(value_error, fit.planes.single_precision ? 2 * tol : 1e-9 + 1e-13 * total)
        << "plane " << p;
  }
}

Model expect_optimal_fit(const Dataset& data, const Options& options) {
  Model model = fit(data, svm(options));
  expect_optimal(model, data, matrix_of(data));
  return model;
}

RC_GTEST_PROP(Svm, MeetsTheOptimalityConditions, ()) {
  const auto between = [](int low, int high) {
    return *rc::gen::resize(100, rc::gen::inRange(low, high));
  };
  const auto one_of = [&](const std::vector<Value>& values) {
    return values[between(0, std::ssize(values))];
  };
  const int classes = between(2, 5);
  Dataset data = blobs(between(classes, 90), between(1, 12), classes, between(0, 1000), 0.7);
  if (between(0, 2) == 1) {
    for (Index i = 0; i < data.x.rows(); ++i) data.weights.push_back(i < classes ? 0.5 : i % 4);
  }
  expect_optimal_fit(data, {{"kernel", one_of({"linear", "rbf", "poly", "sigmoid"})},
                            {"multiclass", one_of({"ovo", "ova", "dag"})},
                            {"C", one_of({0.01, 1, 100})},
                            {"tol", one_of({1e-3, 1e-5})}});
}

TEST(Svm, IsOptimalOnEachInstructionSet) {
  const Dataset data = blobs(700, 4, 2, 1, 0.8);
  for_each_simd_target([&] {
    EXPECT_TRUE(expect_optimal_fit(data, {}).data().fit.planes.single_precision);
    expect_optimal_fit(data, {{"kernel", "poly"}, {"coef0", 1}});
  });
}

TEST(Svm, SinglePrecisionKeepsTheTolerance) {
  const Dataset data = blobs(1200, 3, 2, 2, 0.6);
  expect_optimal_fit(data, {{"C", 1000}});
  expect_optimal_fit(data, {{"C", 20}, {"tol", 1e-5}});
  expect_optimal_fit(data, {{"shrinking", false}});
}

TEST(Svm, IsOptimalBeyondOneWorkingSet) {
  expect_optimal_fit(blobs(2600, 2, 2, 21, 1.5), {});
  expect_optimal_fit(blobs(2600, 2, 2, 22, 2), {{"C", 100}, {"gamma", 20}});
}

TEST(Svm, AMissedClassIsFoundAmongMany) {
  Dataset data = blobs(700, 12, 70, 23, 3);
  EXPECT_THAT(fit(data, svm()).report().warnings, ::testing::IsEmpty());
  for (const int code : data.labels.codes) data.weights.push_back(code == 7 ? 1e-4 : 1);
  EXPECT_THAT(fit(data, svm()).report().warnings,
              ::testing::ElementsAre(HasSubstr("misses every training row of class 7.")));
}

TEST(Svm, IsOptimalWithAnyCacheOnWideRows) {
  const Dataset data = blobs(660, 150, 3, 3, 0.15);
  for (const double megabytes : {1e-3, 0.4, 200.0})
    expect_optimal_fit(data, {{"cache_size", megabytes}});
  expect_optimal_fit(data, {{"multiclass", "ova"}});
  expect_optimal_fit(data, {{"kernel", "linear"}});
}

TEST(Svm, IsOptimalWhenRowsAreFetchedInGroups) {
  expect_optimal_fit(blobs(260, 300, 2, 24, 0.1), {});
}

TEST(Svm, IsOptimalInRoundsWhenTheCacheFills) {
  const Dataset data = blobs(2100, 3, 2, 25, 0.8);
  expect_optimal(fit(data, svm({{"cache_size", 1}}), {.plan = {{"cache", "serial"}}}), data,
                 matrix_of(data));
}

TEST(Svm, AWideLinearFitDoesNotDependOnTheOrigin) {
  const Dataset data = blobs(520, 140, 2, 20, 0.15);
  Matrix moved = matrix_of(data);
  for (Index i = 0; i < moved.size(); ++i) moved.data()[i] += 1e4;
  const Dataset far = make_dataset(std::move(moved), data.labels.codes);
  const Settings settings = svm({{"kernel", "linear"}, {"tol", 1e-5}});
  EXPECT_LT(max_difference(fit(data, settings).plane_values(data.x),
                           fit(far, settings).plane_values(far.x)),
            1e-3);
}

TEST(Svm, IsOptimalOnWideSparseRows) {
  Matrix x = normal_matrix(120, 1500, 4);
  Random random(5);
  for (Index i = 0; i < x.size(); ++i) {
    if (random.below(i % x.cols() + 4) >= 4) x.data()[i] = 0;
  }
  const Dataset data = make_dataset(to_sparse(x), blobs(120, 1, 3, 0).labels.codes);
  for (const char* kernel : {"rbf", "linear"}) {
    expect_optimal(fit(data, svm({{"kernel", kernel}})), data, x);
  }
}

TEST(Svm, AHugeCIsSolvedExactlyAndSoon) {
  const Model model = expect_optimal_fit(blobs(300, 2, 2, 6, 0.5), {{"C", 1e7}, {"gamma", 0.05}});
  EXPECT_LT(model.report().problems[0].iterations, 1'000'000);
}

TEST(Svm, APrecomputedKernelGivesTheSameModel) {
  Dataset data = blobs(80, 3, 3, 7, 0.8);
  Dataset square = make_dataset(
      plain_kernel({KernelType::rbf, 0.4}, matrix_of(data), matrix_of(data)), data.labels.codes);
  data.weights.assign(80, 1);
  data.weights[0] = 0;
  square.weights = data.weights;
  const Settings precomputed("svm", {{"kernel", "precomputed"}, {"tol", 1e-9}});
  EXPECT_LT(max_difference(fit(data, svm({{"gamma", 0.4}, {"tol", 1e-9}})).plane_values(data.x),
                           fit(square, precomputed).plane_values(square.x)),
            1e-7);
  EXPECT_THAT([&] { fit(data, precomputed); }, ThrowsMessage<DataError>(HasSubstr("square")));
}

TEST(Svm, BalancedWeightsEqualRepeatedRows) {
  Dataset data = blobs(40, 3, 3, 8, 0.7);
  Buffer<double> values;
  std::vector<int> labels;
  for (Index i = 0; i < 40; ++i) {
    data.weights.push_back(i % 5);
    for (int copy = 0; copy < i % 5; ++copy) {
      std::ranges::copy(matrix_of(data).row(i), std::back_inserter(values));
      labels.push_back(data.labels.codes[i]);
    }
  }
  const Dataset repeated = make_dataset(Matrix(std::ssize(labels), 3, values), labels);
  const Settings settings("svm", {{"class_weight", "balanced"}, {"tol", 1e-9}});
  EXPECT_LT(max_difference(fit(data, settings).plane_values(data.x),
                           fit(repeated, settings).plane_values(data.x)),
            1e-6);
}

TEST(Svm, AClassOfWeightZeroIsNeverPredicted) {
  const Dataset data = blobs(60, 2, 3, 9);
  const Prediction prediction =
      fit(data, svm({{"class_weight", PerClass{{"1", 0}}}})).evaluate(data.x);
  EXPECT_EQ(prediction.scores.cols(), 3);
  EXPECT_THAT(prediction.classes, ::testing::Each(::testing::Ne(1)));
}

TEST(Svm, IdenticalRowsOfBothClassesGiveAFlatPlane) {
  const Dataset data = make_dataset(Matrix(6, 2, 3.0), {0, 1, 0, 1, 1, 1});
  for (const char* kernel : {"rbf", "linear", "poly"})
    expect_optimal_fit(data, {{"kernel", kernel}});
}

TEST(Svm, AHugePolynomialEndsWithAModelOrAnError) {
  Matrix x = matrix_of(blobs(150, 4, 3, 10, 1));
  for (Index i = 0; i < x.size(); ++i) x.data()[i] += 5;
  const Dataset data = make_dataset(x, blobs(150, 1, 3, 0).labels.codes);
  const Model model = fit(data, svm({{"kernel", "poly"}, {"degree", 7}, {"gamma", 4178.0}}));
  EXPECT_EQ(model.report().shortfall(), "");
  EXPECT_EQ(model.evaluate(data.x).classes, data.labels.codes);
  EXPECT_THAT([&] { fit(data, svm({{"kernel", "poly"}, {"degree", 70}, {"gamma", 4178.0}})); },
              ThrowsMessage<DataError>(HasSubstr("overflow")));
}

TEST(Svm, RowsThatDifferLittleFarFromTheOriginAreToldApart) {
  const Dataset data = make_dataset(matrix_from(2, {0, 1e5, 1, 1e5}), {0, 1});
  const Model model = fit(data, svm({{"kernel", "poly"}, {"degree", 2}, {"gamma", 1}}));
  EXPECT_EQ(model.evaluate(data.x).classes, data.labels.codes);
}

TEST(Svm, SaysWhyItStoppedShort) {
  const Dataset data = blobs(900, 3, 2, 11, 0.5);
  const SolveReport limited = fit(data, svm({{"max_iter", 25}})).report().problems[0];
  EXPECT_EQ(limited.stop, Stop::iteration_limit);
  EXPECT_EQ(limited.iterations, 25);
  EXPECT_GT(limited.gap, 1);
  EXPECT_EQ(fit(data, svm(), {.time_limit = 1e-9}).report().problems[0].stop, Stop::time_limit);
  EXPECT_EQ(fit(data, svm({{"tol", 1e-30}})).report().problems[0].stop, Stop::stalled);
}

TEST(Svm, TheModelDoesNotDependOnTheThreads) {
  for (const Dataset& data : {blobs(4000, 3, 2, 12, 0.8), blobs(900, 150, 4, 13, 0.15)}) {
    EXPECT_LT(max_difference(fit(data, svm(), {.threads = 1}).plane_values(data.x),
                             fit(data, svm(), {.threads = 3}).plane_values(data.x)),
              1e-12);
  }
}

TEST(Svm, ASweepGivesWhatEachFitGives) {
  const Dataset data = blobs(750, 3, 3, 14, 0.9);
  const std::vector<Split> splits{{index_range(0, 600), index_range(600, 750)}};
  std::vector<Settings> candidates;
  for (const char* kernel : {"rbf", "linear"}) {
    for (const double C : {8.0, 0.5, 1e3, 2.0, 0.01}) {
      candidates.push_back(svm({{"kernel", kernel}, {"C", C}, {"tol", 1e-6}}));
    }
  }
  const auto shared = swept_values(data, splits[0], candidates, true);
  const auto plain = swept_values(data, splits[0], candidates, false);
  for (std::size_t at = 0; at < candidates.size(); ++at) {
    EXPECT_LT(max_difference(shared[at].first, plain[at].first), 1e-3) << "candidate " << at;
  }
}

// Two slabs `margin` apart, sheared and stretched so that the columns differ much in size.
Dataset slabs(Index rows, Index cols, double margin, double stretch = 1) {
  Matrix x = normal_matrix(rows, cols, 15);
  std::vector<int> labels(rows);
  for (Index i = 0; i < rows; ++i) {
    labels[i] = static_cast<int>(i % 2);
    x(i, 0) = (2 * labels[i] - 1) * (margin / 2 + (i < 8 * cols ? 0 : std::abs(x(i, 0))));
    x(i, 1) = stretch * (x(i, 1) + 10);
  }
  return make_dataset(std::move(x), labels);
}

TEST(HardMargin, FindsTheKnownPlane) {
  const Dataset data = make_dataset(matrix_from(2, {0, 0, 2, 2, 2, 0, 3, 0}), {0, 0, 1, 1});
  const Model model = fit(data, Settings("hard-svm"));
  EXPECT_LT(max_difference(model.linear_planes().weights, matrix_from(2, {1, -1})), 1e-12);
  EXPECT_NEAR(model.linear_planes().bias[0], -1, 1e-12);
  const Support& support = model.data().fit.support;
  EXPECT_NEAR(support.margins[0], std::sqrt(2), 1e-12);
  EXPECT_THAT(support.rows, ::testing::ElementsAre(0, 1, 2));
  EXPECT_THAT(support.planes[0].alphas,
              ::testing::Pointwise(::testing::DoubleNear(1e-12), {-0.5, -0.5, 1.0}));
}

TEST(HardMargin, FindsAThinMarginAmongLargeColumns) {
  const Dataset data = slabs(400, 6, 1e-5, 1e3);
  const Model model = fit(data, Settings("hard-svm"));
  EXPECT_NEAR(model.data().fit.support.margins[0], 1e-5, 1e-9);
  EXPECT_EQ(model.evaluate(data.x).classes, data.labels.codes);
}

TEST(HardMargin, IsOptimalWithAKernelAndOnWideRows) {
  expect_optimal_fit(blobs(200, 4, 3, 16, 0.8), {{"C", INFINITY}});
  expect_optimal_fit(blobs(200, 300, 2, 17, 0.05), {{"C", INFINITY}, {"kernel", "linear"}});
}

TEST(HardMargin, RefusesClassesThatOverlap) {
  const auto expect_refusal = [](const Dataset& data, const char* kernel) {
    EXPECT_THAT([&] { fit(data, svm({{"C", INFINITY}, {"kernel", kernel}})); },
                ThrowsMessage<DataError>(::testing::AllOf(
                    HasSubstr("not separable"), HasSubstr("1 against 0"), HasSubstr("finite C"))))
        << kernel << " on " << data.x.rows() << " rows";
  };
  for (const char* kernel : {"linear", "poly", "rbf"}) {
    expect_refusal(blobs(2000, 2, 2, 18, 0.5), kernel);
    expect_refusal(make_dataset(matrix_from(1, {1, 2, 2, 3}), {0, 0, 1, 1}), kernel);
    expect_refusal(make_dataset(Matrix(2, 3, 0.0), {0, 1}), kernel);
  }
  expect_refusal(blobs(1200, 260, 2, 19, 0.01), "linear");
  expect_refusal(slabs(100, 3, 0), "linear");
}

TEST(HardMargin, BoundsTheMarginWhenALimitIsReached) {
  EXPECT_THAT([] { fit(slabs(300, 10, 1e-3), Settings("hard-svm", {{"max_iter", 3}})); },
              ThrowsMessage<DataError>(
                  ::testing::AllOf(HasSubstr("undecided"), HasSubstr("between 0 and"))));
}

}  // namespace
}  // namespace twinplane::testing
