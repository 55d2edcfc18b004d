#include "solvers/dual/plan.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/packed.hpp"
#include "kernels/tile_ops.hpp"

namespace twinplane::smo {
namespace {

// Up to this size the steps' own arrays stay in the first-level cache, and choosing each pair from
// all variables wastes fewer kernel values than rounds do.
constexpr Index kWholeSize = 2000;
// Up to this one a step's time is its latency, so a smaller problem gains nothing.
constexpr Index kNarrowSize = 192;
// A wider one that takes more steps than this for each row has found its support, and may shrink.
constexpr Index kStepsPerRow = 4;
// The steps' own residuals are rounded, and go stale, so they aim lower than the goal.
constexpr double kStepGoalShare = 0.5;
// Among more than a few variables, later steps move a pair's optimum further the same way. Going
// beyond it saves a tenth to a fifth of them, and any stride below 2 still goes downhill.
constexpr double kStride = 1.35;
// Between two looks at whether SMO crawls, for each variable.
constexpr Index kWholeSteps = 16;

// A smaller problem is worth its copy and its pass up to these shares of the variables.
constexpr double kLargestSmallerShare = 0.6;
constexpr double kLargestShareOfWhole = 0.4;
// It takes this share of the variables as violators, or of the free ones, or a few. More would
// overshoot, and be taken back by the next.
constexpr double kViolatorShare = 1.0 / 12;
constexpr double kViolatorsPerFree = 0.25;
constexpr Index kFewViolators = 96;
// The first takes no more, so that a time limit soon has a point to keep.
constexpr Index kMostFirstViolators = 2048;
// Its answer soon goes stale, so it lowers the violation only to this share.
constexpr double kRoughGoal = 0.5;
// The end is near when no more than this share of the variables, or of the free ones, violate.
// Passes then change little and cost most. So as many of the rows nearest to violating are taken,
constexpr double kNearShare = 0.2;
constexpr double kNearPerFree = 0.5;
// short of this share of all,
constexpr double kLargestNearShare = 0.8;
// and the smaller problem goes much further.
constexpr double kNearGoal = 0.04;
// A goal within this factor of the last is not worth a pass of its own.
constexpr double kLastStride = 10;

// A working set holds the free variables, but within these multiples of the root of the problem's
// size, which balance the steps against the pass that follows them.
constexpr double kLeastPerRoot = 6;
constexpr double kMostPerRoot = 10;
constexpr Index kLargestWorkingSet = 640;
// It is solved to this share of the violation outside it, or for this many steps a variable. More
// would be undone by the next round.
constexpr double kRoundGoal = 0.04;
constexpr Index kRoundSteps = 6;
// With fewer working sets' worth of free variables, ordinary rounds hold the neighbours anyway.
constexpr double kFlatWorkingSets = 1.5;

// A single row reads as much of the basis as many do, which is quick from the second-level cache.
constexpr double kNearBasisBytes = 5e5;
// From further away, each of this many bytes needs this many rows to share the reading.
constexpr double kFarBasisBytes = 1e6;
constexpr Index kRowsPerFarBasis = 2 * kTileRows;
constexpr Index kMostRowsAtOnce = 16 * kTileRows;

// A smaller problem, or one with fewer free variables, is solved exactly sooner than momentum
// helps.
constexpr Index kLeastMomentumSize = 400;
constexpr Index kFewestForMomentum = 300;

// Of the cycles spent, this share still counts when another solve starts.
constexpr double kCrawlMemory = 0.8;
// A step's latency, and what it takes for each byte of a row.
constexpr double kStepCycles = 150;
constexpr double kStepCyclesPerByte = 0.125;
// An exact round may cost this many times what led to it.
constexpr double kExactAllowance = 8;
// Its matrices take this much for each pair of variables, and may always take this much in all.
constexpr double kExactBytesPerPair = 20;
constexpr double kAlwaysAllowedBytes = 8e6;
// Its factor takes a cycle for so many of free³, its copies so many for each pair, and its start so
// many.
constexpr double kCubesPerCycle = 30;
constexpr double kExactPairCycles = 10;
constexpr double kExactStartCycles = 1e5;
// It takes a step for this share of the free variables, and a few more.
constexpr double kActiveStepShare = 0.1;
constexpr double kFewActiveSteps = 20;
// Each solves with a triangle three times, and every row of that has an overhead of so many values.
constexpr double kTrianglePairCycles = 1.5;
constexpr double kTriangleRowOverhead = 100;
// It is due when SMO has spent this share of what it would cost.
constexpr double kExactDueShare = 0.7;

// About a tenth of a second, but rows enough to pay for packing the moved ones again.
constexpr double kSliceCycles = 5e8;
constexpr double kShortestSlice = 4000;

// How much faster the GPU computes values.
constexpr double kGpuSpeed = 500;
// Of a round, which bear the cost of a call between them.
constexpr double kUsualMovedRows = 100;

}  // namespace

bool is_whole(Index size) { return size <= kWholeSize; }

std::optional<SmallerProblem> plan_smaller_problem(const Standing& standing) {
  const auto [size, free, bounded, violation, last_goal, rows_used] = standing;
  const double violators = std::min<double>(
      bounded, std::max<double>({kViolatorsPerFree * free, kViolatorShare * size, kFewViolators}));
  if (is_whole(size) && size <= kNarrowSize) return std::nullopt;
  if (free + violators >= (is_whole(size) ? kLargestShareOfWhole : kLargestSmallerShare) * size)
    return std::nullopt;

  const double near = std::max(kNearShare * size, kNearPerFree * free);
  SmallerProblem smaller{static_cast<Index>(violators), kRoughGoal * violation};
  if (is_whole(size) || bounded < near) {
    smaller = {static_cast<Index>(std::min(near, kLargestNearShare * size - free)),
               kNearGoal * violation, violation};
  } else if (rows_used == 0 && free == 0) {
    smaller.others = std::min(smaller.others, kMostFirstViolators);
  }
  if (smaller.goal < kLastStride * last_goal) smaller.goal = last_goal;
  return smaller;
}

Index working_set_size(const Standing& standing) {
  const double root = std::sqrt(standing.size);
  const double wanted =
      std::clamp<double>(standing.free, kLeastPerRoot * root, kMostPerRoot * root);
  return padded<float>(std::min(static_cast<Index>(wanted), kLargestWorkingSet));
}

bool has_flat_directions(const Standing& standing) {
  return standing.free > kFlatWorkingSets * working_set_size(standing);
}

StepLimits limit_steps(const Standing& standing, Index working_set, Index free) {
  const double goal = kStepGoalShare * standing.goal;
  if (working_set < standing.size) {
    const Index steps = kRoundSteps * working_set;
    return {std::max(goal, kRoundGoal * standing.violation), steps, steps, kStride};
  }
  const bool may_shrink = standing.size > kNarrowSize && standing.rows_used == 0 &&
                          free < kLargestShareOfWhole * standing.size;
  const Index steps = kWholeSteps * working_set;
  return {goal, steps, may_shrink ? kStepsPerRow : steps, working_set > kFewColumns ? kStride : 1};
}

Index rows_at_once(const FeatureLayout& layout, Index columns, Index value_bytes) {
  if (layout.kernel.row().is_function() || columns <= kFewColumns) return columns;
  const double bytes = layout.values_per_row * columns * value_bytes;
  if (bytes < kNearBasisBytes) return 1;
  return std::min(kMostRowsAtOnce,
                  kRowsPerFarBasis * (1 + static_cast<Index>(bytes / kFarBasisBytes)));
}

bool momentum_is_due(const Standing& standing, Index rows_used) {
  return standing.size > kLeastMomentumSize && standing.free > kFewestForMomentum &&
         rows_used >= standing.free;
}

void CrawlMeter::start_solve() { spent_ *= kCrawlMemory; }

void CrawlMeter::add_steps(Index steps, Index width, Index value_bytes, double free_share) {
  spent_ += free_share * steps * (kStepCycles + kStepCyclesPerByte * width * value_bytes);
}

bool CrawlMeter::exact_round_is_due(const Standing& standing, double allowed_bytes) const {
  const double free = standing.free;
  const double size = free + std::min(standing.bounded, exact_round_violators(standing));
  const double cycles =
      free * free * free / kCubesPerCycle + kExactPairCycles * size * size + kExactStartCycles +
      (kActiveStepShare * free + kFewActiveSteps) * active_step_cycles(standing.free, 0);
  return spent_ > patience_ * kExactDueShare * cycles &&
         kExactBytesPerPair * size * size < std::max(kAlwaysAllowedBytes, allowed_bytes);
}

double CrawlMeter::most_exact_work() const { return kExactAllowance * spent_; }

void CrawlMeter::end_exact_round(double work) {
  patience_ = work > most_exact_work() ? 2 * patience_ : 1;
  spent_ = 0;
}

Index exact_round_violators(const Standing& standing) { return standing.free + kFewViolators; }

double active_step_cycles(Index active, Index residual_length) {
  return kTrianglePairCycles * active * (active + kTriangleRowOverhead) + 2.0 * residual_length;
}

Index pass_slice(double cycles_per_row) {
  return static_cast<Index>(std::max(kSliceCycles / (cycles_per_row + 1), kShortestSlice));
}

double gpu_value_cycles(double cpu_cycles, Index targets) {
  return std::min(cpu_cycles, cpu_cycles / kGpuSpeed + kGpuCallCycles / kUsualMovedRows / targets);
}

}  // namespace twinplane::smo
