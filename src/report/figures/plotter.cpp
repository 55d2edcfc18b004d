#include "report/figures/plotter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "compute/linalg.hpp"
#include "compute/parallel.hpp"
#include "compute/random.hpp"
#include "compute/row_loops.hpp"
#include "data/scaled_rows.hpp"
#include "data/spelling.hpp"
#include "models/model_data.hpp"
#include "models/predictor.hpp"
#include "solvers/eigen/lanczos.hpp"
#include "twinplane/error.hpp"
#include "twinplane/text.hpp"

namespace twinplane {
namespace {

using Vector = std::vector<double>;

/// Each row's product with `vector`, less that of `origin`.
Vector scores_along(const Rows& rows, const Vector& origin, const Vector& vector) {
  Vector scores(row_count(rows));
  row_loops::products(rows_view(rows), index_range(0, row_count(rows)), vector.data(),
                      -linalg::dot(origin, vector), nullptr, scores.data());
  return scores;
}

/// The mean of the rows, each times its factor.
Vector mean_row(const Rows& rows, Vector factors, Index features) {
  Vector mean(features);
  for (double& factor : factors) factor /= factors.size();
  row_loops::accumulate(rows_view(rows), index_range(0, row_count(rows)), factors.data(),
                        mean.data());
  return mean;
}

/// The direction of most variance at right angles to the unit `other`, which may be zero.
Eigenpair principal_component(Context& context, const Rows& rows, const Vector& mean,
                              const Vector& other) {
  const auto apart = [&](Vector vector) {
    linalg::add_scaled(-linalg::dot(vector, other), other, vector);
    return vector;
  };
  Eigenpair top = top_eigenpair(context, std::ssize(mean), [&](std::span<const double> vector) {
    const Vector scores = scores_along(rows, mean, apart({vector.begin(), vector.end()}));
    Vector product = mean_row(rows, scores, std::ssize(mean));
    // The scores add up to 0 but for rounding, which a large mean would magnify.
    linalg::add_scaled(-std::reduce(scores.begin(), scores.end()) / scores.size(), mean, product);
    return apart(product);
  });
  // Where no variance is left, any direction is found.
  Vector& unit = top.vector = apart(top.vector);
  const double sign = std::ranges::max(unit) < -std::ranges::min(unit) ? -1 : 1;
  const double factor = sign / std::sqrt(std::max(linalg::dot(unit, unit), 1e-300));
  for (double& value : unit) value *= factor;
  return top;
}

const Rows& own_rows(const Fit& fit) {
  return row_count(fit.support.vectors) > 0 ? fit.support.vectors : fit.planes.basis;
}

/// Enough scaled rows to tell the mean and the principal components by.
SparseMatrix typical_rows(Context& context, const ModelData& model, const Dataset* data) {
  const Index features = model.preprocessor.features();
  const Preprocessor as_is = identity_preprocessor(features);
  const MatrixView x = data != nullptr ? data->x : view_of(own_rows(model.fit));
  if (x.rows() == 0) return {};
  const Index count = std::clamp<Index>(2'000'000 / features, 500, 20'000);
  return ScaledRows(x, data != nullptr ? model.preprocessor : as_is)
      .sparse(context, sample_of(index_range(0, x.rows()), count));
}

/// One for each scaled feature, which of wide sparse rows are only the columns in use.
std::vector<std::string> scaled_feature_names(const Model& model) {
  const std::vector<std::int32_t>& used = model.data().preprocessor.used;
  if (used.empty()) return model.feature_names();
  std::vector<std::string> names;
  for (const Index input : used) {
    const bool is_named = !model.schema().columns.empty();
    names.push_back(is_named ? model.schema().columns[input].name
                             : fmt::format("column {}", input + 1));
  }
  names.emplace_back("the unused columns");
  return names;
}

Index find_feature(const Model& model, std::span<const std::string> names,
                   const std::string& column) {
  const CategoryCodes codes(names);
  if (const int named = codes.find(column); named >= 0) return named;
  if (const int numbered = codes.find("column " + column); numbered >= 0) return numbered;
  const std::vector<ColumnEncoding>& encodings = model.data().preprocessor.encodings;
  for (Index input = 0; input < std::ssize(model.schema().columns); ++input) {
    const Column& own = model.schema().columns[input];
    const Index number = (own.position < 0 ? input : own.position) + 1;
    if (own.name != column && std::to_string(number) != column) continue;
    if (!model.data().preprocessor.used.empty()) break;
    const Index first = encodings.empty() ? input : encodings[input].first_feature;
    if (!own.is_text()) return first;
    throw OptionError(fmt::format("the column '{}' holds text; draw one of its categories, as '{}'",
                                  column, names[first]));
  }
  throw OptionError(
      fmt::format("the model has no column '{}'; choose {}", column, join_words(names, "or")));
}

}  // namespace

std::vector<Index> sample_of(std::vector<Index> rows, Index count) {
  if (std::ssize(rows) <= count) return rows;
  Random(0).shuffle(rows);
  rows.resize(count);
  std::ranges::sort(rows);
  return rows;
}

Plotter::Plotter(const PlotRequest& request, int dimensions)
    : PlotRequest(request), dimensions_(dimensions) {
  const std::vector<std::string>& columns = options.columns;
  if (model.data().fit.planes.kernel.row().is_precomputed()) {
    throw OptionError("a model with a precomputed kernel knows no features, so has no picture");
  }
  if (!columns.empty() && std::ssize(columns) != dimensions) {
    throw OptionError(fmt::format(
        "{}, not {}",
        dimensions == 1 ? "a regression is drawn along one column" : "a picture has two columns",
        columns.size()));
  }
  const Rows rows = typical_rows(context, model.data(), data);
  origin_ = mean_row(rows, Vector(row_count(rows), 1), model.data().preprocessor.features());
  // A model is the same all along an axis that is left as it is here.
  axes_.fill({.unit = Vector(origin_.size()), .factor = 0});
  const bool has_components = columns.empty() && !is_whole() && row_count(rows) >= 3;
  has_components ? follow_components(rows) : follow_features();
  own_points = project_scaled(own_rows(model.data().fit));
  if (is_whole()) return;
  const std::string whose = data != nullptr ? "rows" : "model's own rows";
  const char* components = dimensions == 1 ? "first principal component" : "principal components";
  picture.slice = "A slice of " +
                  counted(std::max(model.features(), std::ssize(origin_)), "feature") + ", " +
                  (has_components        ? fmt::format("along the {} of the {}", components, whose)
                   : row_count(rows) > 0 ? "with the others at their means over the " + whose
                                         : "with the others at the zero of their scaling");
}

void Plotter::follow_features() {
  const Preprocessor& preprocessor = model.data().preprocessor;
  const std::vector<std::string> names = scaled_feature_names(model);
  for (Index axis = 0; axis < std::min<Index>(dimensions_, std::ssize(names)); ++axis) {
    const Index j =
        options.columns.empty() ? axis : find_feature(model, names, options.columns[axis]);
    if (axes_[0].unit[j] != 0) throw OptionError("a picture needs two different columns");
    axes_[axis].unit[j] = 1;
    axes_[axis].factor = preprocessor.factors[j];
    axes_[axis].centre = preprocessor.shifts[j] + origin_[j] / preprocessor.factors[j];
    (axis == 0 ? picture.x : picture.y).name = names[j];
  }
}

void Plotter::follow_components(const Rows& rows) {
  double total = 0;
  for (const double value : std::get<SparseMatrix>(rows).values)
    total += value * value / row_count(rows);
  total -= linalg::dot(origin_, origin_);
  Vector other(origin_.size());
  for (int axis = 0; axis < dimensions_; ++axis) {
    const Eigenpair top = principal_component(context, rows, origin_, other);
    // Rows on a line differ across it only by rounding, which is not worth an axis.
    other = axis == 0 || top.value > 1e-12 * total ? top.vector : Vector(origin_.size());
    const double share = total > 0 ? 100 * std::clamp(top.value / total, 0.0, 1.0) : 0;
    axes_[axis] = {other};
    PlotAxis& shown = axis == 0 ? picture.x : picture.y;
    shown.name = fmt::format("principal component {} ({:.0f}% of the variance)", axis + 1, share);
    shown.short_name = fmt::format("PC {} ({:.0f}%)", axis + 1, share);
  }
}

Point Plotter::place(double first, double second) const {
  return {axes_[0].centre + first / axes_[0].factor,
          axes_[1].factor == 0 ? 0 : axes_[1].centre + second / axes_[1].factor};
}

Path Plotter::project_scaled(const Rows& rows) const {
  Path points(row_count(rows));
  std::ranges::transform(scores_along(rows, origin_, axes_[0].unit),
                         scores_along(rows, origin_, axes_[1].unit), points.begin(),
                         std::bind_front(&Plotter::place, this));
  return points;
}

Path Plotter::project(std::span<const Index> rows) const {
  return project_scaled(ScaledRows(data->x, model.data().preprocessor).sparse(context, rows));
}

Path Plotter::usual_extent() const {
  if (model.settings().word("scale") == "minmax") return {place(0, 0), place(1, 1)};
  return {place(-3, -3), place(3, 3)};
}

Matrix Plotter::values_at(const Model& drawn, std::span<const Point> offsets) const {
  const Index features = std::ssize(origin_);
  const Preprocessor as_is = identity_preprocessor(features);
  const double least = drawn.data().fit.planes.kernel.row().needs_non_negative() ? 0 : -HUGE_VAL;
  const Predictor& predictor = drawn.predictor();
  Matrix values(std::ssize(offsets), drawn.data().fit.planes.count());
  const Index block = std::clamp<Index>((1 << 20) / features, 1, 256);
  parallel_chunks(context, values.rows(), block, [&](Index begin, Index end, int) {
    Matrix rows(end - begin, features);
    for (Index row = 0; row < rows.rows(); ++row) {
      const auto [u, v] = offsets[begin + row];
      for (Index j = 0; j < features; ++j) {
        rows(row, j) = std::max(least, origin_[j] + u * axes_[0].unit[j] + v * axes_[1].unit[j]);
      }
    }
    const ScaledRows scaled(rows, as_is);
    const Matrix part = predictor.plane_values(context, scaled, scaled.source_rows());
    std::copy_n(part.data(), part.size(), values.row(begin).data());
  });
  return values;
}

Matrix Plotter::plane_values(const Model& drawn, std::span<const Point> points) const {
  Path offsets;
  for (const auto [x, y] : points) {
    offsets.push_back(
        {(x - axes_[0].centre) * axes_[0].factor, (y - axes_[1].centre) * axes_[1].factor});
  }
  if (!drawn.data().fit.planes.kernel.row().is_linear()) return values_at(drawn, offsets);
  // Three points fix flat planes, however many features they have.
  const Matrix at = values_at(drawn, Path{{0, 0}, {1, 0}, {0, 1}});
  Matrix values(std::ssize(points), at.cols());
  for (Index row = 0; row < values.rows(); ++row) {
    const auto [u, v] = offsets[row];
    for (Index p = 0; p < at.cols(); ++p) {
      values(row, p) = at(0, p) + u * (at(1, p) - at(0, p)) + v * (at(2, p) - at(0, p));
    }
  }
  return values;
}

Point Plotter::gradient() const {
  const Matrix at = values_at(model, Path{{0, 0}, {1, 0}, {0, 1}});
  return {(at(1, 0) - at(0, 0)) * axes_[0].factor, (at(2, 0) - at(0, 0)) * axes_[1].factor};
}

void Plotter::caption_sample(Index drawn) const {
  if (drawn == data->x.rows()) return;
  caption("Drawn: " + counted(drawn, "row") + " at random, of " + counted(data->x.rows(), "row") +
          '.');
}

}  // namespace twinplane
