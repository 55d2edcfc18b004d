#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "compute/context.hpp"
#include "twinplane/selection.hpp"

namespace twinplane {

/// The automatic γ of the data under some settings.
using AutomaticGamma = std::function<double(const Settings&)>;

/// The axes of one method's search, on which a point is a position.
class Lattice {
 public:
  /// An index on each axis. In a race it may lie past either end.
  using Position = std::vector<int>;

  struct Point {
    Options shown;  ///< The value on each axis that is active there.
    Settings settings;
    bool is_repeat = false;  ///< It differs from an earlier one only in inactive options.
  };

  struct Step {
    Position to;
    bool fits_closer = false;  ///< The way that the best point moves as rows are added.
  };

  /// A race takes the default axes in steps of its own. Throws as `require_valid`.
  Lattice(const MethodChoice& choice, AutomaticGamma automatic_gamma, bool is_race);

  /// Throws `OptionError` past the edge, where an option does not take the value.
  Point at(const Position& position);
  Index size() const;
  /// How many of the points differ in more than their penalties.
  Index kernels() const;
  /// In the order of scikit-learn's `ParameterGrid`.
  std::vector<Position> positions() const;

  /// The values nearest to the untuned model's, or the middle ones where it has none.
  Position centre() const;
  /// In steps along the numeric axes.
  int distance_from_centre(const Position& position) const;
  /// Those of them that raise the penalties, each of which makes a fit several times dearer.
  int dear_steps(const Position& position) const;
  /// What a race tries first: all of each axis that was given, and a few values of a default one.
  std::vector<Position> starts() const;
  std::vector<Step> neighbours(const Position& position) const;
  /// Whether the two agree on the axes that are not numeric, and with `kernel_too` on its width.
  bool are_akin(const Position& a, const Position& b, bool kernel_too) const;
  /// The options whose value lies past the end of their axis.
  std::vector<std::string> options_past_edge(const Position& position) const;

 private:
  struct Scale : Axis {
    bool is_default = false;
    bool is_relative = false;  ///< Its values are multiples of the automatic γ.
    bool is_numeric = false;
    int closer = 0;  ///< The direction that fits the rows more closely. 0 if it cannot be extended.
    int centre = 0;

    Value value(int index) const;
  };

  void add_axis(Axis axis, bool is_default, bool is_race);
  bool is_minor(const Scale& axis) const;
  std::vector<Position> combine(const std::function<std::vector<int>(const Scale&)>& indices) const;

  Settings settings_;
  std::vector<Scale> axes_;
  AutomaticGamma automatic_gamma_;
  std::map<std::string, double> gamma_by_scaling_;
};

/// The points of whole grids, and the `MethodChoice` of each.
struct GridPoints {
  Candidates candidates;
  std::vector<Index> choices;
  std::vector<int> distances{};  ///< From the untuned model. None for points that were listed.
};

/// Points that differ only in inactive options count once.
GridPoints expand_grid(const Context& context, std::span<const MethodChoice> methods,
                       const AutomaticGamma& automatic_gamma);

/// `point`, after the name of its method if `methods` has several.
Options with_method(Options point, std::span<const MethodChoice> methods, Index choice);

/// A sentence that names the axes on whose edge the best point lies; empty if there are none.
std::string describe_edges(std::span<const Trial> trials, Index best);

}  // namespace twinplane
