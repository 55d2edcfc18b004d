#include <algorithm>
#include <cmath>

#include "read/formats/text_rows.hpp"

// Tells comments, titles, footers and totals from the data of delimited text.
namespace twinplane {
namespace {

// Whether the row is text alone in the first cell, where that can be no value and no class: a
// title, or a footer such as "Source: …".
bool is_remark(const LineTable& table, std::string_view rest, const ChunkPlan& plan) {
  if (table.filled_width < 2) return false;
  CellCursor cursor(rest, table.syntax);
  const std::string_view first = trim(cursor.cell());
  if ((cursor.next() && !cursor.row_is_empty()) || cursor.broken() || table.missing.contains(first))
    return false;
  // Among words it may be the id of a row that has no values, and beside one cell a faulty number.
  if (table.filled_width > 2 && (table.holds_numbers[0] || plan.label == 0))
    return !read_number(first, table.columns[0].style);
  return !unit_of(first) && first.find(table.holds_numbers[0] ? " " : ": ") != std::string::npos;
}

// Whether the row, and all down to a repeated header, have some text but too little to be data.
bool is_above_header(const LineTable& table, std::string_view rest) {
  constexpr int kMostTitleLines = 10;
  CellCursor cursor(rest, table.syntax);
  for (int line = 0; line < kMostTitleLines && !table.header_lines.empty() && !cursor.done();
       ++line) {
    if (table.repeats_header(cursor.rest())) return true;
    const TextCells row = cursor.row();
    const bool fits = row.count() >= table.filled_width && 2 * row.filled() > table.filled_width;
    if (fits || read_number(row[0], table.columns[0].style) || (row[0].empty() && row.filled() > 0))
      return false;
  }
  return false;
}

bool is_total(const LineTable& table, const TextCells& row, const ChunkPlan& plan,
              const Chunk& above) {
  constexpr double kRounding = 0.01;
  if (!is_among(fold(row[0]), {"total", "totals", "total:", "grandtotal", "sum"})) return false;
  // Among categories or labels it may be one more, unless its numbers are the sums of their
  // columns.
  const Destination& first = plan.destinations[0];
  if (first.dictionary < 0 ||
      (first.slot >= 0 && above.dictionaries[first.dictionary].size() >= above.rows))
    return true;
  const bool sees_all_rows = table.text.heads() == 1;
  const Index slots = std::ssize(plan.slots);
  Index votes = 0;
  for (Index slot = 0; slot < slots; ++slot) {
    const Index column = plan.slots[slot].column;
    const auto total = read_number(row[column], table.columns[column].style);
    if (plan.slots[slot].is_text() || !total) continue;
    double sum = 0;
    for (Index at = 0; at < above.rows; ++at) {
      if (const double cell = above.cells[at * slots + slot]; !std::isnan(cell)) sum += cell;
    }
    const bool fits = sees_all_rows ? std::abs(*total - sum) <= kRounding * std::abs(sum)
                                    : std::abs(*total) >= (1 - kRounding) * std::abs(sum);
    votes += fits ? 1 : -1;
  }
  return votes > 0;
}

}  // namespace

bool LineTable::is_comment(std::string_view rest) const {
  if (!may_start_comment(rest) || rest.starts_with("#N/A")) return false;
  if (rest.starts_with('`')) return rest.starts_with("```");
  const TextCells row = CellCursor(rest, syntax).row();
  if (row.count() != width) return true;
  if (!rest.starts_with("# ")) return false;
  if (width == 1 || syntax.delimiter == ' ') return true;
  for (Index at = 0; at < width; ++at) {
    if (holds_numbers[at] && !missing.contains(row[at]) && !unit_of(row[at])) return true;
  }
  return false;
}

bool LineTable::repeats_header(std::string_view rest) const {
  if (rest.starts_with(kByteOrderMark)) rest.remove_prefix(kByteOrderMark.size());
  const auto lower = [](char letter) { return is_letter(letter) ? letter | 0x20 : letter; };
  // Case and quotes do not count. A line's only line end is its last character.
  return std::ranges::any_of(header_lines, [&](const std::string& line) {
    const char* at = rest.data();
    return std::ranges::all_of(line, [&](char letter) {
      while (*at == '"') ++at;
      return lower(*at++) == lower(letter);
    });
  });
}

const char* LineTable::last_row(std::string_view block, const ChunkPlan& plan) const {
  while (block.size() > 1) {
    const std::string_view line = block.substr(block.rfind('\n', block.size() - 2) + 1);
    if (!CellCursor(line, syntax).row_is_empty() && !is_remark(*this, line, plan))
      return line.data();
    block.remove_suffix(line.size());
  }
  return block.data();
}

const char* LineTable::other_kind(std::string_view rest, bool is_last, const ChunkPlan& plan,
                                  const Chunk& above) const {
  if (syntax.arff) return nullptr;
  if (repeats_header(rest)) return "repeats the header";
  if (is_comment(rest)) return "is a comment";
  if (is_remark(*this, rest, plan) || is_above_header(*this, rest)) return "is a title or a footer";
  const bool may_be_total = is_last && above.rows > 1;
  return may_be_total && is_total(*this, CellCursor(rest, syntax).row(), plan, above)
             ? "holds totals"
             : nullptr;
}

}  // namespace twinplane
