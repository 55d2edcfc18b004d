#include "data/column_stats.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "compute/column_sums.hpp"
#include "compute/parallel.hpp"
#include "compute/rows.hpp"
#include "data/row_reader.hpp"
#include "data/scaled_rows.hpp"
#include "twinplane/error.hpp"

namespace twinplane {
namespace {

constexpr RowLengths kUnlike{0, 1};

ColumnStats to_stats(const ColumnSums& sums) {
  if (sums.weight == 0) return {};
  const double offset = sums.first_moment / sums.weight;
  return {sums.weight,
          sums.origin + offset,
          std::max(sums.second_moment - offset * sums.first_moment, 0.0),
          sums.low,
          sums.high,
          sums.nonzero_weight,
          sums.one_weight,
          {}};
}

/// Calls `visit(starts, weights)` for strips of the chosen rows that stay in the cache.
void for_each_strip(const MatrixView& x, std::span<const Index> rows,
                    std::span<const double> weights, const auto& visit) {
  constexpr Index kStripValues = 4096;
  const Index strip_rows =
      std::min(std::ssize(rows), std::max<Index>(32, kStripValues / (x.cols() + 1)));
  const auto* doubles = std::get_if<DenseView<double>>(&x.layout());
  const bool in_place = doubles != nullptr && doubles->col_stride == 1;
  Matrix strip(in_place ? 0 : strip_rows, x.cols());
  std::vector<const double*> starts(strip_rows);
  RowReader reader(x);
  for (Index first = 0; first < std::ssize(rows); first += strip_rows) {
    const Index size = std::min(strip_rows, std::ssize(rows) - first);
    if (!in_place) reader.copy_to(rows.subspan(first, size), strip.data(), x.cols());
    for (Index i = 0; i < size; ++i)
      starts[i] = in_place ? &(*doubles)(rows[first + i], 0) : strip.row(i).data();
    visit(starts.data(), weights.subspan(first, size));
  }
}

/// Sums of the stored values alone.
std::vector<ColumnSums> sum_sparse(const MatrixView& x, std::span<const Index> rows,
                                   std::span<const double> weights) {
  std::vector<ColumnSums> columns(x.cols());
  RowReader reader(x);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (const auto [column, value] : reader.entries(rows[i]))
      columns[column].add(value, weights[i]);
  }
  return columns;
}

void count_categories(const double* const* rows, std::span<const double> weights, Index column,
                      std::span<double> counts) {
  const auto missing = static_cast<double>(counts.size() - 1);
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const double cell = rows[i][column];
    const bool is_missing = std::isnan(cell);
    if (cell < 0 || cell >= missing) continue;
    counts[static_cast<Index>(is_missing ? missing : cell)] += weights[i];
  }
}

RowLengths measure_lengths(const MatrixView& x, std::span<const Index> rows) {
  RowLengths lengths;
  RowReader reader(x);
  for (std::size_t i = 0; i < rows.size() && lengths.are_alike(); ++i) {
    double square = 0;
    for (const Entry entry : reader.entries(rows[i])) square += entry.value * entry.value;
    if (std::isnan(square)) return kUnlike;
    if (square > 0) lengths.merge({std::sqrt(square), std::sqrt(square)});
  }
  return lengths;
}

DataStats measure_part(const MatrixView& x, const Schema& schema, std::span<const Index> rows,
                       std::span<const double> weights) {
  std::map<Index, std::vector<double>> categories;
  for (Index column = 0; column < std::ssize(schema.columns); ++column) {
    if (!schema.columns[column].is_text()) continue;
    categories[column].resize(schema.columns[column].categories.size() + 1);
  }
  std::optional<ColumnSummer> summer;
  if (!x.is_sparse() || !categories.empty()) {
    summer.emplace(x.cols());
    for_each_strip(x, rows, weights, [&](const double* const* starts, auto own_weights) {
      summer->add(starts, own_weights);
      for (auto& [column, counts] : categories) {
        count_categories(starts, own_weights, column, counts);
      }
    });
  }

  DataStats stats;
  stats.lengths = categories.empty() ? measure_lengths(x, rows) : kUnlike;
  for (const double weight : weights) stats.weight += weight;
  stats.columns.reserve(x.cols());
  for (const ColumnSums& sums : summer ? summer->sums() : sum_sparse(x, rows, weights)) {
    if (!std::isfinite(sums.second_moment) || (sums.missing_weight > 0 && !schema.allows_missing)) {
      for (const Index row : rows) require_finite(x, row, row + 1, schema.allows_missing);
      throw DataError(fmt::format("column {} holds numbers too large to square; rescale it",
                                  stats.columns.size() + 1));
    }
    ColumnStats& column = stats.columns.emplace_back(to_stats(sums));
    ColumnStats zeros;
    zeros.weight = stats.weight - sums.weight - sums.missing_weight;
    if (x.is_sparse() && zeros.weight > 1e-12 * stats.weight) column.merge(zeros);
  }
  for (auto& [column, counts] : categories) stats.columns[column].category_weights.swap(counts);
  return stats;
}

}  // namespace

void ColumnStats::merge(const ColumnStats& other) {
  category_weights.resize(std::max(category_weights.size(), other.category_weights.size()));
  for (std::size_t category = 0; category < other.category_weights.size(); ++category) {
    category_weights[category] += other.category_weights[category];
  }
  if (other.weight == 0) return;
  low = weight > 0 ? std::min(low, other.low) : other.low;
  high = weight > 0 ? std::max(high, other.high) : other.high;
  const double share = other.weight / (weight + other.weight);
  const double step = other.mean - mean;
  scatter += other.scatter + weight * share * step * step;
  mean += share * step;
  weight += other.weight;
  nonzero_weight += other.nonzero_weight;
  one_weight += other.one_weight;
}

void DataStats::merge(const DataStats& other) {
  columns.resize(std::max(columns.size(), other.columns.size()));
  for (std::size_t column = 0; column < other.columns.size(); ++column) {
    columns[column].merge(other.columns[column]);
  }
  lengths.merge(other.lengths);
  weight += other.weight;
}

DataStats measure_columns(Context& context, const MatrixView& x, const Schema& schema,
                          std::span<const Index> rows, std::span<const double> weights) {
  // The parts do not depend on the threads, and so neither does the rounding.
  constexpr Index kValuesPerPart = 1 << 16;
  constexpr Index kFewestRows = 256;
  const Index count = std::ssize(rows);
  const Index worthwhile =
      x.is_sparse()
          ? std::min<Index>(2, count * stored_values_per_row(x) / (kValuesPerPart + 8 * x.cols()))
          : std::min<Index>(32, count * x.cols() / kValuesPerPart);
  const Index parts = std::max<Index>(1, std::min(worthwhile, count / kFewestRows));
  context.require_memory(160.0 * x.cols() * parts, "the statistics of the columns",
                         "use fewer columns");
  std::vector<DataStats> measured(parts);
  parallel_for(context, count > 0 ? parts : 0, [&](Index part, int) {
    const Index begin = count * part / parts;
    const Index size = count * (part + 1) / parts - begin;
    measured[part] =
        measure_part(x, schema, rows.subspan(begin, size), weights.subspan(begin, size));
  });
  for (Index part = 1; part < parts; ++part) measured[0].merge(measured[part]);
  return std::move(measured[0]);
}

void RunningStats::add(const MatrixView& x) {
  constexpr Index kRowsAtOnce = 4096;
  const std::vector<double> ones(std::min(kRowsAtOnce, x.rows()), 1);
  for (Index first = 0; first < x.rows(); first += kRowsAtOnce) {
    for_each_strip(
        x, index_range(first, std::min(first + kRowsAtOnce, x.rows())), ones,
        [&](const double* const* starts, auto weights) { summer_.add(starts, weights); });
  }
  rows_ += x.rows();
}

DataStats RunningStats::result() const {
  DataStats stats{static_cast<double>(rows_), {}, kUnlike};
  std::ranges::transform(summer_.sums(), std::back_inserter(stats.columns), to_stats);
  return stats;
}

}  // namespace twinplane
