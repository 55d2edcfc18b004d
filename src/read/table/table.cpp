#include "read/table/table.hpp"

#include <algorithm>
#include <charconv>

#include "compute/parallel.hpp"

namespace twinplane {
namespace {

// 0 unless `text` is the number of one of `width` columns.
Index column_number(std::string_view text, Index width) {
  Index number = 0;
  const char* const end = text.data() + text.size();
  const bool is_whole = std::from_chars(text.data(), end, number).ptr == end;
  return is_whole && number > 0 && number <= width ? number : 0;
}

}  // namespace

void Table::number_entries() {
  storage = Storage::numbered;
  set_width(1);
  label = 0;
}

std::string Table::describe(Index column) const {
  if (name_of(column).empty()) return fmt::format("column {}", column + 1);
  return fmt::format("column {} ({})", column + 1, excerpt(names[column]));
}

std::string Table::describe(const Strays& strays, bool with_texts) const {
  std::vector<std::string> cells;
  for (const Cell& cell : strays.first) {
    cells.push_back(with_texts ? fmt::format("{} on {} {}", excerpt(cell.text), row_word, cell.line)
                               : std::to_string(cell.line));
  }
  if (const Index more = strays.count - std::ssize(cells); more > 0) {
    cells.push_back(fmt::format("{} more", more));
  }
  return join_words(cells, "and");
}

Index Table::find(std::string_view column) const {
  if (const auto named = std::ranges::find(names, column); named != names.end()) {
    return std::ranges::count(names, column) == 1 ? named - names.begin() : -1;
  }
  if (const Index number = column_number(column, width)) return number - 1;
  if (const std::string folded = fold(column); std::ranges::count(names, folded, fold) == 1) {
    return std::ranges::find(names, folded, fold) - names.begin();
  }
  return column == "first" ? 0 : column == "last" ? filled_width - 1 : -1;
}

Index Table::find(std::string_view column, std::string_view option_name) const {
  if (const Index found = find(column); found >= 0) return found;
  if (std::ranges::count(names, column) > 1) {
    throw OptionError(message("{}: {} has several columns named {}; give the number of one",
                              option(option_name), file, excerpt(column)));
  }
  std::vector<std::string> known;
  for (const std::string& name : names) known.push_back(excerpt(name));
  throw OptionError(
      message("{}: {} has no column {}; give a number from 1 to {}{}", option(option_name), file,
              excerpt(column), filled_width,
              names.empty() ? ", as it has no header" : ", or " + join_words(known, "or")));
}

std::vector<Index> Table::find_all(std::span<const std::string> given,
                                   std::string_view option_name) const {
  std::vector<Index> found;
  for (const std::string_view column : given) {
    const std::size_t dash = std::min(column.find('-'), column.size());
    const Index first = column_number(column.substr(0, dash), width);
    const Index last = column_number(column.substr(std::min(dash + 1, column.size())), width);
    if (first > 0 && first <= last && std::ranges::find(names, column) == names.end()) {
      for (Index number = first; number <= last; ++number) found.push_back(number - 1);
    } else {
      found.push_back(find(column, option_name));
    }
  }
  return found;
}

void Table::require_columns_for(std::string_view option_name) const {
  if (!is_numbered()) return;
  throw OptionError(message("{} is for tables, and {} holds sparse rows ({})", option(option_name),
                            file, format));
}

void Table::refuse_strays(Index column, const Strays& strays, const Message& otherwise,
                          std::string_view source) const {
  const Cell& cell = strays.first.front();
  const NumberStyle& style = columns[column].style;
  const std::string where = place(cell.line) + ", " + describe(column);
  if (const std::string conflict = unit_conflict(cell.text, style, source); !conflict.empty()) {
    throw DataError(message("{}: {}{}", where, conflict, otherwise));
  }
  if (is_ambiguous_number(cell.text, style)) {
    throw DataError(
        message("{}: the mark in {} may be for decimals or thousands; say which with {} or {}",
                where, excerpt(cell.text), option("decimal", ","), option("decimal", ".")));
  }
  const bool may_be_header = names.empty() && cell.line == 1 && is_dense();
  throw DataError(message(
      "{}: {} should hold finite numbers, but has {}; correct the cells, or name a spelling of "
      "missing values with {}{}{}",
      file, describe(column), describe(strays), option("missing"), otherwise,
      may_be_header ? message("; if the first row is a header, give {}", option("header")) : ""));
}

void HeldTable::scan(std::string_view stage_name, const Selection& selection,
                     const ChunkVisitor& visit) {
  constexpr Index kCellsPerChunk = Index{1} << 16U;
  constexpr Index kFewestRows = 8;  // A cache line of each column.
  constexpr Index kChunksPerRound = 8;
  const auto rows = static_cast<Index>(estimated_rows);
  const auto cells_per_row = width + static_cast<Index>(estimated_entries / (rows + 1));
  const Index step = std::max(kFewestRows, kCellsPerChunk / cells_per_row);
  const ChunkPlan plan(*this, selection);
  Stage stage(context, stage_name, estimated_rows);
  std::vector<Chunk> chunks(kChunksPerRound);
  for (Index first = 0, count = 0; first < rows; first += count) {
    count = std::min((first == 0 ? 1 : kChunksPerRound) * step, rows - first);
    parallel_chunks(context, count, step, [&](Index begin, Index end, int /*worker*/) {
      ChunkWriter writer(plan, chunks[begin / step]);
      writer.add_rows(first + begin + 1, end - begin);
      fill(writer, plan.wanted, first + begin, end - begin);
    });
    if (!visit(std::span(chunks).first((count + step - 1) / step))) return;
    stage.advance(static_cast<double>(count));
  }
}

}  // namespace twinplane
