#pragma once

#include <cstdint>
#include <span>

#include "twinplane/matrix.hpp"

namespace twinplane {

struct Entry {
  std::int32_t column;
  double value;
};

/// On average.
Index stored_values_per_row(const MatrixView& x);

/// Reads a caller's rows, whatever their layout. Each thread needs its own.
class RowReader {
 public:
  explicit RowReader(const MatrixView& x) : x_(x) {}

  /// Writes the given rows, dense and `stride` elements apart.
  void copy_to(std::span<const Index> rows, double* out, Index stride);
  /// The values of a row that are not zero, by ascending column. They last until the next call.
  std::span<Entry> entries(Index row);
  /// Adds those values to `rows`, as its last row.
  void append_to(Index row, SparseMatrix& rows);

 private:
  MatrixView x_;
  Buffer<Entry> entries_;
};

Matrix dense_copy(const MatrixView& x);
SparseMatrix sparse_copy(const MatrixView& x);

}  // namespace twinplane
