#pragma once

#include <exception>
#include <functional>
#include <span>

#include "compute/context.hpp"
#include "models/training_set.hpp"
#include "twinplane/selection.hpp"

// Whole fits inside a call that already has a context, and has made `require_trainable`'s checks.
namespace twinplane {

Model fit(Context& context, const Dataset& data, std::span<const Index> rows,
          const Settings& settings);

/// `model`, which was trained on `rows` of `data`, with sigmoids fitted to out-of-fold scores.
Model calibrate(Context& context, const Dataset& data, std::span<const Index> rows,
                const Model& model);

/// Runs `work`, and gives its `Error`, if any. An interruption is no failure of a fit, so it
/// passes.
std::exception_ptr failure_of(const std::function<void()>& work);

/// Whether the plane values of `tested` rows may be held at once, as a family's sweep holds them.
bool holds_all_values(const Context& context, const TrainingSet& train, const Settings& settings,
                      Index tested);

/// How many fits or sweeps of the candidates on such a split the memory budget holds at once.
int fits_at_once(Context& context, const Dataset& data, const Split& split,
                 std::span<const Settings> candidates);

/// Runs `count` fits, so many side by side. The last few take all threads in turn, if they would
/// leave most of them idle.
void run_fits(Context& context, Index count, int at_once, const std::function<void(Index)>& run);

}  // namespace twinplane
