#pragma once

#include <cstdint>
#include <vector>

#include "compute/rows.hpp"
#include "kernels/kernel.hpp"

namespace twinplane {

/// Calls `visit(column, value)` for what a row stores. The calls must not depend on each other.
void for_each_stored(const Matrix& x, Index row, const auto& visit) {
  const double* values = x.row(row).data();
#ifdef _OPENMP
#pragma omp simd
#endif
  for (Index j = 0; j < x.cols(); ++j) visit(j, values[j]);
}

void for_each_stored(const SparseMatrix& x, Index row, const auto& visit) {
  for (Index at = x.row_starts[row]; at < x.row_starts[row + 1]; ++at)
    visit(x.columns[at], x.values[at]);
}

/// How features are moved and ordered so that kernel values cost little, whatever the storage.
///
/// A distance is split into a term of each row and a sum over the features that both have, as
/// ‖u − v‖² is by u·v, so sparse rows cost as little under it as under the dot product. Where the
/// kernel ignores the origin, a feature is centred: on its usual value if it has one, which makes
/// standardised indicators sparse again, and otherwise on its mean. Features then take slots by how
/// often they are not zero:
///
///     [0, dense)        multiplied as dense matrices are
///     [dense, panel)    dense in a basis, sparse in the rows that meet it
///     [panel, size())   rare: sparse on both sides
///
/// For a caller's function the features stay as they are: all dense, or all rare.
struct FeatureLayout {
  /// Looks at `sample_of(rows)`. The rows that are packed later must be stored as these are.
  /// `may_move_origin` centres the features under any kernel, which changes the linear one's
  /// values.
  FeatureLayout(const Kernel& function, const Rows& rows, bool may_move_origin = false);

  /// The rows, evenly spaced among `count`, that are enough to choose a layout.
  static std::vector<Index> sample_of(Index count);

  Index size() const { return std::ssize(features); }
  /// Tiles may multiply each dense slot below this together with the one so much further on.
  Index paired() const { return dense / 3; }

  Kernel kernel;
  double scale = 1;  ///< With a kernel that decays, such that k = 2^(−½ distance) when packed.
  Index dense = 0;
  Index panel = 0;
  double values_per_row = 0;           ///< That a packed row holds, about.
  double cost = 0;                     ///< Of one kernel value, counted in dense features.
  std::vector<std::int32_t> features;  ///< Of each slot.
  std::vector<std::int32_t> slots;     ///< Of each feature.
  std::vector<double> centres;         ///< Of each slot.
};

}  // namespace twinplane
