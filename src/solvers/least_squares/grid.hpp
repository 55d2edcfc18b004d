#pragma once

#include <optional>
#include <span>
#include <vector>

#include "solvers/band_matrix.hpp"
#include "solvers/least_squares/least_squares.hpp"

// Many problems of least_squares.hpp over the same rows, for the price of a few. It takes those in
// which all groups but one have the factors of a reduction, times a common number.
namespace twinplane {

/// Weighted rows √weight·[1 φ], in coordinates where their Gram matrix and the penalty are both
/// banded. Any ridge can then be added and solved for in linear time.
struct ReducedGram {
  bool frees_bias = false;
  std::vector<double> factors;  ///< What each group's weights were multiplied by.
  Matrix rotation{};  ///< Takes a row [1 φ] to the coordinates; its transpose takes a plane back.
  Pentadiagonal gram{};
  Pentadiagonal penalty{};
  Pentadiagonal metric{};  ///< Of ‖w‖² in a kernel's space; empty if it is not known.
  /// Coordinates × rows. The rows of a group need not be its own, but have its Gram matrix.
  Matrix columns{};
  std::vector<Index> group_starts{0};
  Matrix group_sums{};  ///< Groups × coordinates: Σ weight·[1 φ].

  linalg::ConstBlock group(Index g) const {
    return linalg::ConstBlock(columns).col_range(group_starts[g], group_starts[g + 1]);
  }
};

/// Nothing if the penalty's metric is not positive.
std::optional<ReducedGram> reduce_moments(Context& context, const GroupMoments& groups,
                                          const Penalty& penalty, std::span<const double> factors);

/// For the default penalty, with factors of 1. The Gram matrix is the kernel's square, and need
/// never be formed.
ReducedGram reduce_squared_kernel(Context& context, const KernelRows& rows);

/// For the problems of `solve_by_kernel`. Nothing if the kernel is not positive.
std::optional<ReducedGram> reduce_kernel(Context& context, const KernelRows& rows,
                                         std::span<const double> factors);

/// The factorisations that a reduction with these factors would save, if its Gram matrix has an
/// eigenvalue of at least this size.
Index grid_savings(const LeastSquaresJob& job, std::span<const double> factors, double eigenvalue);

/// Gives no certificates. It leaves open the problems of another form, and those with a ridge so
/// small beside the Gram matrix that rounding in the rotation would show.
void solve_by_grid(Context& context, const ReducedGram& reduced, const LeastSquaresJob& job);

}  // namespace twinplane
