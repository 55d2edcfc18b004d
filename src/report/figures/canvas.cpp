#include "report/figures/canvas.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "twinplane/terminal_text.hpp"

namespace twinplane::figure {
namespace {

constexpr double kLineHeight = 17;
constexpr double kBorder = 8;
constexpr double kTickLength = 4;
constexpr double kAxisWidth = 0.8;
constexpr double kSymbolWidth = 26;
constexpr double kWidestLabel = 480;

/// About the area of a circle of radius 1, which has no paths.
std::vector<Path> outline_of(Marker marker) {
  // clang-format off
  switch (marker) {
    case Marker::circle: break;
    case Marker::square: return {{{-0.88, -0.88}, {0.88, -0.88}, {0.88, 0.88}, {-0.88, 0.88}}};
    case Marker::triangle: return {{{0, -1.3}, {1.15, 0.7}, {-1.15, 0.7}}};
    case Marker::diamond: return {{{0, -1.25}, {1.25, 0}, {0, 1.25}, {-1.25, 0}}};
    case Marker::down_triangle: return {{{0, 1.3}, {1.15, -0.7}, {-1.15, -0.7}}};
    case Marker::plus: return {{{-1.2, 0}, {1.2, 0}}, {{0, -1.2}, {0, 1.2}}};
    case Marker::cross: return {{{-0.9, -0.9}, {0.9, 0.9}}, {{0.9, -0.9}, {-0.9, 0.9}}};
  }
  // clang-format on
  return {};
}

/// At 1, 2 and 5 times each power of ten, or only at the powers where those would be too many.
std::vector<Tick> logarithmic_ticks(const PlotAxis& axis, double count) {
  std::vector<Tick> ticks;
  if (axis.high - axis.low < 0.7) {
    ticks = choose_ticks({"", std::pow(10, axis.low), std::pow(10, axis.high)}, count);
    for (Tick& tick : ticks) tick.value = std::log10(tick.value);
    return ticks;
  }
  for (int power = std::floor(axis.low); power <= axis.high; ++power) {
    for (const double factor : {1, 2, 5}) {
      const double at = power + std::log10(factor);
      if (at < axis.low || at > axis.high || (factor > 1 && axis.high - axis.low > 2.2)) continue;
      ticks.push_back({at, fmt::format("{:.8g}", factor * std::pow(10, power))});
    }
  }
  return ticks;
}

double widest(std::span<const Tick> ticks) {
  double width = 0;
  for (const Tick& tick : ticks) width = std::max(width, text_width(tick.label + tick.exponent));
  return width;
}

}  // namespace

double text_width(std::string_view text, double size) {
  const std::string shown = printable(text);
  const auto count = [&](std::string_view letters) {
    return std::ranges::count_if(shown,
                                 [&](char one) { return letters.find(one) != letters.npos; });
  };
  return size * (0.57 * display_width(shown) - 0.24 * count(" .,:;'()fijlrt-") +
                 0.15 * count("ABCDEGHKNOPQRSUVXYw&") + 0.36 * count("MWm%@"));
}

std::string shorten(std::string_view text, double width, double size) {
  if (text_width(text, size) <= width) return std::string(text);
  const std::vector<std::string> characters = characters_of(text);
  std::string head;
  std::string tail;
  for (std::size_t i = 0; 2 * i + 1 < characters.size(); ++i) {
    const std::string& last = characters[characters.size() - 1 - i];
    if (text_width(fmt::format("{}{}…{}{}", head, characters[i], last, tail), size) > width) break;
    head += characters[i];
    tail.insert(0, last);
  }
  return head + "…" + tail;
}

Colour tint(const Colour& colour, double strength) {
  Colour mixed = colour;
  for (int& part : mixed) part = std::lround(std::lerp(255, part, strength));
  return mixed;
}

void Canvas::reach(Point point) {
  low_ = {std::min(low_.x, point.x), std::min(low_.y, point.y)};
  high_ = {std::max(high_.x, point.x), std::max(high_.y, point.y)};
}

void Canvas::label(std::string_view name) { label_ = printable(name); }

void Canvas::add(Shape shape) {
  shape.label = label_;
  for (const Path& path : shape.paths) {
    for (const Point& point : path) reach(point);
  }
  if (!shape.paths.empty()) drawing_.items.emplace_back(std::move(shape));
}

void Canvas::lines(std::vector<Path> paths, const Pen& pen, std::string_view role) {
  add({role, std::move(paths), {}, pen});
}

void Canvas::box(Point corner, Point opposite, std::optional<Colour> fill, std::optional<Pen> pen) {
  const Path sides{corner, {opposite.x, corner.y}, opposite, {corner.x, opposite.y}, corner};
  add({{}, {sides}, fill, std::move(pen)});
}

void Canvas::markers(Path points, const SeriesStyle& style, double radius) {
  if (points.empty()) return;
  Shape shape{"points", outline_of(style.marker), kWhite, Pen{style.colour, 0.4 * radius}, label_};
  double size = radius - 0.2;
  if (style.marker >= Marker::plus) {
    shape.fill.reset();
    shape.pen->width = radius * (style.filled ? 0.6 : 0.35);
  } else if (style.filled) {
    // A thin white edge tells filled markers apart where they overlap, but bleaches a crowd.
    shape.fill = style.colour;
    shape.pen = points.size() > 300 ? std::nullopt : std::optional(Pen{kWhite, 0.4});
    size = radius + 0.4;
  }
  for (Path& path : shape.paths) {
    for (Point& point : path) point = {size * point.x, size * point.y};
  }
  drawing_.items.emplace_back(Marks{std::move(shape), size, std::move(points)});
}

void Canvas::rings(Path points, double radius) {
  if (points.empty()) return;
  // Hundreds of dark rings would hide the markers inside them.
  const Pen pen = points.size() > 200 ? Pen{grey(119), 0.35} : Pen{.width = radius > 6 ? 1 : 0.6};
  drawing_.items.emplace_back(
      Marks{{"support-vectors", {}, {}, pen, label_}, radius, std::move(points)});
}

void Canvas::text(Point at, std::string_view words, const Font& font, std::string exponent) {
  const double width =
      text_width(words, font.size) * (font.bold ? 1.1 : 1) + text_width(exponent, kRaisedSize);
  const double before = width * static_cast<int>(font.anchor) / 2;
  const double half = 0.7 * font.size;
  reach(font.upright ? Point{at.x - before, at.y - half} : Point{at.x - half, at.y + before});
  reach(font.upright ? Point{at.x - before + width, at.y + half}
                     : Point{at.x + half, at.y + before - width});
  drawing_.items.emplace_back(Text{at, printable(words), font, std::move(exponent)});
}

double Canvas::paragraph(Point at, std::string_view words, double width, const Font& font) {
  while (!words.empty()) {
    std::size_t end = words.size();
    while (text_width(words.substr(0, end), font.size) > width) {
      const std::size_t space = words.substr(0, end).rfind(' ');
      if (space == std::string_view::npos) break;
      end = space;
    }
    text(at, words.substr(0, end), font);
    words.remove_prefix(std::min(end + 1, words.size()));
    at.y += 1.35 * font.size;
  }
  return at.y;
}

Drawing Canvas::finish(std::string_view title) {
  drawing_.title = printable(title);
  drawing_.corner = {std::floor(low_.x - kBorder), std::floor(low_.y - kBorder)};
  drawing_.size = {std::ceil(high_.x - low_.x + 2 * kBorder),
                   std::ceil(high_.y - low_.y + 2 * kBorder)};
  return std::move(drawing_);
}

Point Frame::place(Point point) const {
  return {corner.x + width * ((point.x - x.low) / (x.high - x.low)),
          corner.y + height * ((y.high - point.y) / (y.high - y.low))};
}

std::vector<Tick> choose_ticks(const PlotAxis& axis, double count, Scale scale) {
  if (scale == Scale::logarithmic) return logarithmic_ticks(axis, count);
  const double rough = std::max((axis.high - axis.low) / count, scale == Scale::whole ? 1.0 : 0);
  const double decade = std::pow(10, std::floor(std::log10(rough)));
  const double step = decade * (rough > 7 * decade     ? 10
                                : rough > 3 * decade   ? 5
                                : rough > 1.4 * decade ? 2
                                                       : 1);
  const int last_digit = static_cast<int>(std::floor(std::log10(step) + 1e-9));
  const double size = std::max(std::abs(axis.low), std::abs(axis.high));
  const int digits = static_cast<int>(std::floor(std::log10(size))) - last_digit;
  std::vector<Tick> ticks;
  const double first = std::ceil(axis.low / step - 1e-9);
  for (int i = 0; i < 4 * count && first + i <= axis.high / step + 1e-9; ++i) {
    const double value = (first + i) * step + 0.0;
    const std::string label =
        digits < 4 && std::abs(last_digit) > 5
            ? fmt::format("{:.5g}", std::abs(value))
            : fmt::format("{:.{}f}", std::abs(value), std::max(0, -last_digit));
    ticks.push_back({value, value < 0 ? "−" + label : label});
  }
  return ticks;
}

void draw_x_axis(Canvas& canvas, const Frame& frame, std::span<const Tick> ticks) {
  for (const Tick& tick : ticks) {
    const double x = frame.place({tick.value, frame.y.low}).x;
    canvas.line({x, frame.bottom()}, {x, frame.bottom() + kTickLength}, {.width = kAxisWidth});
    canvas.text({x, frame.bottom() + (tick.exponent.empty() ? 14 : 16)}, tick.label,
                {Anchor::middle}, tick.exponent);
  }
  canvas.text({std::midpoint(frame.corner.x, frame.right()), frame.bottom() + 34},
              shorten(frame.x.name, frame.width), {Anchor::middle});
}

void draw_y_axis(Canvas& canvas, const Frame& frame, std::span<const Tick> ticks, bool on_right,
                 bool upright) {
  const auto out = [&](double by) { return on_right ? frame.right() + by : frame.corner.x - by; };
  for (const Tick& tick : ticks) {
    const double y = frame.place({frame.x.low, tick.value}).y;
    canvas.line({out(kTickLength), y}, {out(0), y}, {.width = kAxisWidth});
    canvas.text({out(7), y}, tick.label, {on_right ? Anchor::start : Anchor::end}, tick.exponent);
  }
  canvas.text({out(widest(ticks) + 22), std::midpoint(frame.corner.y, frame.bottom())},
              shorten(frame.y.name, frame.height + 30),
              {.anchor = Anchor::middle, .upright = upright});
}

void draw_axes(Canvas& canvas, const Frame& frame, Scales scales) {
  canvas.box(frame.corner, {frame.right(), frame.bottom()}, {}, Pen{.width = kAxisWidth});
  const double label = widest(choose_ticks(frame.x, 6, scales.x));
  const double room = scales.x == Scale::whole ? 8 + 2 * label : std::max(70.0, 30 + 1.5 * label);
  draw_x_axis(canvas, frame, choose_ticks(frame.x, frame.width / room, scales.x));
  if (frame.y.name.empty()) return;
  draw_y_axis(canvas, frame, choose_ticks(frame.y, std::max(4.0, frame.height / 65), scales.y));
}

Point Legend::add(std::string_view label) {
  if ((row_ + 1) * kLineHeight > frame_.height + 4) {
    left_ += kSymbolWidth + widest_ + 16;
    widest_ = 0;
    row_ = 0;
  }
  const Point middle{frame_.right() + 12 + left_ + kSymbolWidth / 2,
                     frame_.corner.y + (row_++ + 0.5) * kLineHeight};
  const std::string shown = shorten(label, kWidestLabel);
  canvas_.text({middle.x + kSymbolWidth / 2 + 5, middle.y}, shown);
  widest_ = std::max(widest_, text_width(shown));
  return middle;
}

Point Legend::add_line(std::string_view label, const Pen& pen) {
  const auto [x, y] = add(label);
  canvas_.line({x - kSymbolWidth / 2, y}, {x + kSymbolWidth / 2, y}, pen);
  return {x, y};
}

void draw_chart(Canvas& canvas, const Frame& frame, Scales scales, std::span<const Series> all,
                std::string_view role) {
  constexpr std::size_t kMostMarkedPoints = 30;
  draw_axes(canvas, frame, scales);
  Legend legend(canvas, frame);
  for (int k = 0; k < std::ssize(all); ++k) {
    Path points = frame.place(all[k].points);
    if (points.empty()) continue;
    const Pen pen = series_pen(k, 1.2);
    canvas.lines({points}, pen, role);
    if (!all[k].name.empty()) points.push_back(legend.add_line(all[k].name, pen));
    if (all[k].points.size() <= kMostMarkedPoints) canvas.markers(points, series_style(k), 3);
  }
}

Pen series_pen(int position, double width) {
  const std::vector<std::vector<double>> dashes{{}, {8, 3}, {2, 2.5}, {9, 3, 2, 3}, {4, 4}};
  return {series_style(position).colour, width, dashes[position % dashes.size()]};
}

}  // namespace twinplane::figure
