#include "twinplane/active_options.hpp"

#include <algorithm>
#include <array>

#include "models/twin/terms.hpp"

namespace twinplane {
namespace {

/// Whether the losses change with an option.
bool shapes_a_loss(const Settings& settings, std::string_view option) {
  return possible_losses(settings.with(option, 0.25)) !=
         possible_losses(settings.with(option, 0.5));
}

bool is_least_squares_limit(const Settings& settings, std::string_view option) {
  return (option == "tol" || option == "max_iter") && settings.has("landmarks") &&
         possible_losses(settings).are_quadratic() && weighs_rows_by_class(settings);
}

}  // namespace

bool is_active(const Settings& settings, std::string_view option) {
  const auto is = [&](std::string_view name, auto... words) {
    return ((settings.word(name) == words) || ...);
  };
  if (option == "gamma" || option == "sigma") return kernel_row(settings).uses_gamma();
  if (option == "degree") return kernel_row(settings).uses_degree();
  if (option == "coef0") return kernel_row(settings).uses_coef0();
  if (option == "landmarks") return kernel_row(settings).has_basis();
  if (option == "C_rest") return is("multiclass", "ksvc");
  if (option == "epsilon") return settings.task() == Task::regress || is("multiclass", "ksvc");
  if (option == "smoothing" || option == "tube" || option == "tau" || option == "dead_zone")
    return shapes_a_loss(settings, option);
  if (option == "solver") return possible_losses(settings).far.has_corners();
  if (option == "omega") return is_active(settings, "solver") && is("solver", "sor");
  if (option == "loss" || option == "penalty") return !is("multiclass", "crammer_singer");
  if (option == "intercept_scaling") return settings.flag("fit_intercept");
  // Wide linear rows are solved by iteration even under the squared loss.
  if (is_least_squares_limit(settings, option)) return kernel_row(settings).is_linear();
  return true;
}

Options active_options(const Settings& settings) {
  const bool has_sigma = settings.has("sigma") && !settings.get("sigma").empty();
  Options options = settings.options();
  std::erase_if(options, [&](const auto& option) {
    const auto& [name, value] = option;
    return value.empty() || !is_active(settings, name) || (has_sigma && name == "gamma") ||
           (is_least_squares_limit(settings, name) && !settings.is_fixed(name));
  });
  return options;
}

Options notable_options(const Settings& settings) {
  constexpr std::array kDefining{"loss",     "multiclass", "kernel", "gamma", "degree",
                                 "coef0",    "C",          "theta",  "nu",    "epsilon",
                                 "decision", "keep",       "scale"};
  Options options = active_options(settings);
  std::erase_if(options, [&](const auto& option) {
    if (option.first == "calibrate") return !settings.flag("calibrate");
    if (option.first == "near_loss" && !possible_losses(settings).near.is_quadratic()) return false;
    return !settings.is_fixed(option.first) && std::ranges::count(kDefining, option.first) == 0;
  });
  return options;
}

}  // namespace twinplane
