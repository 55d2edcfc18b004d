#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "kernels/feature_layout.hpp"
#include "models/svm/dual_job.hpp"
#include "solvers/dual/smo.hpp"

// Every choice of how a `DualJob` is solved. None depends on the threads or the clock, so a fit
// repeats. `RunOptions::plan` can force solver, storage, planes, precision, cache and copies.
namespace twinplane::svm {

/// Kernel values hold squared distances, so they resolve about the root of the rounding error.
inline constexpr double kKernelResolution = 1e-6;
/// For each variable. A longer solve is ill-conditioned, and the active-set method needs double.
inline constexpr Index kMostFloatSteps = 600;
/// Rounding is ignored up to this share of `tol`. Beyond it, the residuals that are within this
/// many errors of violating are computed afresh, and the solve goes on from them, at most this
/// often.
inline constexpr double kNegligibleError = 0.1;
inline constexpr double kCorrectedErrors = 3;
inline constexpr int kMostCorrections = 5;
/// In `tol`s. Further digits are not worth solving for when a correction is sure to undo them.
inline constexpr double kGoalBeforeCorrection = 10;
/// Along a path, β grows with the costs if the loss is at least this share of ‖w‖², so that many
/// variables are at their limits, and the costs grow less than this.
inline constexpr double kLeastLossToFollow = 0.2;
inline constexpr double kLargestGrowth = 100;
/// Fewer copies than this share of the rows save less than keeping track of them costs.
inline constexpr double kLeastCopyShare = 0.1;

enum class Solver : std::uint8_t {
  smo,
  newton,     ///< The linear kernel over few features.
  active_set  ///< The same with a hard margin.
};

enum class Cache : std::uint8_t {
  local,   ///< SMO keeps only the rows of its present steps.
  shared,  ///< Those within each group all fit, and are kept for every problem.
  whole,   ///< The problems are tiny, so all values are computed at the start.
  serial   ///< They may not fit, so the problems take turns, and which are kept is no matter of
           ///< luck.
};

/// Neighbouring planes over the same rows, which one thread solves.
struct Batch {
  Index first = 0;
  Index count = 0;
  Index rows = 0;
};

struct Plan {
  Kernel kernel;
  Solver solver = Solver::smo;
  bool is_sparse = false;
  bool keeps_weights = false;  ///< Whether a linear model holds w, and not its support alone.
  std::optional<FeatureLayout> layout{};  ///< For SMO, unless the kernel is precomputed.
  bool is_on_gpu = false;
  bool tries_float = false;
  bool ends_in_double = false;  ///< Known once it is solved.
  Cache cache = Cache::local;
  double shared_bytes = 0;       ///< Of the cache of the groups.
  double own_bytes = 0;          ///< Of each batch's own cache.
  std::vector<Batch> batches{};  ///< The largest first.
  Index lone_batches = 0;        ///< How many of them get all threads, one after another.
  int most_workers = 0;          ///< For the others.
  bool seeks_copies = false;  ///< Whether equal rows are looked for, to share their kernel values.
  Index steps_at_once = 1;    ///< Whose solutions are held together.
  double bytes = 0;

  Options describe() const;
};

Plan make_plan(Context& context, const DualJob& job);

/// Whether float can guide the solver, given the largest of `PackedRows::magnitudes`.
bool float_resolves(const Kernel& kernel, double largest_magnitude);

SmoOptions solver_options(const DualJob& job, Index variables);

}  // namespace twinplane::svm
