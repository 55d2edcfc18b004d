#include "twinplane/model_parts.hpp"

#include <fmt/format.h>

#include "data/row_reader.hpp"
#include "data/used_columns.hpp"
#include "models/model_data.hpp"

namespace twinplane {
namespace {

std::vector<std::string> contest_names(const Rule& rule, std::span<const std::string> classes) {
  std::vector<std::string> names;
  const auto add_twin = [&](const std::string& own, const std::string& other) {
    const bool is_far = rule.multiclass == Multiclass::avo;
    for (int axis = 1; axis <= rule.directions; ++axis) {
      names.push_back(fmt::format("near {}, far {}{}", is_far ? other : own, is_far ? own : other,
                                  rule.directions > 1 ? fmt::format(" ({})", axis) : ""));
    }
  };
  if (!rule.is_twin()) {
    for (const Contest& contest : list_contests(rule.multiclass, rule.classes)) {
      names.push_back(describe(contest, classes));
    }
  } else if (rule.is_pairwise()) {
    for (const auto& [i, j] : class_pairs(rule.classes)) {
      add_twin(classes[i], classes[j]);
      add_twin(classes[j], classes[i]);
    }
  } else {
    for (const std::string& label : classes) add_twin(label, "the rest");
  }
  return names;
}

SparseMatrix coefficients_of(const ModelData& model) {
  const Planes& planes = model.fit.planes;
  std::vector<std::vector<std::pair<Index, std::span<const double>>>> runs(planes.count());
  for (const CoefficientBlock& block : planes.blocks) {
    for (Index row = 0; row < block.coefficients.rows(); ++row) {
      runs[block.planes[row]].emplace_back(block.first, block.coefficients.row(row));
    }
  }
  SparseMatrix all;
  all.width = row_count(planes.basis);
  for (const auto& plane : runs) {
    for (const auto& [first, values] : plane) {
      for (Index at = 0; at < std::ssize(values); ++at) {
        if (values[at] == 0) continue;
        all.columns.push_back(static_cast<std::int32_t>(first + at));
        all.values.push_back(model.target.unit * values[at]);
      }
    }
    all.row_starts.push_back(std::ssize(all.values));
  }
  return all;
}

}  // namespace

std::vector<std::string> plane_names(const Model& model) {
  switch (model.task()) {
    case Task::classify:
      break;
    case Task::regress:
      if (model.data().fit.planes.count() == 1) return {"prediction"};
      return {"lower bound", "upper bound"};
    case Task::novelty:
      return {"normal against outlier"};
  }
  std::vector<std::string> classes;
  for (const int k : model.trained_classes()) classes.push_back(model.classes()[k]);
  return contest_names(model.data().fit.rule, classes);
}

KernelExpansion kernel_expansion(const Model& model, bool with_basis) {
  const Preprocessor& preprocessor = model.data().preprocessor;
  const Planes& planes = model.data().fit.planes;
  KernelExpansion parts{preprocessor.shifts, preprocessor.factors};
  if (planes.kernel.row().uses_gamma()) parts.gamma = planes.kernel.gamma;
  if (with_basis && !planes.are_weights()) {
    parts.basis = planes.basis;
    parts.coefficients = coefficients_of(model.data());
  }
  if (preprocessor.used.empty()) return parts;
  parts.shifts.assign(preprocessor.inputs, 0);
  parts.factors.assign(preprocessor.inputs, preprocessor.factors.back());
  for (std::size_t j = 0; j < preprocessor.used.size(); ++j) {
    parts.shifts[preprocessor.used[j]] = preprocessor.shifts[j];
    parts.factors[preprocessor.used[j]] = preprocessor.factors[j];
  }
  if (row_count(parts.basis) > 0) {
    spread_over_inputs(preprocessor,
                       parts.basis.emplace<SparseMatrix>(sparse_copy(view_of(planes.basis))));
  }
  return parts;
}

}  // namespace twinplane
