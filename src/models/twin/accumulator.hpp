#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "models/planes.hpp"
#include "models/row_summary.hpp"
#include "models/training_set.hpp"
#include "solvers/least_squares/moments.hpp"
#include "tasks/classify/rule.hpp"
#include "twinplane/batches.hpp"

// The steps of twinplane/batches.hpp, which `partial_fit`, files read in passes and clusters share.
namespace twinplane {

struct PlaneList;

/// The landmarks that `settings` ask for when rows come in batches; 0 for the linear kernel.
Index streamed_landmark_count(const Settings& settings, const RowSummary& summary);

/// Finds, batch by batch, the landmarks that a fit in memory would choose.
class LandmarkPicker {
 public:
  LandmarkPicker(const Settings& settings, const RowSummary& summary, Index count);

  /// The landmarks among the rows of `batch`. `rows_before` counts the used rows of each class that
  /// come before the batch, and is moved past it.
  std::vector<Index> pick(const Dataset& batch, std::vector<Index>& rows_before) const;

 private:
  Settings settings_;
  std::vector<std::vector<Index>> chosen_;
};

/// Many settings, solved from one accumulator, ready to score rows.
struct SolvedCandidates {
  std::vector<int> classes;
  /// Takes rows of a matrix, and visits each candidate once with its position, its rule, and
  /// rows × planes. Memory grows with the rows times the distinct planes.
  std::function<void(Context&, const MatrixView&, std::span<const Index>,
                     const std::function<void(Index, const Rule&, const Matrix&)>&)>
      evaluate;

  std::span<const int> trained_classes() const { return classes; }
};

/// Per-class moments under a fixed scaler, kernel and landmarks. Copies share those.
class TwinAccumulator {
 public:
  /// `landmarks` has the picked rows in their order, with their labels and weights; no rows for the
  /// linear kernel. Its schema and classes become the model's.
  TwinAccumulator(Context& context, const Settings& settings, const RowSummary& summary,
                  const Dataset& landmarks);

  /// Checks the batch, then adds its used rows. If a check fails, nothing is added.
  void add(Context& context, const Dataset& batch);
  /// Adds some used rows of a batch that has been checked.
  void add(Context& context, const Dataset& batch, std::span<const Index> rows);
  /// `other` must have been made from the same settings, summary and landmarks.
  void merge(TwinAccumulator other);

  /// What has been added, as plain numbers, for `merge` in another process or at a later time.
  std::vector<double> pack() const;
  void merge(std::span<const double> packed);

  /// `settings` may differ from the constructor's in `kSolvedLater`. Throws `DataError` until two
  /// classes have rows.
  Model model(Context& context, const Settings& settings) const;
  SolvedCandidates solve(Context& context, std::span<const Settings> candidates) const;

  /// The options that the sums do not depend on.
  static inline const std::vector<std::string_view> kSolvedLater{"C", "theta", "C_rest",
                                                                 "decision"};

 private:
  struct Plan;
  explicit TwinAccumulator(std::shared_ptr<const Plan> plan);
  static Plan make_plan(Context& context, const Settings& settings, const RowSummary& summary,
                        const Dataset& landmarks);
  TrainedClasses weigh(const Settings& settings) const;
  Planes solve_planes(Context& context, PlaneList& list, bool certifies) const;

  std::shared_ptr<const Plan> plan_;
  std::vector<Moments> moments_;
  std::vector<Index> class_rows_;
};

}  // namespace twinplane
