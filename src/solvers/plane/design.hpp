#pragma once

#include <functional>
#include <span>
#include <vector>

#include "compute/linalg.hpp"
#include "solvers/plane/plane_problem.hpp"

namespace twinplane {

/// The design matrix of a plane problem. Its row z is a stored row, scaled, centred and deflated,
/// and then the constant that carries the bias, if there is one. It is never formed, so sparse rows
/// stay sparse. Large operations use the context's threads, and give the same sums on any number.
class Design {
 public:
  /// The rows of `problem`, with its bias, centre and deflations.
  Design(Context& context, const PlaneProblem& problem);
  /// Scaled rows alone.
  Design(Context& context, RowsView x, RowScaling scaling = {});

  const RowsView& stored() const { return x_; }
  Index features() const { return features_; }
  /// The length of z.
  Index size() const { return features_ + (bias_feature_ != 0 ? 1 : 0); }
  double bias_feature() const { return bias_feature_; }
  /// What is taken off a stored row, after its factors. Empty means nothing.
  std::span<const double> centre() const { return centre_; }
  bool has_factors() const { return !factors_.empty(); }
  bool is_sparse() const { return as_sparse(x_) != nullptr; }
  bool has_gram() const { return stored_gram_ != nullptr; }
  bool is_deflated() const { return !deflations_.empty(); }

  /// z·u at a stored row of zeros, deflations aside.
  double offset_of(std::span<const double> u) const;
  /// The b for which z·u = w·x + b on each scaled row x, deflations aside.
  double bias_of(std::span<const double> u) const;

  /// out[k] = signs[k] · z[rows[k]]·u. Empty `signs` are all 1.
  void products(std::span<const Index> rows, std::span<const double> u, std::span<double> out,
                std::span<const double> signs = {}) const;
  /// Each row as it is stored, times `vector`. An empty one is all 0.
  std::vector<double> stored_products(std::span<const Index> rows,
                                      std::span<const double> vector) const;
  /// The chosen columns of some rows as they are stored, times the rows' scales. Each is a row of
  /// the result.
  SparseMatrix stored_columns(std::span<const Index> chosen, std::span<const Index> rows,
                              std::span<const double> scales) const;
  /// Σ scales[k] · z[rows[k]].
  std::vector<double> combine(std::span<const Index> rows, std::span<const double> scales) const;
  /// The same two for several planes, with a row of the result for each row of the argument.
  Matrix products(std::span<const Index> rows, const Matrix& planes) const;
  Matrix combine(std::span<const Index> rows, const Matrix& scales) const;
  /// Row k of `out` = scales[k] · z[rows[k]].
  void gather(std::span<const Index> rows, std::span<const double> scales, linalg::Block out) const;
  /// The lower triangle of `sum` += sign · Σ weights[k] · z zᵀ, for positive weights.
  void add_outer_products(std::span<const Index> rows, std::span<const double> weights, double sign,
                          linalg::Block sum) const;
  /// out(i, j) = z[rows[i]]·z[rows[j]], for each i from `first` and j ≤ i.
  void extend_gram(std::span<const Index> rows, Index first, linalg::Block out) const;
  /// Each ‖z‖², or with deflations a number of its size.
  std::vector<double> squared_norms(std::span<const Index> rows) const;

  /// Roughly the time of `add_outer_products` for a row, in multiples of its time in `products`.
  double outer_product_cost() const;

 private:
  bool has_sparse_outer_products() const;
  void add_sparse_outer_products(std::span<const Index> rows, std::span<const double> weights,
                                 double sign, linalg::Block sum) const;
  /// Calls `visit(first, block)` on the rows z, a block at a time.
  void for_each_block(std::span<const Index> rows,
                      const std::function<void(Index, linalg::ConstBlock)>& visit) const;
  void deflate(std::span<double> row) const;
  /// The rows that are worth a task of their own.
  Index chunk() const;

  Context* context_;
  RowsView x_;
  Index features_;
  double bias_feature_ = 0;
  std::vector<double> factors_;
  std::vector<double> origin_;
  std::vector<double> centre_;
  std::vector<Deflation> deflations_;
  const Matrix* stored_gram_ = nullptr;
};

}  // namespace twinplane
