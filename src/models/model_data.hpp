#pragma once

#include <vector>

#include "data/preprocessor.hpp"
#include "models/planes.hpp"
#include "tasks/task.hpp"
#include "twinplane/model.hpp"

namespace twinplane {

/// What a family's trainer returns. Only a classifier's sets the rule.
struct Fit {
  Planes planes;
  Rule rule;
  Report report;
  Support support;
};

/// All that a model is. The model file holds exactly this.
struct ModelData {
  Settings settings;
  Schema schema;
  std::vector<std::string> classes;
  LabelKind label_kind = LabelKind::text;
  std::vector<Index> class_rows;     ///< The training rows of each class.
  std::vector<int> trained_classes;  ///< Those with training rows of positive weight.
  Preprocessor preprocessor;
  Fit fit;
  std::vector<Sigmoid> sigmoids;  ///< Empty unless calibrated.
  /// Of a calibrated model, the weight of each class in its decision. Empty means all alike.
  std::vector<double> class_costs{};
  TargetScale target{};
  /// Whether calibration only adds probabilities, as in models that come from LIBSVM.
  bool decides_by_rule = false;
};

/// It refers to the model.
Head head_of(const ModelData& model);

/// `Model::evaluate` inside a call that already has a context.
Prediction evaluate(Context& context, const Model& model, const MatrixView& x);
/// Chosen rows, of an `x` whose values have been checked.
Prediction evaluate(Context& context, const Model& model, const MatrixView& x,
                    std::vector<Index> rows);

}  // namespace twinplane
