#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "compute/linalg.hpp"
#include "kernels/kernel_matrix.hpp"
#include "models/training_set.hpp"
#include "solvers/least_squares/least_squares.hpp"

namespace twinplane {

/// The φ of a twin problem: the features themselves, or kernel values against a basis. Column j is
/// scaled by √(sample weight of basis row j), which makes a weight equal repetition. G is the
/// matrix with ‖w‖² = wᵀGw.
class FeatureMap {
 public:
  /// φ(x) = x.
  explicit FeatureMap(Index features) : size_(features) {}
  /// With `keeps_metric`, `penalty` has G.
  FeatureMap(Context& context, const Kernel& kernel, Rows basis, std::vector<double> weights,
             bool keeps_metric);

  Index size() const { return size_; }
  bool is_linear() const { return !kernel_values_; }
  const Rows& basis() const { return basis_; }
  const Kernel& kernel() const { return kernel_; }
  Penalty penalty(const Settings& settings) const;

  /// Writes φ of the given rows.
  void compute(Context& context, const ScaledRows& x, std::span<const Index> rows,
               linalg::Block out) const;
  /// Writes the whole of G. Not for a linear map, where it is the identity.
  void write_metric(Context& context, linalg::Block out) const;
  /// Replaces each row w by Gw.
  void apply_metric(Context& context, linalg::Block weights) const;
  /// Turns rows of weights of φ into coefficients of the plain kernel values.
  void to_coefficients(linalg::Block weights) const;

  /// Adds φ of the rows `groups[g]` of `x` to `moments[g]`, in memory that does not grow with the
  /// rows. `weights` has one for each row of `x`. Fits in memory, streams and clusters all sum
  /// through this. If `options` may leave them, the sums stay unfinished once the time is up.
  void add_moments(Context& context, const ScaledRows& x, std::span<const double> weights,
                   std::span<const std::vector<Index>> groups, std::span<Moments> moments,
                   const SolveOptions& options = {}) const;
  /// The moments of groups of a set in memory, each in the smaller of its forms.
  std::vector<Moments> measure(Context& context, const TrainingSet& set,
                               std::vector<std::vector<Index>> groups,
                               const SolveOptions& options) const;

 private:
  Rows gather(Context& context, const ScaledRows& x, std::span<const Index> rows) const {
    return x.gather(context, rows, view_of(basis_).is_sparse());
  }
  /// Multiplies entry (i, j) by the scales of both, in the whole matrix or its lower triangle.
  void scale_both_ways(linalg::Block matrix, bool is_whole) const;
  Moments moments_on_device(Context& context, const ScaledRows& x, std::span<const Index> rows,
                            std::span<const double> weights) const;

  Index size_;
  Kernel kernel_;
  Rows basis_;
  Matrix metric_;
  std::vector<double> scales_;  // Empty if all are 1.
  std::optional<KernelMatrix> kernel_values_;
};

/// Draws `count` rows, stratified, with a floor for small classes. For each class, returns the
/// ascending positions of its landmarks among its own rows. It needs only the sizes, so a stream or
/// a cluster finds the same rows as a fit in memory.
std::vector<std::vector<Index>> choose_landmarks(std::span<const Index> class_sizes, Index count,
                                                 const Settings& settings);

}  // namespace twinplane
