#pragma once

#include <vector>

#include "models/twin/layout.hpp"
#include "solvers/dual/dual_problem.hpp"

namespace twinplane {

struct TwinLosses {
  Loss near;
  Loss far;

  bool operator==(const TwinLosses&) const = default;
  bool are_quadratic() const { return near.is_quadratic() && far.is_quadratic(); }
};

/// Of settings that `settle` has seen. A family without the options has squares.
TwinLosses losses_of(const Settings& settings);

inline const KernelRow& kernel_row(const Settings& settings) {
  return *kernel_named(settings.word("kernel"));
}

/// Whether the ridge is ‖w‖² in the kernel's own space, with a free bias.
inline bool has_kernel_ridge(const Settings& settings) {
  return settings.word("ridge") == "kernel";
}

/// Whether the options give no row a membership of its own.
inline bool weighs_rows_by_class(const Settings& settings) {
  return !settings.has("membership") || settings.word("membership") == "none";
}

/// Whether `settle` takes the tube for some number of rows.
bool may_choose_tube(const Settings& settings);
/// The losses at their most demanding, where they are left to the size of the data.
TwinLosses possible_losses(const Settings& settings);
/// Whether the settings are those of a twin that needs only its classes' moments.
bool is_least_squares(const Settings& settings);

/// Whether the rows come with far weights or targets that a fit of these settings reads.
inline bool has_far_values(const TrainingSet& set, const Settings& settings) {
  return settings.family() == Family::twin && set.source != nullptr && set.source->has_far_values();
}

/// What all twin problems of one training set share, whatever C and theta are.
struct TwinSetup {
  /// It settles `given` by these rows, unless that has been done.
  TwinSetup(const TrainingSet& training_set, const Settings& given);

  /// The near or the far rows of a plane, with their costs, targets and loss. The term counts its
  /// rows by their positions in `rows`, which are those of the plane's problem.
  DualTerm term(const ClassRows& rows, const PlaneSpec& spec, bool near) const;
  /// Whether all far rows of a class have one weight and target, so that moments can stand for it.
  bool are_rows_alike() const;
  /// Finds the last two members, which may take a kernel value for each pair of rows.
  void weigh_far_rows(Context& context);

  const TrainingSet& set;
  std::vector<Index> sizes;  ///< Of the classes.
  Settings settings;
  TwinLayout layout;
  TwinLosses losses;
  std::vector<double> far_weights;  ///< Of each row, all positive. Empty means all 1.
  std::vector<double> far_targets;
};

/// What the option `membership` gives each row, if it is on.
std::vector<double> find_memberships(Context& context, const TrainingSet& set,
                                     const Settings& settings);

}  // namespace twinplane
