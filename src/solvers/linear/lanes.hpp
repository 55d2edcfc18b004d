#pragma once

#include "solvers/plane/plane_task.hpp"

// Coordinate descent on several planes over the same sparse rows, each in a SIMD lane, so that a
// row is read once for them all. It works in single precision and proves nothing: each plane's own
// solver goes on from here, and usually has only to measure it.
namespace twinplane {

struct LanePlanes {
  /// The lanes of one feature fill a cache line.
  static constexpr Index kMost = 16;

  // Each matrix has `kMost` columns.
  BasicMatrix<float> signed_costs{};  ///< Sign × cost of each row. Spare lanes are 0.
  BasicMatrix<float> slopes{};        ///< Of each row.
  BasicMatrix<float> weights{};       ///< Of each feature, then the bias's.
  Index passes = 0;                   ///< 0 if there is no start, as when single precision fails.

  /// Fills in all but the costs. All planes have the design, ridge, loss and tolerance of `task`.
  /// The design must have no centre, all targets must be 1, and the loss a hinge, plain or squared.
  void descend(const PlaneTask& task, Index max_passes);
  /// Where a plane of so many coefficients has got to.
  Iterate start_of(Index lane, Index size) const;
};

}  // namespace twinplane
