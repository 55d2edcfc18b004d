#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "models/twin/terms.hpp"

// Every choice that the twin families make by the size of the data.
namespace twinplane {

/// Replaces a `loss` and a `near_loss` of "auto", given the rows of each class. A job calls it once
/// with all its rows, so that its folds and its final fit agree. Rows that come in batches have no
/// sizes.
///
/// Very many rows keep the tube only if few of them would be support vectors. `probe` is then asked
/// for `probe_tube` of the rows; without it, they count as noisy.
Settings settle(const Settings& settings, std::span<const Index> class_sizes,
                const std::function<double()>& probe = {});
/// The same for a fit to this set. Of three classes or more, it also settles `multiclass`.
Settings settle(Context& context, const TrainingSet& set, const Settings& settings);
/// The work that a tube takes for each pair of rows, judged by a fit to a sample of them.
double probe_tube(Context& context, const TrainingSet& set, const Settings& settings);

/// How many landmarks `settings` ask for where an exact fit is out of reach.
Index landmark_count(const Settings& settings, std::span<const Index> class_sizes);

/// `RunOptions::plan` can force "solver" to each of these, by its name, where it applies.
enum class TwinSolver : std::uint8_t {
  moments,  ///< Squared losses and GEPSVM, from the classes' moments of φ.
  kernel,   ///< Squared losses in the kernel's norm, from the kernel matrix.
  dual,     ///< Any losses in the kernel's norm, as the one dual problem.
  rows      ///< Anything, from the rows of φ.
};

enum class TwinBasis : std::uint8_t { features, own_rows, landmarks };

struct TwinPlan {
  TwinBasis basis = TwinBasis::features;
  Index rows = 0;  ///< Of the largest problem.
  Index size = 0;  ///< The length of a plane's weights, at most.
  TwinSolver solver = TwinSolver::moments;
  double bytes = 0;                 ///< What is shared, and one problem.
  bool landmarks_were_cut = false;  ///< To fit the memory.

  /// Adds itself to what the solvers have said.
  void describe(const TrainingSet& set, Report& report) const;
};

/// Without a context, memory is no limit. With one, it throws `MemoryError` if no plan fits.
TwinPlan plan_twin(const Context* context, const TwinSetup& setup, bool is_sweep);

/// The landmarks of a least-squares fit that takes a fraction of a second, and stands in for the
/// planes that the time limit leaves unsolved. 0 if the plan is about as quick itself.
Index stand_in_landmarks(const TwinSetup& setup, const TwinPlan& plan);

/// Whether a problem of so many rows is solved as exactly as from moments, whatever `tol` says.
bool solves_exactly(const TwinSetup& setup, Index rows);

/// The KKT violation at which SMO stops.
double dual_tolerance(const TwinSetup& setup);

/// Whether a class's rows of φ are kept in place of its scatter matrix.
bool keeps_rows(Index classes, Index rows, Index size);
/// Whether the rows' products with one another are a smaller matrix than the features'.
bool are_wide(Index rows, Index size);
/// Whether so little work is not worth a second thread.
bool is_tiny(const TwinPlan& plan, Index planes);

/// What turning a problem's matrix into a band costs, in factorisations. "factorisation" in
/// `RunOptions::plan` can force "band", "cholesky" or "conjugate gradients".
double band_price(const Context& context, Index size, Index scatter_matrices);
/// The same for GEPSVM over its own rows.
double proximal_band_price(const Context& context, Index size);

/// How many candidates of a sweep are solved at once.
Index sweep_batch_size(const Context& context, const TwinSetup& setup, const TwinPlan& plan,
                       Index test_rows);

}  // namespace twinplane
