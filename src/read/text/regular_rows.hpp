#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "read/text/cells.hpp"

namespace twinplane {

/// Splits delimited text 64 bytes at a time, for as long as its rows are regular: one line of
/// `width` cells, each with no quote or wholly inside one pair. `CellCursor` reads any other row.
struct RegularRows {
  static constexpr Index kSpare = 8;  ///< The numbers that may be written past the last.

  /// Returns how many of the first `rows` rows are regular. `rest` is that of a `TextBlock`.
  Index split(std::string_view rest, Index rows);
  /// Reads the given cells, which ascend, as plain numbers of up to 19 digits, each rounded
  /// correctly, and lists in `left_out` the positions of those that are none.
  void read_numbers(std::span<const std::int32_t> cells, double* numbers);

  /// Cells count on from row to row.
  const char* start_of(Index cell) const { return text + ends[cell] + 1; }
  /// Without its quotes.
  std::string_view text_of(Index cell) const {
    const auto quote = static_cast<int>(*start_of(cell) == '"');
    return {start_of(cell) + quote, text + ends[cell + 1] - quote};
  }

  Syntax syntax;
  Index width;
  char decimal;
  const char* block;  ///< Nothing before it may be read.
  const char* text = nullptr;
  /// Where in `text` each cell ends. Entry 0 stands for a cell before the first.
  Buffer<std::int32_t> ends{};
  int words = 1;  ///< Of eight bytes, that the longest number so far needed.
  std::vector<Index> left_out{};
};

/// The length of some whole rows at the start of `text`: nearly all, unless a quote is misplaced.
std::size_t skip_quoted_rows(std::string_view text, char delimiter);

}  // namespace twinplane
