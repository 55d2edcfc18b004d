#include "data/scaled_rows.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "compute/parallel.hpp"
#include "compute/row_loops.hpp"
#include "data/row_reader.hpp"
#include "twinplane/error.hpp"

namespace twinplane {
namespace {

constexpr Index kValuesPerTask = 1 << 17;

Index rows_per_task(Index cols) { return kValuesPerTask / std::max<Index>(1, cols) + 1; }

/// Encodes and scales one row at a time, as its features that are not zero.
class EntryEncoder {
 public:
  EntryEncoder(const MatrixView& x, const PreparedPreprocessor& prepared)
      : reader_(x),
        preprocessor_(prepared.preprocessor),
        used_(prepared.used),
        cells_(prepared.has_text ? x.cols() : 0),
        shifted_(prepared.shifted_features),
        changes_nothing_(prepared.changes_nothing) {}

  void for_each_feature(Index row, const auto& take) {
    if (changes_nothing_) {
      for (const Entry entry : reader_.entries(row)) take(entry.column, entry.value);
      return;
    }
    auto next_shifted = shifted_.begin();
    const auto take_scaled = [&](std::int32_t feature, double value) {
      take(feature, (value - preprocessor_.shifts[feature]) * preprocessor_.factors[feature]);
    };
    for (const Entry entry : cells_.empty() ? impute(row) : encode(row)) {
      for (; next_shifted != shifted_.end() && *next_shifted <= entry.column; ++next_shifted) {
        if (*next_shifted < entry.column) take_scaled(*next_shifted, 0);
      }
      take_scaled(entry.column, entry.value);
    }
    for (; next_shifted != shifted_.end(); ++next_shifted) take_scaled(*next_shifted, 0);
  }

 private:
  std::span<Entry> narrow(std::span<Entry> entries) const {
    if (preprocessor_.used.empty()) return entries;
    const bool squares = preprocessor_.pooling == Norm::euclidean;
    std::size_t kept = 0;
    double rest = 0;
    for (const auto [column, value] : entries) {
      if (const std::int32_t rank = used_.rank_of(column); rank >= 0) {
        entries[kept++] = {rank, value};
      } else if (!std::isnan(value)) {
        rest += squares ? value * value : std::abs(value);
      }
    }
    rest = std::min(rest, std::numeric_limits<double>::max());
    const auto pooled = static_cast<std::int32_t>(preprocessor_.used.size());
    if (rest > 0) entries[kept++] = {pooled, squares ? std::sqrt(rest) : rest};
    return entries.first(kept);
  }

  std::span<const Entry> impute(Index row) {
    const std::span<Entry> entries = narrow(reader_.entries(row));
    if (preprocessor_.encodings.empty()) return entries;
    for (Entry& entry : entries) {
      if (std::isnan(entry.value)) entry.value = preprocessor_.encodings[entry.column].fill;
    }
    return entries;
  }

  std::span<const Entry> encode(Index row) {
    reader_.copy_to({&row, 1}, cells_.data(), 0);
    encoded_.clear();
    for (std::size_t column = 0; column < cells_.size(); ++column) {
      const ColumnEncoding& encoding = preprocessor_.encodings[column];
      const std::vector<std::int32_t>& features = encoding.category_features;
      const double cell = cells_[column];
      if (features.empty()) {
        encoded_.push_back({static_cast<std::int32_t>(encoding.first_feature),
                            std::isnan(cell) ? encoding.fill : cell});
        continue;
      }
      std::int32_t feature = std::isnan(cell) ? features.back() : -1;
      if (cell >= 0 && cell < std::ssize(features) - 1)
        feature = features[static_cast<Index>(cell)];
      if (feature >= 0) encoded_.push_back({feature, 1});
    }
    return encoded_;
  }

  RowReader reader_;
  const Preprocessor& preprocessor_;
  const ColumnSet& used_;
  std::vector<double> cells_;
  std::vector<Entry> encoded_;
  std::span<const std::int32_t> shifted_;
  bool changes_nothing_;
};

/// A quick look that is right whenever it says yes. The squares are then finite too.
template <class T>
bool is_plainly_finite(const DenseView<T>& x, Index begin, Index end) {
  const bool by_rows = x.col_stride == 1;
  if (!by_rows && x.row_stride != 1) return false;
  // Whole rows that follow one another are one long line.
  const bool is_one_line = by_rows && x.row_stride == x.cols;
  const Index lines = is_one_line ? 1 : by_rows ? end - begin : x.cols;
  const Index length = is_one_line ? (end - begin) * x.cols : by_rows ? x.cols : end - begin;
  constexpr Index kSums = 16;
  std::array<T, kSums> sums{};
  T total = 0;
  for (Index line = 0; line < lines; ++line) {
    const T* values = by_rows ? x.data + (begin + line) * x.row_stride : &x(begin, line);
    Index at = 0;
    for (; at + kSums <= length; at += kSums) {
#pragma GCC unroll 16
      for (Index k = 0; k < kSums; ++k) sums[k] += values[at + k] * values[at + k];
    }
    for (; at < length; ++at) total += values[at] * values[at];
  }
  for (const T sum : sums) total += sum;
  return std::isfinite(total);
}

template <class T>
bool is_plainly_finite(const CsrView<T>& x, Index begin, Index end) {
  const Index first = x.row_starts[begin];
  const Index last = x.row_starts[end];
  if (first < 0 || last < first || last > x.row_starts[x.rows]) return false;
  return is_plainly_finite(DenseView<T>{x.values + first, 1, last - first}, 0, 1);
}

template <class T>
void scale_row(const Preprocessor& preprocessor, const double* in, T* out) {
  const double* shifts = preprocessor.shifts.data();
  const double* factors = preprocessor.factors.data();
  const Index features = preprocessor.features();
#pragma omp simd
  for (Index j = 0; j < features; ++j) out[j] = static_cast<T>((in[j] - shifts[j]) * factors[j]);
}

/// Gives missing values, which scaling has left NaN, their column's mean.
template <class T>
void fill_gaps(const Preprocessor& preprocessor, T* out, Index rows, Index stride) {
  const Index features = preprocessor.features();
  if (preprocessor.encodings.empty() ||
      is_plainly_finite(DenseView<T>{out, rows, features, stride}, 0, rows)) {
    return;
  }
  for (T* row = out; rows-- > 0; row += stride) {
    for (Index j = 0; j < features; ++j) {
      if (!std::isnan(row[j])) continue;
      row[j] = static_cast<T>((preprocessor.encodings[j].fill - preprocessor.shifts[j]) *
                              preprocessor.factors[j]);
    }
  }
}

}  // namespace

PreparedPreprocessor::PreparedPreprocessor(const Preprocessor& source)
    : preprocessor(source),
      has_text(std::ranges::any_of(
          source.encodings,
          [](const ColumnEncoding& encoding) { return !encoding.category_features.empty(); })),
      used(source.used.empty() ? 0 : source.inputs) {
  for (const std::int32_t column : source.used) used.add(column);
  used.rank();
  for (std::int32_t feature = 0; feature < source.features(); ++feature) {
    if (source.shifts[feature] != 0) shifted_features.push_back(feature);
  }
  changes_nothing = source.used.empty() && source.encodings.empty() && shifted_features.empty() &&
                    std::ranges::all_of(source.factors, [](double factor) { return factor == 1; });
}

ScaledRows::ScaledRows(const MatrixView& x, std::vector<Index> source_rows,
                       const Preprocessor& preprocessor)
    : ScaledRows(x, std::move(source_rows), std::make_shared<PreparedPreprocessor>(preprocessor)) {}

ScaledRows::ScaledRows(const MatrixView& x, const Preprocessor& preprocessor)
    : ScaledRows(x, index_range(0, x.rows()), preprocessor) {}

Index ScaledRows::values_per_row() const {
  return stored_values_per_row(x_) + std::ssize(prepared_->shifted_features);
}

template <class T>
void ScaledRows::copy_to(std::span<const Index> rows, T* out, Index stride) const {
  const Index count = std::ssize(rows);
  if (prepared_->has_text || x_.is_sparse() || !preprocessor().used.empty()) {
    EntryEncoder encoder(x_, *prepared_);
    for (Index i = 0; i < count; ++i) {
      T* row = out + i * stride;
      std::fill_n(row, cols(), T{0});
      encoder.for_each_feature(source_rows_[rows[i]], [row](std::int32_t feature, double value) {
        row[feature] = static_cast<T>(value);
      });
    }
    return;
  }
  if constexpr (std::is_same_v<T, double>) {
    if (const std::optional<RowsView> x = adjacent_rows(x_)) {
      row_loops::scale_rows(*x, pick(source_rows_, rows), preprocessor().shifts.data(),
                            preprocessor().factors.data(), {out, count, cols(), stride});
      return fill_gaps(preprocessor(), out, count, stride);
    }
  }
  constexpr Index kStrip = 32;
  RowReader reader(x_);
  Matrix strip(std::min(count, kStrip), cols());
  std::array<Index, kStrip> sources{};
  for (Index first = 0; first < count; first += kStrip) {
    const Index size = std::min(kStrip, count - first);
    for (Index i = 0; i < size; ++i) sources[i] = source_rows_[rows[first + i]];
    reader.copy_to(std::span(sources).first(size), strip.data(), cols());
    for (Index i = 0; i < size; ++i) {
      scale_row(preprocessor(), strip.row(i).data(), out + (first + i) * stride);
    }
  }
  fill_gaps(preprocessor(), out, count, stride);
}

template void ScaledRows::copy_to(std::span<const Index>, float*, Index) const;
template void ScaledRows::copy_to(std::span<const Index>, double*, Index) const;

Matrix ScaledRows::dense(Context& context, std::span<const Index> rows) const {
  context.require_memory(8.0 * std::ssize(rows) * cols(), "a dense copy of the rows",
                         "use fewer rows or columns, or the scaling 'auto' for sparse data");
  Matrix copy(std::ssize(rows), cols());
  parallel_chunks(context, copy.rows(), rows_per_task(cols()), [&](Index begin, Index end, int) {
    copy_to(rows.subspan(begin, end - begin), copy.row(begin).data(), cols());
  });
  return copy;
}

SparseMatrix ScaledRows::sparse(Context& context, std::span<const Index> rows) const {
  const Index count = std::ssize(rows);
  const Index shifted = std::ssize(prepared_->shifted_features);
  const Index per_row = values_per_row();
  context.require_memory(12.0 * count * (x_.is_sparse() ? per_row : shifted),
                         "a scaled copy of the rows",
                         "use fewer rows, or the scaling 'auto', which keeps zeros");
  const Index chunk = rows_per_task(per_row);
  std::vector<SparseMatrix> pieces((count + chunk - 1) / chunk);
  parallel_chunks(context, count, chunk, [&](Index begin, Index end, int) {
    SparseMatrix& piece = pieces[begin / chunk];
    piece.width = cols();
    piece.row_starts.reserve(end - begin + 1);
    EntryEncoder encoder(x_, *prepared_);
    Index size = 0;
    Index room = 0;
    const auto resize = [&](Index length) {
      piece.columns.resize(room = length);
      piece.values.resize(length);
    };
    resize(x_.is_sparse() ? (end - begin) * (per_row + 1) : 0);
    for (Index i = begin; i < end; ++i) {
      encoder.for_each_feature(source_rows_[rows[i]], [&](std::int32_t feature, double value) {
        if (size == room) [[unlikely]]
          resize(2 * size + 64);
        piece.columns[size] = feature;
        piece.values[size] = value;
        size += value != 0 ? 1 : 0;
      });
      piece.row_starts.push_back(size);
    }
    resize(size);
  });
  return concatenate(context, std::move(pieces), cols());
}

Rows ScaledRows::gather(Context& context, std::span<const Index> rows, bool as_sparse) const {
  if (as_sparse) return sparse(context, rows);
  return dense(context, rows);
}

SparseMatrix concatenate(Context& context, std::vector<SparseMatrix> pieces, Index width) {
  if (pieces.size() == 1) return std::move(pieces[0]);
  SparseMatrix whole;
  whole.width = width;
  std::vector<Index> offsets;
  for (const SparseMatrix& piece : pieces) {
    offsets.push_back(whole.row_starts.back());
    for (Index row = 1; row <= piece.rows(); ++row) {
      whole.row_starts.push_back(offsets.back() + piece.row_starts[row]);
    }
  }
  whole.columns.resize(whole.row_starts.back());
  whole.values.resize(whole.row_starts.back());
  parallel_for(context, std::ssize(pieces), [&](Index at, int) {
    std::ranges::copy(pieces[at].columns, whole.columns.begin() + offsets[at]);
    std::ranges::copy(pieces[at].values, whole.values.begin() + offsets[at]);
    pieces[at] = {};
  });
  return whole;
}

bool is_plainly_finite(const MatrixView& x, Index begin, Index end) {
  const auto quick_look = [&](const auto& view) { return is_plainly_finite(view, begin, end); };
  return begin == end || std::visit(quick_look, x.layout());
}

void require_finite(const MatrixView& x, Index begin, Index end, bool allows_missing) {
  if (is_plainly_finite(x, begin, end)) return;
  RowReader reader(x);
  for (Index row = begin; row < end; ++row) {
    for (const auto [column, value] : reader.entries(row)) {
      if (std::isfinite(value) || (allows_missing && std::isnan(value))) continue;
      throw DataError(
          fmt::format("row {}, column {} (counting from 1) holds {}; replace it or remove the row",
                      row + 1, column + 1, std::isnan(value) ? "NaN" : "infinity"));
    }
  }
}

}  // namespace twinplane
