#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/model_data.hpp"
#include "report/figures/plotter.hpp"
#include "report/text/text_report.hpp"

namespace twinplane {
namespace {

constexpr Index kCurvePoints = 401;

class RegressionPlotter : public Plotter {
 public:
  using Plotter::Plotter;

  void draw() {
    const bool has_targets = data != nullptr && !data->targets.empty();
    if (has_targets) task_row(Task::regress).require_targets(*data);
    if (data != nullptr) rows_ = sample_of(index_range(0, data->x.rows()), options.max_points);
    const std::string& target = model.schema().label.name;
    picture.y.name = target.empty() ? "target" : target;
    has_targets && !is_whole() && options.columns.empty() ? draw_against_truth()
                                                          : draw_curve(has_targets);
    if (!has_targets) return;
    if (is_whole()) mark_support();
    caption_sample(std::ssize(rows_));
    picture.classes = {{"rows", points_}};
  }

 private:
  /// Half the height of the tube of a model with one plane, in the target's units; NaN if unknown.
  double tube_radius() const {
    if (model.data().fit.planes.count() > 1) return 0;
    const bool is_given = model.settings().has("epsilon");
    return model.target_unit() *
           number_in(is_given ? model.settings().options() : model.report().choices, "epsilon");
  }

  void add_tube(const Path& middle, double radius) {
    if (!(radius > 0)) return;
    Curve& tube = picture.curves.emplace_back(Curve{CurveRole::tube, -1, {middle, middle}, "tube"});
    for (Point& point : tube.paths[0]) point.y -= radius;
    for (Point& point : tube.paths[1]) point.y += radius;
    caption(fmt::format("An error within the tube, ± {:.3g}, costs nothing.", radius));
  }

  /// Rings the drawn rows that are support vectors, if the data is what the model learnt from.
  void mark_support() {
    const std::vector<Index>& support = model.support().rows;
    const Index count = data->x.rows();
    const auto is_near = [](Point a, Point b) {
      return std::abs(a.x - b.x) <= 1e-6 * (1 + std::abs(a.x));
    };
    if (support.empty() || std::ssize(support) == count || count != model.class_rows().front() ||
        std::ranges::max(support) >= count ||
        !std::ranges::equal(project(support), own_points, is_near)) {
      return;
    }
    for (std::size_t at = 0; at < rows_.size(); ++at) {
      if (std::ranges::binary_search(support, rows_[at])) picture.support.push_back({points_[at]});
    }
  }

  void draw_against_truth() {
    Path extent;
    for (std::size_t at = 0;
         const double predicted : evaluate(context, model, data->x, rows_).values) {
      points_.push_back({data->targets[rows_[at++]], predicted});
      extent.insert(extent.end(), {points_.back(), {predicted}});
    }
    choose_range(extent, &Point::x, picture.y);
    const double low = picture.y.low;
    const double high = picture.y.high;
    picture.x = {"true " + picture.y.name, low, high};
    picture.y.name.insert(0, "predicted ");
    picture.slice.clear();
    picture.equal_scales = true;
    picture.curves.push_back({CurveRole::exact, -1, {Path{{low, low}, {high, high}}}, "no error"});
    if (const double radius = tube_radius(); 2 * radius < high - low) {
      add_tube({{low + radius, low + radius}, {high - radius, high - radius}}, radius);
    }
  }

  void draw_curve(bool has_targets) {
    const Path along = data != nullptr ? project(rows_) : own_points;
    choose_range(along.empty() ? usual_extent() : along, &Point::x, picture.x);
    for (std::size_t at = 0; has_targets && at < rows_.size(); ++at) {
      points_.push_back({along[at].x, data->targets[rows_[at]]});
    }
    if (has_targets && !is_whole())
      caption("Rows differ in the other features too, so they stray from the curve.");

    Path curve(kCurvePoints);
    for (Index at = 0; at < kCurvePoints; ++at) {
      curve[at].x = std::lerp(picture.x.low, picture.x.high, at / (kCurvePoints - 1.0));
    }
    const Matrix values = plane_values(model, curve);
    const std::vector<double> predicted = head_of(model.data()).answer(values).values;
    // A twin's planes bound the rows from below and from above.
    std::vector<Path> bounds(values.cols() > 1 ? values.cols() : 0, curve);
    for (Index at = 0; at < kCurvePoints; ++at) {
      curve[at].y = predicted[at];
      for (Index plane = 0; plane < std::ssize(bounds); ++plane) {
        bounds[plane][at].y = model.data().target.shift + model.target_unit() * values(at, plane);
      }
    }
    picture.curves.push_back({CurveRole::prediction, -1, {curve}, "prediction"});
    if (!bounds.empty()) picture.curves.push_back({CurveRole::tube, -1, bounds, "the two planes"});
    add_tube(curve, tube_radius());

    Path extent = points_;
    for (const Curve& one : picture.curves) {
      for (const Path& path : one.paths) extent.insert(extent.end(), path.begin(), path.end());
    }
    choose_range(extent, &Point::y, picture.y);
  }

  std::vector<Index> rows_;  // Those that are drawn.
  Path points_;
};

}  // namespace

void draw_regression(const PlotRequest& request) { RegressionPlotter(request, 1).draw(); }

}  // namespace twinplane
