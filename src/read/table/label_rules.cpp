#include <algorithm>
#include <set>
#include <unordered_map>

#include "read/table/survey.hpp"

// Finds the column of labels, and checks that they are classes.
namespace twinplane {
namespace {

constexpr Index kFewClasses = 10;
constexpr Index kMostFractions = 20;

// One class may have a full stop of its own, but not all of them, nor one that also occurs without.
void drop_full_stops(std::vector<std::string>& spellings) {
  const std::set<std::string, std::less<>> known(spellings.begin(), spellings.end());
  const bool all = std::ranges::all_of(known, [](const auto& text) { return text.ends_with('.'); });
  for (std::string& spelling : spellings) {
    const std::string_view bare = without_full_stop(spelling);
    if (all || known.contains(bare)) spelling.resize(bare.size());
  }
}

// +1, 1.0 and 1,0 all become 1. Plain digits stay, with their leading zeros and at any length.
void respell_numbers(std::vector<std::string>& spellings, Mark mark) {
  std::vector<std::string> plain = spellings;
  for (std::string& spelling : plain) {
    if (spelling.find_first_not_of("-0123456789") == std::string::npos) continue;
    if (spelling.find_first_not_of("+-−0123456789.,eE") != std::string::npos) return;
    if (spelling.ends_with('-')) return;
    if (spelling.find(',') != std::string::npos && mark != Mark::comma && mark != Mark::either) {
      return;
    }
    const auto number = read_number(spelling, {mark});
    if (!number) return;
    spelling = format_number(*number);
  }
  spellings = std::move(plain);
}

bool has_many_fractions(const ClassList& classes) {
  return classes.labels.kind == LabelKind::real && classes.size() > kMostFractions;
}

// Why these do not look like labels; empty if they do.
std::string doubt(const ClassList& classes, Index rows, bool has_label_name) {
  const Index values = classes.size();
  if (const Cell& blanks = classes.blanks; blanks.count > 0) {
    return "has " + counted(blanks.count, blanks.text.empty() ? "empty cell" : "missing value");
  }
  if (values == 1) return "has only one value";
  // A textbook example may have a row or two of each class.
  const bool plain = values == 2 || (values <= kFewClasses && has_label_name);
  if ((2 * values > rows && !plain) || values > kMaxClasses) {
    return fmt::format("has {} different values in {}", values, counted(rows, "row"));
  }
  return has_many_fractions(classes)
             ? fmt::format("holds fractions, with {} different values", values)
             : "";
}

// Calls `visit(column, classes, rows)` with the first rows of each column that may be the label.
void sample_columns(const Survey& survey, const auto& visit) {
  constexpr Index kEdge = 1000;
  Table& table = survey.table;
  Selection selection;
  for (Index at = 0; at < table.filled_width; ++at) {
    if (at < kEdge || at >= table.filled_width - kEdge || is_label_name(table.name_of(at)))
      selection.add_slot(at, true);
  }
  table.scan("reading", selection, [&](std::span<Chunk> chunks) {
    for (const auto [column, dictionary] : selection.slots)
      visit(column, ClassList(table, column, chunks[0].dictionaries[dictionary]), chunks[0].rows);
    return false;
  });
}

[[noreturn]] void ask_for_label(const Survey& survey, const Message& reason) {
  constexpr std::size_t kMostShown = 6;
  const Table& table = survey.table;
  const Message question = message("{}: is {} the label column? {} {}", table.file,
                                   survey.label_is_chosen ? "this" : "the last column",
                                   table.describe(survey.label), reason);
  if (table.width == 1) throw DataError(question);
  // Columns with the name of a label come first, then those with the fewest values.
  std::set<std::tuple<bool, Index, Index>> ranked;
  sample_columns(survey, [&](Index column, const ClassList& classes, Index rows) {
    const bool named = is_label_name(table.name_of(column));
    if (named ? !has_many_fractions(classes) : doubt(classes, rows, named).empty())
      ranked.emplace(!named, classes.size(), column);
  });
  std::vector<std::string> likely;
  for (const auto& [unnamed, values, column] : ranked) {
    if (likely.size() == kMostShown) break;
    likely.push_back(fmt::format("{} with {}", table.describe(column), counted(values, "value")));
  }
  throw DataError(message("{}. Name the label column with {}{}{}", question, option("label"),
                          likely.empty() ? "" : "; likely: ", join_words(likely, "or")));
}

// For labels that may well be a quantity; else empty.
Message regression_advice(const ClassList& classes, Index rows, const NumberStyle& style) {
  const auto is_number = [&](const auto& name) { return read_number(name, style).has_value(); };
  const bool like_codes = classes.labels.kind == LabelKind::integer && 2 * classes.size() <= rows;
  if (classes.size() <= (like_codes ? kFewClasses : 2) ||
      !std::ranges::all_of(classes.labels.classes, is_number)) {
    return {};
  }
  return message("; to predict it as a number, use {}", option("method", "svr"));
}

// 1.1 and 1.10 are one number, but two sections or diagnoses.
bool may_be_two_codes(std::string_view a, std::string_view b) {
  const double number = parse_number(a).value_or(0);
  return a != b && number != std::floor(number) && (a.starts_with(b) || b.starts_with(a));
}

// A question mark is taken to be no class's name.
bool may_name_class(std::string_view cell) { return !cell.empty() && cell != "?"; }

void require_one_spelling(const Table& table, Index column, const Dictionary& cells,
                          const ClassList& classes) {
  std::unordered_map<std::string, int> first_folding_to;
  for (int entry = 0; entry < cells.size(); ++entry) {
    const Cell& cell = cells.entries()[entry];
    const int first = first_folding_to.try_emplace(loose_key(cell.text), entry).first->second;
    const Cell& other = cells.entries()[first];
    const bool merged = classes.labels.codes[first] == classes.labels.codes[entry];
    if (merged && !may_be_two_codes(without_full_stop(cell.text), without_full_stop(other.text)))
      continue;
    throw DataError(message(
        "{}: the label {} differs only in case, spaces or spelling from {} on {} {}; spell them "
        "alike, or give {} if they are different classes",
        table.place(cell.line), excerpt(cell.text), excerpt(other.text), table.row_word, other.line,
        column_option("categorical", column)));
  }
}

// Such as an O among noughts and ones.
void require_no_stray_word(const Table& table, Index column, const Dictionary& cells, Index rows) {
  Strays words;
  for (const Cell& cell : cells.entries()) {
    if (!read_number(cell.text, {Mark::either})) words.add(cell);
  }
  if (words.count == 0 || words.count > 2 || 5 * words.count > rows) return;
  throw DataError(message(
      "{}: the labels in {} are numbers, but for {}; correct that, or give {} if it is a class",
      table.file, table.describe(column), table.describe(words),
      column_option("categorical", column)));
}

bool is_novelty_label_name(std::string_view name) {
  std::string folded = fold(name);
  if (folded.starts_with("is")) folded.erase(0, folded.starts_with("is_") ? 3 : 2);
  return is_label_name(name) || folded == "outlier" || folded == "anomaly";
}

// Rows for novelty detection need no label, but one that they have would tell the answer. Unless a
// name gives it away, it stands at an end of the row and looks like classes.
Index find_idle_label(const Survey& survey, Index last) {
  Table& table = survey.table;
  const auto is_open = [&](Index at) {
    return !table.columns[at].set_aside && !table.columns[at].wanted;
  };
  Index named = -1;
  for (Index column = 0; column < std::ssize(table.names); ++column) {
    if (!is_open(column) || !is_novelty_label_name(table.names[column])) continue;
    if (named >= 0) table.columns[named].set_aside = true;
    named = column;
  }
  if (named >= 0 || last == 0) return named;

  std::set<Index> like_classes;
  sample_columns(survey, [&](Index column, const ClassList& classes, Index rows) {
    const bool few = classes.labels.kind == LabelKind::text ||
                     (classes.labels.kind == LabelKind::integer && classes.size() <= kFewClasses);
    if (few && classes.size() > 0 && 2 * classes.size() <= rows) like_classes.insert(column);
  });
  if (like_classes == std::set{last} && is_open(last)) return last;
  const auto may_be_label = [&](Index column) {
    return like_classes.contains(column) && is_open(column);
  };
  const bool first = table.names.empty() && may_be_label(0);
  if (!first && !may_be_label(last)) return -1;
  const Index column = may_be_label(last) ? last : 0;
  throw DataError(message(
      "{}: is {} a label? It has few values, and a label must be no feature. If it is, give {}; if "
      "the rows have no label, give {}",
      table.file, table.describe(column), column_option("label", column),
      first && column > 0 ? option("use", fmt::format("1,{}", last + 1))
                          : column_option("use", column)));
}

}  // namespace

ClassList::ClassList(const Table& table, Index column, const Dictionary& cells,
                     std::span<const std::string> verbatim) {
  std::vector<std::string> spellings;
  std::vector<int> codes;
  for (const Cell& entry : cells.entries()) {
    // A class may well be named null.
    if (table.missing.contains(entry.text) && entry.text != "null" &&
        std::ranges::find(verbatim, entry.text) == verbatim.end()) {
      if (blanks.count == 0) blanks = {entry.text, 0, entry.line};
      blanks.count += entry.count;
      codes.push_back(-1);
    } else {
      codes.push_back(static_cast<int>(spellings.size()));
      spellings.push_back(entry.text);
    }
  }
  if (verbatim.empty()) {
    drop_full_stops(spellings);
    respell_numbers(spellings, table.columns[column].style.mark);
  }
  labels = make_labels(spellings, codes);
  if (!verbatim.empty() && labels.classes.size() < spellings.size()) {
    labels = make_text_labels(spellings, std::move(codes));
  }
  rows.resize(labels.classes.size());
  for (int entry = 0; entry < cells.size(); ++entry) {
    if (labels.codes[entry] >= 0) rows[labels.codes[entry]] += cells.entries()[entry].count;
  }
}

void choose_label(Survey& survey) {
  Table& table = survey.table;
  Index& label = survey.label;
  Index last = table.filled_width - 1;
  while (last > 0 && table.columns[last].set_aside) --last;
  if (label < 0 && table.options.task == Task::novelty) {
    label = find_idle_label(survey, last);
    if (label < 0) return;
    survey.notes.push_back(message("{} is taken for a label, and so is no feature; {} makes it one",
                                   table.describe(label), column_option("use", label)));
  } else if (label < 0) {
    label = last;
    for (Index at = 0; at < std::ssize(table.names); ++at) {
      if (at != last && !table.columns[at].set_aside && is_label_name(table.names[at]))
        ask_for_label(survey, "would be taken, but there is also " + table.describe(at));
    }
  }
  // A file that declares the classes a and A, or NA, means them.
  std::set<std::string> keys;
  for (const std::string& value : table.columns[label].values) {
    if (!keys.insert(loose_key(value)).second ||
        (may_name_class(value) && MissingValues().contains(value)))
      table.columns[label].verbatim = true;
  }
}

void check_classes(Survey& survey) {
  constexpr Index kTextbookRows = 20;
  const Table& table = survey.table;
  const Index column = survey.label;
  const Index rows = survey.found->rows;
  const Dictionary& cells = survey.found->dictionaries[kLabels];
  const OptionMention as_spelt = column_option("categorical", column);
  std::vector<std::string> verbatim;
  for (const Cell& cell : cells.entries()) {
    if (table.columns[column].verbatim && may_name_class(cell.text)) verbatim.push_back(cell.text);
  }
  const ClassList& classes = survey.classes = ClassList(table, column, cells, verbatim);
  const Cell& blanks = classes.blanks;
  const Message regression = regression_advice(classes, rows, table.columns[column].style);
  const Message advice =
      may_name_class(blanks.text)
          ? message("; if {} is a class, give {}{}", excerpt(blanks.text), as_spelt, regression)
          : regression;
  if (std::string reason = doubt(classes, rows, is_label_name(table.name_of(column)));
      !survey.label_is_chosen && !reason.empty()) {
    if (blanks.count > 0) reason += fmt::format(", first on {} {}", table.row_word, blanks.line);
    ask_for_label(survey, reason + advice);
  }
  if (blanks.count > 0) {
    throw DataError(message(
        "{}: the label in {} is missing{}{}; give each row a class, or remove it{}",
        table.place(blanks.line), table.describe(column),
        blanks.text.empty() ? "" : fmt::format(" ({})", excerpt(blanks.text)),
        blanks.count > 1 ? fmt::format(", as in {}", counted(blanks.count - 1, "more row")) : "",
        advice));
  }
  require_plausible_classes(cells.size() > kMaxLabelSpellings ? cells.size() : classes.size(),
                            rows);
  if (table.columns[column].verbatim) return;
  if ((rows > kTextbookRows && 10 * classes.size() > 9 * rows) || has_many_fractions(classes)) {
    ask_for_label(survey,
                  message("has {} different values in {} rows{}; if they are classes, give {}",
                          classes.size(), rows, regression, as_spelt));
  }
  require_one_spelling(table, column, cells, classes);
  require_no_stray_word(table, column, cells, rows);
  if (!regression.parts().empty() &&
      (classes.labels.kind != LabelKind::integer || std::ranges::min(classes.rows) == 1)) {
    survey.notes.push_back(message("each of the {} numbers in {} is taken as a class{}",
                                   classes.size(), table.describe(column), regression));
  }
}

}  // namespace twinplane
