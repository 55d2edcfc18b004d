#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "compute/rows.hpp"
#include "report/figures/canvas.hpp"
#include "twinplane/terminal_text.hpp"

namespace twinplane {
namespace {

using namespace figure;

constexpr double kSide = 420;
constexpr double kTint = 0.16;
constexpr double kLegendRadius = 3.4;
constexpr double kRingGap = 3.6;
constexpr int kMostLegendClasses = 56;
// Past this many classes, tints repeat, so regions also carry their labels.
constexpr Index kMostUnlabelledRegions = 6;
constexpr std::string_view kSupportLabel = "support vector";
constexpr Font kCaption{.size = 11, .colour = grey(85)};

Pen pen_of(const PlotGeometry& picture, const Curve& curve) {
  const bool has_planes = std::ranges::count(picture.curves, CurveRole::plane, &Curve::role) > 0;
  const bool is_busy = has_planes || std::ssize(picture.classes) > kMostUnlabelledRegions;
  switch (curve.role) {
    case CurveRole::margin:
    case CurveRole::tube:
      return {curve.owner < 0 ? grey(68) : series_style(curve.owner).colour, 0.9, {5, 3}};
    case CurveRole::plane:
      return series_pen(curve.owner, 2);
    case CurveRole::epoch:
      return {tint(series_style(6).colour, 0.3 + 0.7 * curve.weight), 0.7 + 0.8 * curve.weight};
    case CurveRole::boundary:
    case CurveRole::prediction:
    case CurveRole::exact:
      break;
  }
  return is_busy ? Pen{grey(119), 0.8} : Pen{.width = 1.5};
}

/// What each class is called in the legend. Where the regions of many have no room for their
/// labels, they carry numbers, which come first here.
std::vector<std::string> legend_labels(const PlotGeometry& picture) {
  std::vector<std::string> labels = texts_of(picture.classes, &PlotClass::label);
  const auto is_wide = [](const std::string& label) { return text_width(label) > 70; };
  if (std::ssize(labels) > kMostUnlabelledRegions && std::ranges::any_of(labels, is_wide)) {
    for (int k = 0; std::string & label : labels) label = fmt::format("[{}] {}", ++k, label);
  }
  return labels;
}

/// Writes each large region's label at its node that is nearest to its centre.
void label_regions(Canvas& canvas, const Frame& frame, const PlotGeometry& picture,
                   std::span<const std::string> labels) {
  const BasicMatrix<int>& grid = picture.grid;
  Frame nodes = frame;
  nodes.x = {"", 0, grid.cols() - 1.0};
  nodes.y = {"", 0, grid.rows() - 1.0};
  std::vector<Path> members(picture.classes.size());
  for (Index row = 0; row < grid.rows(); ++row) {
    for (Index col = 0; col < grid.cols(); ++col) {
      members[grid(row, col)].push_back(nodes.place({1.0 * col, 1.0 * row}));
    }
  }
  for (std::size_t k = 0; k < members.size(); ++k) {
    if (members[k].size() < 0.004 * grid.size()) continue;
    Point centre;
    for (const auto [x, y] : members[k]) {
      centre = {centre.x + x / members[k].size(), centre.y + y / members[k].size()};
    }
    Point at = std::ranges::min(members[k], {}, [&](Point node) {
      return std::hypot(node.x - centre.x, node.y - centre.y);
    });
    const std::string label =
        labels[k] == picture.classes[k].label ? labels[k] : fmt::format("[{}]", k + 1);
    const double half = text_width(label, 11) / 2 + 2;
    at.x = std::max(frame.corner.x + half, std::min(at.x, frame.right() - half));
    at.y = std::clamp(at.y, frame.corner.y + 8, frame.bottom() - 8);
    canvas.text(at, label, {.anchor = Anchor::middle, .size = 11, .halo = true});
  }
}

void draw_support(Canvas& canvas, const Frame& frame, const PlotGeometry& picture, double radius) {
  canvas.label({});
  Path centres;
  for (const SupportMark& mark : picture.support) {
    const Point at = centres.emplace_back(frame.place(mark.at));
    if (!mark.foot) continue;
    const Point foot = frame.place(*mark.foot);
    const double length = std::hypot(at.x - foot.x, at.y - foot.y);
    const bool is_inside = foot.x >= frame.corner.x && foot.x <= frame.right() &&
                           foot.y >= frame.corner.y && foot.y <= frame.bottom();
    if (!is_inside || length < 2 * radius + kRingGap) continue;
    canvas.lines({Path{at, foot}}, {.width = 0.9, .dashes = {1.5, 2}}, "distance");
    if (length < 36) continue;
    canvas.text({std::lerp(at.x, foot.x, 0.55), std::lerp(at.y, foot.y, 0.55)},
                fmt::format("{:.3g}", mark.distance),
                {.anchor = Anchor::middle, .size = 10, .halo = true});
  }
  canvas.label(kSupportLabel);
  canvas.rings(centres, radius + (centres.size() > 60 ? 2.2 : kRingGap));
}

void draw_model(Canvas& canvas, const Frame& frame, const PlotGeometry& picture) {
  const std::vector<std::string> labels = legend_labels(picture);
  const auto classes = static_cast<int>(labels.size());
  std::size_t points = 0;
  for (int k = 0; k < classes; ++k) {
    const Colour colour = tint(series_style(k).colour, kTint);
    canvas.label(labels[k]);
    canvas.add({"region", frame.place(picture.classes[k].region), colour});
    points += picture.classes[k].points.size();
  }
  const double radius = points > 1000 ? 2 : points > 300 ? 2.6 : 3.2;
  // Small classes go on top, where large ones cannot hide them.
  std::vector<Index> order = index_range(0, classes);
  std::ranges::stable_sort(order, std::greater{},
                           [&](int k) { return picture.classes[k].points.size(); });
  for (const int k : order) {
    canvas.label(labels[k]);
    canvas.markers(frame.place(picture.classes[k].points), series_style(k), radius);
  }
  for (const Curve& curve : picture.curves) {
    const std::vector<Path> paths = frame.place(curve.paths);
    canvas.label(curve.name);
    if (curve.role == CurveRole::plane) canvas.lines(paths, {kWhite, 3.6});
    canvas.lines(paths, pen_of(picture, curve), role_name(curve.role));
  }
  draw_support(canvas, frame, picture, radius);
  if (classes > kMostUnlabelledRegions) label_regions(canvas, frame, picture, labels);
}

void draw_legend(Canvas& canvas, const Frame& frame, const PlotGeometry& picture) {
  Legend legend(canvas, frame);
  const std::vector<std::string> labels = legend_labels(picture);
  const auto classes = static_cast<int>(labels.size());
  for (int k = 0; k < std::min(classes, kMostLegendClasses); ++k) {
    const Point at = legend.add(labels[k]);
    if (picture.grid.size() > 0) {
      canvas.box({at.x - 13, at.y - 7}, {at.x + 13, at.y + 7}, tint(series_style(k).colour, kTint));
    }
    canvas.markers({at}, series_style(k), kLegendRadius);
  }
  if (classes > kMostLegendClasses)
    legend.add(fmt::format("and {} more", classes - kMostLegendClasses));
  std::set<std::string> named;
  for (const Curve& curve : picture.curves) {
    if (named.insert(curve.name).second) legend.add_line(curve.name, pen_of(picture, curve));
  }
  if (!picture.support.empty()) canvas.rings({legend.add(kSupportLabel)}, 6.2);
}

/// Returns the height of what may follow.
double draw_epochs(Canvas& canvas, const Frame& above, const PlotGeometry& picture) {
  const bool are_named =
      picture.perceptrons.size() > 1 && std::ssize(picture.perceptrons) <= kMostUnlabelledRegions;
  std::vector<Series> curves;
  Point most{2, 1};
  for (const SolveReport& perceptron : picture.perceptrons) {
    curves.push_back({are_named ? perceptron.problem : "", error_curve(perceptron.history)});
    for (const auto [x, y] : curves.back().points)
      most = {std::max(most.x, x), std::max(most.y, y)};
  }
  const PlotAxis epochs{"epoch", 1 - 0.03 * most.x, 1.03 * most.x};
  const PlotAxis errors{"training errors (%)", -0.06 * most.y, 1.08 * most.y};
  const Frame frame{{0, above.bottom() + kAxisDepth + 4}, above.width, 130, epochs, errors};
  draw_chart(canvas, frame, {Scale::whole}, curves, "errors");
  return frame.bottom() + kAxisDepth;
}

Frame frame_at(double top, const PlotGeometry& picture) {
  // One feature needs no height, but the legend does.
  const double height = picture.y.name.empty() ? kSide / 3 : kSide;
  return {{0, top}, picture.equal_scales ? kSide : 1.15 * kSide, height, picture.x, picture.y};
}

}  // namespace

Drawing draw_contents(const PlotGeometry& picture) {
  Canvas canvas;
  const Frame frame = frame_at(0, picture);
  draw_model(canvas, frame, picture);
  Drawing drawing = canvas.finish(picture.title);
  const auto to_data = [&](Point& at) {
    at = {std::lerp(frame.x.low, frame.x.high, at.x / frame.width),
          std::lerp(frame.y.high, frame.y.low, at.y / frame.height)};
  };
  for (auto& item : drawing.items) {
    if (auto* text = std::get_if<Text>(&item)) to_data(text->at);
    if (auto* marks = std::get_if<Marks>(&item)) std::ranges::for_each(marks->centres, to_data);
    if (auto* shape = std::get_if<Shape>(&item)) {
      for (Path& path : shape->paths) std::ranges::for_each(path, to_data);
    }
  }
  return drawing;
}

Drawing draw(const PlotGeometry& picture) {
  Canvas canvas;
  const double width = frame_at(0, picture).width;
  canvas.text({0, 0}, picture.title, {.size = 14, .bold = true});
  const Frame frame =
      frame_at(canvas.paragraph({0, 19}, picture.slice, width + 60, kCaption) - 3, picture);
  draw_model(canvas, frame, picture);
  draw_axes(canvas, frame);
  draw_legend(canvas, frame, picture);
  double next = picture.perceptrons.empty() ? frame.bottom() + kAxisDepth
                                            : draw_epochs(canvas, frame, picture);
  for (const std::string& caption : picture.captions) {
    next = canvas.paragraph({0, next}, caption, width + 60, kCaption);
  }
  const std::string slice = picture.slice.empty() ? "" : ". " + picture.slice;
  return canvas.finish(picture.title + slice);
}

}  // namespace twinplane
