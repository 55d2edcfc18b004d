#include "data/align.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "compute/rows.hpp"
#include "data/cell_codes.hpp"
#include "data/row_reader.hpp"
#include "twinplane/error.hpp"
#include "twinplane/text.hpp"

namespace twinplane {
namespace {

std::string fold_name(std::string_view name) {
  std::string folded = fold(name);
  if (!parse_number(folded)) {
    std::erase_if(folded, [](char c) { return c == '_' || c == '-' || c == '.'; });
  }
  return folded;
}

std::vector<Index> source_columns(const Dataset& data, const Schema& schema, Index features) {
  if (has_names(schema.columns) && has_names(data.schema.columns)) {
    std::vector<std::string> names;
    for (const Column& column : data.schema.columns) names.push_back(column.name);
    std::vector<Index> positions = match_names(schema.columns, names);
    require_matched(schema.columns, positions, "the data");
    return positions;
  }
  if (data.x.cols() != features) {
    throw DataError(fmt::format("the data has {} feature columns, but the model was trained on {}",
                                data.x.cols(), features));
  }
  return index_range(0, features);
}

Matrix copy_columns(const MatrixView& x, std::span<const Index> sources) {
  Matrix copy(x.rows(), std::ssize(sources), 0);
  std::vector<Index> targets(x.cols(), -1);
  for (Index column = 0; column < copy.cols(); ++column) targets[sources[column]] = column;
  RowReader reader(x);
  for (Index row = 0; row < x.rows(); ++row) {
    for (const Entry& entry : reader.entries(row)) {
      if (targets[entry.column] >= 0) copy(row, targets[entry.column]) = entry.value;
    }
  }
  return copy;
}

bool units_differ(const NumberStyle& a, const NumberStyle& b) {
  if (!a.unit_is_known || !b.unit_is_known || a.unit == b.unit) return false;
  if (!a.unit.empty() && !b.unit.empty()) return true;
  return (a.unit == "%" || b.unit == "%") && !(a.proportions && b.proportions);
}

void translate(Matrix& x, Index column, const Column& given, const Column& wanted,
               const MissingValues& missing) {
  const std::string name = given.name.empty() ? std::to_string(column + 1) : given.name;
  if (given.is_text() && !wanted.is_text()) {
    throw DataError(
        fmt::format("the column '{}' holds text, such as '{}', but held numbers in training", name,
                    given.categories.front()));
  }
  if (units_differ(given.style, wanted.style)) {
    throw DataError(fmt::format(
        "the column '{}' has the unit '{}', but had '{}' in training; units are not converted",
        name, given.style.unit, wanted.style.unit));
  }
  const CellCodes cells(wanted.categories, missing);
  std::vector<double> codes;
  codes.reserve(given.categories.size());
  for (const std::string& category : given.categories) codes.push_back(cells.of_text(category));
  for (Index row = 0; row < x.rows(); ++row) {
    double& cell = x(row, column);
    if (!given.is_text()) {
      cell = cells.of_number(cell);
    } else if (!std::isnan(cell)) {
      cell = cell >= 0 && cell < codes.size() ? codes[static_cast<int>(cell)] : -1;
    }
  }
}

}  // namespace

Dataset align(const Dataset& data, const Schema& schema, Index features) {
  Dataset aligned = data;
  aligned.schema = schema;
  // A sparse file does not say how wide it is.
  if (data.x.is_sparse() && is_numbered(data.schema) && is_numbered(schema)) {
    const auto rows = std::make_shared<SparseMatrix>(sparse_copy(data.x));
    fit_to_width(*rows, data.schema.first_index - schema.first_index, features);
    aligned.x = *rows;
    aligned.storage = rows;
    return aligned;
  }
  if (data.x.cols() == features && data.schema.columns.empty() && schema.columns.empty())
    return aligned;

  const std::vector<Index> sources = source_columns(data, schema, features);
  const Column numeric;
  const auto column_of = [&](const Schema& owner, Index column) -> const Column& {
    return owner.columns.empty() ? numeric : owner.columns[column];
  };
  bool unchanged =
      data.x.cols() == features && (data.x.is_sparse() || schema.missing_values.empty());
  for (Index column = 0; unchanged && column < features; ++column) {
    const Column& given = column_of(data.schema, column);
    const Column& wanted = column_of(schema, column);
    unchanged = sources[column] == column && given.categories == wanted.categories &&
                !units_differ(given.style, wanted.style);
  }
  if (unchanged) return aligned;

  const auto x = std::make_shared<Matrix>(copy_columns(data.x, sources));
  const MissingValues missing(schema.missing_values);
  for (Index column = 0; column < features; ++column) {
    translate(*x, column, column_of(data.schema, sources[column]), column_of(schema, column),
              missing);
  }
  aligned.x = *x;
  aligned.storage = x;
  return aligned;
}

std::vector<Index> match_names(std::span<const Column> columns,
                               std::span<const std::string> names) {
  std::vector<Index> positions(columns.size(), -1);
  std::vector<bool> taken(names.size());
  for (const bool exactly : {true, false}) {
    const auto key = [&](const std::string& name) { return exactly ? name : fold_name(name); };
    std::unordered_map<std::string, std::vector<Index>> free;
    for (Index at = std::ssize(names) - 1; at >= 0; --at) {
      if (!taken[at]) free[key(names[at])].push_back(at);
    }
    for (std::size_t column = 0; column < columns.size(); ++column) {
      if (positions[column] >= 0) continue;
      std::vector<Index>& candidates = free[key(columns[column].name)];
      if (candidates.empty()) continue;
      // The twin of a repeated name may have been left out of the model.
      auto chosen = std::ranges::lower_bound(candidates, columns[column].position, std::greater());
      if (chosen == candidates.end() || *chosen != columns[column].position) {
        chosen = candidates.end() - 1;
      }
      positions[column] = *chosen;
      taken[*chosen] = true;
      candidates.erase(chosen);
    }
  }
  return positions;
}

void require_matched(std::span<const Column> columns, std::span<const Index> positions,
                     std::string_view source) {
  std::vector<std::string> absent;
  for (std::size_t at = 0; at < columns.size(); ++at) {
    if (positions[at] < 0) absent.push_back(fmt::format("'{}'", columns[at].name));
  }
  if (absent.empty()) return;
  throw DataError(fmt::format("{} lacks the column{} {}, which the model was trained on", source,
                              absent.size() > 1 ? "s" : "", join_words(absent, "and")));
}

bool has_names(std::span<const Column> columns) {
  return std::ranges::any_of(columns, [](const Column& column) { return !column.name.empty(); });
}

Index fit_to_width(SparseMatrix& rows, Index shift, Index width) {
  Index kept = 0;
  Index at = 0;
  for (Index row = 1; row <= rows.rows(); ++row) {
    for (; at < rows.row_starts[row]; ++at) {
      const Index column = rows.columns[at] + shift;
      if (column < 0 || column >= width) continue;
      rows.columns[kept] = static_cast<std::int32_t>(column);
      rows.values[kept++] = rows.values[at];
    }
    rows.row_starts[row] = kept;
  }
  rows.width = width;
  rows.columns.resize(kept);
  rows.values.resize(kept);
  return at - kept;
}

}  // namespace twinplane
