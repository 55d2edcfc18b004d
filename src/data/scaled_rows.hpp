#pragma once

#include <memory>
#include <span>
#include <vector>

#include "compute/context.hpp"
#include "compute/rows.hpp"
#include "data/column_set.hpp"
#include "data/preprocessor.hpp"

namespace twinplane {

/// A preprocessor, with what takes a look at all its features to know. It must outlive this.
struct PreparedPreprocessor {
  explicit PreparedPreprocessor(const Preprocessor& source);

  const Preprocessor& preprocessor;
  bool has_text;
  bool changes_nothing;
  std::vector<std::int32_t> shifted_features;  ///< Those that a zero in the input does not leave 0.
  ColumnSet used;
};

/// Chosen rows of the input, seen through a preprocessor. Nothing is copied until it is asked for,
/// so a model takes its one copy in the order, precision and storage that suit it, or takes blocks.
class ScaledRows {
 public:
  /// `x` and `preprocessor` must outlive this.
  ScaledRows(const MatrixView& x, std::vector<Index> source_rows, const Preprocessor& preprocessor);
  ScaledRows(const MatrixView& x, std::vector<Index> source_rows,
             std::shared_ptr<const PreparedPreprocessor> prepared)
      : x_(x), source_rows_(std::move(source_rows)), prepared_(std::move(prepared)) {}
  /// All rows of `x`.
  ScaledRows(const MatrixView& x, const Preprocessor& preprocessor);

  Index rows() const { return std::ssize(source_rows_); }
  Index cols() const { return preprocessor().features(); }
  /// At most so many features of an average row are not zero. A text column gives one.
  Index values_per_row() const;
  /// Each row's position in the input.
  std::span<const Index> source_rows() const { return source_rows_; }
  const MatrixView& source() const { return x_; }
  const Preprocessor& preprocessor() const { return prepared_->preprocessor; }
  /// Whether the features are the input's values as they are, so that `source()` can be read.
  bool is_unchanged() const { return prepared_->changes_nothing; }

  /// Writes the given rows, dense and `stride` elements apart, on this thread. T is float or
  /// double.
  template <class T>
  void copy_to(std::span<const Index> rows, T* out, Index stride) const;

  /// Copies of the given rows. Each checks the memory budget and uses all threads.
  Matrix dense(Context& context, std::span<const Index> rows) const;
  SparseMatrix sparse(Context& context, std::span<const Index> rows) const;
  Rows gather(Context& context, std::span<const Index> rows, bool as_sparse) const;

 private:
  MatrixView x_;
  std::vector<Index> source_rows_;
  std::shared_ptr<const PreparedPreprocessor> prepared_;
};

/// The rows of the pieces, one after another.
SparseMatrix concatenate(Context& context, std::vector<SparseMatrix> pieces, Index width);

/// A quick look at rows [begin, end). If it says yes, their values and even their squares are
/// finite.
bool is_plainly_finite(const MatrixView& x, Index begin, Index end);

/// Throws `DataError`, naming the row and column, at a value in rows [begin, end) that is infinite,
/// or NaN where missing values are not allowed.
void require_finite(const MatrixView& x, Index begin, Index end, bool allows_missing);

}  // namespace twinplane
