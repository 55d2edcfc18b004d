#include "read/text/cells.hpp"

#include <algorithm>

#include "read/limits.hpp"

namespace twinplane {

std::size_t after_closing_quote(std::string_view text, std::size_t opening) {
  for (std::size_t at = opening + 1; (at = text.find('"', at)) != std::string_view::npos; at += 2) {
    if (at + 1 == text.size() || text[at + 1] != '"') return at + 1;
  }
  return std::string_view::npos;
}

std::size_t find_unquoted(std::string_view line, char wanted) {
  char quote = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (quote != 0) {
      quote = line[at] == quote ? '\0' : quote;
      at += line[at] == '\\' ? 1 : 0;
    } else if (line[at] == wanted) {
      return at;
    } else if ((line[at] == '\'' || line[at] == '"') &&
               (at == 0 ||
                std::string_view("{, \t").find(line[at - 1]) != std::string_view::npos)) {
      quote = line[at];
    }
  }
  return std::string_view::npos;
}

TextCells CellCursor::row() {
  TextCells row{rest()};
  do {
    const std::string_view text = cell();
    if (row.count() <= kMaxColumns) row.cells.emplace_back(trim(text));
  } while (next());
  row.text.remove_suffix(rest().size());
  return row;
}

const char* CellCursor::skip_comment(const char* first) {
  const char* const stop = at_;
  const char* const comment = std::find(first, stop, '%');
  if (comment == stop || (comment > first && !is_blank(comment[-1]))) return stop;
  at_ = std::find(at_, end_, '\n');
  return comment;
}

std::string_view CellCursor::quoted_cell() {
  const std::string_view text = rest();
  const std::size_t after = after_closing_quote(text, 0);
  if (after != std::string_view::npos) {
    const std::string_view inside = text.substr(1, after - 2);
    const Index lines = std::ranges::count(inside, '\n');
    at_ += after;
    if (!plain_cell().empty()) {
      // Such as "Big" Joe. Across lines it is rather two stray quotes, with rows between them.
      if (lines == 0) return trim({text.data(), at_});
    } else {
      quoted_lines_ += lines;
      if (inside.find('"') == std::string_view::npos) return inside;
      unquoted_.clear();
      for (std::size_t i = 0; i < inside.size(); i += inside[i] == '"' ? 2 : 1) {
        unquoted_ += inside[i];
      }
      return unquoted_;
    }
  }
  broken_ = true;
  at_ = end_ - 1;
  return {};
}

std::string_view CellCursor::escaped_cell() {
  const char quote = *at_++;
  unquoted_.clear();
  for (; *at_ != quote && *at_ != '\n'; ++at_) {
    if (*at_ == '\\' && at_[1] != '\n') {
      ++at_;
      unquoted_ += *at_ == 'n' ? '\n' : *at_ == 't' ? '\t' : *at_ == 'r' ? '\r' : *at_;
    } else {
      unquoted_ += *at_;
    }
  }
  if (*at_ == '\n') {
    broken_ = true;
    at_ = end_ - 1;
  } else {
    ++at_;
    unquoted_ += plain_cell();
  }
  return unquoted_;
}

bool CellCursor::row_is_empty() const {
  const char* at = at_;
  while (true) {
    if (*at == syntax_.delimiter || is_blank(*at)) {
      ++at;
    } else if (at[0] == '"' && at[1] == '"' && (at > at_ || at[2] != '\n')) {
      // A lone "" is how a table of one column spells a missing value.
      at += 2;
    } else {
      return *at == '\n';
    }
  }
}

}  // namespace twinplane
