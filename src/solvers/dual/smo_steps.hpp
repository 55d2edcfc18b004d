#pragma once

#include "solvers/dual/kernel_rows.hpp"

// The SIMD loops of sequential minimal optimisation.
namespace twinplane {

struct StepCounts {
  Index steps = 0;
  Index moved = 0;  ///< Variables.
};

/// Moves one pair of variables at a time, chosen by second-order gain (Fan, Chen and Lin 2005),
/// until a limit is reached or `kernel` is full. Updates the residuals.
StepCounts take_smo_steps(Dual& dual, KernelRows<float>& kernel, const smo::StepLimits& limits);
StepCounts take_smo_steps(Dual& dual, KernelRows<double>& kernel, const smo::StepLimits& limits);

}  // namespace twinplane
