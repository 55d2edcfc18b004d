#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/model_data.hpp"
#include "report/figures/model_slice.hpp"
#include "report/text/text_report.hpp"

namespace twinplane {
namespace {

constexpr Index kCurvePoints = 401;

/// Half the height of the tube of a model with one plane, in the target's units; NaN if unknown.
double tube_radius(const Model& model) {
  if (model.data().fit.planes.count() > 1) return 0;
  const bool is_given = model.settings().has("epsilon");
  return model.target_unit() *
         number_in(is_given ? model.settings().options() : model.report().choices, "epsilon");
}

void add_tube(const Path& middle, double radius, PlotGeometry& picture) {
  if (!(radius > 0)) return;
  Curve& tube = picture.curves.emplace_back(Curve{CurveRole::tube, -1, {middle, middle}, "tube"});
  for (Point& point : tube.paths[0]) point.y -= radius;
  for (Point& point : tube.paths[1]) point.y += radius;
  picture.captions.push_back(
      fmt::format("An error within the tube, ± {:.3g}, costs nothing.", radius));
}

/// Rings the drawn `rows` that are support vectors, if the data is what the model learnt from.
void mark_support(const ModelSlice& slice, const PlotRequest& request, std::span<const Index> rows,
                  PlotGeometry& picture) {
  const std::vector<Index>& support = request.model.support().rows;
  const Index count = request.data->x.rows();
  const auto is_near = [](Point a, Point b) {
    return std::abs(a.x - b.x) <= 1e-6 * (1 + std::abs(a.x));
  };
  if (support.empty() || std::ssize(support) == count ||
      count != request.model.class_rows().front() || std::ranges::max(support) >= count ||
      !std::ranges::equal(slice.project(support), slice.project_own_rows(), is_near)) {
    return;
  }
  for (std::size_t at = 0; at < rows.size(); ++at) {
    if (!std::ranges::binary_search(support, rows[at])) continue;
    picture.support.push_back({picture.classes.front().points[at]});
  }
}

void draw_against_truth(const PlotRequest& request, std::span<const Index> rows,
                        const std::string& target, PlotGeometry& picture) {
  const std::vector<double> predicted =
      evaluate(request.context, request.model, request.data->x, {rows.begin(), rows.end()}).values;
  Path extent;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    const Point point{request.data->targets[rows[at]], predicted[at]};
    picture.classes.front().points.push_back(point);
    extent.insert(extent.end(), {point, {point.y, point.x}});
  }
  picture.x.name = "true " + target;
  picture.y.name = "predicted " + target;
  picture.equal_scales = true;
  choose_range(extent, &Point::x, picture.x);
  choose_range(extent, &Point::y, picture.y);
  const double low = picture.x.low;
  const double high = picture.x.high;
  picture.curves.push_back({CurveRole::exact, -1, {Path{{low, low}, {high, high}}}, "no error"});
  const double radius = tube_radius(request.model);
  if (2 * radius < high - low) {
    add_tube({{low + radius, low + radius}, {high - radius, high - radius}}, radius, picture);
  }
}

void draw_curve(const ModelSlice& slice, const PlotRequest& request, std::span<const Index> rows,
                const std::string& target, PlotGeometry& picture) {
  Path extent = request.data != nullptr ? slice.project(rows) : slice.project_own_rows();
  if (extent.empty()) extent = slice.usual_extent();
  picture.slice = slice.description();
  picture.x = slice.axis(0);
  picture.y.name = target;
  choose_range(extent, &Point::x, picture.x);
  Path& points = picture.classes.front().points;
  if (request.data != nullptr && !request.data->targets.empty()) {
    for (std::size_t at = 0; at < rows.size(); ++at) {
      points.push_back({extent[at].x, request.data->targets[rows[at]]});
    }
    if (!slice.is_whole()) {
      picture.captions.emplace_back(
          "Rows differ in the other features too, so they stray from the curve.");
    }
  }

  Path curve(kCurvePoints);
  for (Index at = 0; at < kCurvePoints; ++at) {
    curve[at].x = std::lerp(picture.x.low, picture.x.high, at / (kCurvePoints - 1.0));
  }
  const Matrix values = slice.plane_values(request.model, curve);
  const Head head = head_of(request.model.data());
  const std::vector<double> predicted = head.answer(values).values;
  // A twin's planes bound the rows from below and from above.
  std::vector<Path> bounds(values.cols() > 1 ? values.cols() : 0, curve);
  for (Index at = 0; at < kCurvePoints; ++at) {
    curve[at].y = predicted[at];
    for (Index plane = 0; plane < std::ssize(bounds); ++plane) {
      bounds[plane][at].y = head.target.shift + head.target.unit * values(at, plane);
    }
  }
  picture.curves.push_back({CurveRole::prediction, -1, {curve}, "prediction"});
  if (!bounds.empty()) picture.curves.push_back({CurveRole::tube, -1, bounds, "the two planes"});
  add_tube(curve, tube_radius(request.model), picture);

  extent = points;
  for (const Curve& one : picture.curves) {
    for (const Path& path : one.paths) extent.insert(extent.end(), path.begin(), path.end());
  }
  choose_range(extent, &Point::y, picture.y);
}

}  // namespace

void draw_regression(const PlotRequest& request, PlotGeometry& picture) {
  const Dataset* data = request.data;
  const ModelSlice slice(request, 1);
  const bool has_targets = data != nullptr && !data->targets.empty();
  std::vector<Index> rows = index_range(0, data != nullptr ? data->x.rows() : 0);
  if (has_targets) task_row(Task::regress).require_targets(*data);
  rows = sample_of(std::move(rows), request.options.max_points);
  const std::string& name = request.model.schema().label.name;
  const std::string target = name.empty() ? "target" : name;
  picture.classes = {{"rows"}};
  if (has_targets && !slice.is_whole() && request.options.columns.empty()) {
    draw_against_truth(request, rows, target, picture);
  } else {
    draw_curve(slice, request, rows, target, picture);
    if (has_targets && slice.is_whole()) mark_support(slice, request, rows, picture);
  }
  if (has_targets) caption_sample(std::ssize(rows), data->x.rows(), picture);
  if (!has_targets) picture.classes.clear();
}

}  // namespace twinplane
