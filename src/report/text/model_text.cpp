#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "models/model_data.hpp"
#include "report/text/text_report.hpp"
#include "twinplane/text.hpp"

namespace twinplane {
namespace {

constexpr std::size_t kProblemsSideBySide = 4;
constexpr std::size_t kMostPlanes = 30;
constexpr Index kMostNamedWeights = 40;
constexpr std::size_t kMostWeights = 1000;
constexpr std::size_t kMostCoordinates = 5;

std::string six_digits(double value) { return fmt::format("{:.6g}", value + 0.0); }

std::string solver_text(const Report& report) {
  if (report.problems.empty()) return {};
  std::set<std::string> solvers;
  std::set<std::string> stops;
  Index iterations = 0;
  double gap = 0;
  for (const SolveReport& problem : report.problems) {
    solvers.insert(problem.solver);
    stops.emplace(to_string(problem.stop));
    iterations = std::max(iterations, problem.iterations);
    gap = std::max(gap, problem.gap);
  }
  const bool has_epochs = !report.problems.front().history.empty();
  const char* bound = report.problems.size() > 1 ? "at most " : "";
  std::string text =
      join_words(texts_of(solvers), "and") + ": " + join_words(texts_of(stops), "and");
  if (iterations > 0) {
    text +=
        fmt::format(" after {}{}", bound, counted(iterations, has_epochs ? "epoch" : "iteration"));
  }
  if (gap > 0 && !has_epochs) text += fmt::format(", with a gap of {}{:.2g}", bound, gap);
  return field("solver", text);
}

std::string epochs_table(std::span<const SolveReport> problems) {
  const auto pair = [](const auto& updates, std::string_view error_rate) {
    return fmt::format("{:>9}  {:>10}", updates, error_rate);
  };
  Cells table{{""}, {"epoch"}};
  for (const SolveReport& problem : problems) {
    const std::size_t column = table[0].size();
    table[0].push_back(problem.problem);
    table[1].push_back(pair("updates", "error rate"));
    table.resize(std::max(table.size(), 2 + problem.history.size()));
    for (std::size_t at = 0; at < problem.history.size(); ++at) {
      std::vector<std::string>& row = table[2 + at];
      row.resize(column + 1);
      row[0] = std::to_string(at + 1);
      row[column] = pair(problem.history[at].updates, percent(problem.history[at].error_rate));
    }
  }
  return table_text(table, 0);
}

std::string weights_text(const PlaneDetail& plane, std::span<const std::string> names) {
  if (plane.weights.empty()) return {};
  if (plane.weights.size() > kMostWeights) {
    return fmt::format("  w has {}; --json lists them\n",
                       counted(std::ssize(plane.weights), "weight"));
  }
  std::vector<std::string> items = texts_of(plane.weights, six_digits);
  for (std::size_t j = 0; j < std::min(names.size(), items.size()); ++j)
    items[j] = names[j] + ": " + items[j];
  return "  w = " + wrap(items, 6) + '\n';
}

std::string support_text(const PlaneDetail& plane, std::span<const std::string> names) {
  if (plane.support.empty()) return {};
  const bool with_values =
      names.size() <= kMostCoordinates && plane.support.front().values.size() == names.size();
  Cells table{{"row", "class", "alpha", "distance"}};
  if (with_values) table[0].insert(table[0].end(), names.begin(), names.end());
  for (const auto& [row, label, alpha, distance, values] : plane.support) {
    table.push_back({std::to_string(row + 1), label, six_digits(alpha), six_digits(distance)});
    if (with_values) std::ranges::transform(values, std::back_inserter(table.back()), six_digits);
  }
  return "\n  " + counted(std::ssize(plane.support), "support vector") + ":\n" +
         table_text(table, 0);
}

}  // namespace

std::string fit_text(const Model& model, std::optional<double> seconds) {
  const Fit& fit = model.data().fit;
  std::string size = counted(fit.planes.count(), "plane");
  if (model.basis_size() > 0 && model.basis_size() != std::ssize(fit.support.rows)) {
    size += " over " + counted(model.basis_size(), "basis row");
  }
  if (!fit.support.rows.empty()) {
    size += " with " + counted(std::ssize(fit.support.rows), "support vector");
  }
  if (model.is_calibrated()) size += ", calibrated";
  if (seconds) size += ", fitted in " + format_seconds(*seconds);
  return field("model", size) + options_field("plan", fit.report.plan) + solver_text(fit.report);
}

std::string planes_text(const Model& model, std::span<const PlaneDetail> planes) {
  const std::span<const SolveReport> problems = model.report().problems;
  std::string text;
  for (std::size_t at = 0; at < problems.size() && !problems[0].history.empty();
       at += kProblemsSideBySide) {
    text += at == 0 ? "\nEpochs\n" : "\n";
    text += epochs_table(problems.subspan(at, std::min(kProblemsSideBySide, problems.size() - at)));
  }
  const bool is_narrow =
      std::max(model.features(), model.data().preprocessor.features()) <= kMostNamedWeights;
  const std::vector<std::string> names =
      is_narrow ? model.feature_names() : std::vector<std::string>();
  const bool is_scaled = model.settings().word("scale") != "none";
  for (const PlaneDetail& plane : planes.first(std::min(planes.size(), kMostPlanes))) {
    text += fmt::format("\nPlane: {}\n", printable(plane.name)) + weights_text(plane, names);
    text += fmt::format("  b = {}\n", six_digits(plane.bias));
    if (plane.margin) {
      text += fmt::format("  margin = {}{}\n", six_digits(*plane.margin),
                          is_scaled ? " (in scaled units)" : "");
    }
    text += support_text(plane, names);
  }
  if (planes.size() > kMostPlanes) {
    text += fmt::format("\n--json also lists the other {}.\n",
                        counted(static_cast<Index>(planes.size() - kMostPlanes), "plane"));
  }
  return text;
}

}  // namespace twinplane
