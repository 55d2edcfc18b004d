#include "kernels/kernel_matrix.hpp"

#include <cmath>

#include "compute/parallel.hpp"
#include "kernels/tiles.hpp"

namespace twinplane {

KernelMatrix::KernelMatrix(Context& context, const Kernel& kernel, const Rows& basis)
    : layout_(kernel, basis) {
  const Index size = row_count(basis);
  context.require_memory(2.0 * sizeof(double) * size * layout_.panel, "the kernel's basis",
                         "use fewer rows or landmarks");
  PackedRows<double> rows(layout_);
  rows.assign(context, basis);
  basis_ = {context, rows, index_range(0, size)};
  if (runs_on_device(context, layout_, INFINITY)) device_basis_ = copy_to_device(context, rows);
}

void KernelMatrix::compute(Context& context, const Rows& rows, linalg::Block out) const {
  parallel_chunks(context, row_count(rows), rows_per_task(layout_, basis_size()),
                  [&](Index begin, Index end, int /*worker*/) {
                    PackedRows<double> chunk(layout_);
                    chunk.assign(rows, begin, end);
                    std::vector<double*> places(end - begin);
                    for (Index i = begin; i < end; ++i) places[i - begin] = out.row(i).data();
                    kernel_values<double>(chunk, index_range(0, end - begin), basis_, places);
                  });
}

Index KernelMatrix::device_rows(const Context& context, Index rows) const {
  // A value's share of the scatter is a product for each other basis row, by symmetry half.
  const double values = 1.0 * rows * basis_size() * (1 + basis_size() / layout_.cost / 2);
  if (!device_basis_ || !runs_on_device(context, layout_, values)) return 0;
  constexpr double kBlockValues = 1 << 24;
  return static_cast<Index>(kBlockValues / (layout_.values_per_row + 16)) + 1;
}

void KernelMatrix::sum_on_device(Context& context, const std::function<Rows(Index, Index)>& read,
                                 std::span<const double> weights, std::span<double> mean,
                                 Matrix& scatter) const {
  PackedRows<double> rows(layout_);
  rows.assign(context, std::ssize(weights), read);
  copy_to_device(context, rows)->moments(context, weights, *device_basis_, mean, scatter);
}

}  // namespace twinplane
