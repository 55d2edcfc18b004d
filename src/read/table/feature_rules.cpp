#include <algorithm>
#include <bit>
#include <set>

#include "compute/random.hpp"
#include "read/table/survey.hpp"

// Decides which columns of a training table are features, and of what kind.
namespace twinplane {
namespace {

// From so many rows on, distinct values are ids.
constexpr Index kFewestNumberIds = 15;
constexpr Index kFewestTextIds = 10;
// So many distinct numbers are a measurement, and so few words among them are slips.
constexpr Index kManyNumbers = 20;
constexpr Index kFewWords = 3;

bool is_id_name(std::string_view name) {
  const std::string folded = fold(name);
  if (is_among(folded, {"id", "uid", "rowid", "userid", "patientid", "customerid", "rownumber",
                        "row_number", "idnumber", "编号", "序号"}) ||
      folded.starts_with("unnamed:") || folded.starts_with("id_")) {
    return true;
  }
  if (name.size() < 3 || !folded.ends_with("id")) return false;
  // "paid" and "ACID" are no ids.
  const char before = name.end()[-3];
  return std::string_view(" _.-").find(before) != std::string_view::npos ||
         (name.end()[-2] == 'I' && before >= 'a' && before <= 'z');
}

// These too name ids, but only in a first column.
bool is_first_id_name(std::string_view name) {
  const std::string folded = fold(name);
  return is_among(folded, {"#", "index", "idx", "no", "no.", "nr", "nr.", "num", "number", "key",
                           "row", "serial", "code", "sample", "record"}) ||
         name.ends_with(" No") || name.ends_with(" no") || folded.ends_with("_no") ||
         folded.ends_with("codenumber");
}

void check_declared(const Table& table, Index column, const Dictionary& texts) {
  if (table.columns[column].values.empty()) return;
  const CategoryCodes declared(table.columns[column].values);
  for (const Cell& cell : texts.entries()) {
    if (table.missing.contains(cell.text) || declared.find(cell.text) >= 0) continue;
    throw DataError(fmt::format("{}: {} is not among the values that are declared for {}",
                                table.place(cell.line), excerpt(cell.text),
                                table.describe(column)));
  }
}

// A slot of the survey, which may become a feature.
class Candidate {
 public:
  Candidate(Survey& survey, Index slot)
      : survey_(survey),
        table_(survey.table),
        slot_(slot),
        at_(survey.selection.slots[slot].column),
        column_(table_.columns[at_]),
        profile_(survey.profiles[slot]) {}

  bool is_text() const { return survey_.selection.slots[slot_].is_text(); }
  std::string describe() const { return table_.describe(at_); }

  bool drop_if_empty() const {
    if (is_text()) check_declared(table_, at_, dictionary());
    const bool empty = is_text() ? texts().empty() : numbers() == 0;
    if (empty && !table_.name_of(at_).empty()) note("dropped {}: it has no values", describe());
    return empty;
  }

  // A column that was read as text may yet be one of numbers, with words for what is missing.
  void check_text_for_numbers() const {
    Strays words;
    NumberSpread spread;
    Index numbers = 0;
    Index distinct_numbers = 0;
    const std::vector<Cell> cells = texts();
    for (const Cell& cell : cells) {
      if (const auto number = read_number(cell.text, column_.style)) {
        spread.add(*number);
        numbers += cell.count;
        ++distinct_numbers;
      } else {
        words.add(cell);
      }
    }
    if (words.count == 0) return;
    if (spread.has_stray_cells(numbers, words.count) ||
        (distinct_numbers > kManyNumbers && std::ssize(cells) - distinct_numbers <= kFewWords)) {
      table_.refuse_strays(at_, words, text_advice(at_));
    }
    if (numbers < words.count) return;
    note("{} is read as categories, because among its numbers it has {}", describe(),
         table_.describe(words));
  }

  // Measurements such as "1.2M" or "ca. 1.5" would pass for ids or categories. Bins such as "<0.5"
  // are few, and recur.
  void check_text_for_quantities() const {
    Strays fractions;
    Strays quantities;
    std::set<std::string> units;
    Index cells = 0;
    Index distinct = 0;
    for (const Cell& cell : texts()) {
      cells += cell.count;
      ++distinct;
      if (holds_fraction(cell.text)) fractions.add(cell);
      // The space tells 3 cm from the seat 12A.
      if (const auto unit = unit_of(cell.text); unit && cell.text.ends_with(" " + *unit)) {
        quantities.add(cell);
        units.insert(*unit);
      }
    }
    const bool many = distinct > kManyNumbers;
    const bool by_fractions = 2 * fractions.count > cells && (many || 2 * distinct > cells);
    if (by_fractions || (2 * quantities.count > cells && many && std::ssize(units) <= kFewWords)) {
      throw DataError(
          message("{}: {} holds numbers with mixed units or other text, such as {}; write plain "
                  "numbers, or all in one unit{}",
                  table_.file, describe(), table_.describe(by_fractions ? fractions : quantities),
                  text_advice(at_)));
    }
  }

  // Adds to `not_ids` a column that was named to no purpose.
  bool drop_if_id(bool is_only, std::vector<std::string>& not_ids) const {
    if (column_.verbatim) return false;
    const std::string_view sign = is_text() ? text_id_sign() : number_id_sign();
    if (sign.empty() && column_.wanted && !column_.unused && table_.options.task != Task::novelty)
      not_ids.push_back(describe());
    if (sign.empty() || column_.wanted || (is_only && !profile_.overflowed)) return false;
    if (is_only) throw DataError(fmt::format("{} has only ids besides the labels", table_.file));
    note("dropped {} as an id: {}; {} keeps it", describe(), sign, column_option("use", at_));
    return true;
  }

  bool is_taken_as_spelt() const { return column_.verbatim || column_.text; }

  Column make_column() const {
    // Where all is below this, a later 0.5 may well mean 0.5%.
    constexpr double kSmallShare = 0.1;
    if (is_text()) return {table_.name_of(at_), categories(), at_};
    NumberStyle style = column_.style;
    const NumberSpread& spread = profile_.spread;
    if (style.mark == Mark::either && !spread.fractions) style.mark = Mark::unknown;
    style.proportions = spread.low >= -1 && spread.high <= 1 && spread.high > kSmallShare;
    if (!style.unit.empty() && style.unit != "%")
      note("{} is read as numbers, without {}", describe(), excerpt(style.unit));
    return {table_.name_of(at_), {}, at_, style};
  }

 private:
  void note(std::string_view format, const auto&... arguments) const {
    survey_.notes.push_back(message(format, arguments...));
  }
  Index rows() const { return survey_.found->rows; }
  Index numbers() const { return rows() - survey_.found->missing[slot_]; }
  const Dictionary& dictionary() const {
    return survey_.found->dictionaries[survey_.selection.slots[slot_].dictionary];
  }

  // Those that are not missing.
  std::vector<Cell> texts() const {
    std::vector<Cell> cells;
    for (const Cell& cell : dictionary().entries()) {
      if (!table_.missing.contains(cell.text)) cells.push_back(cell);
    }
    return cells;
  }

  // This and the next say what marks the column as an id; empty if nothing does.
  std::string_view text_id_sign() const {
    const std::vector<Cell> cells = texts();
    const bool distinct = std::ranges::count(cells, 1, &Cell::count) == std::ssize(cells);
    const bool enough = profile_.overflowed || std::ssize(cells) >= kFewestTextIds;
    return distinct && enough ? "its text is all distinct" : "";
  }

  std::string_view number_id_sign() const {
    const Index count = numbers();
    if (!profile_.may_be_id || count < kFewestNumberIds) return "";
    const std::string name = table_.name_of(at_);
    // pandas writes no name above its index. A MATLAB file names only its labels.
    const bool is_index = name.empty() && !table_.names.empty() && !column_.number;
    const bool named = is_id_name(name) || (at_ == 0 && (is_index || is_first_id_name(name)));
    if (!named && 10 * (rows() - count) > count) return "";
    const double span = profile_.spread.high - profile_.spread.low;
    const bool compact = span >= count - 1 && span < 1.5 * rows();
    const bool rising = at_ == 0 && profile_.rises >= 0.75 * (count - 1);
    if (!compact && !rising && !named) return "";
    const double distinct = profile_.rises == count - 1 ? 1 : distinct_share();
    if (compact && distinct == 1) return "it numbers the rows";
    if (distinct < 0.9 || (!named && !rising)) return "";
    if (named) return "its whole numbers are mostly distinct";
    if (name.empty() || name.ends_with("ID"))
      return "its whole numbers are mostly distinct and rising";
    if (!column_.wanted) {
      note("kept {}, though its rising whole numbers look like ids; {} drops it", describe(),
           column_option("ignore", at_));
    }
    return "";
  }

  // Past a million numbers it looks at a subset of the values, with all their repeats.
  double distinct_share() const {
    constexpr std::size_t kMostHeld = std::size_t{1} << 20U;
    std::vector<std::uint64_t> hashes;
    std::uint64_t ceiling = ~std::uint64_t{0};
    const auto add = [&](double number) {
      const std::uint64_t hash = Random(std::bit_cast<std::uint64_t>(number + 0.0)).next();
      if (hash <= ceiling && !std::isnan(number)) hashes.push_back(hash);
      while (hashes.size() >= kMostHeld && ceiling > 0) {
        ceiling /= 2;
        std::erase_if(hashes, [&](std::uint64_t held) { return held > ceiling; });
      }
    };
    if (!survey_.found->cells.empty()) {
      std::ranges::for_each(survey_.found->column(slot_), add);
    } else {
      table_.for_each_chunk("looking for ids", {{{at_}}},
                            [&](const Chunk& chunk) { std::ranges::for_each(chunk.cells, add); });
    }
    std::ranges::sort(hashes);
    const auto distinct = std::unique(hashes.begin(), hashes.end()) - hashes.begin();
    return distinct / std::max<double>(1, hashes.size());
  }

  // A category goes by its commonest spelling. Male and male are one, but a and A are two codes.
  std::vector<std::string> categories() const {
    std::vector<Cell> cells = texts();
    std::ranges::stable_sort(cells, std::greater(), &Cell::count);
    std::unordered_map<std::string, std::string_view> commonest;
    std::vector<std::string> kept;
    std::vector<std::string> merged;
    for (const Cell& cell : cells) {
      const auto& [key, first] = *commonest.try_emplace(loose_key(cell.text), cell.text).first;
      const bool is_letter = std::ssize(key) - std::ranges::count_if(key, continues_character) == 1;
      if (first == cell.text || is_taken_as_spelt() || (is_letter && !parse_number(cell.text))) {
        kept.push_back(cell.text);
      } else {
        merged.push_back(excerpt(cell.text) + " as " + excerpt(first));
      }
    }
    if (!merged.empty()) {
      note("in {}, read {}; {} keeps them apart", describe(), join_words(merged, "and"),
           column_option("categorical", at_));
    }
    if (std::ssize(kept) > kManyNumbers && 2 * std::ssize(kept) > rows() && !column_.wanted) {
      note(
          "{} has {} categories in {} rows, too many to learn from; leave it out with {}, or "
          "write any dates as numbers",
          describe(), kept.size(), rows(), column_option("ignore", at_));
    }
    std::ranges::sort(kept);
    return kept;
  }

  Survey& survey_;
  Table& table_;
  Index slot_;
  Index at_;  // Among the table's columns.
  const TableColumn& column_;
  const ColumnProfile& profile_;
};

void drop_idle_columns(Survey& survey) {
  std::vector<Index>& features = survey.features;
  std::erase_if(features, [&](Index slot) { return Candidate(survey, slot).drop_if_empty(); });
  if (features.empty() && survey.entries.empty()) {
    throw DataError(fmt::format("{} has no values besides the labels", survey.table.file));
  }
  for (const Index slot : features) {
    const Candidate candidate(survey, slot);
    if (!candidate.is_text() || candidate.is_taken_as_spelt()) continue;
    candidate.check_text_for_numbers();
    candidate.check_text_for_quantities();
  }
  std::vector<Index> kept;
  std::vector<std::string> not_ids;
  for (const Index slot : features) {
    const bool is_only = kept.empty() && slot == features.back() && survey.entries.empty();
    if (!Candidate(survey, slot).drop_if_id(is_only, not_ids)) kept.push_back(slot);
  }
  features = std::move(kept);
  if (not_ids.empty()) return;
  survey.notes.push_back(
      message("{} changes nothing for {}: it only keeps columns that would be dropped as ids; {} "
              "leaves columns out",
              option("use"), join_words(not_ids, "and"), option("ignore")));
}

void settle_columns(Survey& survey, Recipe& recipe) {
  const Table& table = survey.table;
  const Index label = survey.label;
  if (survey.selection.label >= 0)
    check_declared(table, label, survey.found->dictionaries[kLabels]);
  drop_idle_columns(survey);
  Schema& schema = recipe.schema;
  std::string encoded;
  std::vector<std::string> gaps;
  for (const Index slot : survey.features) {
    const Candidate feature(survey, slot);
    const auto count = schema.columns.emplace_back(feature.make_column()).categories.size();
    if (count > 0 && encoded.empty()) {
      encoded = fmt::format("one-hot encoded {} with {} {}", feature.describe(), count,
                            count == 1 ? "category" : "categories");
    } else if (count > 0) {
      encoded += fmt::format(", {} with {}", feature.describe(), count);
    }
    if (const Index missing = survey.found->missing[slot]; missing > 0)
      gaps.push_back(fmt::format("{} in {}", missing, feature.describe()));
  }
  if (!encoded.empty()) survey.notes.emplace_back(encoded);
  if (!gaps.empty())
    survey.notes.emplace_back("missing values take their column's mean: " +
                              join_words(gaps, "and"));
  for (const Index column : survey.entries)
    schema.columns.push_back({table.name_of(column), {}, column, {Mark::point}});
  std::ranges::sort(schema.columns, {}, &Column::position);
  for (const Column& column : schema.columns) recipe.columns.push_back(column.position);
  recipe.features = std::ssize(recipe.columns);
  if (label >= 0) schema.label = {table.name_of(label), {}, label};
  if (const Index slot = survey.selection.target; slot >= 0)
    schema.label = Candidate(survey, slot).make_column();
  schema.source_columns = std::max(table.filled_width, recipe.columns.back() + 1);
  schema.allows_missing = true;
}

void settle_entries(const Survey& survey, Recipe& recipe) {
  const bool uses_zero = survey.found->uses_zero;
  recipe.first_index = survey.table.options.first_index.value_or(uses_zero ? 0 : 1);
  if (uses_zero && recipe.first_index == 1 && !survey.table.options.precomputed) {
    throw DataError(message("{} uses the index 0, so it cannot count from 1; leave out {}",
                            survey.table.file, option("first_index")));
  }
  recipe.features = survey.found->entries.width - recipe.first_index;
  if (recipe.features < 1) throw DataError(fmt::format("{} has no features", survey.table.file));
  recipe.schema = {.source_columns = recipe.features + 1, .first_index = recipe.first_index};
}

// In LIBSVM's layout of a precomputed kernel, index 0 says which column is the row's own. The rows
// may be any of those that the columns stand for, in any order.
void settle_kernel(const Survey& survey, Recipe& recipe) {
  const Index width = survey.found->entries.width;
  recipe.schema = {.source_columns = width, .first_index = 0};
  recipe.features = survey.found->rows;
  std::set<double> seen;
  survey.table.for_each_chunk("reading", {}, [&](const Chunk& chunk) {
    for (Index row = 0; row < chunk.rows; ++row) {
      const Index at = chunk.entries.row_starts[row];
      const bool has_it = at < chunk.entries.row_starts[row + 1] && chunk.entries.columns[at] == 0;
      const double own = has_it ? chunk.entries.values[at] : 0;
      if (own < 1 || own >= width || own != std::floor(own) || !seen.insert(own).second) {
        throw DataError(fmt::format(
            "{}: a row of a precomputed kernel must start with 0:i, where i is its own column, "
            "from 1 to {}, and no other row's",
            survey.table.place(chunk.lines[row]), width - 1));
      }
      recipe.columns.push_back(static_cast<Index>(own));
      recipe.schema.columns.push_back({.position = recipe.columns.back()});
    }
  });
}

}  // namespace

bool is_likely_id(const Table& table, Index column) {
  return column == 0 || is_id_name(table.name_of(column));
}

Message text_advice(Index column) {
  return message("; {} reads the column as categories, and {} leaves it out",
                 column_option("categorical", column), column_option("ignore", column));
}

Recipe settle_features(Survey& survey) {
  const Table& table = survey.table;
  const RowStore& found = *survey.found;
  Recipe recipe{.selection = survey.selection};
  if (!table.is_numbered()) {
    settle_columns(survey, recipe);
  } else if (table.stated_features >= 0) {
    recipe.features = table.stated_features;
  } else if (table.options.precomputed && found.uses_zero && found.entries.width > found.rows) {
    settle_kernel(survey, recipe);
  } else {
    settle_entries(survey, recipe);
  }
  if (survey.label >= 0 && table.columns[survey.label].verbatim)
    recipe.schema.label.categories = survey.classes.labels.classes;
  recipe.schema.missing_values = table.options.missing;
  return recipe;
}

}  // namespace twinplane
