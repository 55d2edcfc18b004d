#include "selection/fit.hpp"

#include <algorithm>

#include "compute/parallel.hpp"
#include "models/family.hpp"
#include "models/train.hpp"
#include "tasks/classify/strategy.hpp"

namespace twinplane {
namespace {

// The share of the budget that one task may spend on the plane values of its test rows.
constexpr double kShareForValues = 1.0 / 16;

/// At most: twins have two a problem.
double plane_count(const TrainingSet& train, const Settings& settings) {
  const double classes = train.classes.count();
  return goes_by_pairs(parse_multiclass(settings.word("multiclass")))
             ? std::max(2.0, classes * (classes - 1))
             : classes + 1;
}

double affordable_values(const Context& context, double bytes) {
  return context.surely_fits(bytes) ? bytes
                                    : std::min(bytes, kShareForValues * context.memory_budget());
}

}  // namespace

Model fit(Context& context, const Dataset& data, std::span<const Index> rows,
          const Settings& settings) {
  Model model = train(context, data, rows, settings);
  return settings.flag("calibrate") ? calibrate(context, data, rows, model) : model;
}

Model fit(const Dataset& data, const Settings& settings, const RunOptions& run) {
  require_trainable(data, settings.task());
  Context context(run);
  return fit(context, data, index_range(0, data.x.rows()), settings);
}

std::exception_ptr failure_of(const std::function<void()>& work) {
  try {
    work();
    return nullptr;
  } catch (const Interrupted&) {
    throw;
  } catch (const Error&) {
    return std::current_exception();
  }
}

bool holds_all_values(const Context& context, const TrainingSet& train, const Settings& settings,
                      Index tested) {
  const double bytes = 8 * plane_count(train, settings) * tested;
  return affordable_values(context, bytes) == bytes;
}

int fits_at_once(Context& context, const Dataset& data, const Split& split,
                 std::span<const Settings> candidates) {
  constexpr double kBytesPerPlane = 1000;  // Its report, and its list of support vectors.
  if (context.threads() == 1 || candidates.empty()) return 1;
  double most = 1;
  // What cannot be prepared is left to fail in its own fit.
  failure_of([&] {
    const TrainingSet train = make_training_set(context, data, split.train, candidates[0]);
    const auto tested = static_cast<double>(split.test.size());
    for (const Settings& settings : candidates) {
      const auto working_bytes = trainer_of(settings.family()).working_bytes;
      const double planes = plane_count(train, settings);
      most = std::max(most, (working_bytes != nullptr ? working_bytes(train, settings) : 0) +
                                kBytesPerPlane * planes + 8 * tested * train.classes.count() +
                                affordable_values(context, 8 * planes * tested));
    }
  });
  return workers_that_fit(context, most);
}

void run_fits(Context& context, Index count, int at_once, const std::function<void(Index)>& run) {
  const Index left_over = count % at_once <= std::min(2, at_once / 2) ? count % at_once : 0;
  parallel_for(context, count - left_over, [&](Index at, int /*worker*/) { run(at); }, at_once);
  for (Index at = count - left_over; at < count; ++at) run(at);
}

}  // namespace twinplane
