#pragma once

#include <vector>

#include "compute/context.hpp"
#include "solvers/plane/plane_problem.hpp"

namespace twinplane {

/// Solves a problem that has ‖(w, b)‖₁ in place of the ridge, no near rows, signs and targets for
/// all far rows, and the loss ½max(0, r)². It starts from `u`, unless that is empty, and replaces
/// it.
PlaneSolution solve_l1(Context& context, const PlaneProblem& problem, const PlaneRequest& request,
                       std::vector<double>& u);

}  // namespace twinplane
