#pragma once

#include <functional>
#include <span>
#include <vector>

#include "models/family.hpp"
#include "models/twin/feature_map.hpp"
#include "models/twin/terms.hpp"

// The ways to solve twin planes, one for each `TwinSolver` of plan.hpp.
namespace twinplane {

/// One problem, and the planes wanted of it: each once for a fit, or at many settings for a search.
struct TwinJob {
  const TwinSetup& setup;
  const TwinProblem& problem;
  const FeatureMap& map;
  std::span<const PlaneSpec> specs;  ///< Sorted and distinct.
  std::span<SolvedPlane> planes;     ///< For the answers: the directions of each spec in turn.
  SolveOptions options;
  /// Of each class, in φ with sample weights alone. Empty unless all problems share one map.
  std::span<const Moments> shared_moments;

  /// The moments of the problem's classes: the shared ones, or else its own, which `storage` then
  /// holds. They are unfinished if the job is overdue.
  GroupMoments moments(Context& context, std::vector<Moments>& storage) const;
  /// Finds the directions of one spec. `solve` gives one, which is normalised, and taken out of the
  /// rows before the next is solved for.
  void find_directions(
      Context& context, Index spec,
      const std::function<SolvedPlane(const std::vector<Deflation>&)>& solve) const;
};

/// A twin with squared losses, from moments.
void solve_squared(Context& context, const TwinJob& job);
/// The same where the moments are all that is left of the rows. Each group has a class weight.
void solve_squared(Context& context, const GroupMoments& groups,
                   std::span<const double> class_weights, const Penalty& penalty,
                   const LeastSquaresJob& job);
/// The same in the kernel's norm over the problem's own rows, from the kernel matrix.
void solve_squared_by_kernel(Context& context, const TwinJob& job);
/// GEPSVM, whose planes have any length, or projection twins with the squared loss.
void solve_from_moments(Context& context, const TwinJob& job);
/// Any family and any loss.
void solve_from_rows(Context& context, const TwinJob& job);

// Dual problems need no feature map, and share kernel values between problems.
Fit fit_twin_duals(Context& context, const TwinSetup& setup);
void sweep_twin_duals(Context& context, const TwinSetup& setup, const Sweep& sweep);

LeastSquaresJob least_squares_job(std::span<const PlaneSpec> specs, std::span<SolvedPlane> planes,
                                  const SolveOptions& options);

}  // namespace twinplane
