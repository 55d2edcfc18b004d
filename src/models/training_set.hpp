#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "data/scaled_rows.hpp"
#include "kernels/kernel.hpp"
#include "models/storage.hpp"
#include "tasks/task.hpp"
#include "twinplane/settings.hpp"

namespace twinplane {

/// The groups of rows that a trainer sees: the classes with rows of positive weight, numbered from
/// 0. A task without classes has one group of all rows.
struct TrainedClasses {
  std::vector<int> positions;  ///< Of each among all the classes.
  std::vector<std::string> names;
  std::vector<double> sample_weights;  ///< The sum of each one's sample weights.
  std::vector<double> weights;         ///< The class weights.
  std::vector<std::string> all_names;  ///< With those that are not trained.

  int count() const { return static_cast<int>(positions.size()); }
};

/// Applies `class_weight` to classes with the given sums of sample weights, and drops those left
/// with none.
TrainedClasses weigh_classes(std::span<const std::string> classes,
                             std::span<const double> sample_weights, const Settings& settings);

/// The rows of some classes, class by class.
struct ClassRows {
  std::vector<Index> rows;
  std::vector<Index> starts{0};  ///< Of each class, then the end.
};

/// The rows that a trainer sees: those of positive weight, in their order, preprocessed.
struct TrainingSet {
  std::shared_ptr<const Preprocessing> preprocessing;
  ScaledRows x;
  std::vector<int> labels;             ///< Among `classes`.
  std::vector<double> sample_weights;  ///< Without the class weights.
  TrainedClasses classes;
  std::vector<std::vector<Index>> class_rows;
  Task task = Task::classify;
  std::vector<double> targets{};  ///< Of a regression, in the units of `target`.
  TargetScale target{};
  const Dataset* source = nullptr;  ///< What `x.source_rows()` are rows of, if that is known.

  Index rows() const { return x.rows(); }
  const FeatureSummary& summary() const { return preprocessing->summary; }
  bool is_sparse() const { return prefers_sparse(x.cols(), summary().density); }
  /// What answers from the planes of a fit to these rows. It refers to this set and to `rule`.
  Head head(const Rule& rule) const {
    const TaskRow& row = task_row(task);
    const std::size_t count = (row.groups_by_class ? classes.all_names : row.own_classes).size();
    return {task, rule, classes.positions, static_cast<int>(count), target};
  }
  /// Sample weight × class weight.
  double weight(Index row) const { return sample_weights[row] * classes.weights[labels[row]]; }
  std::vector<Index> class_sizes() const;
  ClassRows rows_of(std::span<const int> chosen) const;
};

/// The option `scale`, which precomputed kernel values are exempt from.
std::string_view scaling_of(const Settings& settings);

/// Learns the preprocessing from `rows` of `data`, which must outlive the result. With
/// `keeps_all_columns`, wide sparse rows keep a feature even for the columns that they leave empty.
TrainingSet make_training_set(Context& context, const Dataset& data, std::span<const Index> rows,
                              const Settings& settings, bool keeps_all_columns = false);

/// The kernel of `settings`, with a `gamma` that is a word, or a `sigma`, turned into a number.
Kernel resolve_kernel(const Settings& settings, const FeatureSummary& summary);

}  // namespace twinplane
