#pragma once

#include "solvers/perceptron/perceptron.hpp"

namespace twinplane {

/// The rows in the order of an epoch. Each array goes on for `kPadding` rows of no weight.
struct PerceptronEpoch {
  static constexpr Index kPadding = 16;

  RowsView x;
  double constant = 0;  ///< ‖origin‖², plus 1 with a bias.
  Index offset = 0;     ///< Its place among a plane's weights.
  Buffer<Index> rows{};
  Buffer<double> groups{};
  Buffer<double> weights{};
  Buffer<double> on_origin{};  ///< Each stored row times the origin.
};

/// One plane's part in a pass over the rows. The pass trains one epoch and scores the weights that
/// the last one ended with, since reading the rows takes longer than both.
///
/// Weights are kept as (v, offset, sum), so that an update touches only the stored values of its
/// row s: w = v + sum·origin, and f = v·s + offset + sum·(s·origin).
struct PerceptronPass {
  double group = 0;
  std::array<double, 2> rates{};   ///< Signed: for the other groups' rows, then for its own.
  double* trained = nullptr;       ///< Null: no training.
  const double* scored = nullptr;  ///< Null: no scoring.
  double* lagged = nullptr;        ///< Null, or Σ update × the rows seen before it, for averaging.
  Index rows_seen = 0;             ///< In earlier epochs.
  Index updates = 0;
  double wrong_weight = 0;  ///< Times the rate.
};

/// Takes each pass through the epoch's rows from `begin` to `end`, which are multiples of 8 unless
/// the rows end there. Planes `in_lanes` share each read of a row, and cannot be averaged.
void advance_passes(const PerceptronEpoch& epoch, Index begin, Index end, bool in_lanes,
                    std::span<PerceptronPass> passes);

}  // namespace twinplane
