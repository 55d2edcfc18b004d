#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/scaled_rows.hpp"
#include "models/model_data.hpp"
#include "report/figures/plotter.hpp"
#include "twinplane/error.hpp"
#include "twinplane/text.hpp"

namespace twinplane {

void choose_range(std::span<const Point> points, double Point::* coordinate, PlotAxis& axis) {
  constexpr double kPadding = 0.06;
  const auto [least, most] = std::ranges::minmax(points, {}, coordinate);
  const double low = least.*coordinate;
  const double high = most.*coordinate;
  const double size = std::max(std::abs(low), std::abs(high));
  if (!std::isfinite(4 * size)) throw DataError("the rows' values are too large to draw");
  const double pad = high - low > 1e-12 * size ? kPadding * (high - low) : std::max(size / 2, 1.0);
  axis.low = low - pad;
  axis.high = high + pad;
}

PlotGeometry plot_geometry(const Model& model, const Dataset* data, const PlotOptions& options,
                           const RunOptions& run) {
  if (options.max_points < 1) throw OptionError("the number of points to draw must be 1 or more");
  if (data != nullptr) {
    if (data->x.rows() == 0 || data->x.cols() != model.features()) {
      throw DataError(fmt::format("there are {} of {} features to draw, and the model takes {}",
                                  counted(data->x.rows(), "row"), data->x.cols(),
                                  model.features()));
    }
    require_finite(data->x, 0, data->x.rows(), model.data().preprocessor.allows_missing);
  }
  const std::string& method = model.settings().method();
  PlotGeometry picture{method.starts_with("sklearn-") ? method.substr(8) : method};
  if (const std::string_view kernel = model.settings().word("kernel"); !kernel.empty()) {
    picture.title += fmt::format(", {} kernel", kernel == "rbf" ? "RBF" : kernel);
  }
  Context context(run);
  const PlotRequest request{context, model, data, options, picture};
  switch (model.task()) {
    case Task::classify:
    case Task::novelty:
      draw_regions(request);
      break;
    case Task::regress:
      draw_regression(request);
      break;
  }
  return picture;
}

SeriesStyle series_style(int position) {
  // Okabe and Ito's colours, with the yellow darkened to show on white.
  constexpr std::array<Colour, 8> kColours{{{0, 114, 178},
                                            {230, 159, 0},
                                            {0, 158, 115},
                                            {204, 121, 167},
                                            {40, 40, 40},
                                            {86, 180, 233},
                                            {213, 94, 0},
                                            {170, 160, 30}}};
  constexpr int kMarkers = 7;
  return {kColours[position % kColours.size()], static_cast<Marker>(position % kMarkers),
          position % 2 == 0};
}

std::string_view role_name(CurveRole role) {
  constexpr std::array kNames{"boundary",   "margin", "plane", "epoch",
                              "prediction", "tube",   "exact"};
  return kNames.at(static_cast<int>(role));
}

Path error_curve(std::span<const Epoch> history) {
  constexpr Index kMostDrawnEpochs = 400;
  const Index epochs = std::ssize(history);
  Path curve;
  for (Index at = 0; at < epochs; ++at) {
    if (at % (epochs / kMostDrawnEpochs + 1) != 0 && at + 1 < epochs) continue;
    curve.push_back({at + 1.0, 100 * history[at].error_rate});
  }
  return curve;
}

}  // namespace twinplane
