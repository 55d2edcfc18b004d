#pragma once

#include <optional>
#include <span>
#include <vector>

#include "solvers/plane/line_search.hpp"
#include "solvers/plane/newton_system.hpp"

// With a multiplier m for each row and a penalty σ, the augmented Lagrangian smooths a loss into
// one whose derivative is a ramp,
//
//   slope(r) = clip(excess(r + m/σ) / (softness + 1/σ)).
//
// A loss that is already gentler than σ stays as it is, and so does any loss if σ is infinite.
namespace twinplane {

/// The smoothed loss of a run.
struct Ramp : LossRun {
  Ramp(const LossRun& run, double penalty);

  double give;  ///< 1/σ, or 0 if the loss is left as it is.
  double steepness;
  double share = 1;  ///< Its steepness over that of the first run.
};

/// A point u of a task with smoothed losses, and what a Newton step needs to know about it.
class SmoothProblem {
 public:
  /// A step t along the last direction takes a residual to residual − t·move.
  struct Rows {
    Buffer<double> weights;  ///< Times `steepness()`, these are the second derivatives.
    Buffer<double> moves;
    Buffer<double> residuals{};
    Buffer<double> multipliers{};
    Buffer<double> slopes{};
  };

  /// What the last change of the point or of the penalty did to the rows.
  struct Change {
    bool kept_pieces = true;  ///< Whether every row stayed on its piece of the ramp.
    double dual_gain = 0;     ///< Roughly, from now taking the slopes as multipliers.
    Index curved = 0;         ///< The rows that now have a weight.
    RowList pulls;            ///< The changes in cost·sign·slope.
    RowList gains;            ///< The rises of the weights,
    RowList losses;           ///< and their falls.
  };

  SmoothProblem(const PlaneTask& task, std::vector<double> u, double penalty = kUnbounded,
                std::span<const double> multipliers = {});
  SmoothProblem(const SmoothProblem&) = delete;
  SmoothProblem& operator=(const SmoothProblem&) = delete;

  /// Drops the rounding errors that updates have gathered.
  void refresh();
  /// Takes the slopes as multipliers, and a new penalty.
  void update_multipliers(double penalty);
  /// Moves to the minimum along `direction`, and returns the length of the step. With `price`, a
  /// unit of length costs that much more, and the length is at most 1.
  double advance(std::span<const double> direction, std::optional<double> price = {});

  const std::vector<double>& u() const { return u_; }
  const Rows& rows() const { return rows_; }
  const Change& change() const { return change_; }
  /// It follows the weights.
  NewtonSystem& system() { return system_; }
  double steepness() const { return ramps_[0].steepness; }
  /// Minus the gradient.
  std::vector<double> descent() const;
  /// ½ uᵀAu.
  double quadratic() const { return linalg::dot(u_, pushed_) / 2; }

  /// The constant f with the least objective. The design must have a bias.
  static double best_constant(const PlaneTask& task);

 private:
  void set_penalty(double penalty, std::span<const double> multipliers);
  LineDerivatives line_derivatives(double step) const;
  void update_slopes(double step);

  const PlaneTask& task_;
  std::vector<Ramp> ramps_;
  std::vector<double> u_;
  std::vector<double> pushed_;  // A·u.
  std::vector<double> pull_;    // Σ cost·slope·sign·z.
  Rows rows_;
  Change change_;
  NewtonSystem system_;
};

}  // namespace twinplane
