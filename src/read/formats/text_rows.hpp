#pragma once

#include <string>
#include <vector>

#include "read/formats/formats.hpp"
#include "read/text/cells.hpp"

namespace twinplane {

/// The rows of a delimited, ARFF or KEEL file.
class LineTable : public Table {
 public:
  LineTable(const Source& source, TextFile lines)
      : Table(source.context, lines.name(), source.options), text(std::move(lines)) {}

  void scan(std::string_view stage, const Selection& selection, const ChunkVisitor& visit) override;

  /// Says that the rows start at this place in the head.
  void start_at(std::size_t offset);

  // These tell data from the other rows of delimited text. `rest` starts at the row.

  /// A row that starts with "# " is data if it fits the table's columns.
  bool is_comment(std::string_view rest) const;
  bool repeats_header(std::string_view rest) const;
  /// Where the last row of a block starts, empty rows and footers aside.
  const char* last_row(std::string_view block, const ChunkPlan& plan) const;
  /// What a row is that is no data; else null. Only a last row can hold the totals of those above.
  const char* other_kind(std::string_view rest, bool is_last, const ChunkPlan& plan,
                         const Chunk& above) const;

  TextFile text;
  Syntax syntax;
  std::vector<std::string> header_lines;  ///< Without quotes. Joined files repeat them.
  std::vector<bool> holds_numbers;        ///< By column, as the first rows of delimited text show.

 private:
  std::size_t rows_offset_ = 0;
};

inline bool may_start_comment(std::string_view text) {
  return text.starts_with('#') || text.starts_with('%') || text.starts_with('`');
}

}  // namespace twinplane
