#include "models/twin/layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace twinplane {

TwinLayout make_layout(const Settings& settings, int classes) {
  TwinLayout layout{parse_multiclass(settings.word("multiclass")), classes, 0, {}};
  if (classes == 2 && layout.multiclass == Multiclass::ksvc) layout.multiclass = Multiclass::ovo;
  const bool takes_all_rows =
      classes == 1 || !goes_by_pairs(layout.multiclass) || layout.multiclass == Multiclass::ksvc;
  if (takes_all_rows) {
    std::vector<int>& all = layout.problems.emplace_back().classes;
    all.resize(classes);
    std::iota(all.begin(), all.end(), 0);
  }
  const auto add = [&](const Contest& contest) {
    layout.problems.back().planes.push_back({layout.planes++, contest});
  };
  for (const Contest& contest : list_contests(layout.multiclass, classes)) {
    if (contest.negative == Contest::kRest) {
      add(contest);
      if (classes == 1) add(contest);
      continue;
    }
    const auto [i, j] = std::minmax(contest.positive, contest.negative);
    if (!takes_all_rows) layout.problems.push_back({{i, j}, {}});
    add({i, j});
    add({j, i});
  }
  return layout;
}

ClassOptions read_class_options(const Settings& settings, const TrainedClasses& classes) {
  const auto by_class = [&](std::string_view option) {
    std::vector<double> values(classes.count(), 1);
    for (int k = 0; k < classes.count() && settings.has(option); ++k) {
      values[k] = settings.number(option, classes.names[k], classes.all_names);
    }
    return values;
  };
  ClassOptions options{by_class("C"), by_class("theta"), by_class("energy"), {}};
  if (settings.has("epsilon")) options.epsilon = settings.number("epsilon");
  if (settings.has("C_rest") && !settings.get("C_rest").empty())
    options.rest_cost = settings.number("C_rest");
  return options;
}

PlaneSpec specify_plane(const TwinLayout& layout, const TwinProblem& problem, int position,
                        const TrainedClasses& classes, const ClassOptions& options) {
  const Contest& contest = problem.planes[position].contest;
  const int owner = contest.positive;
  const double cost = options.costs[owner];
  PlaneSpec spec{position, options.thetas[owner]};
  if (layout.classes == 1) return {position, spec.theta, {cost}, {options.epsilon}};
  for (const int k : problem.classes) {
    const bool near = (k == owner) != (layout.multiclass == Multiclass::avo);
    const bool is_rest = contest.side(k) == 0;
    spec.factors.push_back(classes.weights[k] * (near      ? 1
                                                 : is_rest ? options.rest_cost.value_or(cost)
                                                           : cost));
    spec.targets.push_back(near ? 0 : is_rest ? 1 - options.epsilon : options.targets[owner]);
  }
  return spec;
}

std::string describe_plane(const TwinLayout& layout, const TwinPlane& plane,
                           const TrainedClasses& classes) {
  if (layout.classes == 1) return plane.index == 0 ? "the lower plane" : "the upper plane";
  const int owner = plane.contest.positive;
  if (layout.multiclass == Multiclass::avo) return "the rest against " + classes.names[owner];
  return describe(goes_by_pairs(layout.multiclass) ? plane.contest : Contest{owner}, classes.names);
}

int directions_of(const Settings& settings) {
  return settings.has("directions") ? static_cast<int>(settings.number("directions")) : 1;
}

bool needs_norms(const Settings& settings) {
  return settings.family() == Family::gep ||
         (settings.word("decision") == "distance" && directions_of(settings) == 1);
}

Rule make_rule(const TwinLayout& layout, const Settings& settings, std::span<const double> norms,
               Report* report) {
  if (settings.task() != Task::classify) return {};
  Rule rule{layout.classes, layout.multiclass, {}, directions_of(settings)};
  const bool absolute = settings.word("decision") == "absolute" && rule.directions == 1;
  rule.distances.assign(layout.planes, {absolute, 1});
  if (layout.multiclass == Multiclass::ksvc) rule.epsilon = settings.number("epsilon");
  if (!needs_norms(settings)) return rule;

  // Each solver returns w = 0 where it cannot tell w from 0.
  const auto is_flat = [](double norm) { return !(norm > 0); };
  const int compared = rule.is_pairwise() ? 2 : layout.planes;
  int on_value = 0;
  for (int first = 0; first < layout.planes; first += compared) {
    if (std::ranges::any_of(norms.subspan(first, compared), is_flat)) {
      on_value += compared;
      continue;
    }
    for (int plane = first; plane < first + compared; ++plane)
      rule.distances[plane] = {true, norms[plane]};
  }
  if (on_value > 0 && report != nullptr) {
    report->notes.push_back(fmt::format(
        "{} of {} planes are flat, with w = 0, so {} decide by value instead of by distance; a "
        "smaller C may avoid it",
        std::ranges::count_if(norms, is_flat), layout.planes, on_value));
  }
  return rule;
}

}  // namespace twinplane
