#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "compute/rows.hpp"
#include "solvers/certificate.hpp"
#include "solvers/dual/dual_problem.hpp"

// A point of the dual of dual_problem.hpp. A variable's residual is what the objective gains as it
// rises. The point is optimal when no variable that can rise has a larger residual than one that
// can fall; under the second equality, than one of its own side.
namespace twinplane {

/// The residuals between which an optimal bias would lie.
struct Bracket {
  double rising = -INFINITY;  ///< The largest among the variables that can rise.
  double falling = INFINITY;  ///< The smallest among those that can fall.

  double violation() const { return std::max(0.0, rising - falling); }
  /// Its one end if it has no other.
  double middle() const {
    return std::isinf(rising) ? falling : std::isinf(falling) ? rising : (rising + falling) / 2;
  }
};

/// The rows with a coefficient, each once.
struct Expansion {
  std::vector<Index> rows;
  std::vector<double> coefficients;
};

/// A whole point, or the part of one that is being worked on while the rest stays as it is.
struct Dual {
  std::vector<Index> rows;  ///< Of each variable, in the kernel matrix.
  std::vector<double> lower;
  std::vector<double> upper;
  std::vector<double> betas;
  std::vector<double> residuals;   ///< Where there is a kink, as they are above it.
  std::vector<double> kinks{};     ///< How much larger a residual is below 0. Empty: no more.
  std::vector<double> diagonal{};  ///< Empty: zeros.
  bool has_sides = false;
  bool repeats_rows = false;

  // Only a whole point has these.
  std::vector<double> targets{};  ///< The residuals at β = 0.
  double sum = 0;                 ///< Of all β or, with sides, of the positive ones.
  double margin = 0;              ///< The second equality's multiplier, which is in the residuals.

  Index size() const { return std::ssize(rows); }
  /// Of a variable that cannot cross 0.
  double sign(Index i) const { return upper[i] > 0 ? 1 : -1; }
  int sides() const { return has_sides ? 2 : 1; }
  int side(Index i) const { return has_sides && upper[i] == 0 ? 1 : 0; }
  double kink(Index i) const { return kinks.empty() ? 0 : kinks[i]; }
  double softness(Index i) const { return diagonal.empty() ? 0 : diagonal[i]; }

  bool can_rise(Index i) const { return betas[i] < upper[i]; }
  bool can_fall(Index i) const { return betas[i] > lower[i]; }
  bool is_free(Index i) const {
    return can_rise(i) && can_fall(i) && (betas[i] != 0 || kink(i) == 0);
  }
  bool is_at_limit(Index i) const { return betas[i] != 0 && !is_free(i); }
  /// The residual that a rise would meet, and a fall.
  double rising(Index i) const { return residuals[i] + (betas[i] < 0 ? kink(i) : 0); }
  double falling(Index i) const { return residuals[i] + (betas[i] <= 0 ? kink(i) : 0); }
  /// The next bound or kink above β, and below it.
  double ceiling(Index i) const { return kink(i) > 0 && betas[i] < 0 ? 0 : upper[i]; }
  double floor(Index i) const { return kink(i) > 0 && betas[i] > 0 ? 0 : lower[i]; }

  bool has_variable_at_limit() const;
  /// Of the variables of one sign, or of all if that is 0.
  Bracket bracket(int sign = 0) const;
  /// The same, after moving the margin so that the sides' brackets have one middle.
  Bracket align_sides();
  /// The mean residual of the free variables or, with none, the middle of the bracket.
  double bias() const;
  Dual part(std::span<const Index> variables) const;

  /// (Kβ)_i, which is f without its bias.
  double value(Index i) const { return residual_at(i, 0) - residuals[i]; }
  double residual_at(Index i, double value) const {
    return targets[i] + sign(i) * margin - softness(i) * betas[i] - value;
  }
  /// Σ |β|.
  double total() const;
  /// ‖w‖² = βᵀKβ.
  double squared_norm() const;
  /// For each variable, the first that has its row. A row in two terms, or a copy of a row, is thus
  /// made to cost no more kernel values.
  std::vector<Index> first_of_rows() const;
  Expansion expansion() const;
  /// The same with other numbers for β, which are 0 but for the first variable of each row.
  Expansion expansion_of(std::span<const double> numbers) const;
  /// Takes `factor` times the β of a point over the same rows, which needs no kernel value. The
  /// result may not be feasible. `other` may be this.
  void start_from(const Dual& other, double factor);
  bool is_feasible() const;
  /// The β of a feasible point nearby.
  std::vector<double> feasible_betas() const;
};

/// The point β = 0, with the terms' rows in order. `scale` multiplies the bounds and the sums.
Dual make_dual(const DualProblem& problem, double scale = 1);

/// Measures the plane of `dual` and `bias` against `problem`.
FitCertificate certify(const DualProblem& problem, const Dual& dual, double bias);

/// If the plane is worse than the best constant, moves it to the best point on the way there.
/// Returns the new bias. The sums must be 0.
double retreat_to_constant(const DualProblem& problem, Dual& dual, double bias);

}  // namespace twinplane
