#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "solvers/least_squares/moments.hpp"
#include "solvers/plane/plane_problem.hpp"
#include "twinplane/model.hpp"

// Ridge regression in which all rows of a group share a factor and a target. With f(x) = w·x + b:
//
//   minimise  ½ Σ_groups factor · Σ_rows weight·(target − f(x))²  +  ½ ridge·penalty(w, b)
namespace twinplane {

/// By default ‖w‖² + b².
struct Penalty {
  bool frees_bias = false;
  const Matrix* metric = nullptr;  ///< G, for wᵀGw in place of ‖w‖². It needs a free bias.
};

/// A metric may be singular, so a share of the diagonal up to this may be added without a warning.
inline constexpr double kMetricJitter = 1e-13;

struct LeastSquares {
  std::vector<double> factors;  ///< One a group, all positive.
  std::vector<double> targets;
  double ridge = 1;
};

struct SolvedPlane {
  std::vector<double> weights{};  ///< All 0 if they are only rounding.
  double bias = 0;
  SolveReport report{};          ///< All but the name of the problem.
  bool ridge_raised = false;     ///< Whether rounding forced a larger ridge on some coefficients.
  std::optional<double> norm{};  ///< ‖w‖ in the kernel's space, if the solver has it for free.
  PlaneDuals duals{};            ///< Under a loss with corners, if they are kept.
  /// The features that `weights` are for, if the plane leaves out the others.
  std::shared_ptr<const std::vector<std::int32_t>> columns{};

  bool is_solved() const { return !weights.empty(); }
};

struct SolveOptions {
  bool certifies = false;  ///< Whether planes get an objective and a gap, and keep their duals.
  bool may_leave = false;  ///< Whether planes are left unsolved once the time is up.

  bool is_overdue(const Context& context) const { return may_leave && context.out_of_time(); }
};

/// Problems over the same rows. Each solver takes those that are still open, as far as it can.
struct LeastSquaresJob {
  std::vector<LeastSquares> problems;
  std::span<SolvedPlane> planes;  ///< One a problem.
  SolveOptions options;

  std::vector<Index> open() const;
  /// How many factorisations the chosen problems take.
  Index factorisations(std::span<const Index> chosen) const;
};

/// Rows that come group by group, and are known by their kernel values with one another. The
/// weights of a plane over them are those of φ_j(x) = √weight_j·k(x, x_j).
struct KernelRows {
  std::vector<double> weights;
  std::vector<Index> starts;  ///< Of each group's rows, then their total.
  /// Writes √weight_i·k(x_i, x_j)·√weight_j.
  std::function<void(linalg::Block)> write;

  Index count() const { return std::ssize(weights); }
  /// Each row's entry, out of one a group.
  std::vector<double> spread(std::span<const double> by_group) const;
};

std::vector<double> roots_of(std::vector<double> values);

/// By Cholesky. Problems that differ only in their targets share a factorisation.
void solve_by_moments(Context& context, const GroupMoments& groups, const Penalty& penalty,
                      const LeastSquaresJob& job);

/// The same under the norm of the kernel's own space, with a free bias.
void solve_by_kernel(Context& context, const KernelRows& rows, const LeastSquaresJob& job);

/// Under the default penalty, to the accuracy of a factorisation. It solves nothing if Cholesky
/// turns out to be quicker.
void solve_by_conjugate_gradients(Context& context, const KernelRows& rows,
                                  const LeastSquaresJob& job);
/// Whether that is likely to beat Cholesky, for kernel values of at most 1.
bool conjugate_gradients_pay(const KernelRows& rows, const LeastSquaresJob& job);

/// A projection twin's direction. Its f(x) is w·r, where r is x less the mean of the groups with
/// the target 0, and then deflated.
SolvedPlane solve_projection(Context& context, const GroupMoments& groups,
                             const LeastSquares& problem, std::span<const Deflation> deflations);

/// The parts of an objective at a finished plane.
struct MeasuredSquares {
  std::span<const double> costs{};
  std::span<const double> residuals{};
  double rest = 0;    ///< What it has beside ½ Σ cost·residual².
  double excess = 0;  ///< How far it lies above its minimum.
  double scale = 0;   ///< Its size at f = 0, which sets the size of its rounding.
};

/// Writes the objective and the gap to the plane's report.
void certify_squares(const MeasuredSquares& measured, SolvedPlane& plane);

}  // namespace twinplane
