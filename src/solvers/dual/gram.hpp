#pragma once

#include <functional>
#include <memory>
#include <span>

#include "compute/context.hpp"
#include "kernels/packed.hpp"
#include "solvers/dual/plan.hpp"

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

  Context& context;
};

/// Computes each value when it is asked for. Threads may share it.
template <class T>
class ComputedGram final : public Gram<T> {
 public:
  /// `rows` must outlive this.
  ComputedGram(Context& call, const PackedRows<T>& rows) : Gram<T>(call), rows_(rows) {}

  typename Gram<T>::Reader reader(Indices columns) override;
  void add_products(Indices from, std::span<const double> weights, Indices to,
                    std::span<double> out) override;
  double cost(Index targets) const override;
  Index rows_at_once(Index columns) const override {
    return smo::rows_at_once(rows_.layout(), columns, sizeof(T));
  }
  double diagonal(Index row) const override;

 private:
  const PackedRows<T>& rows_;
};

/// A `ComputedGram` that, if the context asks for the GPU, leaves all large work to it.
template <class T>
std::shared_ptr<Gram<T>> make_computed_gram(Context& context, const PackedRows<T>& rows);

/// Reads a dense matrix in place: K(i, j) = matrix(places[i], places[j]). Threads may share it.
class StoredGram final : public Gram<double> {
 public:
  using View = std::variant<DenseView<double>, DenseView<float>>;

  StoredGram(Context& call, View matrix, std::vector<Index> places)
      : Gram(call), matrix_(matrix), places_(std::move(places)) {}

  Reader reader(Indices columns) override;
  void add_products(Indices from, std::span<const double> weights, Indices to,
                    std::span<double> out) override;
  double cost(Index /*targets*/) const override { return smo::kStoredValueCycles; }
  Index rows_at_once(Index columns) const override {
    return columns <= smo::kFewColumns ? columns : 1;
  }
  double diagonal(Index row) const override;

 private:
  View matrix_;
  std::vector<Index> places_;
};

}  // namespace twinplane
