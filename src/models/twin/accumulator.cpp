#include "models/twin/accumulator.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "compute/message.hpp"
#include "compute/number_reader.hpp"
#include "compute/parallel.hpp"
#include "models/predictor.hpp"
#include "models/train.hpp"
#include "models/twin/job.hpp"
#include "models/twin/plan.hpp"
#include "models/twin/solved_planes.hpp"
#include "twinplane/method_table.hpp"
#include "twinplane/text.hpp"

namespace twinplane {
namespace {

bool has_moments(const Settings& settings) { return is_least_squares(settle(settings, {})); }

void require_some_rows(const RowSummary& summary) {
  if (std::ranges::count(summary.class_rows, 0) == std::ssize(summary.class_rows))
    throw DataError("there are no rows of positive weight to train on");
}

FeatureMap make_map(Context& context, const Settings& settings, const Kernel& kernel,
                    const Preprocessing& preprocessing, const Dataset& landmarks) {
  if (kernel.row().is_linear()) return FeatureMap(preprocessing.preprocessor.features());
  require_trainable(landmarks);
  std::vector<Index> rows = index_range(0, landmarks.x.rows());
  std::ranges::stable_sort(rows, {}, [&](Index row) { return landmarks.labels.codes[row]; });
  const ScaledRows x(landmarks.x, preprocessing.preprocessor);
  const bool is_sparse = prefers_sparse(x.cols(), preprocessing.summary.density);
  return {context, kernel, x.gather(context, rows, is_sparse), sample_weights(landmarks, rows),
          has_kernel_ridge(settings)};
}

}  // namespace

void require_streamable(const Settings& settings) {
  if (!has_moments(settings)) {
    std::vector<std::string> able;
    for (const MethodRow& method : method_table()) {
      if (has_moments(Settings(method.name))) able.emplace_back(method.name);
    }
    throw OptionError(fmt::format(
        "with these options the method {} needs all rows in memory. Only the squared-loss twins "
        "learn from batches: {}",
        settings.method(), join_words(able, "and")));
  }
  if (settings.flag("calibrate")) {
    throw OptionError("calibration needs all rows in memory; turn it off to learn from batches");
  }
  if (!kernel_row(settings).is_linear() && settings.word("landmarks") == "all") {
    throw OptionError(
        message("an exact kernel needs all rows in memory; set {} to auto or a number",
                option("landmarks")));
  }
}

Index streamed_landmark_count(const Settings& settings, const RowSummary& summary) {
  if (kernel_row(settings).is_linear()) return 0;
  require_some_rows(summary);
  return landmark_count(settings, summary.class_rows);
}

LandmarkPicker::LandmarkPicker(const Settings& settings, const RowSummary& summary, Index count)
    : settings_(settings) {
  require_some_rows(summary);
  chosen_ = choose_landmarks(summary.class_rows, count, settings);
}

std::vector<Index> LandmarkPicker::pick(const Dataset& batch,
                                        std::vector<Index>& rows_before) const {
  NumberReader::require(batch.labels.classes.size() == chosen_.size() &&
                        rows_before.size() == chosen_.size());
  std::vector<Index> picked;
  for (const Index row : used_rows(batch, settings_)) {
    const int label = batch.labels.codes[row];
    if (std::ranges::binary_search(chosen_[label], rows_before[label]++)) picked.push_back(row);
  }
  return picked;
}

struct TwinAccumulator::Plan {
  Settings settings;
  Schema schema;
  Labels labels;
  Preprocessor preprocessor;
  FeatureMap map;
};

TwinAccumulator::Plan TwinAccumulator::make_plan(Context& context, const Settings& settings,
                                                 const RowSummary& summary,
                                                 const Dataset& landmarks) {
  require_streamable(settings);
  require_some_rows(summary);
  const Preprocessing preprocessing =
      learn_preprocessing(summary.stats, landmarks.schema, scaling_of(settings));
  const Kernel kernel = resolve_kernel(settings, preprocessing.summary);
  const bool linear = kernel.row().is_linear();
  NumberReader::require(linear || landmarks.x.cols() == preprocessing.preprocessor.inputs);
  const double size = linear ? preprocessing.preprocessor.features() : landmarks.x.rows();
  const Labels& labels = landmarks.labels;
  context.require_memory(8 * size * size * (labels.classes.size() + 2),
                         fmt::format("summing {} classes over {} {}", labels.classes.size(), size,
                                     linear ? "features" : "landmarks"),
                         linear ? "use fewer columns, or landmarks" : "use fewer landmarks");
  return {settings,
          landmarks.schema,
          {labels.classes, labels.kind, {}},
          preprocessing.preprocessor,
          make_map(context, settings, kernel, preprocessing, landmarks)};
}

TwinAccumulator::TwinAccumulator(Context& context, const Settings& settings,
                                 const RowSummary& summary, const Dataset& landmarks)
    : TwinAccumulator(std::make_shared<Plan>(make_plan(context, settings, summary, landmarks))) {}

void TwinAccumulator::add(Context& context, const Dataset& batch) {
  if (batch.x.cols() != plan_->preprocessor.inputs ||
      batch.labels.classes != plan_->labels.classes) {
    throw DataError(fmt::format("every batch must have the first one's {} features and {} classes",
                                plan_->preprocessor.inputs, moments_.size()));
  }
  if (batch.has_far_values()) throw DataError("far weights and targets need all rows in memory");
  require_valid_rows(batch);
  require_finite(batch.x, 0, batch.x.rows(), plan_->preprocessor.allows_missing);
  // Summed apart, so that an interruption leaves no part of the batch behind.
  TwinAccumulator alone(plan_);
  alone.add(context, batch, used_rows(batch, plan_->settings));
  merge(std::move(alone));
}

TwinAccumulator::TwinAccumulator(std::shared_ptr<const Plan> plan)
    : plan_(std::move(plan)),
      moments_(plan_->labels.classes.size()),
      class_rows_(moments_.size()) {}

void TwinAccumulator::add(Context& context, const Dataset& batch, std::span<const Index> rows) {
  std::vector<std::vector<Index>> by_class(moments_.size());
  for (Index at = 0; at < std::ssize(rows); ++at)
    by_class[batch.labels.codes[rows[at]]].push_back(at);
  const ScaledRows x(batch.x, {rows.begin(), rows.end()}, plan_->preprocessor);
  plan_->map.add_moments(context, x, sample_weights(batch, rows), by_class, moments_);
  for (std::size_t k = 0; k < by_class.size(); ++k) class_rows_[k] += std::ssize(by_class[k]);
}

void TwinAccumulator::merge(TwinAccumulator other) {
  for (std::size_t k = 0; k < moments_.size(); ++k) {
    moments_[k].merge(std::move(other.moments_[k]));
    class_rows_[k] += other.class_rows_[k];
  }
}

std::vector<double> TwinAccumulator::pack() const {
  const Index size = plan_->map.size();
  std::vector<double> numbers{static_cast<double>(size)};
  numbers.reserve(1 + moments_.size() * (size + 2) * (size + 2) / 2);
  for (std::size_t k = 0; k < moments_.size(); ++k) {
    const Moments& moments = moments_[k];
    numbers.insert(numbers.end(), {static_cast<double>(class_rows_[k]), moments.weight});
    numbers.insert(numbers.end(), moments.mean.begin(), moments.mean.end());
    for (Index i = 0; i < moments.scatter.rows(); ++i) {
      numbers.insert(numbers.end(), &moments.scatter(i, 0), &moments.scatter(i, i) + 1);
    }
  }
  return numbers;
}

void TwinAccumulator::merge(std::span<const double> packed) {
  const Index size = plan_->map.size();
  NumberReader reader(packed);
  NumberReader::require(reader.next() == static_cast<double>(size));
  for (std::size_t k = 0; k < moments_.size(); ++k) {
    class_rows_[k] += static_cast<Index>(reader.next());
    Moments moments;
    moments.weight = reader.next();
    if (moments.weight == 0) continue;
    std::ranges::copy(reader.take(size), std::back_inserter(moments.mean));
    moments.scatter = Matrix(size, size);
    for (Index i = 0; i < size; ++i) std::ranges::copy(reader.take(i + 1), &moments.scatter(i, 0));
    moments_[k].merge(std::move(moments));
  }
  NumberReader::require(reader.done());
}

TrainedClasses TwinAccumulator::weigh(const Settings& settings) const {
  std::vector<double> totals;
  for (const Moments& moments : moments_) totals.push_back(moments.weight);
  return weigh_classes(plan_->labels.classes, totals, settings);
}

Planes TwinAccumulator::solve_planes(Context& context, PlaneList& list, bool certifies) const {
  const FeatureMap& map = plan_->map;
  const auto solve_problem = [&](Index at, int /*worker*/) {
    const TwinProblem& problem = list.layout.problems[at];
    solve_squared(context, {context, moments_, problem.pick(list.classes.positions)},
                  problem.pick(list.classes.weights), map.penalty(plan_->settings),
                  least_squares_job(list.specs[at], list.planes_of(at), {certifies}));
  };
  parallel_for(context, std::ssize(list.specs), solve_problem,
               workers_that_fit(context, 8.0 * map.size() * map.size() * (moments_.size() + 8)));
  list.finish(context, map, list.planes);
  return stack_planes(context, map, list.planes);
}

Model TwinAccumulator::model(Context& context, const Settings& settings) const {
  const TrainedClasses classes = weigh(settings);
  require_two_classes(classes);
  const TwinLayout layout = make_layout(settings, classes.count());
  PlaneList list(layout, classes, {&settings, 1});
  Planes planes = solve_planes(context, list, true);
  Fit fit = list.describe();
  fit.planes = std::move(planes);
  if (!plan_->map.is_linear()) fit.report.choices.emplace_back("landmarks", plan_->map.size());
  fit.report.plan = {{"solver", "moments"}, {"precision", "double"}};
  return Model(assemble_model(settle(settings, {}), plan_->schema, plan_->labels, class_rows_,
                              classes, plan_->preprocessor, std::move(fit)));
}

SolvedCandidates TwinAccumulator::solve(Context& context,
                                        std::span<const Settings> candidates) const {
  const TrainedClasses classes = weigh(candidates[0]);
  if (classes.count() == 0) throw DataError("a fold leaves no rows to train on; use fewer folds");
  // A lone class needs no planes.
  std::vector<Rule> rules(candidates.size(), {.classes = 1});
  std::vector<std::vector<Index>> chosen(candidates.size());
  const auto planes = std::make_shared<Planes>();
  if (classes.count() > 1) {
    const TwinLayout layout = make_layout(candidates[0], classes.count());
    PlaneList list(layout, classes, candidates);
    *planes = solve_planes(context, list, false);
    for (Index at = 0; at < std::ssize(rules); ++at) rules[at] = list.rule_of(at);
    chosen = std::move(list.chosen);
  }
  const auto predictor = std::make_shared<Predictor>(context, *planes);
  return {classes.positions,
          [plan = plan_, planes, predictor, rules, chosen](
              Context& later, const MatrixView& x, std::span<const Index> rows, const auto& visit) {
            const ScaledRows scaled(x, {rows.begin(), rows.end()}, plan->preprocessor);
            const Matrix all =
                predictor->plane_values(later, scaled, index_range(0, scaled.rows()));
            for (Index at = 0; at < std::ssize(rules); ++at)
              visit(at, rules[at], pick_columns(all, chosen[at]));
          }};
}

}  // namespace twinplane
