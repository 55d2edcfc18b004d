#include "selection/streaming.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "compute/rows.hpp"
#include "models/model_data.hpp"
#include "models/twin/accumulator.hpp"
#include "support/data.hpp"
#include "twinplane/twinplane.hpp"

namespace twinplane::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

Dataset slice(const Dataset& data, Index begin, Index end) {
  const Matrix& x = matrix_of(data);
  Dataset part{.x = DenseView<double>{x.data() + begin * x.cols(), end - begin, x.cols()},
               .labels = data.labels};
  part.labels.codes.assign(data.labels.codes.begin() + begin, data.labels.codes.begin() + end);
  if (!data.weights.empty())
    part.weights.assign(data.weights.begin() + begin, data.weights.begin() + end);
  if (!data.groups.empty())
    part.groups.assign(data.groups.begin() + begin, data.groups.begin() + end);
  return part;
}

RowStream stream_of(const Dataset& data, int& passes, Index groups = 0) {
  return {{},
          {data.labels.classes, data.labels.kind, {}},
          groups,
          [&](std::string_view, const std::function<void(const Dataset&)>& visit) {
            ++passes;
            visit(slice(data, 0, 0));
            for (Index first = 0; first < data.x.rows(); first += 37) {
              visit(slice(data, first, std::min(first + 37, data.x.rows())));
            }
          }};
}

/// Sorted by class, so that most batches lack classes.
Dataset sorted_blobs() {
  Matrix x = normal_matrix(300, 4, 1);
  std::vector<int> labels;
  for (Index row = 0; row < 300; ++row) {
    labels.push_back(static_cast<int>(row / 110));
    x(row, labels.back()) += 2;
    x(row, 3) += 1e6;
  }
  Dataset data = make_dataset(x, labels);
  for (Index row = 0; row < 300; ++row) data.weights.push_back(static_cast<double>(row % 4));
  return data;
}

TEST(Streaming, GivesTheModelOfAFitInMemory) {
  const Dataset data = sorted_blobs();
  for (const char* kernel : {"linear", "rbf"}) {
    for (const char* multiclass : {"avo", "ovo", "ksvc"}) {
      const TwinOptions options{.multiclass = multiclass,
                                .kernel = kernel,
                                .C = 3,
                                .decision = "distance",
                                .landmarks = 40,
                                .class_weight = "balanced"};
      Context context;
      int passes = 0;
      const Model streamed = fit(context, stream_of(data, passes), options);
      const Model loaded = fit(data, options);
      EXPECT_LT(max_difference(streamed.plane_values(data.x), loaded.plane_values(data.x)), 1e-8);
      EXPECT_LT(max_difference(streamed.evaluate(data.x).scores, loaded.evaluate(data.x).scores),
                1e-8);
    }
  }
}

TEST(Streaming, PackedSumsMergeInAnyOrder) {
  const Dataset data = sorted_blobs();
  const Settings settings = TwinOptions{.kernel = "linear"};
  Context context;
  const RowSummary summary = RowSummary::unpack(RowSummary::of(context, data, settings).pack());
  const TwinAccumulator empty(context, settings, summary, slice(data, 0, 0));
  TwinAccumulator total = empty;
  for (const Index first : {200, 0, 100}) {
    TwinAccumulator part = empty;
    part.add(context, slice(data, first, first + 100));
    if (first == 0) {
      EXPECT_THROW(part.model(context, settings), DataError);
    }
    total.merge(part.pack());
  }
  EXPECT_LT(max_difference(total.model(context, settings).plane_values(data.x),
                           fit(data, settings).plane_values(data.x)),
            1e-8);
  EXPECT_THROW(total.merge(std::vector<double>{4, 1, 1}), DataError);
}

TEST(Streaming, RefusesWhatNeedsAllRowsOrAnotherShape) {
  using ::testing::ThrowsMessage;
  EXPECT_THAT([] { require_streamable(Settings().with("calibrate", true)); },
              ThrowsMessage<OptionError>(HasSubstr("calibration needs all rows")));
  EXPECT_THAT([] { require_streamable(Settings().with("landmarks", "all")); },
              ThrowsMessage<OptionError>(HasSubstr("an exact kernel needs all rows")));
  const Dataset data = sorted_blobs();
  const Settings settings = TwinOptions{.kernel = "linear"};
  Accumulator sums(settings, summarise(data, settings).packed, slice(data, 0, 0));
  EXPECT_THAT([&] { sums.add(blobs(30, 5, 3, 1)); },
              ThrowsMessage<DataError>(HasSubstr("the first one's 4 features and 3 classes")));
}

TEST(Streaming, ALoneClassIsAlwaysPredicted) {
  const Dataset data = sorted_blobs();
  const Settings settings = TwinOptions{.kernel = "linear"};
  Context context;
  TwinAccumulator sums(context, settings, RowSummary::of(context, data, settings),
                       slice(data, 0, 0));
  EXPECT_THROW(sums.solve(context, {&settings, 1}), DataError);
  sums.add(context, slice(data, 110, 220));
  const SolvedCandidates solved = sums.solve(context, {&settings, 1});
  std::vector<int> classes;
  solved.evaluate(context, data.x, index_range(0, 2),
                  [&](Index, const Rule& rule, const Matrix& values) {
                    classes = decide(rule, values, solved.trained_classes(), 3).classes;
                  });
  EXPECT_THAT(classes, ::testing::ElementsAre(1, 1));
}

TEST(Streaming, TunesAsInMemoryInPassesThatDoNotDependOnTheGrid) {
  // Two groups make both searches use the same two folds.
  Dataset data = blobs(240, 3, 3, 2, 0.8);
  for (Index row = 0; row < 240; ++row) data.groups.push_back(row < 100 ? 0 : 1);
  const Settings settings = TwinOptions{.kernel = "linear", .scale = "none"};
  Context context;
  int passes = 0;
  const Grid grid{{"multiclass", {"ovo", "avo"}}};
  const StreamedSearch streamed =
      search_stream(context, stream_of(data, passes, 2), settings, grid, {});
  const Tuned loaded = tune(data, settings, grid);
  EXPECT_EQ(passes, 3);
  ASSERT_EQ(streamed.search.trials.size(), 2U * 289);
  for (std::size_t at = 0; at < loaded.trials.size(); ++at) {
    EXPECT_DOUBLE_EQ(streamed.search.trials[at].mean, loaded.trials[at].mean);
  }
  EXPECT_LT(max_difference(streamed.model.plane_values(data.x), loaded.model.plane_values(data.x)),
            1e-8);
}

TEST(Streaming, FoldsAreStratifiedOnSortedRows) {
  Dataset data = sorted_blobs();
  data.weights.clear();
  Context context;
  int passes = 0;
  const Search search = search_stream(context, stream_of(data, passes),
                                      TwinOptions{.landmarks = 30}, std::nullopt, {.repeats = 2})
                            .search;
  EXPECT_EQ(search.trials[0].fold_scores.size(), 20U);
  EXPECT_EQ(std::reduce(search.confusion.data(), search.confusion.data() + 9), 600);
  EXPECT_NEAR(search.trials[0].mean, cross_validate(data, TwinOptions{.landmarks = 30}).mean, 0.03);
}

TEST(Streaming, CutsAutomaticLandmarksAndNamesTheMethodsThatCanStream) {
  const Dataset data = sorted_blobs();
  Context context({.memory = 1000000});
  int passes = 0;
  const Model model = fit(context, stream_of(data, passes), {});
  EXPECT_THAT(model.report().notes, Contains(HasSubstr("landmarks were cut")));
  EXPECT_LT(row_count(model.data().fit.planes.basis), 128);
  EXPECT_THROW(fit(context, stream_of(data, passes), TwinOptions{.landmarks = 200}), MemoryError);
  EXPECT_THAT([&] { fit(context, stream_of(data, passes), SvmOptions{}); },
              ::testing::ThrowsMessage<OptionError>(HasSubstr("im-avo-mlstsvm")));
}

}  // namespace
}  // namespace twinplane::testing
