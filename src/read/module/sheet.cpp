#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <map>

#include "read/module/workbook.hpp"
#include "read/text/cells.hpp"
#include "read/text/text_file.hpp"

// Writes the cells of a worksheet as CSV.
namespace twinplane {
namespace {

constexpr Index kSheetRows = 1'048'576;
constexpr Index kSheetColumns = 16'384;
constexpr std::size_t npos = std::string::npos;

void append_cell(std::string& line, std::string_view cell) {
  const bool quoted = cell.find_first_of(",\"") != npos;
  if (quoted) line += '"';
  for (const char character : cell) line.append(character == '"' ? 2 : 1, character);
  if (quoted) line += '"';
}

// A string spells a control character as in _x000D_, and so its own "_x" as _x005F_x.
std::string unescaped(std::string text) {
  constexpr std::size_t kLength = 7;
  for (std::size_t at = 0; (at = text.find("_x", at)) != npos && at + kLength <= text.size();
       ++at) {
    unsigned code = 0;
    const char* const last = &text[at + kLength - 1];
    if (std::from_chars(&text[at + 2], last, code, 16).ptr != last || *last != '_') continue;
    if (code < ' ' && code != '\r' && code != '\n') code = ' ';
    std::array<utf8proc_uint8_t, 4> bytes{};
    const auto count = utf8proc_encode_char(static_cast<utf8proc_int32_t>(code), bytes.data());
    text.replace(at, kLength, std::string(bytes.begin(), bytes.begin() + count));
  }
  return text;
}

// The column of a reference such as "AB12", from 1; 0 if it has none.
Index column_number(std::string_view reference) {
  Index number = 0;
  for (const char letter : reference) {
    if (letter < 'A' || letter > 'Z' || number > kSheetColumns) break;
    number = 26 * number + (letter - 'A' + 1);
  }
  return number;
}

std::string format_date(double days_since_epoch, bool from_1904) {
  using namespace std::chrono;
  const sys_days epoch = from_1904 ? sys_days(1904y / 1 / 1) : sys_days(1899y / 12 / 30);
  const auto moment = epoch + seconds(std::llround(days_since_epoch * 86400));
  const year_month_day date(floor<days>(moment));
  const hh_mm_ss time(moment - floor<days>(moment));
  std::string text = fmt::format("{:04}-{:02}-{:02}", int{date.year()}, unsigned{date.month()},
                                 unsigned{date.day()});
  if (time.to_duration() == 0s) return text;
  return fmt::format("{} {:02}:{:02}:{:02}", text, time.hours().count(), time.minutes().count(),
                     time.seconds().count());
}

Index row_number(std::string_view reference) {
  reference.remove_prefix(std::min(reference.size(), reference.find_first_of("123456789")));
  Index number = 0;
  std::from_chars(reference.data(), reference.data() + reference.size(), number);
  return number;
}

// Copies the value of each merged cell down its first column. What is merged across is a title or
// the name of a group, which would pass for a header if it filled its row.
class MergedCells {
 public:
  // `xml` is what follows the rows of a sheet.
  explicit MergedCells(std::string_view xml) {
    const std::size_t start = xml.rfind('<', xml.find("mergeCells"));
    const std::size_t end = xml.find('>', xml.rfind("mergeCells"));
    pugi::xml_document list;
    if (start == npos || end == npos || !list.load_buffer(&xml[start], end + 1 - start)) return;
    for (const pugi::xml_node merged : list.document_element()) {
      const std::string_view range = merged.attribute("ref").value();
      const Index last_row = row_number(range.substr(range.find(':') + 1));
      if (last_row > row_number(range) && column_number(range) > 0) {
        waiting_.emplace(row_number(range), Run{column_number(range) - 1, last_row});
      }
    }
  }

  // Takes the rows that are not empty, in order, each as a whole line of CSV.
  void fill(Index row, std::string& line) {
    std::erase_if(open_, [&](const auto& run) { return run.second.last_row < row; });
    const auto [first, last] = waiting_.equal_range(row);
    if (open_.empty() && first == last) return;
    for (auto run = first; run != last; ++run) open_[run->second.column] = run->second;
    CellCursor cursor(line, {});
    std::string filled;
    Index column = 0;
    do {
      std::string_view cell = cursor.cell();
      if (const auto run = open_.find(column++); run != open_.end()) {
        if (!run->second.value) run->second.value = cell;
        if (cell.empty()) cell = *run->second.value;
      }
      append_cell(filled, cell);
      filled += ',';
    } while (cursor.next());
    filled.back() = '\n';
    line = std::move(filled);
  }

 private:
  struct Run {
    Index column = 0;
    Index last_row = 0;
    std::optional<std::string> value{};
  };

  std::multimap<Index, Run> waiting_;  // By first row.
  std::map<Index, Run> open_;          // By column.
};

class SheetConverter {
 public:
  SheetConverter(const Workbook& book, const std::string& file) : book_(book), file_(file) {}

  // A sheet's tree would be many times its size, so whole rows are parsed as they arrive.
  void add_xml(std::string_view piece) {
    xml_ += piece;
    if (row_end_.empty()) {
      const std::size_t name = xml_.find("sheetData");
      if (const std::size_t close = xml_.find('>', name); close != npos) {
        const std::size_t prefix = xml_.rfind('<', name) + 1;
        row_end_ = "</" + xml_.substr(prefix, name - prefix) + "row>";
        xml_.erase(0, close + 1);
      }
    }
    const std::size_t fresh = xml_.size() - std::min(xml_.size(), piece.size() + row_end_.size());
    if (row_end_.empty() || xml_.find(row_end_, fresh) == npos) {
      if (xml_.size() > (row_end_.empty() ? kMaxLineBytes / 8 : kMaxLineBytes)) book_.damaged();
      return;
    }
    const std::size_t length = xml_.rfind(row_end_) + row_end_.size();
    book_.context.require_memory(20.0 * length + 2.0 * lines_.size(), "reading " + file_,
                                 "save it as CSV");
    pugi::xml_document rows;
    const unsigned flags =
        pugi::parse_default | pugi::parse_fragment | pugi::parse_ws_pcdata_single;
    if (!rows.load_buffer_inplace(xml_.data(), length, flags, pugi::encoding_utf8)) book_.damaged();
    for (const pugi::xml_node row : rows) {
      if (local_name(row.name()) == "row") add_row(row);
    }
    xml_.erase(0, length);
  }

  // Gives all rows the same count of cells.
  SheetText finish() {
    constexpr std::size_t kPieceBytes = std::size_t{1} << 18U;
    const Index width = widths_.empty() ? 0 : std::ranges::max(widths_);
    const auto rows = static_cast<double>(std::ssize(widths_) - std::ranges::count(widths_, 0));
    if (unpacks_too_far(static_cast<double>(lines_.size()), rows * width)) {
      throw DataError(
          fmt::format("{} has a cell far to the right, in column {}; remove it", file_, width));
    }
    InputFile csv = InputFile::scratch(file_);
    std::string piece;
    std::string_view lines = lines_;
    MergedCells merged(xml_);
    for (Index row = 1; row <= std::ssize(widths_); ++row) {
      std::string line = "\n";
      if (const Index cells = widths_[row - 1]; cells > 0) {
        line.assign(take_line(lines)).append(width - cells, ',') += '\n';
        merged.fill(row, line);
      }
      piece += line;
      if (unpacks_too_far(lines_.size(), csv.size() + piece.size())) book_.damaged();
      if (piece.size() >= kPieceBytes) csv.append(std::exchange(piece, {}));
    }
    csv.append(piece);
    return {std::move(csv), decimal_points_};
  }

 private:
  void add_row(pugi::xml_node row) {
    const Index number = row.attribute("r").as_llong(std::ssize(widths_) + 1);
    if (number <= std::ssize(widths_) || number > kSheetRows) book_.damaged();
    widths_.resize(number);
    Index& written = widths_.back();
    const std::size_t start = lines_.size();
    Index column = 0;
    for (const pugi::xml_node cell : row) {
      if (local_name(cell.name()) != "c") continue;
      const Index stated = column_number(cell.attribute("r").value());
      column = stated > 0 ? stated : column + 1;
      if (column <= written || column > kSheetColumns) book_.damaged();
      std::string text = cell_text(cell);
      if (text.empty()) continue;
      if (std::string_view(cell.attribute("t").as_string("n")) == "n" && text.size() > 4 &&
          text.end()[-4] == '.') {
        decimal_points_.insert(column - 1);
      }
      const auto ends_line = [](char c) { return c == '\n' || c == '\r'; };
      text.erase(std::unique(text.begin(), text.end(),
                             [&](char a, char b) { return ends_line(a) && ends_line(b); }),
                 text.end());
      std::ranges::replace_if(text, ends_line, ' ');
      lines_.append(column - std::max<Index>(1, std::exchange(written, column)), ',');
      append_cell(lines_, text);
      if (lines_.size() - start > kMaxLineBytes) book_.damaged();
    }
    if (written == 0) return;
    lines_ += '\n';
    book_.context.require_memory(3.0 * lines_.size(), "reading the workbook", "save it as CSV");
  }

  std::string cell_text(pugi::xml_node cell) const {
    constexpr double kLastDate = 2'958'466;
    const std::string_view type = cell.attribute("t").value();
    if (type == "inlineStr") return rich_text(child_named(cell, "is"));
    const pugi::xml_text value = child_named(cell, "v").text();
    const std::string_view text = value.get();
    if (text.empty()) {
      if (type == "str" || !child_named(cell, "f")) return {};
      throw DataError(
          fmt::format("{}, row {}: a formula has no saved result; open the workbook in a "
                      "spreadsheet and save it",
                      file_, widths_.size()));
    }
    if (type == "s") {
      if (value.as_ullong() >= book_.strings.size()) book_.damaged();
      return book_.strings[value.as_ullong()];
    }
    if (type == "b") return value.as_bool() ? "TRUE" : "FALSE";
    const auto number = type.empty() || type == "n" ? parse_number(text) : std::nullopt;
    if (!number) return unescaped(std::string(text));
    const std::size_t style = cell.attribute("s").as_ullong();
    if (style < book_.date_styles.size() && book_.date_styles[style] && *number >= 0 &&
        *number < kLastDate) {
      return format_date(*number, book_.counts_from_1904);
    }
    // Excel writes 0.1 with 17 digits.
    constexpr std::size_t kExactDigits = 16;
    return text.size() <= kExactDigits || text.find('.') == npos ? std::string(text)
                                                                 : format_number(*number);
  }

  const Workbook& book_;
  const std::string& file_;
  std::string xml_;
  std::string row_end_;
  std::set<Index> decimal_points_;
  std::string lines_;          // Of the rows that are not empty.
  std::vector<Index> widths_;  // Of all rows.
};

}  // namespace

std::string rich_text(pugi::xml_node string) {
  std::string text = child_named(string, "t").text().get();
  for (const pugi::xml_node run : string) {
    if (local_name(run.name()) == "r") text += child_named(run, "t").text().get();
  }
  return unescaped(std::move(text));
}

SheetText sheet_as_csv(const Workbook& book, const std::string& part, const std::string& file) {
  SheetConverter converter(book, file);
  Stage stage(book.context, "unpacking", 1);
  book.stream(part, [&](std::string_view piece, double share) {
    converter.add_xml(piece);
    stage.advance(share);
  });
  return converter.finish();
}

}  // namespace twinplane
