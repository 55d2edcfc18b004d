#include <algorithm>
#include <cmath>
#include <utility>

#include "compute/random.hpp"
#include "solvers/linear/l1_solver.hpp"
#include "solvers/plane/pivoting.hpp"

namespace twinplane {
namespace {

// Rows this far beyond their margin are left to the line search.
constexpr double kLassoReach = 0.05;

/// The columns that u uses, and as many again of those that most want to be used.
std::vector<Index> working_columns(const Lasso& lasso) {
  constexpr Index kFewestNew = 100;
  std::vector<Index> chosen;
  std::vector<Index> others;
  for (Index j = 0; j < std::ssize(lasso.u); ++j) {
    if (lasso.u[j] != 0) {
      chosen.push_back(j);
    } else if (std::abs(lasso.pull[j]) > lasso.price) {
      others.push_back(j);
    }
  }
  const auto end =
      others.begin() + std::min(std::ssize(others), std::max(kFewestNew, std::ssize(chosen)));
  std::ranges::nth_element(others, end, {},
                           [&](Index j) { return std::pair(-std::abs(lasso.pull[j]), j); });
  chosen.insert(chosen.end(), others.begin(), end);
  std::ranges::sort(chosen);
  return chosen;
}

/// A column of the design is its stored values plus `constant` in every row.
struct LassoColumn {
  Index feature;
  Index begin;  // Of its stored values.
  Index end;
  double value;
  double constant;
  double curvature = 0;  // At most.
  double last_value = 0;
};

/// Minimises a quadratic above the objective along one column. Returns the violation that it met.
double update_column(LassoColumn& column, const SparseMatrix& stored,
                     std::span<const double> scales, double price, std::span<double> residuals) {
  const double* values = stored.values.data();
  const std::int32_t* places = stored.columns.data();
  // Two sums take turns, so that neither waits for itself. r + |r| is 2·max(0, r).
  double pull = 0;
  double other = 0;
  const auto take = [&](double value, double r) {
    pull = std::exchange(other, pull + value * (r + std::abs(r)));
  };
  for (Index at = column.begin; at < column.end; ++at) take(values[at], residuals[places[at]]);
  if (column.constant != 0) {
    for (std::size_t i = 0; i < scales.size(); ++i) take(column.constant * scales[i], residuals[i]);
  }
  const double free = (pull + other) / 2 + column.curvature * column.value;
  const double value = (free - std::clamp(free, -price, price)) / column.curvature;
  const double change = value - std::exchange(column.value, value);
  if (change == 0) return 0;
  for (Index at = column.begin; at < column.end; ++at) residuals[places[at]] -= change * values[at];
  if (column.constant != 0) linalg::add_scaled(-change * column.constant, scales, residuals);
  return std::abs(change) * column.curvature;
}

}  // namespace

std::vector<double> solve_lasso_by_pivots(Context& context, const Lasso& lasso, Matrix curvature,
                                          std::span<const double> noise) {
  const Index order = curvature.rows();
  linalg::symmetrize(curvature);
  for (Index j = 0; j < order; ++j) curvature(j, j) += noise[j];
  Pivoting pivoting(curvature, noise, order, {lasso.u.begin(), lasso.u.end()},
                    {lasso.pull.begin(), lasso.pull.end()});
  pivoting.set_ranges(std::vector<Pivoting::Range>(
      order, {.price_below = lasso.price, .price_above = lasso.price}));
  constexpr Index kMostRounds = 200;
  for (Index round = 0; round < kMostRounds && pivoting.violation() > lasso.accuracy; ++round) {
    context.checkpoint();
    if (context.out_of_time()) break;
    pivoting.advance();
  }
  return pivoting.shares();
}

std::vector<double> solve_lasso_by_coordinates(const PlaneTask& task, const Lasso& lasso,
                                               std::span<const double> all_residuals) {
  // Rows are scaled by their signs and the roots of their costs, so that each loss is ½max(0, r)².
  const Design& design = *task.design;
  std::vector<Index> rows;
  std::vector<double> scales;
  std::vector<double> residuals;
  for (Index i = 0; i < task.size(); ++i) {
    if (all_residuals[i] <= -kLassoReach) continue;
    rows.push_back(task.rows[i]);
    scales.push_back(task.signs[i] * std::sqrt(task.costs[i]));
    residuals.push_back(all_residuals[i] * std::abs(scales.back()));
  }
  const double total_cost = linalg::dot(scales, scales);
  const std::vector<Index> chosen = working_columns(lasso);
  const SparseMatrix stored = design.stored_columns(chosen, rows, scales);
  std::vector<LassoColumn> columns;

  for (Index k = 0; k < std::ssize(chosen); ++k) {
    const Index j = chosen[k];
    const double constant = j == design.features()    ? design.bias_feature()
                            : design.centre().empty() ? 0
                                                      : -design.centre()[j];
    double curvature = constant * constant * total_cost;
    for (Index at = stored.row_starts[k]; at < stored.row_starts[k + 1]; ++at) {
      curvature +=
          stored.values[at] * (stored.values[at] + 2 * constant * scales[stored.columns[at]]);
    }
    columns.push_back({j, stored.row_starts[k], stored.row_starts[k + 1], lasso.u[j], constant,
                       std::max(1e-100, curvature)});
  }

  // Neighbouring columns are often alike, but momentum needs the same order in every sweep.
  Random(1).shuffle(columns);
  std::vector<double> last_residuals = residuals;
  double last_objective = kUnbounded;
  double age = 0;  // Of the momentum.

  constexpr int kMostSweeps = 300;
  for (int sweep = 1;; ++sweep) {
    task.context.checkpoint();
    double violation = 0;
    for (LassoColumn& column : columns) {
      const double met = update_column(column, stored, scales, lasso.price, residuals);
      if (column.curvature < kLargeColumn * kLargeColumn * total_cost)
        violation = std::max(violation, met);
    }
    if (violation <= lasso.accuracy || sweep == kMostSweeps || task.context.out_of_time()) break;

    // Nesterov's momentum, started afresh whenever it has carried too far.
    double objective = 0;
    for (const double r : residuals) objective += (r + std::abs(r)) * r / 4;
    for (const LassoColumn& column : columns) objective += lasso.price * std::abs(column.value);
    age = objective < last_objective ? age + 1 : 1;
    last_objective = objective;

    const double momentum = (age - 1) / (age + 2);
    const auto carry = [&](double& value, double& last) {
      const double move = value - last;
      last = value;
      value += momentum * move;
    };
    for (LassoColumn& column : columns) carry(column.value, column.last_value);
    for (std::size_t i = 0; i < rows.size(); ++i) carry(residuals[i], last_residuals[i]);
  }
  std::vector<double> v(lasso.u.size());
  for (const LassoColumn& column : columns) v[column.feature] = column.value;
  return v;
}

}  // namespace twinplane
