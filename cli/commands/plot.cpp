#include "twinplane/plot.hpp"

#include <fmt/format.h>

#include "commands/commands.hpp"
#include "platform/output_file.hpp"
#include "twinplane/error.hpp"

namespace twinplane::cli {
namespace {

void run_plot(const Arguments& arguments, Console& console) {
  const std::string output = arguments.text("output");
  const std::vector inputs{arguments.text("MODEL"), arguments.text("DATA")};
  check_outputs({output}, inputs);
  if (output.empty()) throw OptionError("plot needs a file to write, as in -o picture.svg");
  const FigureFormat format = figure_format(output);
  PlotOptions options{.columns = arguments.list("columns")};
  options.max_points = arguments.whole_number("points").value_or(options.max_points);

  const Model model = load(inputs[0]);
  std::optional<Dataset> data;
  if (arguments.has("DATA")) {
    data = read_for(model, inputs[1], read_options(arguments), console.run);
    for (const std::string& note : data->notes) console.note(note);
  }
  PlotGeometry picture = plot_geometry(model, data ? &*data : nullptr, options, console.run);
  if (arguments.has("title")) picture.title = arguments.text("title");
  write_file(output, render(picture, format));
  if (output != "-") console.note("wrote " + output);
}

}  // namespace

Command plot_command() {
  FlagGroup running = run_flags(false);
  std::erase_if(running.flags, [](const Flag& flag) { return flag.name == "json"; });
  return {"plot",
          "draw a model",
          "Draws the rows by class and the decision regions, with an SVM's margins and support "
          "vectors, a twin model's planes, or a perceptron's epochs. Of more than two features it "
          "draws a slice. A regression is drawn as a curve with its tube along one column, or else "
          "as predicted against true values.",
          {{"MODEL", "a model that train or tune wrote"},
           {"DATA", "the rows to draw, or - for standard input", true}},
          {{"Picture",
            {{"output", "FILE",
              "The file to write: .svg, .pdf or .png. - is SVG on standard output.", 'o'},
             {"columns", "A,B",
              "The two columns of the slice, by name or by number from 1. By default, the first "
              "two principal components. A regression takes one."},
             {"points", "N",
              fmt::format("About the most rows to draw; of more, a sample. Default: {}.",
                          PlotOptions().max_points)},
             {"title", "TEXT", "The heading. By default, the method and its kernel."}}},
           format_flags(),
           running},
          {"twinplane plot wine.model wine.csv -o wine.svg",
           "twinplane plot wine.model wine.csv --columns alcohol,flavanoids -o slice.pdf",
           "twinplane plot houses.model houses.csv --columns area -o curve.png"},
          run_plot};
}

}  // namespace twinplane::cli
