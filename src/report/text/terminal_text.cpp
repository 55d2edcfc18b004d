#include "twinplane/terminal_text.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace twinplane {
namespace {

struct Character {
  std::string_view bytes;
  utf8proc_int32_t code = 0;  ///< -1 for a broken byte.

  bool is_printable() const {
    const bool changes_direction =
        (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    const std::string_view kind = utf8proc_category_string(code);
    return !changes_direction && kind != "Cc" && kind != "Cn" && kind != "Zl" && kind != "Zp";
  }
};

std::vector<Character> decode_utf8(std::string_view text) {
  std::vector<Character> characters;
  for (; !text.empty(); text.remove_prefix(characters.back().bytes.size())) {
    utf8proc_int32_t code = 0;
    const Index size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                        std::ssize(text), &code);
    characters.push_back({text.substr(0, std::max<Index>(1, size)), code});
  }
  return characters;
}

std::string fill_lines(std::span<const std::string> pieces, Index indent) {
  std::string text;
  Index column = indent;
  for (const std::string& piece : pieces) {
    const Index width = display_width(piece);
    if (column > indent && column + 1 + width > kPageWidth) {
      text += '\n' + std::string(indent, ' ');
      column = indent;
    } else if (column > indent) {
      text += ' ';
      ++column;
    }
    text += piece;
    column += width;
  }
  return text;
}

}  // namespace

std::vector<std::string_view> pieces_of(std::string_view text, char end) {
  std::vector<std::string_view> pieces;
  for (std::size_t at = 0; at < text.size(); at += pieces.back().size() + 1) {
    pieces.push_back(text.substr(at, text.find(end, at) - at));
  }
  return pieces;
}

std::string replaced(std::string_view text, char letter, std::string_view spelling) {
  return joined(text, "", [&](const char& one) {
    return one == letter ? spelling : std::string_view(&one, 1);
  });
}

std::string printable(std::string_view text) {
  const auto spell = [](unsigned char byte) { return fmt::format("\\x{:02x}", byte); };
  return joined(decode_utf8(text), "", [&](const Character& one) {
    return one.is_printable() ? std::string(one.bytes) : joined(one.bytes, "", spell);
  });
}

std::string as_markup(std::string_view text) {
  const std::string plain = replaced(printable(text), '&', "&amp;");
  return replaced(replaced(replaced(plain, '<', "&lt;"), '>', "&gt;"), '"', "&quot;");
}

std::vector<std::string> characters_of(std::string_view text) {
  return texts_of(decode_utf8(printable(text)), &Character::bytes);
}

unsigned code_point(std::string_view character) { return decode_utf8(character).at(0).code; }

Index display_width(std::string_view text) {
  Index width = 0;
  for (const Character& one : decode_utf8(text)) width += utf8proc_charwidth(one.code);
  return width;
}

std::string wrap(std::string_view sentence, Index indent) {
  return fill_lines(texts_of(pieces_of(sentence, ' '), printable), indent);
}

std::string wrap(std::span<const std::string> items, Index indent) {
  const auto piece = [&](const std::string& item) {
    return printable(item) + (&item == &items.back() ? "" : ",");
  };
  return fill_lines(texts_of(items, piece), indent);
}

std::string table_text(Cells rows, Index text_columns) {
  std::map<Index, Index> widths;
  for (std::vector<std::string>& row : rows) {
    row = texts_of(row, printable);
    for (Index c = 0; c < std::ssize(row); ++c)
      widths[c] = std::max(widths[c], display_width(row[c]));
  }
  return joined(rows, "", [&](const std::vector<std::string>& row) {
    std::string line;
    for (Index c = 0; c < std::ssize(row); ++c) {
      const std::string padding(widths[c] - display_width(row[c]), ' ');
      line += "  " + (c < text_columns ? row[c] + padding : padding + row[c]);
    }
    return line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  });
}

std::string format_seconds(double seconds) {
  if (seconds < 0.00995) return fmt::format("{:.1f} ms", 1000 * seconds);
  if (seconds < 0.9995) return fmt::format("{:.0f} ms", 1000 * seconds);
  if (seconds < 9.95) return fmt::format("{:.1f} s", seconds);
  const long long whole = std::llround(seconds);
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{} h {} min", whole / 3600, whole % 3600 / 60);
}

}  // namespace twinplane
