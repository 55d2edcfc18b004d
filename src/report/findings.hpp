#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "twinplane/data_file.hpp"
#include "twinplane/selection.hpp"

namespace twinplane {

/// What a training file holds.
struct DataSummary : Outline {
  Task task = Task::classify;
  std::string name{};
  std::string format{};
  std::string label_source{};  ///< Where the labels are, if not in a column.
};

Outline outline_of(const Dataset& data);
/// The training data, as far as a model remembers it.
DataSummary summarize(const Model& model);

struct SearchRun : Search {
  int repeats = 1;
  bool is_tuning = false;
  double seconds = 0;

  /// The best point's mean scores and its confusion, on `data`.
  Assessment assessment(const DataSummary& data) const;
};

/// One plane, in the units of the encoded but unscaled columns.
struct PlaneDetail {
  struct SupportVector {
    Index row = 0;  ///< In the training data, from 0.
    std::string label;
    double alpha = 0;
    double distance = 0;         ///< To the plane, in the units of the margin.
    std::vector<double> values;  ///< Empty for sparse rows.
  };

  std::string name{};
  std::vector<double> weights{};  ///< Empty unless the kernel is linear.
  double bias = 0;
  std::optional<double> margin{};        ///< Of an SVM, in the scaled units that it was fitted in.
  std::vector<SupportVector> support{};  ///< Of a hard-margin SVM.
};

bool is_hard_margin(const Settings& settings);
/// Empty for a model whose planes have neither weights nor margins.
std::vector<PlaneDetail> plane_details(const Model& model, const RunOptions& run);

/// All that a job found. It fills the parts that apply; one that only predicts has no `data`.
struct Findings {
  std::optional<DataSummary> data{};
  std::optional<Settings> settings{};
  std::optional<Model> model{};
  std::vector<PlaneDetail> planes{};
  std::optional<SearchRun> search{};
  std::optional<double> fit_seconds{};
  std::string model_file{};
  Assessment assessment{};      ///< Of no rows if there was none.
  std::string assessed_file{};  ///< Empty if that is of the training rows.
  Index predicted_rows = 0;     ///< Of training, or else of the file to predict.
  Index outliers = 0;           ///< Among those.
  std::optional<std::vector<Prediction>> predictions{};  ///< Of one run of rows after another.

  void count(const Prediction& prediction);
  bool has_outliers() const { return predicted_rows > 0 && model->task() == Task::novelty; }
};

/// The size, the label column and the class counts, then the columns if they were measured.
std::string data_text(const DataSummary& data);
/// All but the data, which is shown before the work begins.
std::string results_text(const Findings& findings);
/// One object, and a line end. An undefined number is null, and an infinite option "inf".
std::string results_json(const Findings& findings, std::span<const std::string> notes,
                         std::span<const std::string> warnings);

}  // namespace twinplane
