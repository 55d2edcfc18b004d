// The Gram matrix of kernel values has few eigenvalues above a moderate ridge. A Nyström sketch
// takes those out, so that few iterations are left, and the Gram matrix is never formed.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "compute/parallel.hpp"
#include "compute/rows.hpp"
#include "solvers/cholesky.hpp"
#include "solvers/least_squares/least_squares.hpp"
#include "solvers/least_squares/padded_products.hpp"

namespace twinplane {
namespace {

using linalg::Op;

/// The iterations that cost as much as forming and factoring the matrices would.
double affordable_iterations(const KernelRows& rows, const LeastSquaresJob& job) {
  const std::vector<Index> open = job.open();
  return rows.count() * (0.7 + job.factorisations(open) / 3.0) / (35 + 5.0 * open.size());
}

/// The padded rows √weight·[φ 1].
Matrix weighted_rows(const KernelRows& rows) {
  Matrix matrix(rows.count(), padded_width(rows.count() + 1));
  rows.write(linalg::Block(matrix).col_range(0, rows.count()));
  for (Index i = 0; i < rows.count(); ++i) {
    std::ranges::fill(matrix.row(i).subspan(rows.count()), 0.0);
    matrix(i, rows.count()) = std::sqrt(rows.weights[i]);
  }
  return matrix;
}

/// For each of the vectors v, Σ_rows change(v, row, row·v) · row. The rows go in strips, which stay
/// in the cache from one product to the next.
Matrix pass_over(Context& context, const Matrix& rows, const Matrix& vectors, const auto& change) {
  constexpr Index kStrip = 24;
  constexpr Index kPanel = 128;  // So many columns of a strip stay in the first cache.
  const auto combine_rows = tile_ops<double>().combine_rows;
  const auto add = [](const Matrix& term, Matrix& sum) {
    linalg::add_scaled(1, std::span(term.data(), term.size()), std::span(sum.data(), sum.size()));
  };
  // Each thread's sum takes the same strips every time, so that a fit repeats bit for bit.
  const Index lanes = std::min<Index>(context.threads(), rows.rows() / (8 * kStrip) + 1);
  std::vector<Matrix> sums(lanes, Matrix(vectors.rows(), vectors.cols(), 0));
  parallel_for(context, lanes, [&](Index lane, int /*worker*/) {
    Matrix term(vectors.rows(), vectors.cols());
    for (Index first = lane * kStrip; first < rows.rows(); first += lanes * kStrip) {
      context.checkpoint();
      const Index end = std::min(rows.rows(), first + kStrip);
      Matrix values = padded_products(linalg::ConstBlock(rows).row_range(first, end), vectors);
      std::vector<const double*> strip;
      for (Index row = first; row < end; ++row) {
        strip.push_back(&rows(row, 0));
        for (Index v = 0; v < values.rows(); ++v)
          values(v, row - first) = change(v, row, values(v, row - first));
      }
      for (Index j = 0; j < term.cols(); j += kPanel) {
        const Index width = std::min(kPanel, term.cols() - j);
        for (Index v = 0; v < term.rows(); ++v)
          combine_rows(strip, &values(v, 0), j, term.row(v).subspan(j, width));
      }
      add(term, sums[lane]);
    }
  });
  for (Index lane = 1; lane < lanes; ++lane) add(sums[lane], sums[0]);
  return std::move(sums[0]);
}

/// B, where B·Bᵀ approximates the Gram matrix from a tenth of its columns. It serves all problems,
/// since it weighs each group by its geometric mean factor.
Matrix nystrom_root(Context& context, const KernelRows& groups, const Matrix& rows,
                    std::span<const LeastSquares> problems) {
  std::vector<double> factors(problems[0].factors.size(), 1);
  for (const LeastSquares& problem : problems) {
    for (std::size_t g = 0; g < factors.size(); ++g)
      factors[g] *= std::pow(problem.factors[g], 1.0 / problems.size());
  }
  factors = groups.spread(factors);
  const Index width = rows.rows() + 1;
  const Index rank = std::max<Index>(1, width / 10);
  const auto column = [&](Index j) { return (j + 1) * width / rank - 1; };
  // The kernel matrix is symmetric, so its rows are its columns.
  Matrix columns(rank, rows.rows());
  for (Index j = 0; j < rank; ++j) {
    for (Index i = 0; i < rows.rows(); ++i)
      columns(j, i) = factors[i] * (j + 1 < rank ? rows(column(j), i) : rows(i, column(j)));
  }
  Matrix root(width, rank);
  linalg::multiply(context, linalg::ConstBlock(rows).col_range(0, width), Op::transposed, columns,
                   Op::transposed, root);
  Matrix core(rank, rank);
  double trace = 0;
  for (Index j = 0; j < rank; ++j) {
    std::ranges::copy(root.row(column(j)), core.row(j).begin());
    trace += core(j, j);
  }
  factor_with_retries(context, core, 1e-12 * trace);
  linalg::solve_triangular(context, core, Op::plain, root);
  return root;
}

/// The function that takes a residual for each problem, and applies (B·Bᵀ + ridge·I)⁻¹ to it.
auto make_preconditioner(Context& context, const Matrix& b,
                         std::span<const LeastSquares> problems) {
  Matrix core(b.cols(), b.cols());
  linalg::gram(context, b, Op::transposed, core);
  std::vector<Matrix> factors;
  for (const LeastSquares& problem : problems)
    factor_with_retries(context, factors.emplace_back(core), problem.ridge);
  return [problems, factors = std::move(factors), tall = padded_copy(b, Op::plain),
          flat = padded_copy(b, Op::transposed)](const Matrix& residuals) {
    Matrix shares = padded_products(flat, residuals);
    for (Index v = 0; v < shares.rows(); ++v)
      linalg::solve_cholesky(factors[v], {&shares(v, 0), 1, flat.rows()});
    Matrix result = padded_products(tall, shares);
    for (Index v = 0; v < result.rows(); ++v) {
      for (Index j = 0; j < result.cols(); ++j)
        result(v, j) = (residuals(v, j) - result(v, j)) / problems[v].ridge;
    }
    return result;
  };
}

}  // namespace

bool conjugate_gradients_pay(const KernelRows& rows, const LeastSquaresJob& job) {
  const std::vector<Index> open = job.open();
  if (rows.count() < 1000 || open.size() > 32) return false;
  const double mean_weight = std::reduce(rows.weights.begin(), rows.weights.end()) / rows.count();
  double hardest = 0;
  for (const LeastSquares& problem : pick(job.problems, open)) {
    const auto [least, most] = std::ranges::minmax(problem.factors);
    hardest = std::max(hardest, std::max(most * mean_weight * mean_weight / problem.ridge, 0.25) *
                                    std::sqrt(most / least));
  }
  // About 25 iterations at unit weights and ridge, growing as the root of the condition number.
  return 25 * std::sqrt(hardest) < 0.75 * affordable_iterations(rows, job);
}

void solve_by_conjugate_gradients(Context& context, const KernelRows& groups,
                                  const LeastSquaresJob& job) {
  // The squared error of the plane values falls by this factor.
  constexpr double kReduction = 1e-20;
  constexpr Index kIterationsToJudge = 12;
  const std::vector<Index> open = job.open();
  const std::vector<LeastSquares> problems = pick(job.problems, open);
  const Index count = std::ssize(problems);
  std::vector<std::vector<double>> factors;
  for (const LeastSquares& problem : problems) factors.push_back(groups.spread(problem.factors));
  const Matrix rows = weighted_rows(groups);
  const auto precondition =
      make_preconditioner(context, nystrom_root(context, groups, rows, problems), problems);

  Matrix planes(count, rows.cols(), 0);
  std::vector<std::vector<double>> misses(count);
  const auto descent_without_ridge = [&] {
    for (Index v = 0; v < count; ++v) misses[v] = groups.spread(problems[v].targets);
    return pass_over(context, rows, planes, [&](Index v, Index row, double value) {
      misses[v][row] = misses[v][row] * std::sqrt(groups.weights[row]) - value;
      return factors[v][row] * misses[v][row];
    });
  };
  Matrix residuals = descent_without_ridge();
  Matrix directions = precondition(residuals);
  std::vector<double> errors;
  for (Index v = 0; v < count; ++v)
    errors.push_back(linalg::dot(residuals.row(v), directions.row(v)));
  const std::vector<double> first_errors = errors;
  const double affordable = affordable_iterations(groups, job);

  Index iterations = 0;
  for (double worst = 1; worst > kReduction;) {
    const double expected = iterations * std::log(kReduction) / std::log(std::min(worst, 0.5));
    if (iterations++ >= kIterationsToJudge && expected > 1.5 * affordable) return;
    Matrix images = pass_over(context, rows, directions, [&](Index v, Index row, double value) {
      return factors[v][row] * value;
    });
    for (Index v = 0; v < count; ++v) {
      linalg::add_scaled(problems[v].ridge, directions.row(v), images.row(v));
      const double step = errors[v] / linalg::dot(directions.row(v), images.row(v));
      linalg::add_scaled(step, directions.row(v), planes.row(v));
      linalg::add_scaled(-step, images.row(v), residuals.row(v));
    }
    Matrix next = precondition(residuals);
    worst = 0;
    for (Index v = 0; v < count; ++v) {
      const double error = linalg::dot(residuals.row(v), next.row(v));
      if (!(error > 0)) return;
      linalg::add_scaled(error / errors[v], directions.row(v), next.row(v));
      errors[v] = error;
      worst = std::max(worst, error / first_errors[v]);
    }
    directions = std::move(next);
  }

  residuals = descent_without_ridge();
  for (Index v = 0; v < count; ++v) {
    const std::span<const double> u = planes.row(v);
    const double ridge = problems[v].ridge;
    linalg::add_scaled(-ridge, u, residuals.row(v));
    SolvedPlane& plane = job.planes[open[v]];
    plane = {{u.begin(), u.begin() + rows.rows()},
             u[rows.rows()],
             {.solver = "conjugate gradients", .stop = Stop::converged, .iterations = iterations}};
    certify_squares({factors[v], misses[v], ridge * linalg::dot(u, u) / 2,
                     linalg::dot(residuals.row(v), residuals.row(v)) / (2 * ridge)},
                    plane);
  }
}

}  // namespace twinplane
