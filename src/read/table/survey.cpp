#include "read/table/survey.hpp"

#include <algorithm>

#include "compute/parallel.hpp"

namespace twinplane {

void NumberSpread::add(double number) {
  if (std::isnan(number)) return;
  low = std::min(low, number);
  high = std::max(high, number);
  fractions = fractions || number != std::floor(number);
}

bool NumberSpread::has_stray_cells(Index numbers, Index others) const {
  constexpr double kWidestScale = 20;
  if (others == 0 || numbers <= others) return false;
  const bool few = others <= 2 || 10 * others <= numbers + others;
  // Such as 0, 1, 2 and "3+": a short scale with a word that recurs.
  const bool scale = high - low <= kWidestScale && others > static_cast<Index>(Strays::kMostShown);
  return fractions || (few && !scale);
}

Survey::Survey(Table& source, Extra extra) : table(source) {
  choose_columns();
  // Columns are read as numbers until they prove to be text, which the first chunk nearly always
  // shows. Then reading starts again.
  while (!read_once(extra)) {
  }
  if (found->rows == 0)
    throw DataError(fmt::format("{} has a header, but no rows of data", table.file));
  found->skipped.by_reason.erase(SkippedRows::kEmpty);  // No answer is expected for them.
  found->tell(notes);
  if (first_gap_ > 0) refuse_target();
  if (selection.label < 0) return;
  if (table.options.task == Task::classify) {
    check_classes(*this);
  } else {
    classes = ClassList(table, label, found->dictionaries[kLabels]);
  }
}

void Survey::choose_columns() {
  const ReadOptions& options = table.options;
  std::vector<TableColumn>& columns = table.columns;
  for (const Index at : table.find_all(options.use, "use")) columns[at].wanted = true;
  for (const Index at : table.find_all(options.categorical, "categorical"))
    columns[at].wanted = columns[at].verbatim = true;
  for (const Index at : table.find_all(options.ignore, "ignore")) columns[at].set_aside = true;
  const Index weight = options.weight.empty() ? table.weight : table.find(options.weight, "weight");
  selection.groups = options.groups.empty() ? -1 : table.find(options.groups, "groups");
  label = options.label.empty() ? table.label : table.find(options.label, "label");
  label_is_chosen = label >= 0;
  for (Index at = 0; at < table.width; ++at) {
    const bool unused = columns[at].unused && !columns[at].wanted && at != label;
    if (unused || at == weight || at == selection.groups) columns[at].set_aside = true;
  }
  if (!table.is_frame) choose_label(*this);
  const bool label_is_taken = label >= 0 && columns[label].set_aside;
  if (label_is_taken || (weight >= 0 && weight == selection.groups)) {
    throw OptionError(message("only one of {}, {}, {} and {} may name {}", option("label"),
                              option("weight"), option("groups"), option("ignore"),
                              table.describe(label_is_taken ? label : weight)));
  }

  for (Index at = 0; at < table.width; ++at) {
    if (at == label || at == weight || at == selection.groups) continue;
    const bool text = columns[at].text || columns[at].verbatim;
    columns[at].style.unit_is_known = true;
    if (columns[at].set_aside) {
      notes.emplace_back("ignored " + table.describe(at));
    } else if (table.is_dense() || text || is_likely_id(table, at)) {
      features.push_back(selection.add_slot(at, text));
    } else {
      entries.push_back(at);
    }
  }
  if (features.empty() && entries.empty() && !table.is_numbered()) {
    throw DataError(
        message("{} has no column besides the label{}", table.file,
                table.width == 1 ? message("; if it has, name the {}", option("delimiter")) : ""));
  }
  if (options.task == Task::regress) {
    selection.target = selection.add_slot(label);
    columns[label].style.unit_is_known = true;
  } else {
    selection.label = label;
  }
  if (weight >= 0) selection.weight = selection.add_slot(weight);
}

bool Survey::read_once(Extra extra) {
  constexpr double kBytesPerSlot = sizeof(ColumnProfile) + sizeof(Column);
  table.context.require_memory(kBytesPerSlot * selection.slots.size(), "reading so many columns",
                               message("allow more with {}", option("memory")));
  profiles.assign(selection.slots.size(), {});
  found = std::make_unique<RowStore>(table, selection, true);
  measured_.clear();
  first_gap_ = 0;
  bool start_again = false;
  table.scan("reading", selection, [&](std::span<Chunk> chunks) {
    const bool is_first = found->rows == 0;
    for (bool is_empty = is_first; const Chunk& chunk : chunks) {
      profile(chunk, is_empty);
      is_empty = is_empty && chunk.rows == 0;
    }
    found->append(chunks, extra == Extra::keep_rows ? RowStore::Keep::all : RowStore::Keep::none);
    check_categories();
    start_again = found->dictionaries[kLabels].size() > kMaxLabelSpellings;
    if (start_again && table.options.task == Task::classify) check_classes(*this);
    if (start_again) selection.label = -1;
    start_again = start_again || (is_first && revise_columns(false));
    if (start_again) return false;
    found->require_clear_points(chunks);
    if (extra == Extra::measure && !selection.slots.empty()) measure(chunks);
    return true;
  });
  return !start_again && !revise_columns(true);
}

void Survey::profile(const Chunk& chunk, bool is_first) {
  const Index slots = std::ssize(profiles);
  for (Index slot = 0; slot < slots; ++slot) {
    ColumnProfile& own = profiles[slot];
    const bool measures_all = is_first || chunk.strays.contains(slot);
    if (selection.slots[slot].is_text() || !(own.may_be_id || measures_all)) continue;
    // Some repeats and gaps do not count against such a column.
    const bool likely_id = is_likely_id(table, selection.slots[slot].column);
    for (Index row = 0; row < chunk.rows && (own.may_be_id || measures_all); ++row) {
      const double number = chunk.cells[row * slots + slot];
      own.spread.add(number);
      if (own.spread.fractions || (!likely_id && (std::isnan(number) || number == own.last)))
        own.may_be_id = false;
      own.rises += number > own.last ? 1 : 0;
      if (!std::isnan(number)) own.last = number;
    }
  }
  if (selection.target < 0 || chunk.missing[selection.target] == 0) return;
  for (Index row = 0; first_gap_ == 0; ++row) {
    if (std::isnan(chunk.cells[row * slots + selection.target])) first_gap_ = chunk.lines[row];
  }
}

void Survey::measure(std::span<const Chunk> chunks) {
  const Index slots = std::ssize(selection.slots);
  const Index hands =
      std::min<Index>(std::ssize(chunks), workers_that_fit(table.context, 1000.0 * slots));
  while (std::ssize(measured_) < hands) measured_.emplace_back(slots);
  parallel_for(table.context, hands, [&](Index hand, int /*worker*/) {
    for (Index at = hand; at < std::ssize(chunks); at += hands) {
      measured_[hand].add(DenseView<double>{chunks[at].cells.data(), chunks[at].rows, slots});
    }
  });
}

DataStats Survey::statistics() const {
  DataStats stats;
  for (const RunningStats& part : measured_) stats.merge(part.result());
  return stats;
}

// Past the limits, a column must be one that will be dropped as an id.
void Survey::check_categories() {
  for (const Index slot : features) {
    const auto [column, dictionary] = selection.slots[slot];
    if (dictionary < 0 || !found->dictionaries[dictionary].is_past_limits()) continue;
    if (std::exchange(profiles[slot].overflowed, true)) continue;
    const auto repeats = [&](const Cell& cell) {
      return cell.count > 1 && !table.missing.contains(cell.text);
    };
    if (std::ranges::any_of(found->dictionaries[dictionary].entries(), repeats) ||
        table.columns[column].wanted || features.size() + entries.size() == 1) {
      throw DataError(
          message("{}: {} has more categories than the limit of {}, or of {} MB of text; leave it "
                  "out with {}",
                  table.file, table.describe(column), kMaxCategories, kMaxCategoryBytes / 1'000'000,
                  column_option("ignore", column)));
    }
  }
}

bool Survey::revise_columns(bool is_whole_file) {
  bool revised = false;
  for (const auto& [slot, strays] : found->strays) {
    const Index column = selection.slots[slot].column;
    NumberStyle& style = table.columns[column].style;
    const Index numbers = found->rows - found->missing[slot] - strays.count;
    const std::string unit = unit_of(strays.first.front().text).value_or("");
    const auto has_unit = [&](const Cell& cell) { return unit_of(cell.text) == unit; };
    const auto is_nearly_number = [&](const Cell& cell) {
      return read_number(cell.text, {Mark::either, style.unit}).has_value();
    };
    // The first rows may have been too empty to show the unit.
    if (style.unit.empty() && !unit.empty() && std::ranges::all_of(strays.first, has_unit) &&
        (numbers == 0 || is_unit_sign(unit))) {
      style.unit = unit;
      revised = true;
    } else if (slot == selection.target) {
      refuse_target();
    } else if (table.columns[column].number ||
               std::ranges::all_of(strays.first, is_nearly_number) ||
               profiles[slot].spread.has_stray_cells(numbers, strays.count)) {
      if (is_whole_file) table.refuse_strays(column, strays, text_advice(column));
    } else {
      selection.slots[slot].dictionary = selection.dictionaries++;
      revised = true;
    }
  }
  return revised;
}

void Survey::refuse_target() const {
  const Message other =
      table.width == 1 ? "" : message(", or name another column with {}", option("label"));
  const Index missing = found->missing[selection.target];
  std::string fault = fmt::format("it is missing on {} {}{}", table.row_word, first_gap_,
                                  missing > 1 ? fmt::format(" and {} more", missing - 1) : "");
  if (const Strays& strays = found->strays[selection.target]; strays.count > 0) {
    const std::string& first = strays.first.front().text;
    if (unit_of(first)) table.refuse_strays(label, strays);
    if (2 * strays.count > found->rows) {
      throw DataError(message(
          "{}: a regression predicts a number, but {} holds text, such as {}; for classes, use a "
          "classifier such as {}{}",
          table.file, table.describe(label), excerpt(first), option("method", "svm"), other));
    }
    fault = "it has " + table.describe(strays);
  }
  throw DataError(message(
      "{}: the target in {} must be a finite number, but {}; give each row one, or remove it{}",
      table.file, table.describe(label), fault, label_is_chosen ? "" : other));
}

}  // namespace twinplane
