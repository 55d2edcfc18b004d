#include "results.hpp"

#include <algorithm>
#include <map>

#include "twinplane/active_options.hpp"
#include "twinplane/model_file.hpp"
#include "twinplane/model_parts.hpp"
#include "twinplane/option_table.hpp"
#include "twinplane/terminal_text.hpp"

namespace twinplane::mex {
namespace {

// Models

/// The method and its active options, as a call takes them back.
Options call_options(const Settings& settings) {
  Options options = active_options(settings);
  options.emplace(options.begin(), "method", settings.method());
  return options;
}

/// A column for each plane. A regression's are in the units of its target.
mxArray* make_alphas(const Model& model) {
  std::vector<double> rows, planes, alphas;
  double plane = 0;
  for (const PlaneDuals& duals : model.support().planes) {
    for (const Index position : duals.support) rows.push_back(position + 1.0);
    for (const double alpha : duals.alphas) alphas.push_back(model.target_unit() * alpha);
    planes.resize(rows.size(), ++plane);
  }
  return call_host("sparse", {make(rows), make(planes), make(alphas),
                              make(model.support().rows.size()), make(plane)});
}

Fields describe_problem(const SolveReport& solved) {
  const std::vector<Epoch>& epochs = solved.history;
  return {{"problem", solved.problem},
          {"solver", solved.solver},
          {"stop", to_string(solved.stop)},
          {"iterations", solved.iterations},
          {"objective", solved.objective},
          {"gap", solved.gap},
          {"history", epochs.empty() ? make_empty()
                                     : make_columns(epochs, &Epoch::updates, &Epoch::error_rate)}};
}

Fields describe_report(const Report& report) {
  return {{"problems", make_structs(report.problems, describe_problem)},
          {"choices", report.choices},
          {"plan", report.plan},
          {"notes", report.notes},
          {"warnings", report.warnings}};
}

mxArray* make_bytes(const Model& model) {
  mxArray* array = mxCreateUninitNumericMatrix(1, size_in_bytes(model), mxUINT8_CLASS, mxREAL);
  write_bytes(model, static_cast<char*>(mxGetData(array)));
  return array;
}

// Searches

/// `options` with the entries such as `C[a]` and `C[b]` joined into one value per class.
Options join_classes(const Options& options) {
  Options joined;
  std::map<std::string, PerClass> by_class;
  for (const auto& [name, value] : options) {
    if (const auto [option, label] = split_label(name); label) {
      by_class[std::string(option)][*label] = std::get<double>(value.content());
    } else {
      joined.emplace_back(name, value);
    }
  }
  joined.insert(joined.end(), by_class.begin(), by_class.end());
  return joined;
}

/// Numbers, with NaN where the option is inactive, if it has only those; else cells.
mxArray* make_column(const std::vector<Value>& values) {
  const auto is_number = [](const Value& one) {
    return one.empty() || one.as<double>() != nullptr;
  };
  const auto number = [](const Value& one) { return one.empty() ? kNoScore : *one.as<double>(); };
  return std::ranges::all_of(values, is_number) ? make_columns(values, number) : make_cells(values);
}

/// A column for each option that was searched, and for the scores.
Fields describe_trials(const std::vector<Trial>& trials) {
  const Index count = std::ssize(trials);
  std::map<std::string, std::vector<Value>> columns;
  Index folds = 0;
  for (Index at = 0; at < count; ++at) {
    folds = std::max(folds, std::ssize(trials[at].fold_scores));
    for (auto& [name, value] : join_classes(trials[at].point)) {
      columns.try_emplace(name, count).first->second[at] = std::move(value);
    }
  }
  Fields fields;
  for (const auto& [name, values] : columns) fields.emplace_back(name, make_column(values));
  fields.emplace_back("round",
                      make_columns(trials, [](const Trial& one) { return one.round + 1; }));
  fields.emplace_back("score", make_columns(trials, &Trial::mean));
  fields.emplace_back("deviation", make_columns(trials, &Trial::deviation));
  fields.emplace_back(
      "fold_scores", make_matrix(count, folds, [&](Index at, Index fold) {
        return fold < std::ssize(trials[at].fold_scores) ? trials[at].fold_scores[fold] : kNoScore;
      }));
  return fields;
}

Fields describe_tuning(const Search& search, mxArray* model) {
  const auto round = [](const Round& one) {
    return Fields{{"points", one.points}, {"folds", one.folds}, {"rows", one.rows}};
  };
  return {{"expected_score", search.expected.score},
          {"expected_interval", std::vector{search.expected.low, search.expected.high}},
          {"best", join_classes(search.trials[search.best].point)},
          {"model", model},
          {"search", search.raced ? "race" : "grid"},
          {"rounds", make_structs(search.rounds, round)},
          {"grid", describe_trials(search.trials)}};
}

// Pictures

mxArray* make_points(const Path& points) { return make_columns(points, &Point::x, &Point::y); }

/// The host lifts its pen at NaN.
mxArray* make_paths(const std::vector<Path>& paths) {
  Path joined;
  for (const Path& path : paths) {
    joined.insert(joined.end(), path.begin(), path.end());
    joined.push_back({kNoScore, kNoScore});
  }
  return make_points(joined);
}

Fields describe_axis(const PlotAxis& axis) {
  return {{"name", printable(axis.name)},
          {"short_name", printable(axis.short_name.empty() ? axis.name : axis.short_name)},
          {"limits", std::vector{axis.low, axis.high}}};
}

Fields describe_series(std::string_view label, const Path& points, Index position) {
  constexpr std::string_view kMarkers = "os^dv+x";
  const SeriesStyle style = series_style(static_cast<int>(position));
  return {{"label", printable(label)},
          {"points", make_points(points)},
          {"colour", make_matrix(1, 3, [&](Index, Index at) { return style.colour[at] / 255.0; })},
          {"marker", kMarkers.substr(static_cast<std::size_t>(style.marker), 1)},
          {"filled", style.filled}};
}

Fields describe_curve(const Curve& curve) {
  return {{"role", role_name(curve.role)},
          {"name", printable(curve.name)},
          {"weight", curve.weight},
          {"owner", curve.owner + 1},
          {"points", make_paths(curve.paths)}};
}

}  // namespace

mxArray* make_model(const Model& model, mxArray* classes, mxArray* support_vectors) {
  const Settings& settings = model.settings();
  const bool is_linear = settings.word("kernel") == "linear" || !settings.has("kernel");
  // An SVM's basis and coefficients are its support vectors and alphas.
  const bool has_basis = !is_linear && settings.has("landmarks");
  const KernelExpansion parts = kernel_expansion(model, has_basis);
  const std::vector<double>& margins = model.support().margins;
  // With many classes a row has a part in few planes, so these stay sparse.
  const auto by_plane = [&](mxArray* sparse) {
    return model.classes().size() > 2 ? sparse : call_host("full", {sparse});
  };
  const Matrix weights = is_linear ? model.linear_planes().weights : Matrix();
  const auto weight = [&](Index column, Index plane) { return weights(plane, column); };
  return make(Fields{
      {"method", settings.method()},
      {"options", call_options(settings)},
      {"classes", classes},
      {"features", model.features()},
      {"planes", plane_names(model)},
      {"w", make_matrix(weights.cols(), weights.rows(), weight)},
      {"b", model.bias()},
      {"support", make_indices(model.support().rows)},
      {"support_vectors", support_vectors},
      {"alpha", by_plane(make_alphas(model))},
      {"margin", margins.empty() ? make_empty() : make(margins)},
      {"gamma", parts.gamma ? make(*parts.gamma) : make_empty()},
      {"basis", has_basis ? make(parts.basis) : make_empty()},
      {"coefficients", has_basis ? by_plane(make_transposed(parts.coefficients)) : make_empty()},
      {"shift", parts.shifts},
      {"factor", parts.factors},
      {"report", describe_report(model.report())},
      {"bytes", make_bytes(model)}});
}

mxArray* make_search(const Search& search, mxArray* classes, mxArray* model) {
  const Trial& best = search.trials[search.best];
  Fields fields = model != nullptr ? describe_tuning(search, model) : Fields();
  fields.insert(fields.end(), {{"scoring", metric_name(search.scoring)},
                               {"score", best.mean},
                               {"deviation", best.deviation},
                               {"fold_scores", best.fold_scores}});
  for (const auto& [metric, spread] : search.metrics)
    fields.emplace_back(metric_name(metric), spread.mean);
  fields.insert(fields.end(), {{"classes", classes},
                               {"confusion", search.confusion},
                               {"options", call_options(search.settings)},
                               {"notes", search.notes},
                               {"warnings", search.warnings}});
  return make(fields);
}

mxArray* make_geometry(const PlotGeometry& geometry) {
  Path support;
  std::vector<Path> distances;
  for (const SupportMark& mark : geometry.support) {
    support.push_back(mark.at);
    if (mark.foot) distances.push_back({mark.at, *mark.foot});
  }
  std::vector<std::string> title{printable(geometry.title)};
  if (!geometry.slice.empty()) title.push_back(printable(geometry.slice));
  for (const std::string& caption : geometry.captions) title.push_back(printable(caption));
  const auto region = [&](Index row, Index column) { return geometry.grid(row, column) + 1; };
  const auto drawn_class = [&](const PlotClass& one) {
    return describe_series(one.label, one.points, &one - geometry.classes.data());
  };
  const auto errors = [&](const SolveReport& one) {
    return describe_series(one.problem, error_curve(one.history),
                           &one - geometry.perceptrons.data());
  };
  return make(Fields{{"title", title},
                     {"x", describe_axis(geometry.x)},
                     {"y", describe_axis(geometry.y)},
                     {"equal_scales", geometry.equal_scales},
                     {"regions", make_matrix(geometry.grid.rows(), geometry.grid.cols(), region)},
                     {"classes", make_structs(geometry.classes, drawn_class)},
                     {"curves", make_structs(geometry.curves, describe_curve)},
                     {"support", make_points(support)},
                     {"distances", make_paths(distances)},
                     {"errors", make_structs(geometry.perceptrons, errors)}});
}

}  // namespace twinplane::mex
