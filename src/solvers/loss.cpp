#include "solvers/loss.hpp"

#include <stdexcept>
#include <string>
#include <utility>

namespace twinplane {

Loss loss_named(std::string_view word, const LossShape& shape) {
  const double zone = shape.dead_zone;
  const Loss tube{.low = -1, .high = 1, .softness = 0, .dead_below = zone, .dead_above = zone};
  const std::pair<std::string_view, Loss> table[] = {
      {"squared", {}},
      {"hinge", {.low = 0, .high = 1, .softness = 0}},
      {"squared_hinge", {.low = 0}},
      {"chks", {.low = 0, .smoothing = shape.smoothing}},
      {"pinball",
       {.low = -shape.tau,
        .high = 1,
        .softness = 0,
        .dead_below = shape.tau > 0 ? zone / shape.tau : 0,
        .dead_above = zone}},
      {"tube", tube},
      {"epsilon_insensitive", tube},
      {"squared_epsilon_insensitive", {.dead_below = zone, .dead_above = zone}},
  };
  for (const auto& [name, loss] : table) {
    if (name == word) return loss;
  }
  throw std::logic_error("the loss table has no row for " + std::string(word));
}

}  // namespace twinplane
