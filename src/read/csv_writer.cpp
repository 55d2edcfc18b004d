#include "read/csv_writer.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>

#include "twinplane/text.hpp"

namespace twinplane {
namespace {

bool looks_like_formula(std::string_view cell) {
  // Some spreadsheets pass over leading blanks.
  cell.remove_prefix(std::min(cell.size(), cell.find_first_not_of(" \t\r\n")));
  if (cell.size() < 2 || cell.find_first_of("=+-@") != 0) return false;
  const auto number = parse_number(cell);
  return !number || !std::isfinite(*number);
}

}  // namespace

void CsvWriter::start_cell() {
  if (cells_in_row_++ > 0) text_ += ',';
}

void CsvWriter::text(std::string_view cell) {
  start_cell();
  if (cell.empty()) return;
  // Spreadsheets of other locales split at semicolons or tabs.
  const bool quoted = cell.find_first_of(",;\t\"\r\n") != std::string_view::npos ||
                      cell.front() == ' ' || cell.back() == ' ';
  if (quoted) text_ += '"';
  if (!raw_ && looks_like_formula(cell)) {
    text_ += '\'';
    ++guarded_;
  }
  for (const char character : cell) {
    if (character == '"') text_ += '"';
    text_ += character;
  }
  if (quoted) text_ += '"';
}

void CsvWriter::number(double cell) {
  start_cell();
  if (std::isnan(cell)) return;
  std::array<char, 32> digits{};
  text_.append(digits.data(), std::to_chars(digits.begin(), digits.end(), cell + 0.0).ptr);
}

void CsvWriter::end_row() {
  // Readers pass over a blank line, so a lone empty cell is spelt out.
  const bool is_blank = text_.empty() || text_.back() == '\n';
  text_ += std::exchange(cells_in_row_, 0) == 1 && is_blank ? "\"\"\n" : "\n";
}

std::string CsvWriter::note() const {
  if (guarded_ == 0) return {};
  return fmt::format(
      "put ' before {} cell{} that a spreadsheet would run as a formula; --raw leaves it out",
      guarded_, guarded_ == 1 ? "" : "s");
}

}  // namespace twinplane
