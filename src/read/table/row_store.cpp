#include "read/table/row_store.hpp"

#include <algorithm>
#include <cmath>

#include "compute/parallel.hpp"
#include "data/align.hpp"

namespace twinplane {
namespace {

constexpr Index kRowsPerTask = 8192;

// Resizes an array that is expected to reach `final_size`. Spare room costs nothing until it is
// written, and saves a copy that would double the peak.
void grow(const Context& context, Buffer<double>& array, Index size, double final_size,
          double bytes_each) {
  if (size <= static_cast<Index>(array.capacity())) return array.resize(size);
  double room = 1.5 * std::max<double>(size, final_size);
  if (!context.surely_fits(room * bytes_each)) {
    // While the array grows, the old one is held too. A guess past the budget may yet be wrong.
    const double budget = context.memory_budget() / bytes_each;
    const auto held = static_cast<double>(array.size());
    const double guess = final_size > budget ? 0 : final_size;
    context.require_memory(
        (held + 1.05 * size) * bytes_each, "loading the file",
        message("allow more with {}, or train a method that streams, such as the default",
                option("memory")));
    room = std::max(
        {1.05 * size, guess, std::min(std::max(1.25 * guess, 1.5 * size), 0.8 * budget - held)});
  }
  array.reserve(room);
  array.resize(size);
}

// Text slots, each with what its codes become.
using NewCodes = std::vector<std::pair<Index, std::vector<double>>>;

// All text slots in one pass, as the rows may be far larger than the cache.
void recode(double* cells, Index rows, Index slots, const NewCodes& codes) {
  for (Index row = 0; row < rows && !codes.empty(); ++row, cells += slots) {
    for (const auto& [slot, texts] : codes) cells[slot] = texts[static_cast<int>(cells[slot])];
  }
}

// What a whole column shows of its decimal mark.
struct PointEvidence {
  StyleEvidence marks;
  Strays ambiguous;
  bool has_hundreds = false;

  void add(const Cell& cell, const NumberStyle& style) {
    marks.add(cell.text);
    if (cell.text.find('.') == std::string::npos) {
      has_hundreds = has_hundreds || std::abs(read_number(cell.text, style).value_or(0)) >= 100;
    } else if (ambiguous.count == 0 && is_ambiguous_number(cell.text, style)) {
      ambiguous.add(cell);
    }
  }

  bool is_clear(Clarity clarity) const {
    const Mark mark = marks.mark(Mark::unknown);
    return ambiguous.count == 0 || mark == Mark::point ||
           (clarity == Clarity::doubtful && mark != Mark::comma && !has_hundreds);
  }
};

}  // namespace

RowStore::RowStore(Table& table, const Selection& selection, bool limits_texts)
    : table_(table),
      plan_(table, selection),
      slots_(std::ssize(selection.slots)),
      limits_texts_(limits_texts) {
  reset(selection);
}

void RowStore::append(std::span<Chunk> chunks, Keep keep) {
  struct Move {
    Index first_row;
    std::array<std::vector<int>, kGroups + 1> codes{};
    NewCodes texts{};
  };
  std::vector<Move> moves;
  for (Chunk& chunk : chunks) {
    check_weights(chunk);
    Move& move = moves.emplace_back(Move{rows});
    for (const int own : {kLabels, kGroups})
      move.codes[own] = dictionaries[own].add(chunk.dictionaries[own]);
    for (Index slot = 0; slot < slots_; ++slot) {
      const int own = plan_.slots[slot].dictionary;
      if (own < 0 || (limits_texts_ && dictionaries[own].is_past_limits())) continue;
      const std::vector<int> known = dictionaries[own].add(chunk.dictionaries[own]);
      move.texts.emplace_back(slot, std::vector<double>(known.begin(), known.end()));
    }
    if (keep != Keep::none) make_room(chunk, keep);
    add_counts(chunk);
  }
  if (keep == Keep::none) return;
  grow(table_.context, cells, rows * slots_, keep == Keep::all ? table_.estimated_rows * slots_ : 0,
       sizeof(double));
  if (slots_ > 0 && plan_.label >= 0) codes[kLabels].reserve(cells.capacity() / slots_);
  parallel_for(table_.context, std::ssize(chunks), [&](Index at, int /*worker*/) {
    const Chunk& chunk = chunks[at];
    const Move& move = moves[at];
    double* const place = cells.data() + move.first_row * slots_;
    std::copy_n(chunk.cells.data(), chunk.cells.size(), place);
    recode(place, chunk.rows, slots_, move.texts);
    for (const int own : {kLabels, kGroups}) {
      for (Index row = move.first_row; const int code : chunk.codes[own])
        codes[own][row++] = move.codes[own][code];
    }
  });
}

void RowStore::check_weights(const Chunk& chunk) const {
  if (plan_.weight < 0) return;
  const Index column = plan_.slots[plan_.weight].column;
  if (chunk.strays.contains(plan_.weight))
    table_.refuse_strays(column, chunk.strays.at(plan_.weight));
  for (Index row = 0; row < chunk.rows; ++row) {
    const double value = chunk.cells[row * slots_ + plan_.weight];
    if (value >= 0) continue;
    throw DataError(fmt::format("{}: the weight in {} is {}; it must be a number, 0 or more",
                                table_.place(chunk.lines[row]), table_.describe(column),
                                std::isnan(value) ? "missing" : format_number(value)));
  }
}

void RowStore::add_counts(const Chunk& chunk) {
  rows += chunk.rows;
  entries.width = std::max(entries.width, chunk.entries.width);
  uses_zero = uses_zero || chunk.uses_zero;
  for (Index slot = 0; slot < slots_; ++slot) missing[slot] += chunk.missing[slot];
  for (const auto& [slot, more] : chunk.strays) strays[slot].add(more);
  if (chunk.rows > 0) skipped.meet_data();
  for (const auto& [reason, more] : chunk.skipped.by_reason) skipped.by_reason[reason].add(more);
  skipped.empty_at_end.add(chunk.skipped.empty_at_end);
}

// Also takes what needs no new codes.
void RowStore::make_room(Chunk& chunk, Keep keep) {
  for (const int own : {kLabels, kGroups})
    codes[own].resize(codes[own].size() + chunk.codes[own].size());
  std::ranges::move(chunk.kept, std::back_inserter(kept));
  if (!chunk.weights.empty()) weights.resize(rows, 1);
  weights.insert(weights.end(), chunk.weights.begin(), chunk.weights.end());

  const SparseMatrix& more = chunk.entries;
  const Index held = std::ssize(entries.values);
  grow(table_.context, entries.values, held + std::ssize(more.values),
       keep == Keep::all ? table_.estimated_entries : 0, sizeof(double) + sizeof(std::int32_t));
  entries.columns.reserve(entries.values.capacity());
  entries.columns.resize(entries.values.size());
  std::copy_n(more.values.data(), more.values.size(), entries.values.data() + held);
  std::copy_n(more.columns.data(), more.values.size(), entries.columns.data() + held);
  for (Index row = 1; row <= more.rows(); ++row)
    entries.row_starts.push_back(held + more.row_starts[row]);
}

void RowStore::require_clear_points(std::span<const Chunk> chunks) {
  if (std::ranges::none_of(chunks, &Chunk::has_doubtful_points)) return;
  Selection doubted;
  for (const Slot& slot : plan_.slots) {
    if (!slot.is_text() && table_.columns[slot.column].doubts_points())
      doubted.add_slot(slot.column, true);
  }
  std::map<Index, PointEvidence> evidence;
  table_.for_each_chunk("looking for decimal marks", doubted, [&](const Chunk& chunk) {
    for (const auto [column, dictionary] : doubted.slots) {
      for (const Cell& cell : chunk.dictionaries[dictionary].entries()) {
        if (!table_.missing.contains(cell.text))
          evidence[column].add(cell, table_.columns[column].style);
      }
    }
  });
  for (const Slot& slot : doubted.slots) {
    Clarity& clarity = table_.columns[slot.column].clarity;
    const PointEvidence& found = evidence[slot.column];
    if (!found.is_clear(clarity)) table_.refuse_strays(slot.column, found.ambiguous);
    clarity = Clarity::assumed;
  }
}

std::vector<double> RowStore::column(Index slot) const {
  std::vector<double> values(slot < 0 ? 0 : rows);
  for (std::size_t row = 0; row < values.size(); ++row) values[row] = cells[row * slots_ + slot];
  return values;
}

void RowStore::deal_out(const Recipe& recipe, Dataset& data) {
  code_categories(recipe);
  data.labels.codes.swap(codes[kLabels]);
  data.groups.swap(codes[kGroups]);
  data.targets = column(plan_.target);
  if (!weights.empty()) weights.resize(rows, 1);
  data.weights = plan_.weight < 0 ? std::move(weights) : column(plan_.weight);
  if (!table_.is_dense()) {
    if (!recipe.columns.empty()) pick_entries(recipe);
    left_out += fit_to_width(entries, -recipe.first_index, recipe.features);
    data.x = entries;
    return;
  }

  // The slots of the features ascend, so they can close up within each row.
  std::vector<Index> slots;
  for (const Index column : recipe.columns) slots.push_back(plan_.destinations[column].slot);
  const bool adjacent = slots.back() - slots.front() + 1 == recipe.features;
  parallel_chunks(table_.context, adjacent ? 0 : rows, kRowsPerTask,
                  [&](Index begin, Index end, int) {
                    for (Index row = begin; row < end; ++row) {
                      double* const own = &cells[row * slots_];
                      for (Index at = 0; at < recipe.features; ++at) own[at] = own[slots[at]];
                    }
                  });
  const Index first = adjacent && rows > 0 ? slots.front() : 0;
  data.x = DenseView<double>{cells.data() + first, rows, recipe.features, slots_};
}

// From the codes of the dictionaries to those of the schema.
void RowStore::code_categories(const Recipe& recipe) {
  NewCodes new_codes;
  for (std::size_t at = 0; at < recipe.schema.columns.size(); ++at) {
    const Column& column = recipe.schema.columns[at];
    if (!column.is_text()) continue;
    const Destination& from = plan_.destinations[recipe.columns[at]];
    if (!text_features_.contains(from.slot))
      text_features_.emplace(from.slot, TextFeature{{column.categories, table_.missing}});
    TextFeature& feature = text_features_.at(from.slot);
    for (const Cell& cell : dictionaries[from.dictionary].entries().subspan(feature.codes.size())) {
      feature.codes.push_back(feature.categories.of_text(cell.text));
      if (feature.codes.back() < 0) feature.unseen.add(cell);
    }
    new_codes.emplace_back(from.slot, feature.codes);
  }
  if (new_codes.empty()) return;
  parallel_chunks(table_.context, rows, kRowsPerTask, [&](Index begin, Index end, int /*worker*/) {
    recode(cells.data() + begin * slots_, end - begin, slots_, new_codes);
  });
}

void RowStore::forget_texts() {
  std::ranges::fill(dictionaries, Dictionary());
  for (auto& [slot, feature] : text_features_) feature.codes.clear();
}

// Numbers the entries by their features, and adds those that were read into slots.
void RowStore::pick_entries(const Recipe& recipe) {
  std::vector<std::int32_t> feature_of(std::ranges::max(recipe.columns) + 1, -1);
  for (std::int32_t at = 0; at < recipe.features; ++at) feature_of[recipe.columns[at]] = at;
  SparseMatrix picked;
  std::vector<std::pair<std::int32_t, double>> found;
  const auto add = [&](Index column, double value) {
    if (value != 0 && column < std::ssize(feature_of) && feature_of[column] >= 0) {
      found.emplace_back(feature_of[column], value);
    }
  };
  for (Index row = 0; row < rows; ++row) {
    found.clear();
    for (Index at = entries.row_starts[row]; at < entries.row_starts[row + 1]; ++at) {
      add(entries.columns[at], entries.values[at]);
    }
    for (Index slot = 0; slot < slots_ && !table_.is_numbered(); ++slot) {
      add(plan_.slots[slot].column, cells[row * slots_ + slot]);
    }
    std::ranges::sort(found, {}, [](const auto& entry) { return entry.first; });
    for (const auto& [feature, value] : found) {
      picked.columns.push_back(feature);
      picked.values.push_back(value);
    }
    picked.row_starts.push_back(std::ssize(picked.values));
  }
  entries = std::move(picked);
}

std::shared_ptr<const void> RowStore::release_features() {
  if (table_.is_dense()) return std::make_shared<Buffer<double>>(std::move(cells));
  return std::make_shared<SparseMatrix>(std::move(entries));
}

void RowStore::tell(std::vector<Message>& notes) const {
  for (const auto& [reason, found] : skipped.by_reason) {
    const bool several = found.count > 1;
    notes.emplace_back(fmt::format("skipped {}{} {}, {}which {}", table_.row_word,
                                   several ? "s" : "", table_.describe(found, false),
                                   several ? "each of " : "", reason));
  }
  for (const auto& [slot, feature] : text_features_) {
    if (feature.unseen.count == 0) continue;
    notes.emplace_back(fmt::format("{} has categories that training did not have: {}",
                                   table_.describe(plan_.slots[slot].column),
                                   table_.describe(feature.unseen)));
  }
}

}  // namespace twinplane
