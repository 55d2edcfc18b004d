#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <string_view>

// A loss as data. Every solver reads these few numbers, and none knows a loss by name:
//
//   loss(r) = the largest  a·r − conjugate(a)  over the slopes  low ≤ a ≤ high,
//   conjugate(a) = ½ softness·a² + dead_above·max(a, 0) + dead_below·max(−a, 0).
//
// So a row with the cost c has a dual variable β = c·a between c·low and c·high, which adds
// softness / c to the dual's diagonal and has a kink at 0 as large as the dead zone.
namespace twinplane {

inline constexpr double kUnbounded = std::numeric_limits<double>::infinity();

/// By default ½r².
struct Loss {
  double low = -kUnbounded;  ///< The least slope, at most 0.
  double high = kUnbounded;  ///< The largest slope, above 0.
  double softness = 1;       ///< 1 / curvature. At 0 the loss is straight, with corners.
  double dead_below = 0;     ///< Residuals from −dead_below to dead_above cost nothing.
  double dead_above = 0;
  /// A μ that rounds max(0, r) to (r + √(r² + 4μ²))/2, in ½max(0, r)². No dual solver takes that.
  double smoothing = 0;

  bool operator==(const Loss&) const = default;

  /// Whether a fit is one linear system.
  bool is_quadratic() const { return *this == Loss{}; }
  bool has_corners() const { return softness == 0; }
  bool has_dead_zone() const { return dead_below > 0 || dead_above > 0; }
  bool is_rounded() const { return smoothing > 0; }
  /// Whether even its curvature has no jump.
  bool is_smooth() const { return is_quadratic() || is_rounded(); }

  /// How fast the slope rises outside the dead zone. A corner counts as a very steep ramp.
  double steepness() const { return has_corners() ? 1e300 : 1 / softness; }
  /// How far the residual lies outside the dead zone, with its sign.
  double excess(double r) const { return r - std::min(std::max(r, -dead_below), dead_above); }
  /// The edge of the dead zone beyond which the loss has this slope.
  double edge(double a) const { return a > 0 ? dead_above : -dead_below; }

  // The rest ignore `smoothing`, and take slopes that are in range.

  /// The derivative. At a corner it is 0.
  double slope(double r) const { return std::min(std::max(steepness() * excess(r), low), high); }
  double value(double r) const { return slope(r) * (excess(r) - softness * slope(r) / 2); }
  double conjugate(double a) const { return a * (softness * a / 2 + edge(a)); }
  /// value(r) + conjugate(a) − a·r, a row's share of the duality gap, without cancellation.
  double slack(double r, double a) const {
    return (slope(r) - a) * (excess(r) - softness * (slope(r) + a) / 2) +
           a * (edge(a) - (r - excess(r)));
  }
  /// What the dual gains for each unit by which a slope rises, or falls; −∞ at its bound. Above 0
  /// that violates the KKT conditions, and below it says how firmly the slope is held.
  double rising_gain(double r, double a) const {
    return a < high ? r - softness * a - (a < 0 ? -dead_below : dead_above) : -kUnbounded;
  }
  double falling_gain(double r, double a) const {
    return a > low ? edge(a) + softness * a - r : -kUnbounded;
  }
};

/// The options that shape a loss. Each loss reads only its own.
struct LossShape {
  double smoothing = 0;
  double tau = 0.5;
  double dead_zone = 0;  ///< Also the half width of a tube, and the ε of a regression.
};

/// The row of the loss table for an option's word. Throws `std::logic_error` if there is none.
Loss loss_named(std::string_view word, const LossShape& shape = {});

}  // namespace twinplane
