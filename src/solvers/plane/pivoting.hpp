#pragma once

#include <span>
#include <vector>

#include "solvers/plane/plane_task.hpp"

namespace twinplane {

/// An active-set method for a dense, semidefinite Q:
///
///   minimise  ½ βᵀQβ − tᵀβ + Σ conjugate(β),
///
/// where each variable has a `Loss` with corners, which gives it bounds and a kink at 0. Those that
/// are free of both are solved for exactly, by a Cholesky factor that is updated as they come and
/// go. The factor outlasts a change of the bounds, so a whole path takes about two pivots a
/// variable, however badly Q is conditioned.
class Pivoting {
 public:
  /// `q` has both triangles, and `noise` is the positive rounding error of its diagonal. They must
  /// outlive this. It starts from `shares`, at which t − Qβ is `pulls`.
  Pivoting(linalg::ConstBlock q, std::span<const double> noise, Index most_free,
           std::vector<double> shares, std::vector<double> pulls);

  /// Variables at a bound move with it. There must be room to free those that have none.
  void set_ranges(std::vector<Loss> ranges);
  /// Frees some of the variables that gain most by moving, and solves for all that are free. False
  /// if too many would be free.
  bool advance();

  /// Takes values of t − Qβ that are more accurate than Q.
  void correct(std::vector<double> pulls) { pulls_ = std::move(pulls); }

  /// β.
  const std::vector<double>& shares() const { return shares_; }
  /// t − Qβ.
  const std::vector<double>& pulls() const { return pulls_; }
  /// The most that a variable gains for each unit that it moves.
  double violation() const;

 private:
  /// Signed by the way in which it would move; 0 if it would not.
  double gain_of(Index variable) const;
  /// Factors the free variables from the `first` on.
  void extend_factor(Index first);
  /// `image` is L⁻¹ times some vector, and stays so without that variable.
  void set_bound(Index place, std::vector<double>& image);
  void minimise_over_free();
  void update_pulls();

  linalg::ConstBlock q_;
  std::span<const double> noise_;
  std::vector<double> flatness_;  // 1 over the diagonal.
  std::vector<Loss> ranges_;
  std::vector<double> shares_;
  std::vector<double> counted_;  // The shares that `pulls_` stands for.
  std::vector<double> pulls_;
  std::vector<Index> free_;
  std::vector<double> sides_;  // Of 0, ±1, for a free variable. 0 for the others.
  Matrix factor_;              // Of Q on the free variables.
};

/// Solves the dual of a task whose loss has corners, for β = sign·α, by a `Pivoting` over its Gram
/// form. Writes the slopes and the lower bound to `iterate`. Stalls if too many rows are free.
SolveReport solve_by_pivots(const PlaneTask& task, Pivoting& pivoting, Index max_iterations,
                            Iterate& iterate);

}  // namespace twinplane
