#pragma once

#include "solvers/plane/plane_task.hpp"

namespace twinplane {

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
