#include "read/table/chunk.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "read/table/table.hpp"

namespace twinplane {

void Chunk::clear_rows() {
  rows = 0;
  cells.clear();
  entries.row_starts.assign(1, 0);
  entries.columns.clear();
  entries.values.clear();
  for (std::vector<int>& column : codes) column.clear();
  lines.clear();
  weights.clear();
  kept.clear();
}

void Chunk::reset(const Selection& selection) {
  clear_rows();
  entries.width = 0;
  dictionaries.assign(selection.dictionaries, {});
  missing.assign(selection.slots.size(), 0);
  strays.clear();
  skipped = {};
  uses_zero = has_doubtful_points = false;
}

ChunkPlan::ChunkPlan(const Table& source, const Selection& selection)
    : Selection(selection), table(source), destinations(source.width) {
  for (int at = 0; const Slot& slot : slots) destinations[slot.column] = {at++, slot.dictionary};
  if (label >= 0) destinations[label].dictionary = kLabels;
  if (groups >= 0) destinations[groups].dictionary = kGroups;
  for (const Index column : kept) destinations[column].kept = true;
  for (Index column = 0; column < table.width; ++column) {
    const Destination& to = destinations[column];
    if (to.slot >= 0 || to.dictionary >= 0 || to.kept) wanted.push_back(column);
  }
}

void ChunkWriter::add_rows(Index line, Index count) {
  const Index first = chunk_.rows;
  const Index rows = chunk_.rows += count;
  chunk_.lines.resize(rows);
  std::iota(chunk_.lines.begin() + first, chunk_.lines.end(), line);
  chunk_.cells.resize(rows * plan_.slots.size());
  chunk_.kept.resize(rows * plan_.kept.size());
  if (plan_.label >= 0) chunk_.codes[kLabels].resize(rows);
  if (plan_.groups >= 0) chunk_.codes[kGroups].resize(rows);
  chunk_.skipped.meet_data();
  go_to_row(first);
}

void ChunkWriter::put(Index column, std::string_view cell) {
  const Destination& to = plan_.destinations[column];
  for (std::size_t at = 0; to.kept && at < plan_.kept.size(); ++at) {
    if (plan_.kept[at] == column) chunk_.kept[row_ * plan_.kept.size() + at] = cell;
  }
  if (to.dictionary >= 0) {
    const int code = chunk_.dictionaries[to.dictionary].add(trim(cell), chunk_.lines[row_]);
    if (to.slot >= 0) cells_[to.slot] = code;
    if (to.slot < 0) chunk_.codes[to.dictionary][row_] = code;
  } else if (to.slot >= 0 || (!plan_.table.is_dense() && plan_.table.columns[column].number)) {
    put_number(column, to.slot, trim(cell));
  }
}

void ChunkWriter::put(Index column, double number) {
  const Destination& to = plan_.destinations[column];
  if (to.kept || to.dictionary >= 0 || !std::isfinite(number) ||
      plan_.table.missing.has_numbers()) {
    put(column, format_number(number));
  } else if (to.slot >= 0) {
    cells_[to.slot] = number;
  }
}

void ChunkWriter::put_number(Index column, Index slot, std::string_view cell) {
  const Table& table = plan_.table;
  const auto number = read_number(cell, table.columns[column].style);
  const bool is_missing = number ? table.missing.contains(*number) : table.missing.contains(cell);
  const double value = number && !is_missing ? *number : std::nan("");
  if (slot < 0) {
    if (!number && !is_missing) {
      fail(fmt::format("{} should hold finite numbers, but has {}", table.describe(column),
                       excerpt(cell)));
    }
    if (value != 0) put_entry(column, value);
    return;
  }
  cells_[slot] = value;
  if (is_missing) {
    ++chunk_.missing[slot];
  } else if (!number) {
    chunk_.strays[slot].add({std::string(cell), 1, chunk_.lines[row_]});
  } else if (table.columns[column].doubts_points() && cell.find('.') != std::string_view::npos) {
    chunk_.has_doubtful_points = true;
  }
}

void ChunkWriter::end_entries() {
  SparseMatrix& entries = chunk_.entries;
  const auto columns = std::span(entries.columns).subspan(entries.row_starts.back());
  entries.row_starts.push_back(std::ssize(entries.columns));
  if (columns.empty()) return;
  if (std::ranges::adjacent_find(columns, std::greater_equal()) != columns.end()) {
    const auto values = std::span(entries.values).last(columns.size());
    std::vector<std::pair<std::int32_t, double>> row;
    for (const std::int32_t column : columns) row.emplace_back(column, values[row.size()]);
    std::ranges::sort(row);
    for (std::size_t at = 0; at < row.size(); ++at) std::tie(columns[at], values[at]) = row[at];
    if (const auto twice = std::ranges::adjacent_find(columns); twice != columns.end()) {
      fail(fmt::format("the index {} occurs twice", *twice));
    }
  }
  chunk_.uses_zero = chunk_.uses_zero || columns.front() == 0;
  entries.width = std::max<Index>(entries.width, columns.back() + 1);
}

void ChunkWriter::fail(std::string_view problem) const {
  throw DataError(fmt::format("{}: {}", plan_.table.place(chunk_.lines[row_]), problem));
}

}  // namespace twinplane
