#pragma once

#include <algorithm>
#include <cmath>
#include <string>

#include "report/findings.hpp"
#include "twinplane/terminal_text.hpp"

// How reports write options, scores and models.
namespace twinplane {

/// Powers of two below `plain_from` or above `plain_to` are written as in `2^-8`.
struct ValueStyle {
  double plain_from = 0.25;
  double plain_to = HUGE_VAL;
  int digits = 6;
};

bool is_power_of_two(double number);
std::string format_value(const Value& value, ValueStyle style = {});
/// NaN unless `options` has that one, as a number.
double number_in(const Options& options, std::string_view name);

/// "97.25%" for a share, else four digits; "-" for NaN.
std::string format_score(Metric metric, double score);
/// The same with no sign of its unit.
std::string score_digits(Metric metric, double score);
inline std::string percent(double share) { return format_score(Metric::accuracy, share); }

/// A line such as "classes   a: 5, b: 7", of a sentence or a list.
std::string field(std::string name, const auto& content) {
  constexpr Index kNameWidth = 10;
  name.resize(std::max<Index>(kNameWidth, std::ssize(name)), ' ');
  return name + wrap(content, kNameWidth) + '\n';
}

/// Such a line of "name = value"; none if there are no options.
std::string options_field(const std::string& name, const Options& options);

/// The model's size, its plan, and how its solvers ended.
std::string fit_text(const Model& model, std::optional<double> seconds);
/// A perceptron's epochs, then weights, biases, margins and support vectors, as far as a page can
/// hold them.
std::string planes_text(const Model& model, std::span<const PlaneDetail> planes);

}  // namespace twinplane
