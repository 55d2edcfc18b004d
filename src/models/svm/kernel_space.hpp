#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <tuple>
#include <vector>

#include "models/svm/plan.hpp"
#include "solvers/dual/cached_gram.hpp"

namespace twinplane::svm {

/// The kernel matrix of a batch.
template <class T>
struct BatchGram {
  std::shared_ptr<Gram<T>> gram;
  /// Where the training rows are in it. Empty if they keep their numbers.
  std::function<Index(Index)> place_of{};
  bool merges_copies = false;  ///< Whether equal rows have one place.
};

/// What a batch works in. It goes from one to the next, because fresh pages cost more than most
/// kernel values.
struct BatchMemory {
  CacheMemory cache;
  Buffer<std::byte> scratch{};
};

/// The kernel values among the training rows, in either precision, and the caches that the planes
/// of one job share. Threads may share it.
class KernelSpace {
 public:
  KernelSpace(Context& context, const DualJob& job, Plan& plan);

  /// The mean of K(row, row) or, with a kernel whose terms may cancel, of a bound on it.
  double typical_value(Indices rows) const;
  /// A row's kernel values are wrong by about this many roundings of 1.
  double magnitude(Index row) const { return magnitudes_[row]; }

  /// w = Σ β·x, given that Σ β is `sum` but for rounding. It keeps the digits of a column that lies
  /// far from 0. Only if the plan keeps weights.
  std::vector<double> weights_of(const Expansion& expansion, double sum) const;
  /// w·x for each of `rows`.
  std::vector<double> products(Indices rows, std::span<const double> weights) const;

  std::shared_ptr<BatchMemory> lend_memory();
  /// It empties `memory`, and keeps its own values there.
  template <class T>
  BatchGram<T> gram_of(const Batch& batch, CacheMemory& memory);

  /// Σ_j coefficient_j · K(row_j, row) for each of `rows`, computed afresh in double.
  std::vector<double> exact_sums(const Expansion& expansion, Indices rows);
  /// The largest error that float makes in such a sum, among a sample of its own rows.
  double float_error(const Expansion& expansion);

 private:
  template <class T>
  struct Values {
    std::optional<PackedRows<T>> rows;
    std::shared_ptr<Gram<T>> gram;
    std::vector<Index> first_copies;  // Of each row, if copies are many enough to share values.
    RowGroups<T> groups;              // One a group, then one of all rows.
  };

  void read_precomputed();
  template <class T>
  void pack_all();
  template <class T>
  PackedRows<T> pack(Indices rows) const;
  template <class T>
  Values<T>& values_in();

  Context& context_;
  const DualJob& job_;
  const TrainingSet& set_;
  const Plan& plan_;
  Rows features_;  // As a model will see them, if the plan keeps weights.
  Matrix stored_;  // All kernel values, if they were computed at the start or came sparse.
  std::vector<double> magnitudes_;
  std::vector<Index> ranks_;  // Of each row in its group.
  CacheMemory shared_memory_;
  std::vector<std::unique_ptr<BatchMemory>> spare_memories_;
  std::mutex mutex_;
  std::tuple<Values<float>, Values<double>> values_;
};

}  // namespace twinplane::svm
