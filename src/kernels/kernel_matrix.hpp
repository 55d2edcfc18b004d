#pragma once

#include <functional>
#include <memory>

#include "kernels/device_rows.hpp"

namespace twinplane {

/// Kernel values in double between any rows and a fixed basis, which is packed once.
class KernelMatrix {
 public:
  KernelMatrix(Context& context, const Kernel& kernel, const Rows& basis);

  Index basis_size() const { return basis_.size(); }

  /// out(i, j) = k(rows[i], basis[j]), on the context's threads. `rows` are stored like the basis.
  void compute(Context& context, const Rows& rows, linalg::Block out) const;

  /// How many rows `sum_on_device` should take at a time, or 0 if that many are for the CPU.
  Index device_rows(const Context& context, Index rows) const;
  /// The weighted mean of some rows' values, and their scatter about it in the lower triangle.
  /// There is a row for each weight, and `read(begin, end)` gives a few.
  void sum_on_device(Context& context, const std::function<Rows(Index, Index)>& read,
                     std::span<const double> weights, std::span<double> mean,
                     Matrix& scatter) const;

 private:
  FeatureLayout layout_;
  PackedBasis<double> basis_;
  std::unique_ptr<DeviceRows<double>> device_basis_;
};

}  // namespace twinplane
