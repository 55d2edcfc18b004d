#pragma once

#include <optional>

#include "kernels/feature_layout.hpp"

// Every threshold of SMO's decomposition. None depends on the threads or the clock, so a fit
// repeats. Costs are in cycles of one core.
namespace twinplane::smo {

/// Where a problem, or a smaller one within it, stands before a round.
struct Standing {
  Index size = 0;
  Index free = 0;
  Index bounded = 0;  ///< Variables at a bound that violate the bracket.
  double violation = 0;
  double goal = 0;
  Index rows_used = 0;  ///< By its rounds so far, each time that they moved.
};

/// Whether steps go over all its variables at once.
bool is_whole(Index size);

/// The free variables and some others, as a problem of their own.
struct SmallerProblem {
  Index others = 0;
  double goal = 0;
  /// If positive, the others are the nearest to violating, of those within this. Otherwise they
  /// are a sample of the violators.
  double slack = 0;
};

/// None if it would not be much smaller.
std::optional<SmallerProblem> plan_smaller_problem(const Standing& standing);

Index working_set_size(const Standing& standing);
/// Whether free variables are so many that rounds among one row's neighbours pay.
bool has_flat_directions(const Standing& standing);
/// Such rounds follow each ordinary one, for as long as they move this share of their variables.
inline constexpr int kLocalRoundsInARow = 6;
inline constexpr double kLeastLocalShare = 0.25;

struct StepLimits {
  double tolerance = 0;  ///< Of the violation.
  Index steps = 0;
  Index steps_per_row = 0;  ///< For each row of the kernel that they have used.
  double stride = 1;  ///< How far a step goes, as a multiple of the way to the pair's own optimum.
  Index spare_steps = 0;  ///< So many of the first aim at `kSpareToleranceShare` of the tolerance.
};
inline constexpr double kSpareToleranceShare = 1e-3;

StepLimits limit_steps(const Standing& standing, Index working_set, Index free);
/// A solve that starts after the time limit still gets a rough plane.
inline constexpr Index kStepsOutOfTime = 100;

/// Of the kernel rows that steps keep. It holds all rows of a whole problem in float.
inline constexpr double kStepRowBytes = 16e6;
/// Against so few columns, all rows cost less together than some do one by one.
inline constexpr Index kFewColumns = 64;
/// How many rows are best computed together against that many columns.
Index rows_at_once(const FeatureLayout& layout, Index columns, Index value_bytes);

/// `rows_used` counts from the last extrapolation.
bool momentum_is_due(const Standing& standing, Index rows_used);
/// In lengths of the way so far. A longer step would also magnify the residuals' rounding.
inline constexpr double kShortestExtrapolation = 0.05;
inline constexpr double kLongestExtrapolation = 2;

/// Weighs the cycles that SMO spends on variables that were free already, which are a sign of
/// crawling, against those of an exact round.
class CrawlMeter {
 public:
  /// Work that is spread over many short solves is no crawl.
  void start_solve();
  void add_steps(Index steps, Index width, Index value_bytes, double free_share);
  void add_values(double cycles) { spent_ += cycles; }
  bool exact_round_is_due(const Standing& standing, double allowed_bytes) const;
  /// After which an exact round gives up.
  double most_exact_work() const;
  void end_exact_round(double work);

 private:
  double spent_ = 0;
  double patience_ = 1;  // Grows while exact rounds cost more than was expected.
};

/// How many variables at a bound join the free ones in an exact round.
Index exact_round_violators(const Standing& standing);
/// It solves to this share of the goal, since the rest is not at rest,
inline constexpr double kExactGoalShare = 1.0 / 3;
/// and takes at most this many steps a variable.
inline constexpr Index kExactStepsPerVariable = 10;
/// Of a step of the active-set method.
double active_step_cycles(Index active, Index residual_length);

/// To read a byte of a kept row from memory, and a value of a caller's matrix.
inline constexpr double kCachedByteCycles = 0.1;
inline constexpr double kStoredValueCycles = 4;
/// A thread's share of a loop over kept values has about this many, in runs at least this long.
inline constexpr Index kCachedTaskValues = 1 << 17;
inline constexpr Index kShortestRun = 1024;

/// A pass takes so many moved rows at a time, which bounds their packed copy and the rounding.
inline constexpr Index kLargestBasis = 2048;
/// How many rows a pass covers between two looks at the clock.
Index pass_slice(double cycles_per_row);

/// A call to the GPU takes this long however small it is.
inline constexpr double kGpuCallCycles = 1.5e5;
/// To bring a value back, which a sum need not do.
inline constexpr double kGpuTransferCycles = 2;
/// Of a value in a pass that the GPU makes over that many rows.
double gpu_value_cycles(double cpu_cycles, Index targets);

}  // namespace twinplane::smo
