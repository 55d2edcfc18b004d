#pragma once

#include <span>

#include "compute/linalg.hpp"
#include "kernels/packed.hpp"

namespace twinplane {

/// Tiles are quickest with a multiple of this many rows.
constexpr Index kTileRows = 6;
constexpr Index kTallestTile = 8 * kTileRows;

/// Whether a kernel's values can be finished and summed without leaving the registers.
inline bool is_fused(const Kernel& kernel) {
  return kernel.row().pairing == Pairing::squared_distance && kernel.row().decays();
}

/// The pairs of row `chosen[i]` and basis row `first` + j, for each place (i, j) of `room`.
template <class T>
struct Tile {
  const PackedRows<T>& rows;
  const Index* chosen;
  const PackedBasis<T>& basis;
  Index first;  ///< It starts a panel, and is 0 where there are rare slots.
  /// Scratch, of a padded width and with a stride that holds whole panels. For a caller's function
  /// it holds the values.
  linalg::BasicBlock<T> room;
};

/// The SIMD steps that kernel values are made of. A row's result never depends on the other rows.
template <class T>
struct TileOps {
  using ConstTile = linalg::BasicBlock<const T>;

  /// Writes `width` values of row i to `out[i] + first`, which may be the tile's own room.
  void (*write_values)(const Tile<T>& tile, T* const* out, Index first, Index width);
  /// out(i, 0) += the values of row i · `weights`, which fill whole panels. Only if fused.
  void (*add_fused_sums)(const Tile<T>& tile, const T* weights, const linalg::Block& out);
  /// out(i, columns[p]) += row i of `tile` · row p of `weights`. Their width is padded.
  void (*add_weighted_sums)(const ConstTile& tile, const ConstTile& weights, const int* columns,
                            const linalg::Block& out);
  /// out[j] = Σ_i weights[i] · rows[i][first + j]. `out` and `first` are padded, and all is
  /// aligned.
  void (*combine_rows)(std::span<const T* const> rows, const double* weights, Index first,
                       std::span<T> out);
};

/// Those for this processor.
template <class T>
TileOps<T> tile_ops();

}  // namespace twinplane
