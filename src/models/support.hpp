#pragma once

#include <vector>

#include "models/model_data.hpp"
#include "models/training_set.hpp"

// How planes that are sums over training rows become a model.
namespace twinplane {

/// The support vectors of all planes together. Each of `planes` names training rows, each once.
Support collect_support(const TrainingSet& set, std::vector<PlaneDuals> planes);

/// One block a class, holding the planes that its rows take part in; or one block if all do.
std::vector<CoefficientBlock> make_blocks(Context& context, const Support& support, int classes);

/// The planes Σ alpha·k(support vector, x) + bias.
Planes kernel_planes(Context& context, const TrainingSet& set, const Kernel& kernel,
                     const Support& support, std::vector<double> bias);

}  // namespace twinplane
