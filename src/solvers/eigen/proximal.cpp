#include "solvers/eigen/proximal.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "solvers/band_matrix.hpp"
#include "solvers/cholesky.hpp"
#include "solvers/eigen/lanczos.hpp"
#include "solvers/plane/newton_system.hpp"

namespace twinplane {
namespace {

using linalg::Op;

SolvedPlane make_solution(std::vector<double> u, double far_mean, Eigenpair top,
                          bool ridge_raised) {
  if (far_mean < 0) std::ranges::transform(u, u.begin(), std::negate());
  const double bias = u.back();
  u.pop_back();
  top.report.objective = top.value > 0 ? 1 / top.value : 0;
  return {std::move(u), bias, std::move(top.report), ridge_raised};
}

}  // namespace

// It works on u = (w, f at the near rows' mean), in which the moments lose no digits.
SolvedPlane solve_proximal(Context& context, const Moments& near, const Moments& far,
                           double ridge) {
  const Index features = std::ssize(near.mean);
  Matrix factor(features + 1, features + 1);
  for (Index j = 0; j < features; ++j) {
    std::copy_n(near.scatter.row(j).begin(), j + 1, factor.row(j).begin());
    linalg::add_scaled(ridge * near.mean[j], std::span(near.mean).first(j + 1), factor.row(j));
    factor(features, j) = -ridge * near.mean[j];
  }
  factor(features, features) = near.weight;
  const bool ridge_raised = factor_with_retries(context, factor, ridge) > 0;
  std::vector<double> far_centre = far.mean;
  linalg::add_scaled(-1, near.mean, far_centre);
  far_centre.push_back(1);

  const auto to_plane = [&](std::span<const double> whitened) {
    std::vector<double> u(whitened.begin(), whitened.end());
    linalg::solve_triangular(factor, Op::transposed, {u.data(), 1, features + 1});
    return u;
  };
  Eigenpair top = top_eigenpair(context, features + 1, [&](std::span<const double> whitened) {
    const std::vector<double> u = to_plane(whitened);
    std::vector<double> image = symmetric_product(far.scatter, u);
    linalg::add_scaled(far.weight * linalg::dot(far_centre, u), far_centre, image);
    linalg::solve_triangular(factor, Op::plain, {image.data(), 1, features + 1});
    return image;
  });
  std::vector<double> u = to_plane(top.vector);
  const double far_mean = linalg::dot(far_centre, u);
  u.back() -= linalg::dot(near.mean, u);
  return make_solution(std::move(u), far_mean, std::move(top), ridge_raised);
}

// With F the weighted far rows and A the numerator's matrix, u = A⁻¹Fᵀy for the top eigenvector y
// of F·A⁻¹·Fᵀ.
SolvedPlane solve_proximal(Context& context, const PlaneProblem& problem,
                           std::span<const double> far_weights) {
  const Design design(context, problem);
  const double ridge = positive_ridge(design, problem);
  RidgeSystem numerator(context, design, problem.near, problem.near_weights, ridge);
  const std::vector<double> roots = roots_of({far_weights.begin(), far_weights.end()});

  const auto to_plane = [&](std::span<const double> y) {
    std::vector<double> shares(y.size());
    std::ranges::transform(y, roots, shares.begin(), std::multiplies());
    return numerator.solve(design.combine(problem.far, shares));
  };
  std::vector<double> values(roots.size());
  Eigenpair top = top_eigenpair(context, std::ssize(roots), [&](std::span<const double> y) {
    design.products(problem.far, to_plane(y), values, roots);
    return values;
  });
  const double far_mean = linalg::dot(top.vector, roots);
  std::vector<double> u = to_plane(top.vector);
  return make_solution(std::move(u), far_mean, std::move(top), ridge != problem.ridge);
}

// With the near rows N rotated so that T = N·Nᵀ is banded, A⁻¹ = (I − Nᵀ(T + ridge·I)⁻¹N) / ridge.
std::vector<SolvedPlane> solve_proximal(Context& context, const Matrix& near, const Matrix& far,
                                        std::span<const double> ridges) {
  Matrix square(near.rows(), near.rows());
  linalg::gram(context, near, Op::plain, square);
  linalg::symmetrize(square);
  const linalg::Tridiagonal reduced = linalg::tridiagonalise(context, square);
  const Pentadiagonal band(reduced);
  Matrix unrotated(near.rows(), far.rows());
  linalg::multiply(context, near, Op::plain, far, Op::transposed, unrotated);
  Matrix across(near.rows(), far.rows());
  linalg::multiply(context, reduced.rotation, Op::plain, unrotated, Op::plain, across);
  square = Matrix(far.rows(), far.rows());
  linalg::gram(context, far, Op::plain, square);
  const std::vector<double> lengths = diagonal_of(square);
  const double size = band.largest_row_sum() + std::reduce(lengths.begin(), lengths.end());

  std::vector<SolvedPlane> solutions(ridges.size());
  std::vector<double> guess;
  std::vector<double> shares(near.rows());
  for (std::size_t at = 0; at < ridges.size(); ++at) {
    const double ridge = ridges[at];
    if (!(std::numeric_limits<double>::epsilon() * size < 1e-7 * ridge)) continue;
    const BandSolver solver(band, ridge);
    const auto find_shares = [&](std::span<const double> y) {
      linalg::multiply(across, Op::plain, y, shares);
      solver.solve(shares);
    };
    const auto times = [&](std::span<const double> y) {
      std::vector<double> image = symmetric_product(square, y);
      find_shares(y);
      linalg::multiply(across, Op::transposed, shares, image, -1 / ridge, 1 / ridge);
      return image;
    };
    Eigenpair top = top_eigenpair(context, far.rows(), times, guess);
    guess = top.vector;
    find_shares(guess);
    std::vector<double> near_shares(near.rows());
    linalg::multiply(reduced.rotation, Op::transposed, shares, near_shares);
    std::vector<double> u(far.cols());
    linalg::multiply(far, Op::transposed, guess, u);
    const double far_mean = u.back();
    linalg::multiply(near, Op::transposed, near_shares, u, -1, 1);
    solutions[at] = make_solution(std::move(u), far_mean, std::move(top), false);
  }
  return solutions;
}

}  // namespace twinplane
