#pragma once

#include <span>

#include "twinplane/plot.hpp"

// Laying out a drawing: lines, markers, text, axes and legends.
namespace twinplane::figure {

/// A generous guess at the width of a line, since the reader's fonts are unknown.
double text_width(std::string_view text, double size = kFontSize);
/// `text`, with its middle left out if it is wider than `width`.
std::string shorten(std::string_view text, double width, double size = kFontSize);

/// `colour` mixed with white.
Colour tint(const Colour& colour, double strength);

/// The drawing grows to hold all that is put in it.
class Canvas {
 public:
  /// Gives its `label` to each shape that follows.
  void label(std::string_view name);
  void add(Shape shape);
  void lines(std::vector<Path> paths, const Pen& pen = {}, std::string_view role = {});
  void line(Point from, Point to, const Pen& pen = {}) { lines({Path{from, to}}, pen); }
  void box(Point corner, Point opposite, std::optional<Colour> fill, std::optional<Pen> pen = {});
  void markers(Path points, const SeriesStyle& style, double radius);
  void rings(Path points, double radius);
  /// `at` is level with the middle of the letters.
  void text(Point at, std::string_view words, const Font& font = {}, std::string exponent = {});
  /// Breaks at spaces. Returns the height of the line after the last.
  double paragraph(Point at, std::string_view words, double width, const Font& font);

  Drawing finish(std::string_view title);

 private:
  void reach(Point point);

  Drawing drawing_;
  std::string label_;
  Point low_;
  Point high_;
};

/// A rectangle of a canvas, and the two axes that it stands for.
struct Frame {
  Point corner;  ///< Top left.
  double width = 0;
  double height = 0;
  PlotAxis x;
  PlotAxis y;

  Point place(Point point) const;
  /// A path, or several.
  template <class Part>
  std::vector<Part> place(std::vector<Part> parts) const {
    for (Part& part : parts) part = place(std::move(part));
    return parts;
  }
  double right() const { return corner.x + width; }
  double bottom() const { return corner.y + height; }
};

struct Tick {
  double value = 0;
  std::string label;
  std::string exponent{};
};

enum class Scale : std::uint8_t {
  linear,
  whole,       ///< Ticks are whole numbers.
  logarithmic  ///< Coordinates are logarithms to the base 10.
};

struct Scales {
  Scale x = Scale::linear;
  Scale y = Scale::linear;
};

/// About `count` round values within the axis.
std::vector<Tick> choose_ticks(const PlotAxis& axis, double count, Scale scale = Scale::linear);

/// The ticks and the name of one axis.
void draw_x_axis(Canvas& canvas, const Frame& frame, std::span<const Tick> ticks);
void draw_y_axis(Canvas& canvas, const Frame& frame, std::span<const Tick> ticks,
                 bool on_right = false, bool upright = false);
/// The border and both axes. A y axis without a name is left bare.
void draw_axes(Canvas& canvas, const Frame& frame, Scales scales = {});

/// The height under a frame that `draw_axes` takes.
inline constexpr double kAxisDepth = 56;

/// Entries one under another, to the right of a frame, in as many columns as they need.
class Legend {
 public:
  Legend(Canvas& canvas, const Frame& frame) : canvas_(canvas), frame_(frame) {}

  /// Writes the label, and returns the middle of the space for its symbol.
  Point add(std::string_view label);
  Point add_line(std::string_view label, const Pen& pen);

 private:
  Canvas& canvas_;
  const Frame& frame_;
  double left_ = 0;
  double widest_ = 0;
  int row_ = 0;
};

struct Series {
  std::string name;  ///< For the legend; may be empty.
  Path points;
};

/// Axes, and a line for each series, with markers if its points are few.
void draw_chart(Canvas& canvas, const Frame& frame, Scales scales, std::span<const Series> all,
                std::string_view role);

/// The line that joins the markers of a series.
Pen series_pen(int position, double width);

}  // namespace twinplane::figure
