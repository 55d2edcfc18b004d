#include "data/row_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "compute/row_loops.hpp"
#include "compute/rows.hpp"
#include "twinplane/error.hpp"

namespace twinplane {
namespace {

/// Neighbouring rows share cache lines, so this walks down a few columns at a time. The columns are
/// more streams than the processor follows, so it also fetches the rows that are likely next.
template <class T>
void copy_strip(const DenseView<T>& x, std::span<const Index> rows, double* out, Index stride) {
  constexpr Index kColumns = 8;
  constexpr Index kLine = 64 / sizeof(T);
  const Index count = std::ssize(rows);
  const Index next = rows.back() + 1;
  const Index reach = next - rows.front();
  const Index next_end = count > 1 && reach <= kLine * count ? std::min(x.rows, next + reach) : 0;
  Index j = 0;
  for (; j + kColumns <= x.cols; j += kColumns) {
    for (Index k = 0; k < kColumns; ++k) {
      for (Index row = next; row < next_end; row += kLine) __builtin_prefetch(&x(row, j + k), 0, 2);
    }
    for (Index i = 0; i < count; ++i) {
      const T* in = &x(rows[i], j);
      std::array<double, kColumns> values;
#pragma GCC unroll 8
      for (Index k = 0; k < kColumns; ++k) values[k] = in[k * x.col_stride];
#pragma GCC unroll 8
      for (Index k = 0; k < kColumns; ++k) out[i * stride + j + k] = values[k];
    }
  }
  for (; j < x.cols; ++j) {
    for (Index i = 0; i < count; ++i) out[i * stride + j] = x(rows[i], j);
  }
}

template <class T>
void write_dense(const DenseView<T>& x, std::span<const Index> rows, double* out, Index stride,
                 Buffer<Entry>& /*scratch*/) {
  const Index count = std::ssize(rows);
  if (x.col_stride == 1)
    return row_loops::scale_rows(x, rows, {}, {}, {out, count, x.cols, stride});
  constexpr Index kStrip = 32;
  for (Index first = 0; first < count; first += kStrip) {
    copy_strip(x, rows.subspan(first, std::min(kStrip, count - first)), out + first * stride,
               stride);
  }
}

template <class T>
Index read_entries(const DenseView<T>& x, Index row, Buffer<Entry>& entries) {
  entries.resize(x.cols);
  Entry* next = entries.data();
  for (Index j = 0; j < x.cols; ++j) {
    const double value = x(row, j);
    *next = {static_cast<std::int32_t>(j), value};
    next += value != 0 ? 1 : 0;
  }
  return next - entries.data();
}

Index sort_and_merge(std::span<Entry> entries) {
  std::ranges::stable_sort(entries, {}, &Entry::column);
  Index kept = 0;
  for (const Entry entry : entries) {
    if (kept > 0 && entries[kept - 1].column == entry.column) {
      entries[kept - 1].value += entry.value;
      if (entries[kept - 1].value == 0) --kept;
    } else {
      entries[kept++] = entry;
    }
  }
  return kept;
}

[[noreturn]] void throw_outside(Index row, Index column, Index width) {
  throw DataError(fmt::format("row {} of the sparse matrix names column {}, but there are {}",
                              row + 1, column + 1, width));
}

template <class T>
Index read_entries(const CsrView<T>& x, Index row, Buffer<Entry>& entries) {
  const Index begin = x.row_starts[row];
  const Index end = x.row_starts[row + 1];
  if (begin < 0 || end < begin || end > x.row_starts[x.rows]) {
    throw DataError(fmt::format("the sparse matrix has a broken pointer to row {}", row + 1));
  }
  if (end - begin > std::ssize(entries)) entries.resize(end - begin);
  Entry* next = entries.data();
  Index previous = -1;
  bool ascending = true;
  const T* values = x.values;
  const auto width = static_cast<std::size_t>(x.cols);
  x.columns.visit([&](const auto* columns) {
    for (Index at = begin; at < end; ++at) {
      const Index column = columns[at];
      if (static_cast<std::size_t>(column) >= width) throw_outside(row, column, x.cols);
      ascending &= column > previous;
      previous = column;
      const double value = values[at];
      *next = {static_cast<std::int32_t>(column), value};
      // Any bit but the sign, which is quicker to ask than a comparison that must allow for NaN.
      next += (std::bit_cast<std::uint64_t>(value) << 1U) != 0 ? 1 : 0;
    }
  });
  return ascending ? next - entries.data() : sort_and_merge({entries.data(), next});
}

template <class T>
void write_dense(const CsrView<T>& x, std::span<const Index> rows, double* out, Index stride,
                 Buffer<Entry>& scratch) {
  for (const Index row : rows) {
    std::fill_n(out, x.cols, 0.0);
    const Index count = read_entries(x, row, scratch);
    for (Index at = 0; at < count; ++at) out[scratch[at].column] = scratch[at].value;
    out += stride;
  }
}

}  // namespace

Index stored_values_per_row(const MatrixView& x) {
  return std::visit(
      [](const auto& view) {
        if constexpr (requires { view.row_starts; }) {
          return view.rows > 0 ? view.row_starts[view.rows] / view.rows + 1 : 1;
        } else {
          return view.cols;
        }
      },
      x.layout());
}

void RowReader::copy_to(std::span<const Index> rows, double* out, Index stride) {
  std::visit([&](const auto& x) { write_dense(x, rows, out, stride, entries_); }, x_.layout());
}

std::span<Entry> RowReader::entries(Index row) {
  const Index count =
      std::visit([&](const auto& x) { return read_entries(x, row, entries_); }, x_.layout());
  return std::span(entries_).first(count);
}

void RowReader::append_to(Index row, SparseMatrix& rows) {
  for (const auto [column, value] : entries(row)) {
    rows.columns.push_back(column);
    rows.values.push_back(value);
  }
  rows.row_starts.push_back(std::ssize(rows.values));
  rows.width = x_.cols();
}

Matrix dense_copy(const MatrixView& x) {
  Matrix copy(x.rows(), x.cols());
  RowReader(x).copy_to(index_range(0, x.rows()), copy.data(), x.cols());
  return copy;
}

SparseMatrix sparse_copy(const MatrixView& x) {
  SparseMatrix copy{.width = x.cols(), .columns{}, .values{}};
  RowReader reader(x);
  for (Index row = 0; row < x.rows(); ++row) reader.append_to(row, copy);
  return copy;
}

}  // namespace twinplane
