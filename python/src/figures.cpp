#include "arrays.hpp"
#include "call.hpp"
#include "twinplane/plot.hpp"
#include "twinplane/terminal_text.hpp"

namespace twinplane::python {
namespace {

auto points_of(const Path& path) {
  std::vector<double> numbers;
  for (const auto [x, y] : path) numbers.insert(numbers.end(), {x, y});
  return adopt(std::move(numbers), {path.size(), 2});
}

nb::dict item_of(const figure::Shape& shape) {
  const figure::Pen pen = shape.pen.value_or(figure::Pen{.width = 0});
  return make_dict("label"_a = shape.label, "paths"_a = make_list(shape.paths, points_of),
                   "fill"_a = shape.fill, "colour"_a = pen.colour, "width"_a = pen.width,
                   "dashes"_a = pen.dashes);
}

nb::dict item_of(const figure::Marks& marks) {
  nb::dict item = item_of(marks.shape);
  item.update(make_dict("radius"_a = marks.radius, "centres"_a = points_of(marks.centres)));
  return item;
}

nb::dict item_of(const figure::Text& text) {
  return make_dict("at"_a = std::array{text.at.x, text.at.y}, "words"_a = text.words,
                   "size"_a = text.font.size);
}

nb::dict contents_of(const PlotGeometry& picture) {
  const figure::Drawing drawing = draw_contents(picture);
  const nb::list items = make_list(drawing.items, [](const auto& item) {
    return std::visit([](const auto& one) { return item_of(one); }, item);
  });
  const auto axis = [](const PlotAxis& one) {
    return std::tuple(printable(one.name), one.low, one.high);
  };
  return make_dict("title"_a = drawing.title, "x"_a = axis(picture.x), "y"_a = axis(picture.y),
                   "equal_scales"_a = picture.equal_scales, "items"_a = items);
}

}  // namespace

void bind_figures(nb::module_& module) {
  nb::class_<figure::Drawing>(module, "Drawing")
      .def("render", [](const figure::Drawing& self, const std::filesystem::path& name) {
        const std::string bytes = render(self, figure_format(name));
        return nb::bytes(bytes.data(), bytes.size());
      });
  nb::class_<PlotGeometry>(module, "Picture")
      .def_rw("title", &PlotGeometry::title)
      .def("draw", draw)
      .def("contents", contents_of);
  module.def("plot", [](const Model& model, std::optional<const Dataset*> data,
                        const std::vector<std::string>& columns, std::optional<Index> points,
                        const Run& run) {
    const PlotOptions options{columns, points.value_or(PlotOptions().max_points)};
    return without_gil(run, plot_geometry, model, data.value_or(nullptr), options);
  });
}

}  // namespace twinplane::python
