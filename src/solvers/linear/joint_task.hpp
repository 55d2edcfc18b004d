#pragma once

#include <span>
#include <vector>

#include "solvers/plane/plane_task.hpp"

// Crammer and Singer's problem, with a plane f_k for each group of rows:
//
//   minimise  ½ Σ_k ‖u_k‖² + Σ_i cost_i·max_k r_ik,   r_ik = [k ≠ y_i] + f_k(z_i) − f_y_i(z_i).
//
// In the dual each row spreads one unit over the groups as `shares` p_i, and then
// u_k = Σ_i cost_i·([k = y_i] − p_ik)·z_i. A matrix of planes has a row for each group.
namespace twinplane {

struct JointTask {
  /// The rows, as a problem with the hinge of each row's worst rival. The design has no factors.
  PlaneTask plane;
  std::span<const int> labels;
  Index groups = 0;

  /// The planes that the shares stand for.
  Matrix planes_of(const Matrix& shares) const;
  /// f_k − f_y of each row and group.
  Matrix leads_of(const Matrix& planes) const;
  /// Each row's largest r over the other groups.
  std::vector<double> worst_residuals(const Matrix& leads) const;
  /// As if the planes were those of the shares.
  GapEstimate estimate(const Matrix& planes, const Matrix& leads, const Matrix& shares) const;
};

struct JointIterate {
  Matrix planes;
  Matrix shares;
  double stretch = 1;  ///< The answer is the planes times this.
  double lower_bound = 0;
  double total_cost = 0;  ///< Of the last request; 0 before the first.
  bool needed_newton = false;
  bool outgrew_newton = false;  ///< Whether its last system was too large.
};

/// A plane for each group, with one report for all. It takes the far rows and the bias of
/// `problem`, whose scaling must have no factors, and starts from what the last request left in
/// `iterate`.
std::vector<PlaneSolution> solve_crammer_singer(Context& context, const PlaneProblem& problem,
                                                std::span<const int> labels, Index groups,
                                                const PlaneRequest& request, JointIterate& iterate);

/// Replaces `point` by the nearest one whose entries are not negative and add up to 1.
void project_on_simplex(std::span<double> point);

/// All numbers of a matrix, as one vector.
auto entries(auto&& matrix) { return std::span(matrix.data(), matrix.size()); }
inline double squared_norm(const Matrix& matrix) {
  return linalg::dot(entries(matrix), entries(matrix));
}

/// Solves the dual one row at a time, with the rows shuffled and those that have settled set aside.
SolveReport solve_joint_by_coordinates(const JointTask& task, Index max_passes,
                                       JointIterate& iterate);
/// Semismooth Newton steps on an augmented Lagrangian, as for one plane.
SolveReport solve_joint_by_newton(const JointTask& task, Index max_steps, JointIterate& iterate);

}  // namespace twinplane
