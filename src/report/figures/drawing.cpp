#include "twinplane/drawing.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "platform/module.hpp"
#include "twinplane/error.hpp"
#include "twinplane/terminal_text.hpp"
#include "twinplane/text.hpp"

namespace twinplane {
namespace figure {
namespace {

/// To a tenth of a pixel.
double px(double value) { return std::round(10 * value) / 10 + 0.0; }

std::string hex(const Colour& colour) { return fmt::format("#{:02x}", fmt::join(colour, "")); }

std::string path_element(const Shape& shape, std::string_view rule, std::string_view data) {
  std::string element =
      shape.role.empty() ? "<path" : fmt::format(R"(<path class="{}")", shape.role);
  element +=
      shape.fill ? fmt::format(R"( fill="{}"{})", hex(*shape.fill), rule) : R"( fill="none")";
  if (const std::optional<Pen>& pen = shape.pen) {
    element += fmt::format(R"( stroke="{}" stroke-width="{:.3g}")", hex(pen->colour), pen->width);
    if (!pen->dashes.empty()) {
      element += fmt::format(R"( stroke-dasharray="{}")", fmt::join(pen->dashes, " "));
    }
  }
  return fmt::format("{} d=\"{}\"/>\n", element, data);
}

std::string svg_element(const Shape& shape) {
  std::string data;
  for (const Path& path : shape.paths) {
    for (const Point& point : path) {
      data += fmt::format("{}{} {}", &point == path.data() ? 'M' : 'L', px(point.x), px(point.y));
    }
  }
  return path_element(shape, R"( fill-rule="evenodd")", data);
}

std::string svg_element(const Marks& marks) {
  const double radius = px(marks.radius);
  std::string steps =
      marks.shape.paths.empty()
          ? fmt::format("m-{0} 0a{0} {0} 0 1 0 {1} 0a{0} {0} 0 1 0-{1} 0", radius, 2 * radius)
          : "";
  Point last;
  for (const Path& path : marks.shape.paths) {
    for (const Point& point : path) {
      steps += fmt::format("{}{} {}", &point == path.data() ? 'm' : 'l',
                           px(px(point.x) - px(last.x)), px(px(point.y) - px(last.y)));
      last = point;
    }
  }
  if (marks.shape.fill) steps += 'z';
  std::string data;
  for (const Point& at : marks.centres) data += fmt::format("M{} {}{}", px(at.x), px(at.y), steps);
  return path_element(marks.shape, "", data);
}

std::string svg_element(const Text& text) {
  const Font& font = text.font;
  std::string element = fmt::format(R"(<text x="{}" y="{}")", px(text.at.x), px(text.baseline()));
  const auto add = [&](bool wanted, std::string_view name, const auto& value) {
    if (wanted) element += fmt::format(R"( {}="{}")", name, value);
  };
  add(font.anchor != Anchor::start, "text-anchor", font.anchor == Anchor::end ? "end" : "middle");
  add(font.size != kFontSize, "font-size", font.size);
  add(font.colour != kInk, "fill", hex(font.colour));
  add(font.bold, "font-weight", "bold");
  add(!font.upright, "transform", fmt::format("rotate(-90 {} {})", px(text.at.x), px(text.at.y)));
  add(font.halo, "stroke", hex(kWhite));
  add(font.halo, "stroke-width", kHaloWidth);
  add(font.halo, "paint-order", "stroke");
  element += '>' + as_markup(text.words);
  if (!text.exponent.empty()) {
    element += fmt::format(R"(<tspan dy="-{}" font-size="{}">{}</tspan>)", kRaisedBy, kRaisedSize,
                           text.exponent);
  }
  return element + "</text>\n";
}

std::string to_svg(const Drawing& drawing) {
  const auto element = [](const auto& item) {
    return std::visit([](const auto& one) { return svg_element(one); }, item);
  };
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{2}" height="{3}" viewBox="{0} {1} {2} {3}")"
      R"( role="img" font-family="Helvetica, Arial, sans-serif" font-size="{4}" fill="{5}")"
      R"( stroke-linejoin="round">
<title>{6}</title>
<rect x="{0}" y="{1}" width="{2}" height="{3}" fill="#fff"/>
{7}</svg>
)",
      drawing.corner.x, drawing.corner.y, drawing.size.x, drawing.size.y, kFontSize, hex(kInk),
      as_markup(drawing.title), joined(drawing.items, "", element));
}

const LoadedModule& cairo_module() {
  static const LoadedModule module = load_module("twinplane_cairo");
  return module;
}

}  // namespace

bool can_render(FigureFormat format) {
  return format == FigureFormat::svg || cairo_module().symbol != nullptr;
}

std::string render(const Drawing& drawing, FigureFormat format) {
  if (format == FigureFormat::svg) return to_svg(drawing);
  if (!can_render(format)) {
    throw FileError(
        fmt::format("the writer of PDF and PNG did not load: {}. Install Cairo, or write SVG",
                    cairo_module().failure));
  }
  // The module offers a function like this one, whose result is empty if it failed.
  std::string bytes =
      (*static_cast<const decltype(&render)*>(cairo_module().symbol))(drawing, format);
  if (bytes.empty()) throw FileError("Cairo could not draw the figure; write SVG");
  return bytes;
}

}  // namespace figure

FigureFormat figure_format(const std::filesystem::path& path) {
  const std::string ending = lower_case(path.extension().string());
  if (ending.empty() || ending == ".svg") return FigureFormat::svg;
  if (ending == ".pdf") return FigureFormat::pdf;
  if (ending == ".png") return FigureFormat::png;
  throw OptionError(
      fmt::format("a figure is SVG, PDF or PNG, so end {} in .svg, .pdf or .png", path.string()));
}

}  // namespace twinplane
