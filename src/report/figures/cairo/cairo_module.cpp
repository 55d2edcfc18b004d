// Writes drawings as PDF and PNG. Cairo and its fonts are slow to load, so this is a module.
#include <cairo-pdf.h>

#include <memory>
#include <mutex>
#include <numbers>

#include "report/figures/cairo/fonts.hpp"
#include "twinplane/drawing.hpp"

namespace twinplane::figure {
namespace {

constexpr double kPointsPerPixel = 0.75;
constexpr double kDotsPerPixel = 2;

template <class T>
std::unique_ptr<T, void (*)(T*)> own(T* object, void (*destroy)(T*)) {
  return {object, destroy};
}

cairo_status_t append(void* bytes, const unsigned char* data, unsigned size) {
  static_cast<std::string*>(bytes)->append(reinterpret_cast<const char*>(data), size);
  return CAIRO_STATUS_SUCCESS;
}

void use_colour(cairo_t* cairo, const Colour& colour) {
  cairo_set_source_rgb(cairo, colour[0] / 255.0, colour[1] / 255.0, colour[2] / 255.0);
}

void trace(cairo_t* cairo, const std::vector<Path>& paths, Point origin, bool closed) {
  for (const Path& path : paths) {
    cairo_new_sub_path(cairo);
    for (const Point& point : path) cairo_line_to(cairo, origin.x + point.x, origin.y + point.y);
    if (closed) cairo_close_path(cairo);
  }
}

void fill_and_stroke(cairo_t* cairo, const Shape& shape) {
  if (shape.fill) {
    use_colour(cairo, *shape.fill);
    cairo_fill_preserve(cairo);
  }
  if (const std::optional<Pen>& pen = shape.pen) {
    use_colour(cairo, pen->colour);
    cairo_set_line_width(cairo, pen->width);
    cairo_set_dash(cairo, pen->dashes.data(), static_cast<int>(pen->dashes.size()), 0);
    cairo_stroke(cairo);
  }
  cairo_new_path(cairo);
}

void paint(cairo_t* cairo, const Shape& shape) {
  cairo_set_fill_rule(cairo, CAIRO_FILL_RULE_EVEN_ODD);
  trace(cairo, shape.paths, {}, false);
  fill_and_stroke(cairo, shape);
}

void paint(cairo_t* cairo, const Marks& marks) {
  for (const Point& at : marks.centres) {
    if (marks.shape.paths.empty()) {
      cairo_new_sub_path(cairo);
      cairo_arc(cairo, at.x, at.y, marks.radius, 0, 2 * std::numbers::pi);
    }
    trace(cairo, marks.shape.paths, at, marks.shape.fill.has_value());
  }
  fill_and_stroke(cairo, marks.shape);
}

void paint(cairo_t* cairo, const Text& text) {
  cairo_set_font_face(cairo, font_for(text.words + text.exponent, text.font.bold));
  const auto width_of = [&](const std::string& words, double size) {
    cairo_text_extents_t extents{};
    cairo_set_font_size(cairo, size);
    cairo_text_extents(cairo, words.c_str(), &extents);
    return extents.x_advance;
  };
  const double raised = width_of(text.exponent, kRaisedSize);
  const double width = raised + width_of(text.words, text.font.size);
  const Point start{-width * static_cast<int>(text.font.anchor) / 2, text.baseline() - text.at.y};
  cairo_translate(cairo, text.at.x, text.at.y);
  if (!text.font.upright) cairo_rotate(cairo, -std::numbers::pi / 2);
  if (text.font.halo) {
    cairo_move_to(cairo, start.x, start.y);
    cairo_text_path(cairo, text.words.c_str());
    fill_and_stroke(cairo, {{}, {}, {}, Pen{kWhite, kHaloWidth}});
  }
  use_colour(cairo, text.font.colour);
  cairo_move_to(cairo, start.x, start.y);
  cairo_show_text(cairo, text.words.c_str());
  cairo_rel_move_to(cairo, 0, -kRaisedBy);
  cairo_set_font_size(cairo, kRaisedSize);
  cairo_show_text(cairo, text.exponent.c_str());
  cairo_new_path(cairo);
}

bool paint_all(cairo_surface_t* surface, const Drawing& drawing, double scale) {
  const auto owner = own(cairo_create(surface), cairo_destroy);
  cairo_t* cairo = owner.get();
  use_colour(cairo, kWhite);
  cairo_paint(cairo);
  cairo_scale(cairo, scale, scale);
  cairo_translate(cairo, -drawing.corner.x, -drawing.corner.y);
  cairo_set_line_join(cairo, CAIRO_LINE_JOIN_ROUND);
  // Letters keep the places that they have in the other formats, and take no coloured fringes.
  const auto options = own(cairo_font_options_create(), cairo_font_options_destroy);
  cairo_font_options_set_hint_metrics(options.get(), CAIRO_HINT_METRICS_OFF);
  cairo_font_options_set_antialias(options.get(), CAIRO_ANTIALIAS_GRAY);
  cairo_set_font_options(cairo, options.get());
  for (const auto& item : drawing.items) {
    cairo_save(cairo);
    std::visit([&](const auto& one) { paint(cairo, one); }, item);
    cairo_restore(cairo);
  }
  return cairo_status(cairo) == CAIRO_STATUS_SUCCESS;
}

std::string render_with_cairo(const Drawing& drawing, FigureFormat format) {
  static std::mutex fonts_mutex;
  const std::scoped_lock lock(fonts_mutex);
  const bool is_pdf = format == FigureFormat::pdf;
  const double scale = is_pdf ? kPointsPerPixel : kDotsPerPixel;
  const Point size{scale * drawing.size.x, scale * drawing.size.y};
  std::string bytes;
  const auto surface =
      own(is_pdf ? cairo_pdf_surface_create_for_stream(append, &bytes, size.x, size.y)
                 : cairo_image_surface_create(CAIRO_FORMAT_RGB24, size.x, size.y),
          cairo_surface_destroy);
  if (is_pdf) {
    // The newest version that pdflatex includes without complaint.
    cairo_pdf_surface_restrict_to_version(surface.get(), CAIRO_PDF_VERSION_1_5);
    cairo_pdf_surface_set_metadata(surface.get(), CAIRO_PDF_METADATA_TITLE, drawing.title.c_str());
  }
  const bool is_painted = paint_all(surface.get(), drawing, scale);
  if (!is_pdf) cairo_surface_write_to_png_stream(surface.get(), append, &bytes);
  cairo_surface_finish(surface.get());
  return is_painted ? bytes : std::string();
}

}  // namespace
}  // namespace twinplane::figure

extern "C" const auto twinplane_cairo = &twinplane::figure::render_with_cairo;
