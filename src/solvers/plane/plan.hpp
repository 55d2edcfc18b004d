#pragma once

#include <cstdint>
#include <optional>

#include "solvers/plane/design.hpp"

// Every choice of how to solve a plane problem. `RunOptions::plan` can force each by its word, and
// is obeyed wherever that way can solve the problem:
//
//   near_rows     variables, factored, whitened, gram
//   solver        pivoting, coordinate descent, newton
//   newton_step   columns, rows, iterative
//   damping       none
//   lanes         none, all
//
// Pivoting and coordinate descent are far cheaper on the problems that suit them, and hopeless on
// others. So each gets a share of the time that Newton's method would take, which then goes on from
// where they stopped.
namespace twinplane {

struct PlaneTask;

/// Up to this many wide rows, their products with one another fit in half a gigabyte, and even a
/// badly conditioned problem is solved to many digits.
inline constexpr Index kFewRows = 8000;

/// Beyond this order a factorisation costs more than conjugate gradients on sparse rows.
inline constexpr Index kLargestSparseOrder = 1000;

/// Of Newton's method or pivoting, where the user sets no limit. A hard problem takes a few
/// hundred.
inline constexpr Index kMostIterations = 5000;
/// Coordinate descent sets a row aside when it is held by this share of the largest violation.
inline constexpr double kSettledShare = 0.2;
/// Damped columns take this many proximal steps in each pass. Many more make them swing.
inline constexpr Index kProximalSteps = 8;
/// Over damped rows, steps this much too long save about a tenth of the passes.
inline constexpr double kRelaxation = 1.15;
/// A violation below this share of the usual ones gains too little to pay for adding its row.
inline constexpr double kLeastViolationShare = 0.5;

/// What becomes of the near rows.
enum class NearForm : std::uint8_t {
  variables,  ///< They are rows like the far ones. The only way for a loss that is not quadratic.
  factored,   ///< They join the ridge in a matrix with the order of the features.
  whitened,   ///< That matrix's factor is applied to the far rows, and a plain ridge is left.
  gram        ///< They are eliminated from the rows' products with one another.
};

/// How a Newton step's system is solved.
enum class NewtonStep : std::uint8_t {
  columns,   ///< By a matrix with the order of the features.
  rows,      ///< By one with the order of the curved rows.
  iterative  ///< By conjugate gradients.
};

/// Whether no matrix with the order of the features is to be made. The ridge must then be positive.
bool is_wide(const Design& design, const PlaneProblem& problem);

NearForm plan_form(const Context& context, const Design& design, const PlaneProblem& problem,
                   bool by_sor);
/// Whether near rows that coordinate descent failed on as variables should be eliminated.
bool plans_gram_after_failure(const Context& context, const Design& design,
                              const PlaneProblem& problem);
/// Whether a problem whose Gram form lost too many digits can be whitened instead.
bool plans_whitening_after_failure(const Context& context, const Design& design,
                                   const PlaneProblem& problem);

/// How many rows pivoting may free before it gives way; 0 if it is not to start.
Index plan_pivots(const Context& context, const PlaneProblem& problem);
/// The passes of coordinate descent to try before Newton's method; 0 if it is not to start.
Index plan_passes(const PlaneTask& task);
/// The passes of successive over-relaxation where the user sets no limit; 0 if it cannot run.
Index plan_sor_passes(const PlaneTask& task);
/// The share of its update that each coefficient takes at once in coordinate descent, which is
/// below 1 for the columns that most rows have. Empty means all 1.
std::vector<float> plan_damping(const PlaneTask& task);
NewtonStep plan_step(const PlaneTask& task, Index curved_rows);

/// Whether the L1 penalty's steps go by pivoting on a matrix with the order of the features, and
/// not by coordinates over chosen columns.
bool plans_l1_by_pivots(const Context& context, const Design& design, Index rows);

/// How Crammer and Singer's problem is solved.
struct JointPlan {
  bool has_newton = false;
  Index first_passes = 0;  ///< Of coordinate descent, before Newton's method.
  Index last_passes = 0;   ///< Where that cannot be had.
};
JointPlan plan_joint(const Context& context, const Design& design, Index rows, Index groups);
/// Of a system over so many weights that bends in so many directions. Nothing if it is too large.
std::optional<NewtonStep> plan_joint_step(const Context& context, Index weights, Index contrasts);

/// The most passes that so many planes over the same rows take in SIMD lanes, before each goes on
/// by itself; 0 if they are not to.
Index plan_lane_passes(const Context& context, const Design& design, Index planes);

/// Whether perceptrons take a SIMD lane each, on blocks of that many rows. That changes their
/// rounding, and so which rows they update on: the threads must have no say in it.
bool plans_lanes(const RowsView& x, Index rows, Index planes);

/// Whether sparse rows with so many values are better copied without their empty columns.
bool plans_narrowing(Index values, Index columns);

/// Whether a solver may read the caller's unscaled rows, and scale its plane instead.
bool plans_factors(Index features);

/// Roughly the bytes that solving one plane without near rows takes.
double plane_bytes(Index rows, Index features, bool is_sparse);

double joint_bytes(Index rows, Index features, Index groups);

}  // namespace twinplane
