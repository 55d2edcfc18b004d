#include <algorithm>
#include <set>

#include "read/formats/sample.hpp"
#include "read/formats/text_rows.hpp"

// Finds the title, the header and the first row of delimited text.
namespace twinplane {
namespace {

char choose_delimiter(std::string_view given, std::string_view head) {
  if (given.empty()) return find_delimiter(head);
  if (given == "tab" || given == "\\t") return '\t';
  if (given == "space") return ' ';
  if (given.size() == 1 && std::string_view("\t ,;|:^~!&").find(given) != std::string::npos)
    return given[0];
  throw OptionError(message("{} must be tab, space or one of , ; | : ^ ~ ! &, not {}",
                            option("delimiter"), excerpt(given)));
}

std::string describe_delimiter(char delimiter) {
  if (delimiter == ',') return "comma";
  if (delimiter == ';') return "semicolon";
  if (delimiter == '\t') return "tab";
  return delimiter == ' ' ? "space" : excerpt({&delimiter, 1});
}

bool has_number(const TextCells& row) {
  return std::ranges::any_of(
      row.cells, [](const auto& cell) { return read_number(cell, {Mark::point}).has_value(); });
}

Index distinct_cells(const TextCells& row) {
  std::set<std::string_view> cells(row.cells.begin(), row.cells.end());
  cells.erase("");
  return std::ssize(cells);
}

class DelimitedTable final : public LineTable {
 public:
  DelimitedTable(const Source& source, const TextFile& lines)
      : LineTable(source, lines), known_(source.trained) {
    constexpr Index kSampleRows = 1000;
    if (!is_among(options.decimal, {"", ".", ","}))
      throw OptionError(
          message("{} must be . or , not {}", option("decimal"), excerpt(options.decimal)));
    syntax.delimiter = choose_delimiter(options.delimiter, text.head());
    rows_ = sample_rows(text.head(), syntax.delimiter, kSampleRows);
    if (rows_.empty()) {
      const bool blank = text.head().find('"') == std::string_view::npos;
      throw DataError(fmt::format("{} {}", file,
                                  blank ? "is empty" : "starts with a quote that is never closed"));
    }
    width = usual_width(rows_);
    if (width > kMaxColumns) {
      throw DataError(
          fmt::format("{} has more columns than the limit of {}; LIBSVM files may have {}", file,
                      kMaxColumns, kMaxSparseColumns));
    }
    set_width(width);
    set_comments_aside();
    const Index first = first_full_row();
    set_styles(from(first));
    const Index data = find_header(first);
    // A name such as 50% says nothing of its column's numbers.
    if (data > first) set_styles(from(data));
    filled_width = std::max<Index>(1, named_width());
    for (const TextCells& row : from(data)) {
      if (row.count() == width) filled_width = std::max(filled_width, row.extent());
    }
    start_at(data == 0 ? comments_end_ : end_of(rows_[data - 1]));
    format = fmt::format("{}-separated text with {} header", describe_delimiter(syntax.delimiter),
                         names.empty() ? "no" : "a");
    rows_.clear();
  }

 private:
  Sample from(Index row) const { return Sample(rows_).subspan(row); }
  Index named_width() const { return TextCells{{}, names}.extent(); }
  std::size_t end_of(const TextCells& row) const { return row.text.end() - text.head().begin(); }
  Index line_of(const TextCells& row) const {
    return 1 + count_lines({text.head().begin(), row.text.begin()});
  }

  // Whether a cell stands again in its column, but not in a copy of its row, if that has others.
  bool recurs(const TextCells& row, Index column, Sample below) const {
    return std::ranges::any_of(below, [&](const TextCells& other) {
      return (other != row || width == 1) && other[column] == row[column];
    });
  }

  void set_styles(Sample rows) {
    const char delimiter = syntax.delimiter;
    // Spreadsheets write semicolons where the comma is the decimal mark.
    if (delimiter == ';') usual_mark = Mark::either;
    if (delimiter == ',' && width > 1) usual_mark = Mark::point;
    std::vector<StyleEvidence> evidence(width);
    StyleEvidence whole;
    const MissingValues blanks;
    for (Index at = 0; at < width; ++at) {
      for (const TextCells& row : rows) {
        if (!blanks.contains(row[at])) evidence[at].add(row[at]);
      }
      whole.add_marks(evidence[at]);
    }
    const Mark usual = whole.mark(delimiter == ';' ? Mark::either : Mark::unknown);
    const bool suggests_commas = std::ranges::any_of(evidence, [&](const StyleEvidence& column) {
      return column.mark(usual) == Mark::comma || column.mark(usual) == Mark::either;
    });
    for (Index at = 0; at < width; ++at) {
      const Mark mark = options.decimal.empty()  ? evidence[at].mark(usual)
                        : options.decimal == "," ? Mark::comma
                                                 : Mark::point;
      columns[at].style = {mark, evidence[at].unit()};
      columns[at].clarity = mark == Mark::point || mark == Mark::comma ? Clarity::shown
                            : suggests_commas                          ? Clarity::doubtful
                                                                       : Clarity::assumed;
    }
  }

  void set_comments_aside() {
    for (Index at = 0; at < width; ++at) {
      Index numbers = 0;
      Index words = 0;
      for (const TextCells& row : rows_) {
        if (!may_start_comment(row.text) && row.count() == width && !missing.contains(row[at]))
          ++(parse_number(row[at]) || unit_of(row[at]) ? numbers : words);
      }
      holds_numbers.push_back(numbers >= std::max<Index>(1, words));
    }
    const auto comment = [&](const TextCells& row) { return is_comment(row.text); };
    // Above a table of words, only a number tells a row from a comment.
    const auto first = std::ranges::find_if_not(rows_, [&](const TextCells& row) {
      return comment(row) || (row.text.starts_with("# ") && !has_number(row));
    });
    if (first == rows_.end()) throw DataError(fmt::format("{} has only comments", file));
    if (first != rows_.begin()) {
      // NumPy writes the header as a comment.
      const auto last = sample_rows(first[-1].text.substr(1), syntax.delimiter, 1);
      if (!last.empty() && last[0].count() == width) commented_names_ = last[0].cells;
      comments_end_ = end_of(first[-1]);
    }
    rows_.erase(rows_.begin(), first);
    std::erase_if(rows_, comment);
  }

  // The first row that is about as full as those of the table.
  Index first_full_row() const {
    const auto median = [&](auto measure) {
      std::vector<Index> sizes(rows_.size());
      std::ranges::transform(rows_, sizes.begin(), measure);
      std::ranges::sort(sizes);
      return sizes[sizes.size() / 2];
    };
    const Index extent = median(&TextCells::extent);
    const Index filled = median(&TextCells::filled);
    const auto full = std::ranges::find_if(rows_, [&](const TextCells& row) {
      return row.extent() >= extent && 2 * row.filled() > filled;
    });
    return full == rows_.end() ? 0 : full - rows_.begin();
  }

  bool is_header(const TextCells& row, Sample below) const {
    if (options.header) return *options.header;
    const auto verdict = known_ != nullptr ? names_columns_of(row, *known_) : std::nullopt;
    return verdict ? *verdict : looks_like_header(row, below, *this);
  }

  // Sets the names, and returns the first row of data.
  Index find_header(Index first) {
    // Rows with many missing cells, and a header with blank names, are not full either.
    while (first > 0 && !is_header(rows_[first], from(first + 1)) && !is_title(rows_[first - 1])) {
      --first;
      if (omits_first_name(first)) rows_[first].cells.insert(rows_[first].cells.begin(), "");
    }
    if (first > 0) {
      notes.emplace_back(fmt::format("skipped {} above the table, starting with {}",
                                     counted(first, "line"), excerpt(trim(rows_[0].text))));
    }
    if (!is_header(rows_[first], from(first + 1))) {
      if (options.header.value_or(true)) names = commented_names_;
      return first;
    }
    names = rows_[first].cells;
    if (!options.header && has_number(rows_[first])) {
      notes.push_back(message("line {} is read as a header; {} reads it as data",
                              line_of(rows_[first]), option("header", "false")));
    }
    constexpr Index kMostHeaderRows = 4;
    Index data = first + 1 + read_orange_types(from(first + 1));
    while (data < first + kMostHeaderRows && merge_header_row(data, data > first + 1)) ++data;
    for (const TextCells& row : from(first).first(data - first)) {
      if (count_lines(row.text) == 1 && !may_be_data(row, from(data)))
        std::erase(header_lines.emplace_back(row.text), '"');
    }
    require_names_for_columns(rows_[first], from(data));
    return data;
  }

  // Of a header, such as 0,1,2: whether a copy of it may be a row like those `below`.
  bool may_be_data(const TextCells& row, Sample below) const {
    for (Index at = 0; at < row.count(); ++at) {
      if (is_word(row[at], *this) && !recurs(row, at, below)) return false;
    }
    return has_number(row);
  }

  // A header that is a name short has none for a first column of row names, as R writes it, or for
  // the only column of words.
  bool omits_first_name(Index header) const {
    if (rows_[header].count() != width - 1 || has_number(rows_[header])) return false;
    // Between commas, the cell too many may rather be the decimals of a number.
    const auto has_point = [](const TableColumn& column) {
      return column.style.mark == Mark::point;
    };
    if (syntax.delimiter == ',' && !rows_[header + 1].text.starts_with('"') &&
        std::ranges::none_of(columns, has_point)) {
      return false;
    }
    if (!holds_numbers[0] && std::ranges::count(holds_numbers, false) == 1) return true;
    std::set<std::string_view> row_names;
    return std::ranges::all_of(
        from(header + 1), [&](const TextCells& row) { return row_names.insert(row[0]).second; });
  }

  // Orange writes two rows below the names: each column's type or values, and its role, if any.
  // Returns how many of `rows` they are, as the second may be empty.
  Index read_orange_types(Sample rows) {
    if (rows.size() < 2 || rows[0].count() != width) return 0;
    std::vector<std::string> roles;
    bool has_roles = rows[1].filled() < width;
    for (Index at = 0; at < width; ++at) {
      const std::string role = lower_case(rows[1][at]);
      roles.push_back(role.find('=') < role.find(' ') ? "" : role.substr(0, role.find(' ')));
      has_roles = has_roles && is_among(roles[at], {"", "c", "class", "m", "meta", "i", "ignore",
                                                    "w", "weight"});
    }
    const bool names_class = has_roles && std::ranges::count(roles, "class") > 0;
    const auto is_number = [&](Index at) {
      return is_among(lower_case(rows[0][at]), {"c", "continuous", "numeric"});
    };
    for (Index at = 0; at < width && !names_class; ++at) {
      const bool is_text = is_among(lower_case(rows[0][at]), {"d", "discrete", "categorical", "s",
                                                              "string", "text", "t", "time"});
      // Rows of data may hold such letters too.
      if (!(is_number(at) || is_text) || recurs(rows[0], at, rows.subspan(has_roles ? 2 : 1)))
        return 0;
    }
    for (Index at = 0; at < width; ++at) {
      TableColumn& column = columns[at];
      column.number = is_number(at);
      column.text = !column.number && !rows[0][at].empty();
      const char role = has_roles ? roles[at][0] : '\0';
      if (role == 'c' && label >= 0) columns[label].unused = true;
      if (role == 'c') label = at;
      if (role == 'w') weight = at;
      column.unused = role == 'm' || role == 'i';
    }
    notes.emplace_back(fmt::format("line {} is read as Orange's types{}", line_of(rows[0]),
                                   has_roles ? ", and the next as roles" : ""));
    return has_roles ? 2 : 1;
  }

  bool is_title(const TextCells& row) const {
    if (row.extent() == width || (2 * row.count() >= width && row.filled() > 1)) return false;
    return !read_number(row[0], {Mark::point}) && (row.filled() == 1 || !has_number(row));
  }

  // A row of units below the names, or the names below a row of groups. Below two such rows,
  // any row with no number and no known word is one more.
  bool merge_header_row(Index at, bool is_third) {
    if (at + 1 >= std::ssize(rows_)) return false;
    const TextCells& row = rows_[at];
    const Sample below = from(at + 1);
    Index over_numbers = 0;
    for (Index column = 0; column < std::min(row.count(), width); ++column) {
      const std::string& cell = row.cells[column];
      const NumberStyle& style = columns[column].style;
      if (missing.contains(cell)) continue;
      if (read_number(cell, style) || parse_number(cell) || recurs(row, column, below))
        return false;
      const auto has_one = [&](const TextCells& next) {
        return read_number(next[column], style).has_value();
      };
      if (std::ranges::any_of(below.first(std::min<std::size_t>(3, below.size())), has_one))
        ++over_numbers;
    }
    const bool has_numbers = std::ranges::count(holds_numbers, true) > 0;
    if (2 * over_numbers <= row.filled() && !(is_third && has_numbers)) return false;
    if (distinct_cells(row) > distinct_cells(rows_[at - 1])) {
      names.resize(std::max(names.size(), row.cells.size()));
      for (Index column = 0; column < row.count(); ++column) {
        if (!row.cells[column].empty()) names[column] = row.cells[column];
      }
    }
    notes.emplace_back(fmt::format("line {} is read as part of the header: {}", line_of(row),
                                   excerpt(trim(row.text))));
    return true;
  }

  void require_names_for_columns(const TextCells& header, Sample data) {
    const auto is_longer = [&](const TextCells& row) { return row.extent() > std::ssize(names); };
    const auto refuse = [&](Index count, std::string_view advice) {
      throw DataError(fmt::format("{}: the header has {}, but most rows have {}; {}",
                                  place(line_of(header)), counted(count, "name"),
                                  counted(width, "cell"), advice));
    };
    if (2 * std::ranges::count_if(data, is_longer) > std::ssize(data)) {
      refuse(std::ssize(names),
             "name each column, and put quotes around cells that hold the delimiter, such as "
             "decimal commas");
    }
    if (named_width() > width) {
      refuse(named_width(), syntax.delimiter == ' ' ? "put quotes around names that hold spaces"
                                                    : "give each row a cell for each name");
    }
    names.resize(width);
  }

  const Schema* known_;
  std::vector<TextCells> rows_;
  std::vector<std::string> commented_names_;
  std::size_t comments_end_ = 0;  // Of those above the table.
};

}  // namespace

std::unique_ptr<Table> open_delimited(const Source& source, const TextFile& text) {
  return std::make_unique<DelimitedTable>(source, text);
}

}  // namespace twinplane
