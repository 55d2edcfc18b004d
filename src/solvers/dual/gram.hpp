#pragma once

#include <functional>
#include <memory>
#include <span>

#include "compute/context.hpp"
#include "kernels/packed.hpp"

namespace twinplane {

using Indices = std::span<const Index>;

/// A symmetric matrix of kernel values, which need not be stored. It serves one call's context.
template <class T>
class Gram {
 public:
  /// Writes the values of `rows[i]` to `out[i]`.
  using Reader = std::function<void(Indices rows, std::span<T* const> out)>;

  explicit Gram(Context& call) : context(call) {}
  Gram(const Gram&) = delete;
  Gram& operator=(const Gram&) = delete;
  virtual ~Gram() = default;

  /// Prepares to read the given columns. The reader must not outlive this.
  virtual Reader reader(Indices columns) = 0;
  /// out[i] += Σ_j weights[j] · K(from[j], to[i]).
  virtual void add_products(Indices from, std::span<const double> weights, Indices to,
                            std::span<double> out) = 0;
  /// Roughly the cycles that `add_products` takes for a value when `to` has this size.
  virtual double cost(Index targets) const = 0;
  /// How many rows a reader of that many columns should be asked for at a time.
  virtual Index rows_at_once(Index columns) const = 0;
  /// About K(row, row), or 0 if that would take a reader.
  virtual double diagonal(Index row) const = 0;

  /// All values among these rows.
  BasicMatrix<T> among(Indices rows) {
    BasicMatrix<T> values(std::ssize(rows), std::ssize(rows));
    std::vector<T*> places(rows.size());
    for (Index i = 0; i < values.rows(); ++i) places[i] = &values(i, 0);
    reader(rows)(rows, places);
    return values;
  }

  Context& context;
};

/// Computes each value when it is asked for, with large work on the GPU if the context asks for
/// that. `rows` must outlive it. Threads may share it.
template <class T>
std::shared_ptr<Gram<T>> make_computed_gram(Context& context, const PackedRows<T>& rows);

/// Reads a dense matrix in place: K(i, j) = matrix(places[i], places[j]). Threads may share it.
std::shared_ptr<Gram<double>> make_stored_gram(Context& context, const MatrixView& matrix,
                                               std::vector<Index> places);

}  // namespace twinplane
