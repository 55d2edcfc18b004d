#include "models/twin/terms.hpp"

#include <algorithm>

#include "compute/message.hpp"
#include "models/train.hpp"
#include "models/twin/plan.hpp"
#include "twinplane/method_table.hpp"

namespace twinplane {

TwinLosses losses_of(const Settings& settings) {
  const auto number = [&](std::string_view name) {
    return settings.has(name) ? settings.number(name) : 0;
  };
  const auto loss = [&](std::string_view name, double dead_zone) {
    if (!settings.has(name)) return Loss{};
    return loss_named(settings.word(name), {number("smoothing"), number("tau"), dead_zone});
  };
  return {loss("near_loss", number("tube")), loss("loss", number("dead_zone"))};
}

bool may_choose_tube(const Settings& settings) {
  return settings.word("loss") == "auto" && has_kernel_ridge(settings) &&
         !kernel_row(settings).is_linear() && !settings.word("landmarks").empty();
}

TwinLosses possible_losses(const Settings& settings) {
  return losses_of(with_automatic_losses(settings, may_choose_tube(settings)));
}

bool is_least_squares(const Settings& settings) {
  return settings.family() == Family::twin && weighs_rows_by_class(settings) &&
         possible_losses(settings).are_quadratic();
}

TwinSetup::TwinSetup(const TrainingSet& training_set, const Settings& given)
    : set(training_set),
      sizes(set.class_sizes()),
      settings(settle(given, sizes)),
      layout(make_layout(settings, set.classes.count())),
      losses(losses_of(settings)) {
  // Only squared near rows hold the bias, and so rid the dual of its equality.
  if (settings.word("solver") == "sor" && !losses.near.is_quadratic()) {
    throw OptionError(message("{} moves one dual variable at a time, which needs {}",
                              option("solver", "sor"), option("near_loss", "squared")));
  }
}

bool TwinSetup::are_rows_alike() const {
  return weighs_rows_by_class(settings) && !has_far_values(set, settings);
}

void TwinSetup::weigh_far_rows(Context& context) {
  // The solvers take positive costs only.
  constexpr double kInPlaceOfZero = 1e-12;
  if (are_rows_alike()) return;
  far_weights = weighs_rows_by_class(settings) ? std::vector<double>(set.rows(), 1)
                                               : find_memberships(context, set, settings);
  if (has_far_values(set, settings)) {
    const Dataset& data = *set.source;
    const std::span<const Index> rows = set.x.source_rows();
    const auto multiply = [&](const std::vector<double>& factors) {
      require_row_values(factors, set.rows(), "membership");
      std::ranges::transform(far_weights, factors, far_weights.begin(), std::multiplies());
    };
    if (!data.far_weights.empty()) multiply(pick(data.far_weights, rows));
    if (data.membership) multiply(data.membership(data, rows));
    if (!data.far_targets.empty()) far_targets = pick(data.far_targets, rows);
  }
  std::ranges::replace(far_weights, 0, kInPlaceOfZero);
}

DualTerm TwinSetup::term(const ClassRows& rows, const PlaneSpec& spec, bool near) const {
  // Every row of a regression is near its target, and as a far row bounds the plane on one side.
  const bool regresses = !set.targets.empty();
  DualTerm term{{}, {}, {}, near ? losses.near : losses.far};
  if (regresses && !near && spec.plane == 0) term.sign = -1;
  const auto own = [&](const std::vector<double>& by_row, Index row) {
    return near || by_row.empty() ? 1 : by_row[row];
  };
  for (Index k = 0; k < std::ssize(spec.factors); ++k) {
    if (!regresses && spec.is_near(k) != near) continue;
    const double factor = regresses && near ? 1 : spec.factors[k];
    const double target = near ? 0 : spec.targets[k];
    for (Index i = rows.starts[k]; i < rows.starts[k + 1]; ++i) {
      const Index row = rows.rows[i];
      term.rows.push_back(i);
      term.costs.push_back(factor * set.sample_weights[row] * own(far_weights, row));
      term.targets.push_back(regresses ? term.sign * set.targets[row] - target
                                       : target * own(far_targets, row));
    }
  }
  return term;
}

}  // namespace twinplane
