#pragma once

#include <memory>

#include "compute/context.hpp"
#include "compute/linalg.hpp"
#include "data/scaled_rows.hpp"
#include "models/planes.hpp"

namespace twinplane {

/// One kind of planes, laid out to be evaluated.
class PackedPlanes {
 public:
  virtual ~PackedPlanes() = default;
  /// How many rows make a task for one thread.
  virtual Index task_rows(const ScaledRows& x) const = 0;
  /// The same for the GPU, or 0 if so many rows are for the CPU.
  virtual Index device_rows(const Context& /*context*/, Index /*rows*/) const { return 0; }
  /// Adds all of f but the bias.
  virtual void add_values(Context& context, const ScaledRows& x, std::span<const Index> rows,
                          linalg::Block out) const = 0;
};

/// For linear planes, and those of a precomputed kernel.
std::unique_ptr<PackedPlanes> pack_weights(const Planes& planes);

/// Evaluates planes on rows, in bounded memory. On the CPU, a row's values do not depend on its
/// batch.
class Predictor {
 public:
  /// Packs the basis. `planes` must outlive this.
  Predictor(Context& context, const Planes& planes);

  /// How many of that many rows to ask for at a time: `usual`, or what keeps the GPU busy.
  Index block_rows(const Context& context, Index rows, Index usual) const;

  /// The given rows × planes. The caller has checked that the rows are finite.
  Matrix plane_values(Context& context, const ScaledRows& x, std::span<const Index> rows) const;

 private:
  std::span<const double> bias_;
  std::unique_ptr<PackedPlanes> packed_;
};

}  // namespace twinplane
