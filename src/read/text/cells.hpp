#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "data/spelling.hpp"
#include "twinplane/matrix.hpp"

namespace twinplane {

/// How a row is split into cells.
struct Syntax {
  char delimiter = ',';  ///< A space stands for any run of spaces and tabs.
  bool arff = false;     ///< Single quotes too, escapes by backslash, and comments after %.
};

inline bool is_blank(char character) { return character == ' ' || character == '\t'; }

/// The position after the quote that closes the one at `opening`, or `npos`.
std::size_t after_closing_quote(std::string_view text, std::size_t opening);

/// The first `wanted` in a line of ARFF that is outside quotes, or `npos`.
std::size_t find_unquoted(std::string_view line, char wanted);

/// A row with its cells trimmed.
struct TextCells {
  std::string_view text{};  ///< With its line end.
  std::vector<std::string> cells{};

  Index count() const { return std::ssize(cells); }
  /// Empty past the last.
  std::string_view operator[](Index at) const {
    return at < count() ? cells[at] : std::string_view();
  }
  /// Also if only one has quotes, or a byte-order mark before them.
  bool operator==(const TextCells& other) const {
    return text == other.text || cells == other.cells;
  }
  /// The cells that are not empty.
  Index filled() const { return count() - std::ranges::count(cells, ""); }
  /// The cells up to the last that is not empty.
  Index extent() const {
    return cells.rend() - std::find_if_not(cells.rbegin(), cells.rend(), std::ranges::empty);
  }
};

/// Walks the cells of text that ends in a line end. Call `cell`, then `next`, in turn.
class CellCursor {
 public:
  CellCursor(std::string_view text, Syntax syntax)
      : at_(text.data()), end_(text.data() + text.size()), syntax_(syntax) {}

  bool done() const { return at_ == end_; }
  std::string_view rest() const { return {at_, end_}; }
  /// Line ends that were passed inside quotes since the last call.
  Index take_quoted_lines() { return std::exchange(quoted_lines_, 0); }
  /// Whether a quote was left open. The cursor is then at the last line end.
  bool broken() const { return broken_; }

  /// The cell's text, without its quotes. It is valid until the next call.
  std::string_view cell() {
    at_ = after_padding(at_);
    if (syntax_.arff && (*at_ == '"' || *at_ == '\'')) return escaped_cell();
    return *at_ == '"' ? quoted_cell() : plain_cell();
  }
  /// Moves on to the next cell; or, returning false, to the next row.
  bool next() {
    if (syntax_.delimiter == ' ') {
      while (is_blank(*at_)) ++at_;
      if (*at_ != '\n') return true;
    }
    return *at_++ != '\n';
  }

  /// Reads the rest of the row: no more cells than one past the limit.
  TextCells row();

  /// For a caller that reads a cell itself: where it starts, and whether it may end at `stop`.
  const char* cell_start() { return at_ = after_padding(at_); }
  const char* end() const { return end_; }
  bool end_cell_at(const char* stop) {
    if (*stop != syntax_.delimiter && *stop != '\n') return false;
    at_ = stop;
    return true;
  }

  /// Whether the row here has nothing but delimiters, blanks and empty quotes.
  bool row_is_empty() const;
  void move_to(const char* cell) { at_ = cell; }
  void skip_line() { at_ += rest().find('\n') + 1; }

 private:
  const char* after_padding(const char* at) const {
    while (*at == ' ' || (*at == '\t' && syntax_.delimiter != '\t')) ++at;
    return at;
  }
  std::string_view plain_cell() {
    const char* const first = at_;
    const char delimiter = syntax_.delimiter;
    const char other = delimiter == ' ' ? '\t' : delimiter;
    const char* stop = first;
    while (*stop != delimiter && *stop != '\n' && *stop != other) ++stop;
    at_ = stop;
    if (syntax_.arff) stop = skip_comment(first);
    while (stop > first && is_blank(stop[-1])) --stop;
    return {first, stop};
  }
  /// Passes over a comment that starts between `first` and here, and returns the cell's end.
  const char* skip_comment(const char* first);
  std::string_view quoted_cell();
  std::string_view escaped_cell();

  const char* at_;
  const char* end_;
  Syntax syntax_;
  std::string unquoted_;
  Index quoted_lines_ = 0;
  bool broken_ = false;
};

}  // namespace twinplane
