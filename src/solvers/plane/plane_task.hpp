#pragma once

#include <span>
#include <vector>

#include "solvers/plane/near_factor.hpp"
#include "solvers/plane/plan.hpp"

// What the plane's solvers share: one request as they see it,
//
//   minimise  ½ uᵀAu + Σ cost_i·loss_i(target_i − sign_i·z_i·u),
//
// the point that one hands on to the next, the estimate of the gap that stops them all, and the
// finish that each plane gets.
namespace twinplane {

/// Neighbouring rows of a task that share a loss.
struct LossRun {
  Loss loss;
  Index begin = 0;
  Index end = 0;

  /// Its part of an array that has a number for each row of the task.
  auto of(auto&& values) const { return std::span(values).subspan(begin, end - begin); }
};

struct GapEstimate {
  double objective = 0;  ///< At u times `stretch`.
  double stretch = 1;
  double gap = 0;  ///< Relative to the objective.
  // These are at u itself.
  double loss = 0;
  double slack = 0;      ///< Σ cost·`Loss::slack`.
  double violation = 0;  ///< Of the KKT conditions, as LIBSVM has it, if the task bounds that.

  double lower_bound() const { return objective * (1 - gap); }
};

struct PlaneTask {
  Context& context;
  const Design* design;
  std::span<const Index> rows;
  std::span<const double> signs{};
  std::span<const double> targets{};
  std::span<const double> costs{};
  std::vector<LossRun> runs{};  ///< The far rows, then the near ones unless A holds them.

  /// A is this factor's matrix or, without one, ridge·I.
  const NearFactor* factor = nullptr;
  double ridge = 1;
  /// The ridge leaves out u's last coefficient. Quadratic near rows, if there are any, are centred,
  /// and the bias's feature is such that they put exactly that ridge back.
  bool free_bias = false;
  bool bounds_violation = false;  ///< Whether `tol` is LIBSVM's, as for the classic SVM or SVR.
  bool may_stretch = false;       ///< See `estimate`.
  double tol = 0;
  const PlaneRequest* request = nullptr;  ///< To tell of progress.

  Index size() const { return std::ssize(rows); }
  const Loss& loss() const { return runs[0].loss; }
  bool has_corners() const { return loss().has_corners() || runs.back().loss.has_corners(); }
  bool is_quadratic() const { return loss().is_quadratic() && runs.back().loss.is_quadratic(); }
  bool has_quadratic_near_rows() const { return runs.size() > 1 && runs[1].loss.is_quadratic(); }

  /// A·u.
  std::vector<double> quadratic_times(std::span<const double> u) const;
  /// The share of the duality gap that is due to g = A·u − Σ α_i·sign_i·z_i.
  double gradient_gap(std::vector<double> gradient, std::span<const double> u) const;
  /// Each row's target − sign·z·u.
  Buffer<double> residuals_at(std::span<const double> u) const;
  /// `quadratic` is ½ uᵀAu, and `other_gap` the share of the gap that the rows do not show.
  ///
  /// Rows on a margin miss it by a little, and a large cost makes that most of the gap. Stretching
  /// u carries them over it at almost no price.
  GapEstimate estimate(std::span<const double> residuals, std::span<const double> slopes,
                       double quadratic, double other_gap = 0) const;
  /// Whether a solver is to stop at this gap, and then `report` says why. `is_spent` is for one
  /// that has had all its iterations. The user may see the gap here, or interrupt.
  bool stops(SolveReport& report, double gap, bool is_spent) const;
  /// That last part alone. True if the time limit has passed.
  bool report_progress(double gap) const;
};

/// The far rows of a problem that has signs and targets for them all.
PlaneTask far_task(Context& context, const Design& design, const PlaneProblem& problem,
                   const PlaneRequest& request);

struct Iterate {
  std::vector<double> u;
  std::vector<double> slopes;  ///< Each row's α / cost.
  Buffer<double> residuals{};  ///< Empty unless the last solver has just computed them afresh.
  double lower_bound = 0;      ///< On the objective.
  bool is_close = false;       ///< Whether it comes from elsewhere, and may need no more work.
};

/// Solves the dual one variable at a time, α ← clip(α − ω·gradient / curvature), from the slopes of
/// `iterate`, which it replaces. The rows are shuffled for each pass, and those that have settled
/// are set aside. A pass counts by the share of the rows that it visits. With `sor_omega` this is
/// plain successive over-relaxation; without, common columns are damped.
///
/// The task must be one for which `plan_sor_passes` gives any.
SolveReport solve_by_coordinates(const PlaneTask& task, std::optional<double> sor_omega,
                                 Index max_passes, Iterate& iterate);

/// Takes semismooth Newton steps with an exact line search, from `iterate`, which it replaces.
SolveReport solve_by_newton(const PlaneTask& task, Index max_steps, Iterate& iterate);

/// Joins the reports of a solver and of the one that went on from it.
SolveReport followed_by(const SolveReport& first, SolveReport second);

/// What a solver found, in the terms of the problem as it was given. It needs its residuals, and
/// the slopes of the far rows.
struct Draft : Iterate {
  SolveReport report;
};

/// Gives a draft its last touches, and measures the plane that results. A twin's plane, and any
/// that stopped short of the tolerance, is no worse than a constant. The task has all rows, near
/// ones too, on the given design.
PlaneSolution finish(PlaneTask task, Draft draft);

}  // namespace twinplane
