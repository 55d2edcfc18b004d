#include "models/twin/solved_planes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "compute/parallel.hpp"

namespace twinplane {
namespace {

void measure_norms(Context& context, const FeatureMap& map, std::span<SolvedPlane> planes) {
  std::vector<SolvedPlane*> lacking;
  for (SolvedPlane& plane : planes) {
    if (plane.is_solved() && !plane.norm) lacking.push_back(&plane);
  }
  if (lacking.empty()) return;
  Matrix images(std::ssize(lacking), map.size());
  for (Index i = 0; i < images.rows(); ++i) std::ranges::copy(lacking[i]->weights, &images(i, 0));
  map.apply_metric(context, images);
  for (Index i = 0; i < images.rows(); ++i)
    lacking[i]->norm = std::sqrt(std::max(linalg::dot(lacking[i]->weights, images.row(i)), 0.0));
}

}  // namespace

PlaneList::PlaneList(const TwinLayout& twin_layout, const TrainedClasses& trained,
                     std::span<const Settings> settings)
    : layout(twin_layout),
      classes(trained),
      candidates(settings),
      directions(directions_of(settings[0])),
      chosen(settings.size(), std::vector<Index>(layout.planes * directions)) {
  std::vector<ClassOptions> options;
  for (const Settings& one : candidates) options.push_back(read_class_options(one, classes));
  for (const TwinProblem& problem : layout.problems) {
    std::map<PlaneSpec, std::vector<std::size_t>> users;
    for (std::size_t candidate = 0; candidate < candidates.size(); ++candidate) {
      for (int at = 0; at < std::ssize(problem.planes); ++at)
        users[specify_plane(layout, problem, at, classes, options[candidate])].push_back(candidate);
    }
    specs.emplace_back();
    starts.push_back(starts.back());
    for (const auto& [spec, wanting] : users) {
      for (const std::size_t candidate : wanting) {
        Index* const places = &chosen[candidate][problem.planes[spec.plane].index * directions];
        std::iota(places, places + directions, starts.back());
      }
      specs.back().push_back(spec);
      starts.back() += directions;
    }
  }
  planes.resize(starts.back());
}

void PlaneList::finish(Context& context, const FeatureMap& map,
                       std::span<SolvedPlane> solved) const {
  if (std::ranges::any_of(candidates, needs_norms)) measure_norms(context, map, solved);
  for (SolvedPlane& plane : solved) {
    if (!plane.is_solved()) continue;
    map.to_coefficients({plane.weights.data(), 1, map.size()});
    // GEPSVM's planes have ‖w‖ = 1, unless w = 0.
    const double norm = plane.norm.value_or(0);
    if (candidates[0].family() != Family::gep || norm == 0) continue;
    for (double& weight : plane.weights) weight /= norm;
    plane.bias /= norm;
    plane.norm = 1;
  }
}

Rule PlaneList::rule_of(Index candidate, Report* report) const {
  std::vector<double> norms;
  for (const Index at : chosen[candidate]) norms.push_back(planes[at].norm.value_or(1));
  return make_rule(layout, candidates[candidate], norms, report);
}

Fit PlaneList::describe() const {
  Fit fit;
  Index raised = 0;
  for (const TwinProblem& problem : layout.problems) {
    for (const TwinPlane& plane : problem.planes) {
      const SolvedPlane& solved = planes[plane.index * directions];
      fit.report.problems.emplace_back(solved.report).problem =
          describe_plane(layout, plane, classes);
      raised += solved.ridge_raised ? 1 : 0;
    }
  }
  fit.rule = rule_of(0, &fit.report);
  if (raised > 0) {
    fit.report.warnings.push_back(fmt::format(
        "theta is too small beside the features for {} of {} planes to be solved in double "
        "precision, so the ridge was raised on their largest coefficients. Raise theta or scale "
        "the columns to avoid it",
        raised, layout.planes));
  }
  return fit;
}

Matrix pick_columns(const Matrix& values, std::span<const Index> columns) {
  Matrix picked(values.rows(), std::ssize(columns));
  for (Index row = 0; row < values.rows(); ++row) {
    for (Index j = 0; j < picked.cols(); ++j) picked(row, j) = values(row, columns[j]);
  }
  return picked;
}

Planes stack_planes(Context& context, const FeatureMap& map, std::span<SolvedPlane> planes) {
  Matrix coefficients(std::ssize(planes), map.size());
  std::vector<double> bias(planes.size());
  const auto stack = [&](Index begin, Index end, int /*worker*/) {
    for (Index at = begin; at < end; ++at) {
      const std::vector<double> weights = std::move(planes[at].weights);
      const auto& columns = planes[at].columns;
      if (columns) std::ranges::fill(coefficients.row(at), 0.0);
      for (Index j = 0; j < std::ssize(weights); ++j)
        coefficients(at, columns ? (*columns)[j] : j) = weights[j];
      bias[at] = planes[at].bias;
    }
  };
  parallel_chunks(context, std::ssize(planes), (1 << 20) / map.size() + 1, stack);
  Planes stacked = make_linear_planes(std::move(coefficients), std::move(bias));
  stacked.kernel = map.kernel();
  stacked.basis = map.basis();
  return stacked;
}

}  // namespace twinplane
