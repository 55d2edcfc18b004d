#pragma once

#include <functional>

#include "solvers/dual/dual.hpp"
#include "solvers/dual/gram.hpp"
#include "twinplane/report.hpp"

// Solves the dual by nested decomposition. The free variables and some violators become a smaller
// problem, which is solved roughly and in the same way; only its net change is then passed on to
// the other residuals, in one pass. At the bottom, SMO takes steps among variables few enough for
// the processor's cache. Where it crawls, momentum helps, and the active-set method takes a turn.
// plan.hpp has every threshold.
namespace twinplane {

struct SmoOptions {
  double tol = 1e-3;
  Index max_iterations = 0;
  bool shrinking = true;
  Index spare_steps = 0;     ///< So many cost too little to notice, and may go on to more digits.
  double exact_bytes = 0;    ///< What a turn of the active-set method may take.
  bool hard_margin = false;  ///< Whether to give up, stalled, when a variable reaches its limit.
  std::function<void(double)> progress{};  ///< Takes a guess at the share of the work that is done.
};

/// Makes `dual` feasible, and improves it until its violation is within `tol`. Adds to
/// `report.iterations`, which `max_iterations` bounds, and sets `report.stop`. The steps keep their
/// kernel rows in `scratch`.
template <class T>
void solve_by_smo(Gram<T>& gram, Buffer<std::byte>& scratch, const SmoOptions& options, Dual& dual,
                  SolveReport& report);

}  // namespace twinplane
