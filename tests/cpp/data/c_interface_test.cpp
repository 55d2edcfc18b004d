#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/data.hpp"
#include "twinplane/twinplane.h"
#include "twinplane/twinplane.hpp"

namespace twinplane::testing {
namespace {

class CInterface : public ::testing::Test {
 protected:
  void TearDown() override {
    twinplane_model_free(model);
    twinplane_options_free(options);
  }

  void fit_by(const char* method) {
    ASSERT_EQ(twinplane_options_create(method, &options), TWINPLANE_OK);
    ASSERT_EQ(twinplane_fit(options, &x, y.data(), nullptr, &model), TWINPLANE_OK)
        << twinplane_last_error();
  }

  static void expect_refused(twinplane_status status, twinplane_status expected,
                             const char* words) {
    EXPECT_EQ(status, expected) << words;
    EXPECT_THAT(twinplane_last_error(), ::testing::HasSubstr(words));
  }

  Dataset data = blobs(30, 2, 3, 1);
  std::vector<double> y{data.labels.codes.begin(), data.labels.codes.end()};
  twinplane_rows x{matrix_of(data).data(), 30, 2, nullptr, nullptr};
  twinplane_options* options = nullptr;
  twinplane_model* model = nullptr;
};

TEST_F(CInterface, GivesTheLibrarysScoresForDenseAndSparseRows) {
  fit_by("svm");
  const Prediction expected = fit(data, Settings("svm")).evaluate(data.x);
  const SparseMatrix sparse = to_sparse(matrix_of(data));
  const twinplane_rows compressed{sparse.values.data(), 30, 2, sparse.row_starts.data(),
                                  sparse.columns.data()};
  Matrix scores(30, 3);
  ASSERT_EQ(twinplane_scores(model, &compressed, scores.data(), 90), TWINPLANE_OK);
  EXPECT_EQ(scores, expected.scores);
  std::vector<double> labels(30);
  ASSERT_EQ(twinplane_predict(model, &x, labels.data(), 30), TWINPLANE_OK);
  EXPECT_TRUE(std::ranges::equal(labels, expected.classes));
}

TEST_F(CInterface, NamesTheClassesThatItPredictsAndPassesOnWarnings) {
  ASSERT_EQ(twinplane_options_create("svm", &options), TWINPLANE_OK);
  ASSERT_EQ(twinplane_options_set_number(options, "max_iter", 1), TWINPLANE_OK);
  for (double& label : y) label = 10 * label + 5;
  ASSERT_EQ(twinplane_fit(options, &x, y.data(), nullptr, &model), TWINPLANE_OK);
  std::int64_t columns = 0;
  std::int32_t classes = 0;
  ASSERT_EQ(twinplane_model_shape(model, &columns, &classes), TWINPLANE_OK);
  EXPECT_EQ(columns, 2);
  EXPECT_EQ(classes, 3);
  std::vector<std::int32_t> positions(30);
  ASSERT_EQ(twinplane_predict_classes(model, &x, positions.data(), 30), TWINPLANE_OK);
  EXPECT_EQ(positions, fit(data, Settings("svm", {{"max_iter", 1}})).evaluate(data.x).classes);
  const char* text = nullptr;
  ASSERT_EQ(twinplane_class_name(model, 2, &text), TWINPLANE_OK);
  EXPECT_STREQ(text, "25");
  ASSERT_EQ(twinplane_warnings(model, &text), TWINPLANE_OK);
  EXPECT_THAT(text, ::testing::HasSubstr("max_iter"));
}

TEST_F(CInterface, PredictsNumbers) {
  fit_by("svr");
  data.targets = y;
  std::vector<double> values(30);
  ASSERT_EQ(twinplane_predict(model, &x, values.data(), 30), TWINPLANE_OK);
  EXPECT_EQ(values, fit(data, Settings("svr")).evaluate(data.x).values);
  expect_refused(twinplane_scores(model, &x, values.data(), 30), TWINPLANE_BAD_ARGUMENT,
                 "regression");
}

TEST_F(CInterface, AnswersEachWrongArgumentWithAStatusAndAMessage) {
  fit_by("linear-svm");
  std::vector<double> out(90);
  twinplane_model* other = nullptr;
  const char* name = nullptr;
  expect_refused(twinplane_predict(nullptr, &x, out.data(), 30), TWINPLANE_BAD_ARGUMENT,
                 "model is null");
  expect_refused(twinplane_predict(model, &x, nullptr, 30), TWINPLANE_BAD_ARGUMENT, "out is null");
  expect_refused(twinplane_predict(model, &x, out.data(), 29), TWINPLANE_BAD_ARGUMENT,
                 "room for 30");
  expect_refused(twinplane_probabilities(model, &x, out.data(), 90), TWINPLANE_BAD_ARGUMENT,
                 "calibrate");
  expect_refused(twinplane_class_name(model, 3, &name), TWINPLANE_BAD_ARGUMENT, "no class 3");
  expect_refused(twinplane_save(reinterpret_cast<twinplane_model*>(options), "a"),
                 TWINPLANE_BAD_ARGUMENT, "no such handle");
  expect_refused(twinplane_fit(options, &x, nullptr, nullptr, &other), TWINPLANE_BAD_ARGUMENT,
                 "y is null");
  expect_refused(twinplane_options_set(options, "C", "-1"), TWINPLANE_BAD_OPTION, "C must be");
  expect_refused(twinplane_options_set(options, "threads", "many"), TWINPLANE_BAD_OPTION,
                 "threads");
  expect_refused(twinplane_load("no such file", &other), TWINPLANE_FILE_ERROR, "no such file");
  x.columns = 1;
  expect_refused(twinplane_predict(model, &x, out.data(), 30), TWINPLANE_BAD_DATA, "trained on 2");
  x.rows = -1;
  expect_refused(twinplane_predict(model, &x, out.data(), 30), TWINPLANE_BAD_ARGUMENT, "-1 rows");
  EXPECT_EQ(other, nullptr);
}

}  // namespace
}  // namespace twinplane::testing
