#include "read/formats/sample.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_set>

#include "read/formats/text_rows.hpp"

namespace twinplane {
namespace {

bool may_be_comment(const TextCells& row) { return may_start_comment(row.text); }

// What the cells of some rows show of the delimiter that split them. A wrong one leaves digits that
// are no number, and cells with the right one inside.
struct CellSigns {
  double with_digits = 0;
  double numbers = 0;
  double joined = 0;

  void add(const TextCells& row, char delimiter) {
    const double before = numbers;
    bool after_digit = false;
    for (const std::string& cell : row.cells) {
      const auto has = [&](char other) {
        return other != delimiter && cell.find(other) != std::string::npos;
      };
      // In "Room 12,1" the comma is a delimiter, and in "36,7 ill" a decimal mark.
      const bool lone_last =
          delimiter == ' ' && &cell == &row.cells.back() && numbers == before && has(',');
      const std::size_t digits = cell.find_first_not_of(kDigits);
      const bool cut = delimiter == ',' && after_digit && digits > 0 && digits == cell.find(' ');
      after_digit = !cell.empty() && kDigits.find(cell.back()) != std::string::npos;
      with_digits += cell.find_first_of(kDigits) != std::string::npos ? 1 : 0;
      if (!lone_last && read_number(cell, {Mark::either})) {
        ++numbers;
      } else if (cut || std::ranges::any_of(std::string_view("\t;|,"), has)) {
        ++joined;
      }
    }
  }
};

// How well a delimiter splits the text: into rows of one width, and into whole cells.
double score_delimiter(std::string_view head, char delimiter) {
  constexpr Index kRows = 100;
  std::vector<TextCells> rows = sample_rows(head, delimiter, kRows);
  if (!std::ranges::all_of(rows, may_be_comment)) std::erase_if(rows, may_be_comment);
  const Index width = usual_width(rows);
  if (width < 2) return -1;
  // Rows above the first of the usual width are a title.
  const Sample table(std::ranges::find(rows, width, &TextCells::count), rows.end());
  double regular = 0;
  CellSigns signs;
  for (const TextCells& row : table) {
    if (row.count() != width) continue;
    ++regular;
    signs.add(row, delimiter);
  }
  const double whole =
      signs.numbers / std::max(1.0, signs.with_digits) + 1 - signs.joined / (regular * width);
  const double bonus = regular == table.size() ? 0.2 : 0;
  const double penalty = delimiter == ' ' ? 0.1 : 0;  // Any text has spaces.
  return regular / rows.size() + 0.5 * whole + bonus - penalty;
}

// How a row's cells compare with the columns below them.
struct Contrast {
  bool has_word;
  Index text_over_numbers = 0;
  Index new_over_categories = 0;
  Index among_categories = 0;
  std::vector<double> numbers{};  // Those that stand over numbers.
  bool numbers_recur = true;
  bool over_fractions = false;
  bool names_label = false;

  void add(const TextCells& top, Index column, Sample below, const Table& table) {
    const std::string& cell = top.cells[column];
    const NumberStyle& style = table.columns[column].style;
    const auto number = read_number(cell, style);
    Index number_count = 0;
    Index text_count = 0;
    std::unordered_set<std::string_view> texts;
    bool recurs = false;
    for (const TextCells& row : below) {
      // Files that were joined repeat their header.
      if (table.missing.contains(row[column]) || (row == top && (has_word || !number))) continue;
      recurs = recurs || row[column] == cell;
      if (const auto other = read_number(row[column], style)) {
        ++number_count;
        over_fractions = over_fractions || *other != std::floor(*other);
      } else {
        ++text_count;
        texts.insert(row[column]);
      }
    }
    names_label = names_label || (is_label_name(cell) && !recurs);
    if (number && number_count >= text_count) {
      numbers.push_back(*number);
      numbers_recur = numbers_recur && recurs;
    } else if (number_count > text_count && !recurs) {
      ++text_over_numbers;
    } else if (recurs) {
      ++among_categories;
    } else if (text_count > 0 && 2 * std::ssize(texts) <= text_count) {
      ++new_over_categories;
    }
  }

  // Such as years, wavelengths, or the 0, 1, 2 of a data frame with no names.
  bool numbers_are_names() const {
    const Index count = std::ssize(numbers);
    if (count < 2 || numbers_recur) return false;
    const bool whole = std::ranges::all_of(numbers, [](double x) { return x == std::floor(x); });
    const bool rising = std::ranges::adjacent_find(numbers, std::greater_equal()) == numbers.end();
    const bool falling = std::ranges::adjacent_find(numbers, std::less_equal()) == numbers.end();
    const bool years = numbers.back() >= 1800 && numbers.front() <= 2200;
    const bool in_order = rising || (falling && (years || count >= 10));
    if (!in_order) return false;
    if (text_over_numbers + new_over_categories > 0) {
      return count >= 10 || (whole && (over_fractions || count >= 4));
    }
    return whole && numbers.front() == 0 && numbers.back() == count - 1 &&
           count >= (over_fractions ? 3 : 5);
  }
};

}  // namespace

std::vector<TextCells> sample_rows(std::string_view head, char delimiter, Index most) {
  constexpr Index kEnoughCells = 20'000;
  constexpr Index kFewestRows = 5;
  std::vector<TextCells> rows;
  Index cells = 0;
  for (CellCursor cursor(head, {delimiter}); !cursor.done() && std::ssize(rows) < most;) {
    if (cells > (std::ssize(rows) < kFewestRows ? 2 * kMaxColumns : kEnoughCells)) break;
    if (cursor.row_is_empty()) {
      cursor.skip_line();
      continue;
    }
    TextCells row = cursor.row();
    if (cursor.broken()) break;
    if (row.text.starts_with(kByteOrderMark)) row.text.remove_prefix(kByteOrderMark.size());
    cells += row.count();
    rows.push_back(std::move(row));
  }
  return rows;
}

Index usual_width(Sample rows) {
  const bool all_marked = std::ranges::all_of(rows, may_be_comment);
  std::map<Index, Index> votes;
  for (const TextCells& row : rows) {
    if (all_marked || !may_be_comment(row)) ++votes[row.count()];
  }
  // The widest wins a tie.
  const auto fewer = [](const auto& a, const auto& b) { return a.second < b.second; };
  return votes.empty() ? 0 : std::max_element(votes.rbegin(), votes.rend(), fewer)->first;
}

char find_delimiter(std::string_view head) {
  char best = ',';
  double best_score = 0.5;
  for (const char delimiter : {'\t', ';', ',', '|', ' '}) {
    if (head.find(delimiter) == head.npos && (delimiter != ' ' || head.find('\t') == head.npos))
      continue;
    if (const double score = score_delimiter(head, delimiter); score > best_score) {
      best = delimiter;
      best_score = score;
    }
  }
  return best;
}

bool looks_like_header(const TextCells& row, Sample below, const Table& table) {
  constexpr std::size_t kRows = 200;
  Contrast contrast{
      std::ranges::any_of(row.cells, [&](const auto& cell) { return is_word(cell, table); })};
  for (Index column = 0; column < std::min(row.count(), table.width); ++column) {
    if (table.missing.contains(row.cells[column])) continue;
    contrast.add(row, column, below.first(std::min(below.size(), kRows)), table);
  }
  if (contrast.names_label) return true;
  const Index signs = contrast.text_over_numbers + contrast.new_over_categories;
  if (!contrast.numbers.empty()) {
    return contrast.among_categories == 0 &&
           (contrast.text_over_numbers > std::ssize(contrast.numbers) ||
            contrast.numbers_are_names());
  }
  if (contrast.among_categories == 0) return row.filled() > 0;
  return signs + contrast.text_over_numbers > contrast.among_categories;
}

std::optional<bool> names_columns_of(const TextCells& row, const Schema& schema) {
  std::unordered_set<std::string> cells;
  for (const std::string& cell : row.cells) cells.insert(fold(cell));
  Index names = 0;
  Index words = 0;
  Index categories = 0;
  for (const Column& column : schema.columns) {
    if (!column.name.empty() && cells.contains(fold(column.name))) {
      ++names;
      if (!parse_number(column.name)) ++words;
    }
    if (std::ranges::any_of(column.categories,
                            [&](const auto& text) { return cells.contains(fold(text)); })) {
      ++categories;
    }
  }
  const Index columns = std::ssize(schema.columns);
  if (2 * words > columns || (names == columns && names > 2)) return true;
  if (2 * categories > columns && names == 0) return false;
  return std::nullopt;
}

}  // namespace twinplane
