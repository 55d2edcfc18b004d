#include "report/findings.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/model_data.hpp"
#include "models/predictor.hpp"
#include "twinplane/model_parts.hpp"

namespace twinplane {
namespace {

constexpr double kMostListedWeights = 1e7;

void add_support_vectors(Context& context, const Model& model, std::span<PlaneDetail> planes) {
  const ModelData& data = model.data();
  const Support& support = data.fit.support;
  const Rows vectors = model.support_vectors();
  // A precomputed kernel leaves no vectors, but a hard margin touches them all.
  const bool has_vectors = row_count(vectors) > 0;
  Preprocessor scaling = data.preprocessor;
  scaling.encodings.clear();
  const ScaledRows scaled(view_of(vectors), scaling);
  const Matrix values = has_vectors
                            ? model.predictor().plane_values(context, scaled, scaled.source_rows())
                            : Matrix();
  const auto* dense = has_vectors ? std::get_if<Matrix>(&vectors) : nullptr;
  for (Index p = 0; p < std::ssize(planes); ++p) {
    const PlaneDuals& duals = support.planes[p];
    for (std::size_t i = 0; i < duals.support.size(); ++i) {
      const Index at = duals.support[i];
      const std::span<const double> row = dense != nullptr ? dense->row(at) : std::span<double>();
      planes[p].support.push_back(
          {support.rows[at],
           data.classes[data.trained_classes[support.classes[at]]],
           std::abs(duals.alphas[i]),
           (has_vectors ? std::abs(values(at, p)) : 1) * *planes[p].margin / 2,
           {row.begin(), row.end()}});
    }
  }
}

}  // namespace

Outline outline_of(const Dataset& data) {
  Outline outline{
      data.x.rows(), data.x.cols(), data.schema, {data.labels.classes, data.labels.kind, {}}};
  outline.class_rows.resize(data.labels.classes.size());
  for (const int code : data.labels.codes) ++outline.class_rows[code];
  if (!data.targets.empty()) {
    const auto [least, greatest] = std::ranges::minmax(data.targets);
    const double sum = std::reduce(data.targets.begin(), data.targets.end());
    outline.target = {.least = least, .mean = sum / outline.rows, .greatest = greatest};
  }
  return outline;
}

DataSummary summarize(const Model& model) {
  const std::vector<Index>& class_rows = model.class_rows();
  Outline outline{std::reduce(class_rows.begin(), class_rows.end()), model.features(),
                  model.schema()};
  outline.target.mean = kNoScore;
  if (model.task() == Task::classify) {
    outline.labels.classes = model.classes();
    outline.class_rows = class_rows;
  }
  return {std::move(outline), model.task()};
}

Assessment SearchRun::assessment(const DataSummary& data) const {
  const std::vector<std::string>& own = task_row(data.task).own_classes;
  Assessment means{.classes = own.empty() ? data.labels.classes : own, .confusion = confusion};
  for (const auto& [metric, spread] : metrics) means.scores.emplace_back(metric, spread.mean);
  return means;
}

void Findings::count(const Prediction& prediction) {
  predicted_rows += std::ssize(prediction.classes) + std::ssize(prediction.values);
  outliers += std::ranges::count(prediction.classes, 0);
}

bool is_hard_margin(const Settings& settings) {
  return settings.family() == Family::svm && std::isinf(settings.number("C"));
}

std::vector<PlaneDetail> plane_details(const Model& model, const RunOptions& run) {
  const Fit& fit = model.data().fit;
  const bool is_linear = fit.planes.kernel.row().is_linear();
  const bool has_margins = model.task() == Task::classify && !fit.support.margins.empty();
  if (!is_linear && !has_margins) return {};
  Context context(run);
  // Listing a weight for each of millions of columns would cost far more than the model.
  const bool lists_weights =
      is_linear && 1.0 * fit.planes.count() * model.features() <= kMostListedWeights;
  const LinearPlanes linear =
      lists_weights ? model.linear_planes() : LinearPlanes{{}, model.bias()};
  const std::vector<std::string> names = plane_names(model);
  std::vector<PlaneDetail> planes;
  for (Index p = 0; p < fit.planes.count(); ++p) {
    PlaneDetail& plane = planes.emplace_back(PlaneDetail{names.at(p), {}, linear.bias[p]});
    if (lists_weights)
      plane.weights.assign(linear.weights.row(p).begin(), linear.weights.row(p).end());
    if (has_margins) plane.margin = fit.support.margins[p];
  }
  if (is_hard_margin(model.settings()) && has_margins) {
    add_support_vectors(context, model, planes);
  }
  return planes;
}

}  // namespace twinplane
