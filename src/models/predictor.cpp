#include "models/predictor.hpp"

#include <algorithm>
#include <mutex>

#include "compute/parallel.hpp"
#include "compute/random.hpp"
#include "kernels/device_rows.hpp"
#include "kernels/tiles.hpp"

namespace twinplane {
namespace {

template <class T>
class KernelPlanes final : public PackedPlanes {
 public:
  KernelPlanes(Context& context, const Planes& planes)
      : planes_(planes),
        layout_(planes.kernel, planes.basis),
        is_sparse_(std::holds_alternative<SparseMatrix>(planes.basis)) {
    std::vector<Index> order;
    for (const CoefficientBlock& block : planes.blocks) add_block(block, order);
    basis_ = {context, pack_basis(context), order};
  }

  Index device_rows(const Context& context, Index rows) const override {
    // Copying the basis costs about as much as this many rows do on the CPU.
    constexpr double kCopyRows = 400;
    if (!runs_on_device(context, layout_, (rows - kCopyRows) * basis_.size())) return 0;
    constexpr Index kTaskValues = 1 << 21;
    return std::clamp<Index>(kTaskValues / (layout_.panel + planes_.count()), 1024, 1 << 15);
  }

  Index task_rows(const ScaledRows& /*x*/) const override {
    return rows_per_task(layout_, basis_.size());
  }

  void add_values(Context& context, const ScaledRows& x, std::span<const Index> rows,
                  linalg::Block out) const override {
    if (device_rows(context, out.rows) > 0) return add_on_device(context, x, rows, out);
    PackedRows<T> packed(layout_);
    packed.assign(x.gather(context, rows, is_sparse_), 0, std::ssize(rows));
    add_kernel_sums<T>(packed, index_range(0, packed.size()), basis_, blocks_, out);
  }

 private:
  PackedRows<T> pack_basis(Context& context) const {
    PackedRows<T> packed(layout_);
    packed.assign(context, planes_.basis);
    return packed;
  }

  void add_on_device(Context& context, const ScaledRows& x, std::span<const Index> rows,
                     linalg::Block out) const {
    if (const std::scoped_lock lock(mutex_); !device_basis_)
      device_basis_ = copy_to_device(context, pack_basis(context));
    PackedRows<T> packed(layout_);
    packed.assign(context, out.rows, [&](Index begin, Index end) {
      return x.gather(context, rows.subspan(begin, end - begin), is_sparse_);
    });
    const auto device = copy_to_device(context, packed);
    for (const CoefficientBlock& block : planes_.blocks) {
      Matrix sums(out.rows, block.coefficients.rows(), 0.0);
      device->add_sums(context, index_range(0, out.rows), *device_basis_,
                       index_range(block.first, block.first + block.coefficients.cols()),
                       block.coefficients, sums);
      for (Index i = 0; i < out.rows; ++i) {
        for (Index p = 0; p < sums.cols(); ++p) out(i, block.planes[p]) += sums(i, p);
      }
    }
  }

  void add_block(const CoefficientBlock& block, std::vector<Index>& order) {
    const Matrix& coefficients = block.coefficients;
    // Coefficients of one sign come in runs. Mixed, their partial sums stay small and round less.
    std::vector<Index> mixed = index_range(0, coefficients.cols());
    Random(0).shuffle(mixed);
    const Index size = padded<T>(coefficients.cols());
    auto& weights = weights_.emplace_back(
        coefficients.rows(), planes_.blocks.size() == 1 ? basis_.in_panels(size) : size, T{});
    for (Index p = 0; p < coefficients.rows(); ++p) {
      for (Index j = 0; j < coefficients.cols(); ++j) {
        weights(p, j) = static_cast<T>(coefficients(p, mixed[j]));
      }
    }
    blocks_.push_back(
        {std::ssize(order), {weights.data(), weights.rows(), weights.cols()}, block.planes.data()});
    mixed.resize(size);
    for (const Index j : mixed) order.push_back(block.first + j);
  }

  const Planes& planes_;
  FeatureLayout layout_;
  bool is_sparse_;
  PackedBasis<T> basis_;
  std::vector<BasicMatrix<T>> weights_;
  std::vector<WeightBlock<T>> blocks_;
  mutable std::mutex mutex_;
  mutable std::unique_ptr<DeviceRows<T>> device_basis_;  // On first use.
};

std::unique_ptr<PackedPlanes> pack(Context& context, const Planes& planes) {
  context.checkpoint();
  if (planes.are_weights() || planes.kernel.row().is_precomputed()) return pack_weights(planes);
  if (planes.single_precision) return std::make_unique<KernelPlanes<float>>(context, planes);
  return std::make_unique<KernelPlanes<double>>(context, planes);
}

}  // namespace

Predictor::Predictor(Context& context, const Planes& planes)
    : bias_(planes.bias), packed_(pack(context, planes)) {}

Index Predictor::block_rows(const Context& context, Index rows, Index usual) const {
  const Index tall = packed_->device_rows(context, rows);
  return tall > 0 ? tall : usual;
}

Matrix Predictor::plane_values(Context& context, const ScaledRows& x,
                               std::span<const Index> rows) const {
  context.require_memory(8.0 * std::ssize(rows) * std::ssize(bias_), "the planes' values",
                         "predict fewer rows at a time");
  Matrix values(std::ssize(rows), std::ssize(bias_));
  const auto evaluate = [&](Index begin, Index end, int /*worker*/) {
    for (Index i = begin; i < end; ++i) std::ranges::copy(bias_, values.row(i).begin());
    packed_->add_values(context, x, rows.subspan(begin, end - begin),
                        linalg::Block(values).row_range(begin, end));
  };
  parallel_chunks(context, values.rows(), block_rows(context, values.rows(), packed_->task_rows(x)),
                  evaluate);
  return values;
}

}  // namespace twinplane
