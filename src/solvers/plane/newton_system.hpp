#pragma once

#include <numeric>
#include <span>
#include <vector>

#include "solvers/plane/plane_task.hpp"

namespace twinplane {

/// Some rows with a number each. It has room for a whole vector more than it is made for.
struct RowList {
  explicit RowList(Index most) : row_room(most + 8), weight_room(most + 8) {}

  std::span<const Index> rows() const { return std::span(row_room).first(count); }
  std::span<const double> weights() const { return std::span(weight_room).first(count); }

  Buffer<Index> row_room;
  Buffer<double> weight_room;
  Index count = 0;
};

/// Solves (A + steepness · Σ weight_i·z_i·z_iᵀ)·p = b in the cheapest of three ways: by a matrix
/// with the order of the features, by one with the order of the curved rows, or by conjugate
/// gradients. The curved rows change little between calls, so both matrices are only updated.
class NewtonSystem {
 public:
  /// It reads `weights` in place. `curved` of them are positive, and the others 0.
  NewtonSystem(const PlaneTask& task, std::span<const double> weights, Index curved)
      : task_(task), weights_(weights), curved_(curved) {}

  /// Takes note of by how much the weights have risen and fallen.
  void update(const RowList& gains, const RowList& losses, Index curved);
  /// Keeps the present weights of the rows with corners. They count in later systems too, with
  /// `damping` as their steepness.
  void remember();
  std::vector<double> solve(double steepness, double damping, std::vector<double> b);
  /// Σ weight·z·zᵀ, in the lower triangle.
  const Matrix& outer_products();

 private:
  /// The curved and remembered rows, with their weights in the system.
  RowList weighted_rows(double steepness, double damping) const;
  Matrix sum_outer_products(double steepness, double damping) const;

  double total_cost() const { return std::reduce(task_.costs.begin(), task_.costs.end()); }

  void factor_by_columns(double steepness, double damping);
  /// The place of each row in `gram_`, which is extended to hold them all.
  std::vector<Index> update_gram(std::span<const Index> rows);
  void factor_by_rows(const RowList& system);
  std::vector<double> solve_by_rows(const RowList& system, std::vector<double> b) const;
  std::vector<double> conjugate_gradients(const RowList& system, std::vector<double> b) const;

  const PlaneTask& task_;

  std::span<const double> weights_;
  Index curved_;
  Matrix outer_products_;  // Of the curved rows. Empty while it is not in use.
  Index updates_ = 0;      // Since it was last summed afresh.

  Buffer<double> remembered_;
  Index remembered_count_ = 0;
  Matrix remembered_products_;  // Empty until it is needed.

  Matrix gram_;
  std::vector<Index> gram_rows_;

  Matrix matrix_;                  // The system, then its Cholesky factor.
  double factored_steepness_ = 0;  // 0 if the weights have changed since.
  double factored_damping_ = 0;
};

/// Solves (ridge·I + Σ weights[k]·z·zᵀ)·p = b over the given rows, for one b after another.
class RidgeSystem {
 public:
  /// The ridge and the weights must be positive. The arguments must outlive this.
  RidgeSystem(Context& context, const Design& design, std::span<const Index> rows,
              std::span<const double> weights, double ridge)
      : task_{.context = context,
              .design = &design,
              .rows = rows,
              .runs = {{{}, 0, std::ssize(rows)}},
              .ridge = ridge},
        system_(task_, weights, std::ssize(rows)) {}

  std::vector<double> solve(std::vector<double> b) { return system_.solve(1, 0, std::move(b)); }

 private:
  PlaneTask task_;
  NewtonSystem system_;
};

}  // namespace twinplane
