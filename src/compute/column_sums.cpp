#include "compute/column_sums.hpp"

#include "compute/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/column_sums.cpp"
#include <hwy/foreach_target.h>

#include "compute/row_ops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace twinplane::HWY_NAMESPACE {

using namespace row_loops::HWY_NAMESPACE;

void add_column_sums(const double* const* rows, std::span<const double> weights, Matrix& fields) {
  const Vector zero = all(0);
  // The processor cannot foresee a walk down the columns, so the rows that likely come next are
  // fetched meanwhile.
  auto ahead = reinterpret_cast<std::uintptr_t>(rows[weights.size() - 1] + fields.cols());
  for_each_vector(0, fields.cols(), [&](auto lanes, Index col) TWINPLANE_LANES_LAMBDA {
    Vector sums[9];
#pragma GCC unroll 9
    for (Index at = 0; at < 9; ++at) sums[at] = lanes.load(&fields(at, col));
    auto& [weight, missing, nonzero, ones, origin, first, second, low, high] = sums;
    for (Index row = 0; row < std::ssize(weights); ++row) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): it may point past the array.
      __builtin_prefetch(reinterpret_cast<const void*>(ahead += sizeof(double) * kLanes), 0, 2);
      const Vector cell = lanes.load(rows[row] + col);
      const auto is_missing = hn::IsNaN(cell);
      const Vector counted = hn::IfThenZeroElse(is_missing, all(weights[row]));
      origin = hn::IfThenElse(hn::AndNot(is_missing, weight == zero), cell, origin);
      const Vector offset = hn::IfThenZeroElse(is_missing, cell - origin);
      weight += counted;
      missing += all(weights[row]) - counted;
      nonzero += hn::IfThenZeroElse(cell == zero, counted);
      ones += hn::IfThenElseZero(cell == all(1), counted);
      first += counted * offset;
      second = hn::MulAdd(counted * offset, offset, second);
      low = hn::IfThenElse(cell < low, cell, low);
      high = hn::IfThenElse(cell > high, cell, high);
    }
#pragma GCC unroll 9
    for (Index at = 0; at < 9; ++at) lanes.store(sums[at], &fields(at, col));
  });
}

}  // namespace twinplane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twinplane {

HWY_EXPORT(add_column_sums);

ColumnSummer::ColumnSummer(Index cols) : fields_(9, cols, 0) {
  std::ranges::fill(fields_.row(7), ColumnSums().low);
  std::ranges::fill(fields_.row(8), ColumnSums().high);
}

void ColumnSummer::add(const double* const* rows, std::span<const double> weights) {
  HWY_DYNAMIC_DISPATCH(add_column_sums)(rows, weights, fields_);
}

std::vector<ColumnSums> ColumnSummer::sums() const {
  std::vector<ColumnSums> columns;
  columns.reserve(fields_.cols());
  for (Index col = 0; col < fields_.cols(); ++col) {
    const auto field = [&](Index at) { return fields_(at, col); };
    columns.push_back(
        {field(0), field(1), field(2), field(3), field(4), field(5), field(6), field(7), field(8)});
  }
  return columns;
}

}  // namespace twinplane
#endif
