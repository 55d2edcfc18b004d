#include "solvers/cholesky.hpp"
#include "solvers/least_squares/least_squares.hpp"
#include "solvers/plane/near_factor.hpp"

namespace twinplane {
namespace {

/// The lower triangle of `matrix` += scale·a·bᵀ.
void add_outer_product(double scale, std::span<const double> a, std::span<const double> b,
                       Matrix& matrix) {
  for (Index j = 0; j < matrix.rows(); ++j) {
    linalg::add_scaled(scale * a[j], b.first(j + 1), matrix.row(j));
  }
}

std::vector<double> near_mean(const GroupMoments& groups, const LeastSquares& problem) {
  std::vector<double> mean(groups.features());
  double total = 0;
  for (Index g = 0; g < groups.count(); ++g) {
    if (problem.targets[g] != 0) continue;
    const double weight = problem.factors[g] * groups[g].weight;
    total += weight;
    for (Index j = 0; j < groups.features(); ++j) {
      mean[j] += weight / total * (groups[g].mean[j] - mean[j]);
    }
  }
  return mean;
}

}  // namespace

SolvedPlane solve_projection(Context& context, const GroupMoments& groups,
                             const LeastSquares& problem, std::span<const Deflation> deflations) {
  const std::vector<double> centre = near_mean(groups, problem);
  std::vector<double> pull(centre.size());
  double at_zero = 0;
  for (Index g = 0; g < groups.count(); ++g) {
    const double weight = problem.factors[g] * groups[g].weight * problem.targets[g];
    at_zero += weight * problem.targets[g] / 2;
    for (Index j = 0; j < groups.features(); ++j)
      pull[j] += weight * (groups[g].mean[j] - centre[j]);
  }
  Moments all;
  groups.pool(context, problem.factors, all);
  linalg::add_scaled(-1, centre, all.mean);
  add_outer_product(all.weight, all.mean, all.mean, all.scatter);
  for (const Deflation& step : deflations) {
    linalg::add_scaled(-linalg::dot(step.direction, pull), step.image, pull);
    std::vector<double> along = symmetric_product(all.scatter, step.direction);
    linalg::add_scaled(-linalg::dot(along, step.direction) / 2, step.image, along);
    add_outer_product(-1, along, step.image, all.scatter);
    add_outer_product(-1, step.image, along, all.scatter);
  }

  std::vector<double> diagonal = diagonal_of(all.scatter);
  for (double& value : diagonal) value += problem.ridge;
  const bool raised = factor_with_retries(context, all.scatter, problem.ridge) > 0;
  std::vector<double> w = pull;
  linalg::solve_cholesky(all.scatter, {w.data(), 1, groups.features()});
  std::vector<double> gradient = unfactored_product(all.scatter, diagonal, w);
  const double objective = at_zero - linalg::dot(pull, w) + linalg::dot(w, gradient) / 2;
  linalg::add_scaled(-1, pull, gradient);
  linalg::solve_triangular(all.scatter, linalg::Op::plain, {gradient.data(), 1, groups.features()});
  SolvedPlane plane{w, -linalg::dot(centre, w), {.solver = "cholesky"}, raised};
  certify_squares(
      {.rest = objective, .excess = linalg::dot(gradient, gradient) / 2, .scale = at_zero}, plane);
  return plane;
}

}  // namespace twinplane
