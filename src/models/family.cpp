#include "models/family.hpp"

#include "models/predictor.hpp"

namespace twinplane {

namespace {

struct FamilyRow {
  Task task;
  Trainer (*trainer)();
};

FamilyRow family_row(Family family) {
  switch (family) {
    case Family::twin:
    case Family::projection:
    case Family::gep:
      return {Task::classify, twin_trainer};
    case Family::svm:
    case Family::nu_svm:
      return {Task::classify, svm_trainer};
    case Family::linear_svm:
      return {Task::classify, linear_svm_trainer};
    case Family::perceptron:
      return {Task::classify, perceptron_trainer};
    case Family::svr:
    case Family::nu_svr:
      return {Task::regress, svm_trainer};
    case Family::linear_svr:
      return {Task::regress, linear_svm_trainer};
    case Family::twin_svr:
      return {Task::regress, twin_trainer};
    case Family::one_class:
      return {Task::novelty, svm_trainer};
  }
  throw Error("unknown family");
}

/// Enough rows to keep the threads busy, and few enough that their plane values are a small part
/// of the budget even if every thread holds as many.
Index rows_at_once(const Context& context, Index planes) {
  constexpr double kMostBytes = 32e6;
  constexpr double kShareOfBudget = 1.0 / 32;
  const double bytes = context.surely_fits(kMostBytes)
                           ? kMostBytes
                           : std::min(kMostBytes, kShareOfBudget * context.memory_budget());
  return std::max<Index>(1, static_cast<Index>(bytes / sizeof(double)) / planes);
}

}  // namespace

Task task_of(Family family) { return family_row(family).task; }

Trainer trainer_of(Family family) { return family_row(family).trainer(); }

void Sweep::deliver(Context& context, const Planes& planes, std::span<const Solved> solved) const {
  const Predictor predictor(context, planes);
  const Index block =
      predictor.block_rows(context, test.rows(), rows_at_once(context, planes.count()));
  const Index width = planes.count() / std::ssize(solved);
  for (Index first = 0; first == 0 || first < test.rows(); first += block) {
    const Matrix all = predictor.plane_values(
        context, test, index_range(first, std::min(test.rows(), first + block)));
    Matrix part(solved.size() > 1 ? all.rows() : 0, width);
    for (Index c = 0; c < std::ssize(solved); ++c) {
      const auto& [candidate, rule, stopped_short] = solved[c];
      for (Index i = 0; i < part.rows(); ++i) std::copy_n(&all(i, c * width), width, &part(i, 0));
      take(candidate, first, rule, solved.size() > 1 ? part : all, stopped_short);
    }
  }
}

void sweep_one_by_one(Context& context, const Sweep& sweep) {
  for (Index at = 0; at < std::ssize(sweep.candidates); ++at) {
    const Settings& settings = sweep.candidates[at];
    const Fit fit = trainer_of(settings.family()).fit(context, sweep.train, settings);
    const Sweep::Solved solved{at, fit.rule, !fit.report.shortfall().empty()};
    sweep.deliver(context, fit.planes, {&solved, 1});
  }
}

}  // namespace twinplane
