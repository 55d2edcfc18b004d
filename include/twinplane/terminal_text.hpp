#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "twinplane/matrix.hpp"

// Making UTF-8 text, and laying it out in the cells of a terminal.
namespace twinplane {

/// The text that `show` gives for each item.
template <class Show = std::identity>
std::vector<std::string> texts_of(const auto& items, Show show = {}) {
  std::vector<std::string> texts;
  for (const auto& item : items) texts.emplace_back(std::invoke(show, item));
  return texts;
}

/// The same as one text.
template <class Show = std::identity>
std::string joined(const auto& items, std::string_view separator, Show show = {}) {
  std::string text;
  for (bool is_first = true; const auto& item : items) {
    if (!std::exchange(is_first, false)) text += separator;
    text += std::invoke(show, item);
  }
  return text;
}

/// The pieces that each `end`, or the end of the text, closes.
std::vector<std::string_view> pieces_of(std::string_view text, char end);
std::string replaced(std::string_view text, char letter, std::string_view spelling);

/// The columns that reports try to stay within.
inline constexpr Index kPageWidth = 100;

/// `text` with control characters, direction marks and broken UTF-8 spelt out, as in `\x1b`.
std::string printable(std::string_view text);
/// The same as the text of an XML or HTML element or attribute.
std::string as_markup(std::string_view text);

/// The UTF-8 characters of any bytes, once they are made printable.
std::vector<std::string> characters_of(std::string_view text);
/// The Unicode number of one of those.
unsigned code_point(std::string_view character);

/// The cells that printable text takes: two for a wide character, none for a combining one.
Index display_width(std::string_view text);

/// Any text in lines of `kPageWidth`. It is to start in column `indent`, and so do its later lines.
std::string wrap(std::string_view sentence, Index indent);
/// The same for a list with commas, whose items stay whole.
std::string wrap(std::span<const std::string> items, Index indent);

/// Rows of cells, which may hold any text.
using Cells = std::vector<std::vector<std::string>>;

/// Indented by two spaces. The first `text_columns` are set to the left, the others to the right.
std::string table_text(Cells rows, Index text_columns = 1);

/// Such as "12 ms", "3.4 s" or "2 min 5 s".
std::string format_seconds(double seconds);

}  // namespace twinplane
