#pragma once

#include <span>

#include "solvers/least_squares/least_squares.hpp"
#include "solvers/plane/plane_problem.hpp"

// The plane of GEPSVM: with f(x) = w·x + b,
//
//   minimise  (Σ_near weight_i·f(x_i)² + ridge·‖(w, b)‖²) / Σ_far weight_i·f(x_i)².
//
// The denominator's matrix may be singular, so this takes the top eigenvector of the inverse ratio.
// The plane has any length, and a mean value of at least 0 over the far rows.
namespace twinplane {

SolvedPlane solve_proximal(Context& context, const Moments& near, const Moments& far, double ridge);

/// The same for wide rows, with no matrix of the order of the features.
SolvedPlane solve_proximal(Context& context, const PlaneProblem& problem,
                           std::span<const double> far_weights);

/// The same at many ridges, from rows √weight·[x 1] that are no more than their length. It leaves
/// unsolved the ridges so small that rounding would show.
std::vector<SolvedPlane> solve_proximal(Context& context, const Matrix& near, const Matrix& far,
                                        std::span<const double> ridges);

}  // namespace twinplane
