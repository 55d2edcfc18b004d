#pragma once

#include <optional>
#include <span>
#include <vector>

#include "solvers/plane/gram_form.hpp"
#include "solvers/plane/pivoting.hpp"

namespace twinplane {

/// Solves one `PlaneProblem` for any number of requests. Each starts from the last one's answer and
/// shares its factorisations, so let the costs rise.
class PlaneSolver {
 public:
  /// With `sor_omega`, a loss with corners is solved by successive over-relaxation alone. Otherwise
  /// plan.hpp decides.
  PlaneSolver(Context& context, PlaneProblem problem, std::optional<double> sor_omega = {});
  PlaneSolver(const PlaneSolver&) = delete;
  PlaneSolver& operator=(const PlaneSolver&) = delete;

  /// Gives the first request its start. The problem must have no near rows.
  void start_at(Iterate start) { iterate_ = std::move(start); }

  /// Uses the context's threads, shows its gap as progress, and honours the time limit.
  PlaneSolution solve(const PlaneRequest& request) {
    return std::move(solve_path({&request, 1})[0]);
  }
  /// The same for each in turn, which in the Gram form share their last passes over the rows.
  std::vector<PlaneSolution> solve_path(std::span<const PlaneRequest> requests);

  NearForm form() const { return form_; }

 private:
  Index far_count() const { return std::ssize(problem_.far); }

  void take_form(NearForm form);
  void take_own_rows(Matrix rows);
  void move_origin();
  /// The request on all rows, as the problem was given, and in the present form.
  PlaneTask whole_task(const PlaneRequest& request);
  PlaneTask formed_task(const PlaneRequest& request);

  /// Solves the first request or, in the Gram form, all.
  std::vector<Draft> draft(std::span<const PlaneRequest> requests);
  void refine(const PlaneRequest& request, Draft& draft);
  /// Hands the request from solver to solver, until one is done with it.
  SolveReport run(const PlaneRequest& request);
  /// Adds to `report`, and returns whether the request is done with.
  bool try_coordinates(const PlaneRequest& request, SolveReport& report);
  void carry_over(const PlaneTask& task);

  Context& context_;
  double given_ridge_;
  PlaneProblem problem_;
  Design design_;
  std::optional<double> sor_omega_;
  std::vector<Index> joined_rows_;  // The far rows, then the near ones, if there are any.
  std::vector<double> joined_costs_;

  NearForm form_ = NearForm::variables;
  std::optional<NearFactor> factor_;
  std::optional<GramForm> gram_;
  std::optional<Pivoting> pivoting_;
  Matrix own_rows_;  // What stands for the far rows once the near ones are gone.
  std::vector<Index> own_places_;
  std::optional<Design> own_design_;

  std::vector<double> origin_;    // The solvers find u less this. Empty means 0.
  Buffer<double> moved_targets_;  // The residuals there.
  double left_out_ = 0;           // Of the objective, by moving the origin.

  Iterate iterate_;
  double total_cost_ = 0;  // Of the last request.
  double strictness_ = 1;  // It divides the tolerance.
  bool coordinates_failed_ = false;
  bool refines_ = false;  // Whether the Gram form has been seen to lose too many digits.
};

}  // namespace twinplane
