#include "data/used_columns.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "compute/linalg.hpp"
#include "compute/parallel.hpp"
#include "data/align.hpp"
#include "data/column_set.hpp"
#include "data/row_reader.hpp"
#include "data/scaled_rows.hpp"

namespace twinplane {
namespace {

bool is_mostly_empty(const MatrixView& x, Index rows) {
  constexpr Index kAlwaysCheap = 1024;
  return x.is_sparse() && x.cols() > std::max(kAlwaysCheap, rows * stored_values_per_row(x));
}

/// Whether sparse rows have one length, and lie so far apart that "auto" will surely leave them.
bool is_plainly_normalised(const MatrixView& x, std::span<const Index> rows,
                           std::span<const double> weights) {
  RowLengths lengths;
  RowReader reader(x);
  std::vector<double> sum(x.cols());
  double squares = 0;
  double total = 0;
  for (std::size_t i = 0; i < rows.size() && lengths.are_alike(); ++i) {
    const double weight = weights[i];
    double square = 0;
    for (const auto [column, value] : reader.entries(rows[i])) {
      square += value * value;
      sum[column] += weight * value;
    }
    if (square > 0) lengths.merge({std::sqrt(square), std::sqrt(square)});
    squares += weight * square;
    total += weight;
  }
  const double scatter = squares - linalg::dot(sum, sum) / total;
  return lengths.are_alike() && scatter > total * lengths.longest * lengths.longest / 4;
}

/// A look that spares measuring each column, which takes as long as a linear fit.
bool plainly_stays_as_it_is(Context& context, const Dataset& data, std::span<const Index> rows,
                            std::span<const double> weights, std::string_view scale) {
  const MatrixView& x = data.x;
  const bool may_be_normalised =
      scale == "auto" && x.is_sparse() && !is_mostly_empty(x, std::ssize(rows));
  if ((scale != "none" && !may_be_normalised) || data.schema.allows_missing ||
      4 * std::ssize(rows) < x.rows() ||
      std::ranges::any_of(data.schema.columns, &Column::is_text)) {
    return false;
  }
  if (may_be_normalised && !is_plainly_normalised(x, rows, weights)) return false;
  std::atomic<bool> is_finite = true;
  parallel_chunks(context, x.rows(), 400'000 / stored_values_per_row(x) + 1,
                  [&](Index begin, Index end, int) {
                    if (!is_plainly_finite(x, begin, end)) is_finite = false;
                  });
  return is_finite;
}

double sampled_values_per_row(const MatrixView& x, std::span<const Index> rows) {
  const Index count = std::min<Index>(std::ssize(rows), 64);
  RowReader reader(x);
  Index values = 0;
  for (Index k = 0; k < count; ++k)
    values += std::ssize(reader.entries(rows[k * std::ssize(rows) / count]));
  return static_cast<double>(values) / static_cast<double>(count);
}

}  // namespace

std::vector<std::int32_t> columns_in_use(const MatrixView& x, std::span<const Index> rows) {
  if (!is_mostly_empty(x, std::ssize(rows))) return {};
  ColumnSet used(x.cols());
  used.add(0);  // An empty list would stand for all.
  RowReader reader(x);
  for (const Index row : rows) {
    for (const Entry entry : reader.entries(row)) used.add(entry.column);
  }
  return used.rank();
}

Preprocessing learn_from_rows(Context& context, const Dataset& data, std::span<const Index> rows,
                              std::span<const double> weights, std::string_view scale,
                              std::optional<Norm> pooling, bool wants_moments) {
  std::vector<std::int32_t> used;
  if (pooling && std::ranges::none_of(data.schema.columns, &Column::is_text))
    used = columns_in_use(data.x, rows);
  const Index features = used.empty() ? data.x.cols() : std::ssize(used) + 1;
  Preprocessing learnt;
  if (!wants_moments && plainly_stays_as_it_is(context, data, rows, weights, scale)) {
    context.require_memory(16.0 * features, "the scaling of the columns", "use fewer columns");
    learnt.preprocessor = identity_preprocessor(features);
    learnt.summary.density = sampled_values_per_row(data.x, rows) / features;
  } else if (used.empty()) {
    learnt = learn_preprocessing(measure_columns(context, data.x, data.schema, rows, weights),
                                 data.schema, scale);
  } else {
    const Schema schema{.allows_missing = data.schema.allows_missing};
    for (const Index row : rows) require_finite(data.x, row, row + 1, schema.allows_missing);
    const Preprocessor narrowing = identity_preprocessor(data.x.cols(), used);
    const std::vector<Index> all = index_range(0, std::ssize(rows));
    const SparseMatrix narrow =
        ScaledRows(data.x, {rows.begin(), rows.end()}, narrowing).sparse(context, all);
    learnt =
        learn_preprocessing(measure_columns(context, narrow, schema, all, weights), schema, scale);
  }
  if (used.empty()) return learnt;
  learnt.summary.empty_columns = data.x.cols() - features;
  learnt.preprocessor.inputs = data.x.cols();
  learnt.preprocessor.used = std::move(used);
  learnt.preprocessor.pooling = *pooling;
  return learnt;
}

void spread_over_inputs(const Preprocessor& preprocessor, SparseMatrix& rows) {
  if (preprocessor.used.empty()) return;
  // The pooled feature is zero in training rows, and so in all that is made of them.
  fit_to_width(rows, 0, std::ssize(preprocessor.used));
  for (std::int32_t& column : rows.columns) column = preprocessor.used[column];
  rows.width = preprocessor.inputs;
}

}  // namespace twinplane
