#include <gtest/gtest.h>

#include "compute/rows.hpp"
#include "support/data.hpp"
#include "support/sweep.hpp"

namespace twinplane::testing {
namespace {

std::vector<Settings> grid_over(const Settings& base, std::span<const double> thetas) {
  std::vector<Settings> candidates;
  for (const double cost : {0x1p-8, 0.1, 0.5, 1.0, 3.0, 16.0, 0x1p8}) {
    for (const double theta : thetas)
      candidates.push_back(base.with("C", cost).with("theta", theta));
  }
  return candidates;
}

void expect_the_plain_loop(const Dataset& data, std::span<const Settings> candidates,
                           double tolerance = 1e-6, const RunOptions& run = {}) {
  const Index rows = data.x.rows();
  const Split split{index_range(20, rows), index_range(0, 20)};
  const auto shared = swept_values(data, split, candidates, true, run);
  const auto plain = swept_values(data, split, candidates, false, run);
  for (std::size_t at = 0; at < candidates.size(); ++at) {
    ASSERT_LT(max_difference(shared[at].first, plain[at].first), tolerance) << at;
    for (std::size_t plane = 0; plane < plain[at].second.distances.size(); ++plane) {
      const PlaneDistance& expected = plain[at].second.distances[plane];
      ASSERT_EQ(shared[at].second.distances[plane].absolute, expected.absolute) << at;
      ASSERT_NEAR(shared[at].second.distances[plane].divisor / expected.divisor, 1, tolerance)
          << at;
    }
  }
}

const RunOptions kByBand{.plan = {{"factorisation", "band"}}};
constexpr std::array kThetas{0x1p-8, 0.01, 0.1, 1.0, 4.0, 30.0, 0x1p8};

TEST(SharedGrid, EqualsThePlainLoopForEveryStrategy) {
  for (const int classes : {2, 4}) {
    Dataset data = blobs(150, 4, classes, 1, 0.7);
    for (Index row = 0; row < 150; ++row) data.weights.push_back(1 + row % 3);
    for (const char* multiclass : {"ova", "avo", "ovo", "ksvc"}) {
      for (const char* class_weight : {"none", "balanced"}) {
        for (const char* ridge : {"coefficients", "kernel"}) {
          SCOPED_TRACE(std::string(multiclass) + " " + class_weight + " " + ridge);
          const Settings base(
              "im-avo-mlstsvm",
              {{"multiclass", multiclass}, {"class_weight", class_weight}, {"ridge", ridge}});
          expect_the_plain_loop(data, grid_over(base, kThetas), 1e-6, kByBand);
        }
      }
    }
  }
}

TEST(SharedGrid, EqualsThePlainLoopOverLandmarksAndManyFeatures) {
  const Dataset data = blobs(200, 60, 3, 2, 0.2);
  for (const char* multiclass : {"ova", "avo", "ovo"}) {
    for (const char* ridge : {"coefficients", "kernel"}) {
      const Settings base("im-avo-mlstsvm", {{"multiclass", multiclass}, {"ridge", ridge}});
      expect_the_plain_loop(data, grid_over(base.with("landmarks", 64), kThetas), 1e-6, kByBand);
      expect_the_plain_loop(data, grid_over(base.with("kernel", "linear"), kThetas), 1e-6, kByBand);
    }
  }
}

TEST(SharedGrid, EqualsThePlainLoopWhereTheKernelIsSingular) {
  const Dataset data = blobs(300, 1, 2, 7, 0.7);
  expect_the_plain_loop(data, grid_over({}, kThetas), 1e-5, kByBand);
  // Moments square the kernel's condition, so they resolve C/theta only up to a few thousand.
  const auto moderate = std::span(kThetas).subspan(2);
  expect_the_plain_loop(data, grid_over(Settings().with("landmarks", 100), moderate), 2e-3,
                        kByBand);
}

TEST(SharedGrid, EqualsThePlainLoopForProximalPlanesAndDualProblems) {
  const Dataset data = blobs(140, 4, 3, 8, 0.7);
  for (const char* multiclass : {"avo", "ovo"}) {
    std::vector<Settings> proximal;
    for (const double theta : kThetas)
      proximal.emplace_back("gepsvm", Options{{"multiclass", multiclass}, {"theta", theta}});
    expect_the_plain_loop(data, proximal, 1e-6, kByBand);
    const Settings tube("npsvm",
                        {{"multiclass", multiclass}, {"decision", "distance"}, {"tol", 1e-9}});
    expect_the_plain_loop(data, grid_over(tube, std::array{0.05, 0.5}), 1e-5);
  }
}

TEST(SharedGrid, EqualsThePlainLoopWithUnevenClassesAndAThirdCost) {
  std::vector<int> labels(120);
  for (std::size_t row = 0; row < labels.size(); ++row) labels[row] = row % 7 == 0 ? 1 : 0;
  expect_the_plain_loop(make_dataset(normal_matrix(120, 3, 3), labels), grid_over({}, kThetas));
  const Settings ksvc("twin", {{"multiclass", "ksvc"}, {"C_rest", 3}});
  expect_the_plain_loop(blobs(90, 3, 3, 4), grid_over(ksvc, kThetas));
}

TEST(SharedGrid, FactorsThePointsThatARotationWouldSpoil) {
  Matrix x = normal_matrix(150, 50, 5);
  for (Index row = 0; row < 150; ++row) x(row, 7) = 1.7e9 + 3600.0 * row;
  const Dataset data = make_dataset(x, blobs(150, 1, 3, 0).labels.codes);
  const Settings base("im-avo-mlstsvm", {{"kernel", "linear"}, {"scale", "none"}});
  expect_the_plain_loop(data, grid_over(base, kThetas), 1e-9);
}

TEST(SharedGrid, KeepsToAMemoryBudgetByBatches) {
  const Settings linear("twin", {{"kernel", "linear"}});
  expect_the_plain_loop(blobs(100, 3, 4, 6), grid_over(linear, kThetas), 1e-10, {.memory = 200000});
}

}  // namespace
}  // namespace twinplane::testing
