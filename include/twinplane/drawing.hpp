#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace twinplane {

struct Point {
  double x = 0;
  double y = 0;
};

using Path = std::vector<Point>;
using Colour = std::array<int, 3>;  ///< Red, green and blue, up to 255.

enum class FigureFormat : std::uint8_t { svg, pdf, png };

/// What the name's ending says; SVG if it has none. Throws `OptionError` at any other ending.
FigureFormat figure_format(const std::filesystem::path& path);

// A laid-out figure as plain data, from which every format is written. Lengths are pixels, and
// places count from the top left.
namespace figure {

inline constexpr double kFontSize = 12;
/// Of an exponent.
inline constexpr double kRaisedSize = 9;
inline constexpr double kRaisedBy = 5;
inline constexpr double kHaloWidth = 3;

constexpr Colour grey(int level) { return {level, level, level}; }
inline constexpr Colour kWhite = grey(255);
inline constexpr Colour kInk = grey(34);

struct Pen {
  Colour colour = kInk;
  double width = 1;
  std::vector<double> dashes{};  ///< Lengths, on and off in turn.
};

/// Paths, filled by the even-odd rule.
struct Shape {
  std::string_view role;  ///< Its class in SVG, for whoever restyles the figure.
  std::vector<Path> paths;
  std::optional<Colour> fill{};
  std::optional<Pen> pen{};
  std::string label{};  ///< What a legend would call it.
};

/// One small shape, repeated about each of `centres`. Without paths, it is a circle.
struct Marks {
  Shape shape;
  double radius = 0;
  Path centres;
};

enum class Anchor : std::uint8_t { start, middle, end };

struct Font {
  Anchor anchor = Anchor::start;
  double size = kFontSize;
  Colour colour = kInk;
  bool bold = false;
  bool upright = true;  ///< Off: read from bottom to top.
  bool halo = false;
};

struct Text {
  Point at;           ///< Level with the middle of the letters.
  std::string words;  ///< Printable.
  Font font;
  std::string exponent{};

  double baseline() const { return at.y + 0.35 * font.size; }
};

struct Drawing {
  std::string title;  ///< What a screen reader says.
  Point corner;
  Point size;
  std::vector<std::variant<Shape, Marks, Text>> items;  ///< From back to front.
};

/// The bytes of a file. SVG has no ids, styles or scripts, so that any number can stand in one
/// page. The others throw `FileError` if the module that writes them cannot be loaded.
std::string render(const Drawing& drawing, FigureFormat format);
bool can_render(FigureFormat format);

}  // namespace figure
}  // namespace twinplane
