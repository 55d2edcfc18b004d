#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "compute/rows_view.hpp"
#include "solvers/loss.hpp"
#include "twinplane/report.hpp"

// The problem behind the linear SVMs and the twin SVMs. With f(x) = w·(x − centre) + b:
//
//   minimise  ½ ridge·‖(w, b)‖²  +  Σ_near weight_i·near_loss(near_target_i − f(x_i))
//                                +  Σ_far cost_i·loss(target_i − sign_i·f(x_i))
namespace twinplane {

enum class Bias : std::uint8_t {
  penalised,  ///< The ridge applies to b / `bias_scale`.
  free,       ///< The ridge leaves it out, and `centre` and `bias_scale` have no say.
  none
};

/// Replaces each centred row r by r − (r·direction)·image.
struct Deflation {
  std::vector<double> direction;
  std::vector<double> image;
};

struct PlaneProblem {
  RowsView x;  ///< It must outlive the solver.
  RowScaling scaling{};
  std::vector<Index> far{};       ///< Rows of `x`.
  std::vector<double> signs{};    ///< ±1, one a far row. Empty means all 1.
  std::vector<double> targets{};  ///< One a far row. Empty means all 1.
  std::vector<Index> near{};      ///< A row may be both near and far.
  std::vector<double> near_weights{};
  std::vector<double> near_targets{};  ///< Empty means all 0.
  double ridge = 1;
  Loss loss{};
  Loss near_loss{};
  Bias bias = Bias::penalised;
  double bias_scale = 1;
  std::vector<double> centre{};         ///< Empty means the origin.
  std::vector<Deflation> deflations{};  ///< Applied in order.
  /// Optionally, the whole of x·xᵀ as stored, where several problems share few, wide rows.
  const Matrix* gram = nullptr;

  /// Whether there are near rows that can be folded into the ridge.
  bool has_quadratic_near_rows() const { return !near.empty() && near_loss.is_quadratic(); }
};

/// What may change between the solves of one problem.
struct PlaneRequest {
  std::vector<double> costs;  ///< One a far row, all positive.
  /// Bounds the relative duality gap or, for the classic SVM, the violation of the KKT conditions.
  double tol = 1e-4;
  Index max_iterations = -1;  ///< Newton steps or passes. Negative leaves it to the solver.
  bool keeps_alphas = true;
  std::function<void(double)> on_gap{};  ///< If given, it is told each gap on the way.
};

struct PlaneSolution {
  /// f(x) = weights·x + bias for scaled rows x: the bias includes the centre.
  std::vector<double> weights;
  double bias = 0;
  std::vector<double> alphas;  ///< Cost × slope, one a far row, if they are kept.
  SolveReport report;          ///< Measured on this plane. All but the name of the problem.
  bool ridge_raised = false;   ///< Whether rounding forced a larger ridge on some coefficients.
};

}  // namespace twinplane
