#include "tasks/classify/rule.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <cmath>

namespace twinplane::testing {
namespace {

using ::testing::DoubleEq;
using ::testing::ElementsAre;

std::vector<double> first_scores(const Prediction& prediction) {
  return {prediction.scores.row(0).begin(), prediction.scores.row(0).end()};
}

TEST(Rule, NeverPredictsAClassThatHadNoRows) {
  const Rule lone{.classes = 1};
  EXPECT_THAT(decide(lone, Matrix(2, 0), std::array{0}, 2).classes, ElementsAre(0, 0));
  EXPECT_THAT(first_scores(decide(lone, Matrix(1, 0), std::array{1}, 2)), ElementsAre(1));
  EXPECT_THAT(first_scores(decide(lone, Matrix(1, 0), std::array{1}, 3)), ElementsAre(0, 1, 0));
  const Prediction pair = decide({.classes = 2}, Matrix(1, 1, -3.0), std::array{1, 2}, 3);
  EXPECT_THAT(pair.classes, ElementsAre(1));
  EXPECT_THAT(first_scores(pair), ElementsAre(-6, 3, -3));
}

TEST(Rule, SettlesATiedVoteByConfidenceOrByOrder) {
  // 0 beats 1, 2 beats 0 by much, and 1 beats 2.
  const Matrix leads(1, 3, Buffer<double>{1, -5, 1});
  const std::array all{0, 1, 2};
  const Prediction confident = decide({.classes = 3}, leads, all, 3);
  EXPECT_THAT(confident.classes, ElementsAre(2));
  EXPECT_THAT(first_scores(confident),
              ElementsAre(DoubleEq(1 - 4 / 15.0), 1, DoubleEq(1 + 4 / 15.0)));
  EXPECT_THAT(decide({.classes = 3, .break_ties = false}, leads, all, 3).classes, ElementsAre(0));
}

TEST(Rule, GivesFiniteScoresWhateverThePlanesSay) {
  const Matrix wild(1, 3, Buffer<double>{NAN, INFINITY, -INFINITY});
  const Prediction found = decide({3, Multiclass::ova}, wild, std::array{0, 1, 2}, 3);
  EXPECT_THAT(found.classes, ElementsAre(1));
  EXPECT_THAT(first_scores(found), ElementsAre(0, 1e300, -1e300));
}

}  // namespace
}  // namespace twinplane::testing
