#pragma once

#include <compare>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/training_set.hpp"
#include "tasks/classify/rule.hpp"

// What a strategy asks of the solvers, and how it reads their planes.
namespace twinplane {

struct TwinPlane {
  int index = 0;    ///< Among all the planes of the model.
  Contest contest;  ///< The plane takes the C and theta of its positive class, its owner.
};

/// Planes that are fitted to the same rows.
struct TwinProblem {
  std::vector<int> classes;  ///< Ascending.
  std::vector<TwinPlane> planes;

  Index rows(std::span<const Index> class_sizes) const {
    Index count = 0;
    for (const int k : classes) count += class_sizes[k];
    return count;
  }
  /// Its own classes' entries, out of one for each class.
  template <class T>
  std::vector<T> pick(const std::vector<T>& by_class) const {
    return twinplane::pick(by_class, std::vector<Index>(classes.begin(), classes.end()));
  }
};

/// The one group of a regression has two planes, the lower and the upper.
struct TwinLayout {
  Multiclass multiclass = Multiclass::ovo;
  int classes = 0;
  int planes = 0;
  std::vector<TwinProblem> problems;
};

TwinLayout make_layout(const Settings& settings, int classes);

/// One plane at one setting. Sorted, those of a plane come by theta, then by rising C.
struct PlaneSpec {
  int plane = 0;  ///< Its position in the problem.
  double theta = 1;
  /// What the sample weights of each class of the problem are multiplied by: the class weight,
  /// times C if the class is far.
  std::vector<double> factors{};
  std::vector<double> targets{};  ///< In a regression, ε.

  bool is_near(Index k) const { return targets[k] == 0; }
  auto operator<=>(const PlaneSpec&) const = default;
};

/// The options that specify a plane, read once for all problems. The lists have one for each class.
struct ClassOptions {
  std::vector<double> costs;
  std::vector<double> thetas;
  std::vector<double> targets;
  std::optional<double> rest_cost;
  double epsilon = 0;
};

ClassOptions read_class_options(const Settings& settings, const TrainedClasses& classes);

/// The plane at that position in the problem.
PlaneSpec specify_plane(const TwinLayout& layout, const TwinProblem& problem, int position,
                        const TrainedClasses& classes, const ClassOptions& options);

/// Such as "a against b".
std::string describe_plane(const TwinLayout& layout, const TwinPlane& plane,
                           const TrainedClasses& classes);

int directions_of(const Settings& settings);
/// Whether the rule divides by each plane's ‖w‖.
bool needs_norms(const Settings& settings);

/// The rule for planes with these ‖w‖. Where one is 0 and that matters, `report` gets a note.
Rule make_rule(const TwinLayout& layout, const Settings& settings, std::span<const double> norms,
               Report* report = nullptr);

}  // namespace twinplane
