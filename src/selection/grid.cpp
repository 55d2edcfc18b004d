#include "selection/grid.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "compute/message.hpp"
#include "kernels/kernel.hpp"
#include "twinplane/active_options.hpp"
#include "twinplane/option_table.hpp"
#include "twinplane/text.hpp"
#include "twinplane/value_list.hpp"

namespace twinplane {
namespace {

/// An option that sets how closely a model fits its rows.
struct Tunable {
  std::string_view option;
  int closer;  ///< 1 if a larger value fits more closely.
  std::string_view whole{};
  /// Scores are flat along the penalties and peak sharply in γ, so a race steps accordingly.
  std::string_view raced{};
};

constexpr std::array<Tunable, 5> kTunables{{{"C", 1, kDefaultPenalties, "2^-8..2^8:2"},
                                            {"theta", -1, kDefaultPenalties, "2^-8..2^8:2"},
                                            {"nu", -1, kDefaultNus, kDefaultNus},
                                            {"gamma", 1, kDefaultGammaFactors, "2^-4..2^4"},
                                            {"sigma", -1}}};
constexpr int kMostStepsPastEdge = 6;

/// Whether γ is the kernel's width, which the automatic value is a guide to.
bool has_width(const Settings& settings) {
  const KernelRow* kernel = kernel_named(settings.word("kernel"));
  return kernel != nullptr && kernel->decays();
}

/// A method's own rule for γ, such as "scale", is a starting point, and not a choice of value.
bool is_left_free(const Settings& settings, std::string_view name) {
  if (!settings.has(name)) return false;
  return !settings.is_fixed(name) || (name == "gamma" && !settings.word(name).empty() &&
                                      Settings(settings.method()).is_fixed(name) &&
                                      Settings(settings.method()).get(name) == settings.get(name));
}

bool is_width(std::string_view name) { return name == "gamma" || name == "sigma"; }

double number_of(const Value& value) { return *value.as<double>(); }

std::vector<int> every(int step, int first, int last) {
  std::vector<int> indices;
  for (int index = first; index <= last; index += step) indices.push_back(index);
  return indices;
}

}  // namespace

MethodChoice split_axes(std::string_view method, Grid axes) {
  Options fixed;
  Grid grid;
  for (Axis& axis : axes) {
    if (axis.values.size() == 1) {
      fixed.emplace_back(axis.option, axis.values.front());
    } else {
      grid.push_back(std::move(axis));
    }
  }
  return {Settings(method, fixed), std::move(grid)};
}

void require_valid(const Settings& settings, const Grid& grid) {
  std::ignore = Lattice({settings, grid}, {}, false);
}

Lattice::Lattice(const MethodChoice& choice, AutomaticGamma automatic_gamma, bool is_race)
    : settings_(choice.settings), automatic_gamma_(std::move(automatic_gamma)) {
  std::set<std::string_view> given;
  for (const Axis& axis : choice.grid) {
    if (axis.values.empty()) {
      throw OptionError(message("{} has no values to try", option(axis.option)));
    }
    if (std::ranges::count(choice.grid, axis.option, &Axis::option) > 1) {
      throw OptionError(message("{} is in the grid twice", option(axis.option)));
    }
    // Values are checked here, since the search passes over those of an inactive option.
    for (const Value& value : axis.values) std::ignore = settings_.with(axis.option, value);
    add_axis(axis, false, is_race);
    given.insert(split_label(axis.option).option);
  }
  const bool has_sigma =
      given.contains("sigma") || (settings_.has("sigma") && !settings_.get("sigma").empty());
  if (has_sigma && (given.contains("gamma") || settings_.get("gamma").as<double>() != nullptr)) {
    throw OptionError(message("{} and {} both set the kernel's width; give only one of them",
                              option("gamma"), option("sigma")));
  }
  const bool needs_gamma = !has_sigma && (has_width(settings_) || given.contains("kernel"));
  for (const auto& [name, closer, whole, raced] : kTunables) {
    if (!choice.adds_defaults || whole.empty() || given.contains(name)) continue;
    if (!is_left_free(settings_, name) || (name == "gamma" && !needs_gamma)) continue;
    // Beside C, nu sets only the width of a regression's tube.
    if (name == "nu" && settings_.has("C")) continue;
    add_axis({std::string(name), parse_values(name, is_race ? raced : whole)}, true, is_race);
  }
  std::ranges::sort(axes_, {}, &Scale::option);

  double points = 1;
  std::vector<std::string> sizes;
  for (const Scale& axis : axes_) {
    points *= static_cast<double>(axis.values.size());
    sizes.push_back(fmt::format("{} of {}", axis.values.size(), axis.option));
  }
  if (points <= kMaxGridPoints) return;
  throw OptionError(fmt::format(
      "the grid has {:.0f} points ({}), and the limit is {}; try fewer values, or give an option "
      "one value",
      points, join_words(sizes, "and"), kMaxGridPoints));
}

void Lattice::add_axis(Axis axis, bool is_default, bool is_race) {
  Scale& scale = axes_.emplace_back(Scale{std::move(axis), is_default});
  std::vector<Value>& values = scale.values;
  scale.is_relative = is_default && scale.option == "gamma";
  scale.is_numeric = scale.option != "seed" && std::ranges::all_of(values, &Value::as<double>);
  if (!scale.is_numeric) return;
  if (is_race) std::ranges::sort(values, {}, number_of);
  const auto* tunable =
      std::ranges::find(kTunables, split_label(scale.option).option, &Tunable::option);
  if (tunable != kTunables.end() && values.size() > 1) scale.closer = tunable->closer;
  scale.centre = static_cast<int>(values.size() / 2);
  if (tunable == kTunables.end() || scale.is_relative) return;
  Value untuned = settings_.get(tunable->option);
  if (is_width(scale.option) && automatic_gamma_) {
    const double gamma = automatic_gamma_(settings_);
    untuned = scale.option == "gamma" ? gamma : 1 / std::sqrt(2 * gamma);
  }
  if (untuned.as<double>() == nullptr) return;
  const auto nearest = std::ranges::min_element(values, {}, [&](const Value& value) {
    return std::abs(std::log(number_of(value) / number_of(untuned)));
  });
  scale.centre = static_cast<int>(nearest - values.begin());
}

// Past an end, values go on by the ratio of the last two, kept between 2 and 10.
Value Lattice::Scale::value(int index) const {
  const int end = std::clamp<int>(index, 0, static_cast<int>(values.size()) - 1);
  if (index == end) return values[index];
  const double last = number_of(values[end]);
  const double ratio = last / number_of(values[end == 0 ? 1 : end - 1]);
  const double step = std::isnormal(ratio) ? std::clamp(std::max(ratio, 1 / ratio), 2.0, 10.0) : 2;
  return last * std::pow(step, index - end);
}

Index Lattice::size() const {
  Index points = 1;
  for (const Scale& axis : axes_) points *= std::ssize(axis.values);
  return points;
}

Index Lattice::kernels() const {
  Index points = 1;
  for (const Scale& axis : axes_) {
    if (axis.is_relative || !axis.is_default) points *= std::ssize(axis.values);
  }
  return points;
}

Lattice::Point Lattice::at(const Position& position) {
  Point point{{}, settings_};
  for (std::size_t a = 0; a < axes_.size(); ++a) {
    if (axes_[a].is_relative) continue;
    point.settings = point.settings.with(axes_[a].option, axes_[a].value(position[a]));
  }
  for (std::size_t a = 0; a < axes_.size(); ++a) {
    const Scale& axis = axes_[a];
    if (axis.is_relative ? !has_width(point.settings) : !is_active(point.settings, axis.option)) {
      point.is_repeat = point.is_repeat || position[a] != 0;
      continue;
    }
    Value& value = point.shown.emplace_back(axis.option, axis.value(position[a])).second;
    if (!axis.is_relative) continue;
    const std::string scaling =
        fmt::format("{} {}", point.settings.word("scale"), point.settings.word("kernel"));
    if (!gamma_by_scaling_.contains(scaling))
      gamma_by_scaling_[scaling] = automatic_gamma_(point.settings);
    value = number_of(value) * gamma_by_scaling_[scaling];
    point.settings = point.settings.with(axis.option, value);
  }
  return point;
}

std::vector<Lattice::Position> Lattice::combine(
    const std::function<std::vector<int>(const Scale&)>& indices) const {
  std::vector<Position> all(1);
  for (const Scale& axis : axes_) {
    std::vector<Position> longer;
    const std::vector<int> taken = indices(axis);
    for (const Position& position : all) {
      for (const int index : taken) longer.emplace_back(position).push_back(index);
    }
    all = std::move(longer);
  }
  return all;
}

std::vector<Lattice::Position> Lattice::positions() const {
  return combine([](const Scale& axis) { return every(1, 0, std::ssize(axis.values) - 1); });
}

Lattice::Position Lattice::centre() const {
  return combine([](const Scale& axis) { return std::vector{axis.centre}; }).front();
}

int Lattice::distance_from_centre(const Position& position) const {
  int steps = 0;
  for (std::size_t a = 0; a < axes_.size(); ++a) {
    if (axes_[a].is_numeric) steps += std::abs(position[a] - axes_[a].centre);
  }
  return steps;
}

int Lattice::dear_steps(const Position& position) const {
  int steps = 0;
  for (std::size_t a = 0; a < axes_.size(); ++a) {
    if (!is_width(axes_[a].option)) steps += axes_[a].closer * (position[a] - axes_[a].centre);
  }
  return std::max(0, steps);
}

// Beside a twin's theta and gamma, C only shifts the balance between near and far rows.
bool Lattice::is_minor(const Scale& axis) const {
  return axis.option == "C" && std::ranges::count(axes_, true, &Scale::is_default) > 2;
}

std::vector<Lattice::Position> Lattice::starts() const {
  return combine([&](const Scale& axis) {
    const int last = static_cast<int>(axis.values.size()) - 1;
    if (!axis.is_default || axis.is_relative) return every(axis.is_default ? 2 : 1, 0, last);
    if (is_minor(axis)) return std::vector{axis.centre};
    const int first = std::clamp(axis.centre - 2, 0, last - 4);
    return every(2, first, first + 4);
  });
}

std::vector<Lattice::Step> Lattice::neighbours(const Position& position) const {
  std::vector<Step> steps;
  for (std::size_t a = 0; a < axes_.size(); ++a) {
    const Scale& axis = axes_[a];
    const int reach = axis.closer != 0 ? kMostStepsPastEdge : 0;
    for (const int direction : {1, -1}) {
      Step step{position, direction == axis.closer && !is_minor(axis)};
      const int index = step.to[a] += direction;
      if (axis.is_numeric && index >= -reach && index < std::ssize(axis.values) + reach) {
        steps.push_back(std::move(step));
      }
    }
  }
  // The last axes are those of the kernel and the ridge, which matter most.
  std::ranges::reverse(steps);
  std::ranges::stable_partition(steps, &Step::fits_closer);
  return steps;
}

bool Lattice::are_akin(const Position& a, const Position& b, bool kernel_too) const {
  for (std::size_t at = 0; at < axes_.size(); ++at) {
    if (a[at] != b[at] && (!axes_[at].is_numeric || (kernel_too && is_width(axes_[at].option))))
      return false;
  }
  return true;
}

std::vector<std::string> Lattice::options_past_edge(const Position& position) const {
  std::vector<std::string> options;
  for (std::size_t a = 0; a < axes_.size(); ++a) {
    if (position[a] < 0 || position[a] >= std::ssize(axes_[a].values)) {
      options.push_back(axes_[a].option);
    }
  }
  return options;
}

Options with_method(Options point, std::span<const MethodChoice> methods, Index choice) {
  const std::string& name = methods[choice].settings.method();
  const auto differs = [&](const MethodChoice& other) { return other.settings.method() != name; };
  if (std::ranges::any_of(methods, differs)) point.emplace(point.begin(), "method", name);
  return point;
}

GridPoints expand_grid(const Context& context, std::span<const MethodChoice> methods,
                       const AutomaticGamma& automatic_gamma) {
  GridPoints grid;
  for (Index choice = 0; choice < std::ssize(methods); ++choice) {
    Lattice lattice(methods[choice], automatic_gamma, false);
    // A search keeps two more copies of each candidate.
    context.require_memory(3.0 * (grid.candidates.size() + lattice.size()) * sizeof(Value) *
                               (option_table().size() + 8),
                           "the grid", "try fewer values");
    for (const Lattice::Position& position : lattice.positions()) {
      Lattice::Point point = lattice.at(position);
      if (point.is_repeat) continue;
      grid.candidates.points.push_back(with_method(std::move(point.shown), methods, choice));
      grid.candidates.settings.push_back(std::move(point.settings));
      grid.choices.push_back(choice);
      grid.distances.push_back(lattice.distance_from_centre(position));
    }
  }
  return grid;
}

std::string describe_edges(std::span<const Trial> trials, Index best) {
  std::vector<std::string> edges;
  for (const auto& [option, value] : trials[best].point) {
    const auto* chosen = value.as<double>();
    if (chosen == nullptr || *chosen == 0 || std::isinf(*chosen) || option == "seed") continue;
    bool has_lower = false;
    bool has_higher = false;
    for (const Trial& trial : trials) {
      const auto found = std::ranges::find(trial.point, option, &Options::value_type::first);
      if (trial.choice != trials[best].choice || found == trial.point.end() ||
          found->second.as<double>() == nullptr)
        continue;
      has_lower = has_lower || *found->second.as<double>() < *chosen;
      has_higher = has_higher || *found->second.as<double>() > *chosen;
    }
    if (has_lower != has_higher) {
      edges.push_back(fmt::format("the {} {}", has_lower ? "largest" : "smallest", option));
    }
  }
  if (edges.empty()) return {};
  return fmt::format("the best point lies on the grid's edge, at {}; a wider range may do better",
                     join_words(edges, "and"));
}

}  // namespace twinplane
