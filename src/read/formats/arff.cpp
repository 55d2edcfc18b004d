#include <algorithm>

#include "platform/memory.hpp"
#include "read/formats/text_rows.hpp"

// Weka's ARFF, and KEEL's form of it, which adds ranges, @inputs and @outputs.
namespace twinplane {
namespace {

constexpr std::size_t npos = std::string_view::npos;

// The next line that is neither blank nor a comment; empty at the end.
std::string_view take_statement(std::string_view& text) {
  while (!text.empty()) {
    const std::string_view line = trim(take_line(text));
    if (!line.empty() && !line.starts_with('%')) return line;
  }
  return {};
}

std::string_view take_word(std::string_view& text, std::string_view ends = " \t{[%") {
  const std::string_view word = text.substr(0, text.find_first_of(ends));
  text = trim(text.substr(word.size()));
  return word;
}

std::string take_name(std::string_view& text) {
  if (!text.starts_with('\'') && !text.starts_with('"'))
    return std::string(take_word(text, " \t{["));
  std::string name;
  std::size_t at = 1;
  for (; at < text.size() && text[at] != text[0]; ++at) {
    if (text[at] == '\\' && at + 1 < text.size()) ++at;
    name += text[at];
  }
  text = trim(text.substr(std::min(at + 1, text.size())));
  return name;
}

std::vector<std::string> split_list(std::string_view list) {
  const std::string line = std::string(list) + '\n';
  return CellCursor(line, {list.find(',') == npos ? ' ' : ',', true}).row().cells;
}

// `head` from its @relation on, if only a short title comes before that and an @attribute next.
std::string_view after_title(std::string_view head) {
  constexpr int kMostTitleLines = 20;
  std::string_view rest = head;
  for (int lines = 0; lines <= kMostTitleLines; ++lines) {
    const std::string_view from = rest;
    std::string_view line = take_statement(rest);
    if (!line.starts_with('@')) continue;
    std::string_view next = take_statement(rest);
    const bool declares =
        fold(take_word(line)) == "@relation" && fold(take_word(next)) == "@attribute";
    return declares ? from : head;
  }
  return head;
}

// The length of the declarations, with the line of @data; `npos` if that is not in `head`.
std::size_t declarations_length(std::string_view head) {
  for (std::string_view rest = head; !rest.empty();) {
    std::string_view line = take_statement(rest);
    if (fold(take_word(line)) == "@data") return head.size() - rest.size();
  }
  return npos;
}

class ArffTable final : public LineTable {
 public:
  ArffTable(const Source& source, const TextFile& lines) : LineTable(source, lines) {
    std::size_t length = npos;
    std::string_view first_row;
    do {
      length = declarations_length(text.head());
      std::string_view rows = length == npos ? "" : text.head().substr(length);
      first_row = take_statement(rows);
    } while (first_row.empty() && text.extend_head());
    if (length == npos) {
      throw DataError(fmt::format("{} looks like ARFF, but has no @data line in its first {}", file,
                                  format_bytes(kMaxLineBytes)));
    }
    for (std::string_view rest = after_title(text.head().substr(0, length)); !rest.empty();) {
      const std::string_view line = take_statement(rest);
      before_ = text.head().substr(0, length - rest.size());
      declare(line);
    }
    if (names.empty()) fail("no @attribute comes before @data");
    set_width(std::ssize(names));
    if (first_row.starts_with('{')) storage = Storage::sparse;
    syntax = {is_dense() && find_unquoted(first_row, ',') == npos ? ' ' : ',', true};
    format = is_dense() ? "ARFF or KEEL" : "sparse ARFF";
    start_at(length);
  }

 private:
  void declare(std::string_view line) {
    const std::string keyword = fold(take_word(line));
    if (keyword == "@attribute") {
      add_attribute(line);
    } else if (keyword == "@inputs" || keyword == "@input") {
      for (TableColumn& column : columns) column.unused = true;
      for (const Index column : listed(line)) columns[column].unused = false;
    } else if (keyword == "@outputs" || keyword == "@output") {
      label = listed(line).back();
    } else if (keyword != "@relation" && keyword != "@data") {
      fail(fmt::format("expected @attribute or @data, not {}", excerpt(keyword)));
    }
  }

  void add_attribute(std::string_view line) {
    if (std::ssize(names) == kMaxColumns) {
      fail(fmt::format("there are more attributes than the limit of {}", kMaxColumns));
    }
    names.push_back(take_name(line));
    TableColumn& column = columns.emplace_back();
    if (line.starts_with('{')) {
      const std::size_t close = find_unquoted(line, '}');
      if (close == npos) fail("the list of values does not end with }");
      column.values = split_list(line.substr(1, close - 1));
      for (const std::string& value : column.values) {
        if (!is_among(value, {"", "?"}) && std::ranges::count(options.missing, value) == 0)
          missing.except(value);
      }
      // As a number, a flag is its own one-hot code, and sparse rows stay sparse.
      column.number = column.values == std::vector<std::string>{"0", "1"};
      column.text = !column.number;
      return;
    }
    const std::string type = fold(take_word(line));
    column.number = type == "numeric" || type == "real" || type == "integer";
    column.text = type == "string" || type == "date";
    if (!column.number && !column.text) {
      fail(fmt::format("the type {} is not numeric, real, integer, string, date or a list in {{}}",
                       excerpt(type)));
    }
  }

  std::vector<Index> listed(std::string_view line) const {
    std::vector<Index> found;
    const CategoryCodes codes(names);
    for (const std::string& name : split_list(line.substr(0, find_unquoted(line, '%')))) {
      found.push_back(codes.find(name));
      if (found.back() < 0) fail(fmt::format("no attribute is named {}", excerpt(name)));
    }
    return found;
  }

  [[noreturn]] void fail(std::string_view problem) const {
    throw DataError(fmt::format("{}: {}", place(count_lines(before_)), problem));
  }

  std::string_view before_;  // Up to the end of the current line.
};

}  // namespace

std::unique_ptr<Table> open_arff(const Source& source, const TextFile& text) {
  std::string_view head = after_title(text.head());
  std::string_view line = take_statement(head);
  const bool is_arff = line.empty() ? text.head().starts_with('%')
                                    : is_among(fold(take_word(line)), {"@relation", "@attribute"});
  return is_arff ? std::make_unique<ArffTable>(source, text) : nullptr;
}

}  // namespace twinplane
