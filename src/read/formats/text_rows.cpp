#include "read/formats/text_rows.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include "compute/rows.hpp"
#include "read/text/regular_rows.hpp"

namespace twinplane {
namespace {

bool starts_as_number(std::string_view row) { return row[0] >= '-' && row[0] <= '9'; }

// Regular rows are read in batches: their plain numbers together, and the rest column by column.
struct BatchPlan : ChunkPlan {
  static constexpr Index kCells = 1024;

  BatchPlan(const LineTable& lines, const Selection& chosen)
      : ChunkPlan(lines, chosen),
        decimals(lines.width),
        rows(std::max<Index>(1, kCells / lines.width)),
        numbers_start_data(std::ranges::none_of(lines.header_lines, starts_as_number)) {
    std::vector<Index> number_columns;
    for (const Index column : wanted) {
      const Destination& to = destinations[column];
      const char mark = to.kept || to.dictionary >= 0 ? '\0' : plain_mark(column);
      if (mark != lines.syntax.delimiter) decimals[column] = mark;
      if (decimal == 0) decimal = decimals[column];
      const bool is_plain = decimal != 0 && decimals[column] == decimal;
      (is_plain                         ? number_columns
       : to.dictionary >= 0 && !to.kept ? text_columns
                                        : other_columns)
          .push_back(column);
    }
    for (Index row = 0; row < rows; ++row) {
      for (const Index column : number_columns) {
        number_cells.push_back(static_cast<std::int32_t>(row * table.width + column));
        number_slots.push_back(
            static_cast<std::int32_t>(row * slots.size() + destinations[column].slot));
      }
    }
    numbers_fill_slots = std::ranges::equal(number_slots, index_range(0, rows * std::ssize(slots)));
  }

  // The mark of the numbers that need no second look; 0 if all do.
  char plain_mark(Index column) const {
    const NumberStyle& style = table.columns[column].style;
    if (style.unit == "%" || table.missing.has_numbers()) return 0;
    if (table.columns[column].doubts_points()) return style.mark == Mark::either ? ',' : 0;
    return style.mark == Mark::comma ? ',' : '.';
  }

  std::vector<char> decimals;  // By column: its `plain_mark`.
  Index rows;
  bool numbers_start_data;                 // And not a header that may be repeated.
  char decimal = 0;                        // Of the numbers that are read together.
  std::vector<std::int32_t> number_cells;  // Among the cells of a batch.
  std::vector<std::int32_t> number_slots;  // The same among its slots.
  bool numbers_fill_slots = false;         // Whether those are all its slots, in order.
  std::vector<Index> text_columns;
  std::vector<Index> other_columns;
};

// The codes of the short texts that were last seen. Categories have lengths that cannot be
// predicted, so a hash table's branches on them would make a table of words 1.5 times slower.
class RecentTexts {
 public:
  // Sixteen bytes may be read from the start of `text`.
  [[gnu::always_inline]] int add(Dictionary& texts, std::string_view text, Index line) {
    if (text.size() >= sizeof(Key)) return texts.add(text, line);
    static constexpr std::array<std::uint64_t, 4> kOnesThenZeros{~0ULL, ~0ULL, 0, 0};
    Key key;
    Key mask;
    std::memcpy(key.data(), text.data(), sizeof key);
    std::memcpy(mask.data(),
                reinterpret_cast<const char*>(&kOnesThenZeros) + sizeof key - text.size(),
                sizeof mask);
    // Text has no zero bytes, so the rest tells its length.
    key = {key[0] & mask[0], key[1] & mask[1]};
    const std::uint64_t hash =
        (key[0] + reinterpret_cast<std::uintptr_t>(&texts)) * 0x9e3779b97f4a7c15U +
        key[1] * 0xc2b2ae3d27d4eb4fU;
    Place& place = places_[hash >> (64 - kBits)];
    if (place.texts == &texts && place.key[0] == key[0] && place.key[1] == key[1]) {
      texts.count(place.code);
    } else {
      place = {key, &texts, texts.add(text, line)};
    }
    return place.code;
  }

 private:
  using Key = std::array<std::uint64_t, 2>;
  struct Place {
    Key key{};
    const Dictionary* texts = nullptr;
    int code = 0;
  };
  static constexpr unsigned kBits = 10;

  std::vector<Place> places_{std::size_t{1} << kBits};
};

class RowParser {
 public:
  RowParser(const LineTable& table, const BatchPlan& plan, const TextBlock& block, Chunk& chunk)
      : table_(table),
        plan_(plan),
        chunk_(chunk),
        writer_(plan, chunk),
        cursor_(block.text, table.syntax),
        last_row_(block.is_last && !table.syntax.arff ? table.last_row(block.text, plan)
                                                      : cursor_.end()),
        line_(block.first_line),
        regular_{table.syntax, table.width, plan.decimal, block.text.data()} {}

  void parse() {
    // Where regular rows are scarce, fewer are looked for.
    for (Index wanted = plan_.rows; !cursor_.done();) {
      const Index taken = table_.is_dense() ? take_regular_rows(wanted) : 0;
      if (taken < wanted && !cursor_.done()) take_any_row();
      wanted = std::clamp<Index>(2 * taken, 1, plan_.rows);
    }
    chunk_.cells.resize(chunk_.rows * slots());
  }

 private:
  Index slots() const { return std::ssize(plan_.slots); }

  Index take_regular_rows(Index wanted) {
    const Index width = table_.width;
    const Index found = regular_.split(cursor_.rest(), wanted);
    Index rows = 0;
    while (rows < found && is_plainly_data(rows * width)) ++rows;
    if (rows == 0) return 0;
    const Index first = chunk_.rows;
    writer_.add_rows(line_, rows);
    chunk_.cells.resize(chunk_.cells.size() + RegularRows::kSpare);
    writer_.go_to_row(first);
    for (const Index column : plan_.text_columns) take_texts(column, first, rows);
    take_numbers(rows);
    const auto take_apart = [&](Index cell) {
      writer_.go_to_row(first + cell / width);
      cursor_.move_to(regular_.start_of(cell));
      take_cell(cell % width);
    };
    for (const Index at : regular_.left_out) take_apart(plan_.number_cells[at]);
    for (const Index column : plan_.other_columns) {
      for (Index row = 0; row < rows; ++row) take_apart(row * width + column);
    }
    cursor_.move_to(regular_.start_of(rows * width));
    line_ += rows;
    return rows;
  }

  void take_numbers(Index rows) {
    const auto cells =
        std::span(plan_.number_cells).first(plan_.number_cells.size() / plan_.rows * rows);
    double* const row = writer_.cells();
    if (plan_.numbers_fill_slots) return regular_.read_numbers(cells, row);
    scratch_.resize(cells.size() + RegularRows::kSpare);
    regular_.read_numbers(cells, scratch_.data());
    for (std::size_t at = 0; at < cells.size(); ++at) row[plan_.number_slots[at]] = scratch_[at];
  }

  void take_texts(Index column, Index first, Index rows) {
    const Destination& to = plan_.destinations[column];
    Dictionary& texts = chunk_.dictionaries[to.dictionary];
    const auto code = [&](auto* codes, Index stride) {
      for (Index row = 0; row < rows; ++row) {
        codes[row * stride] =
            recent_.add(texts, trim(regular_.text_of(row * table_.width + column)), line_ + row);
      }
    };
    to.slot < 0 ? code(&chunk_.codes[to.dictionary][first], 1)
                : code(writer_.cells() + to.slot, slots());
  }

  // Of a regular row. Only one whose last cell is empty can be a title.
  [[gnu::always_inline]] bool is_plainly_data(Index cell) const {
    const std::string_view rest(regular_.start_of(cell), cursor_.end());
    const std::string_view last = regular_.text_of(cell + table_.filled_width - 1);
    if (!last.empty() && !is_blank(last.back())) {
      if (starts_as_number(rest) && plan_.numbers_start_data) return true;
      return !may_start_comment(rest) && !table_.repeats_header(rest) && rest.data() < last_row_;
    }
    return !CellCursor(rest, table_.syntax).row_is_empty() && rest.data() < last_row_ &&
           table_.other_kind(rest, false, plan_, chunk_) == nullptr;
  }

  void take_any_row() {
    const std::string_view rest = cursor_.rest();
    if (cursor_.row_is_empty()) {
      if (!trim(rest.substr(0, rest.find('\n'))).empty() || rest.starts_with('\t'))
        chunk_.skipped.empty_at_end.add({"", 1, line_});
      cursor_.skip_line();
    } else if (const char* kind =
                   table_.other_kind(rest, rest.data() >= last_row_, plan_, chunk_)) {
      if (!rest.starts_with('`')) chunk_.skipped.by_reason[kind].add({"", 1, line_});
      cursor_.skip_line();
    } else if (table_.syntax.arff && *cursor_.cell_start() == '%') {
      cursor_.skip_line();
    } else {
      writer_.add_rows(line_);
      table_.syntax.arff && *cursor_.cell_start() == '{' ? parse_sparse_row() : parse_row();
      if (!table_.is_dense()) writer_.end_entries();
    }
    line_ += 1 + cursor_.take_quoted_lines();
  }

  void parse_row() {
    std::string_view row = cursor_.rest();
    Index cells = 0;
    bool more = true;
    for (; more && cells < table_.width; more = cursor_.next()) take_cell(cells++);
    // Blank cells at the right may be there or not.
    bool too_long = false;
    for (; more; more = cursor_.next(), ++cells) {
      const std::string_view cell = cursor_.cell();
      too_long = too_long || !(cell.empty() ||
                               (table_.syntax.arff && cells == table_.width && take_weight(cell)));
    }
    if (cursor_.broken()) writer_.fail("a quote is never closed");
    if (too_long || cells < table_.filled_width) {
      writer_.fail(fmt::format("the row has {} where the table has {}: {}; {}",
                               counted(cells, "cell"), table_.filled_width, excerpt(take_line(row)),
                               too_long ? "put quotes around a cell that holds the delimiter"
                                        : "complete the row, or remove it"));
    }
    for (; cells < table_.width; ++cells) writer_.put(cells, "");
  }

  void take_cell(Index column) {
    if (const char decimal = plan_.decimals[column]; decimal != 0) {
      double& number = writer_.cells()[plan_.destinations[column].slot];
      const char* const stop = scan_number(cursor_.cell_start(), cursor_.end(), decimal, number);
      if (stop != nullptr && cursor_.end_cell_at(stop)) return;
    }
    writer_.put(column, cursor_.cell());
  }

  // ARFF writes a row's weight after it, as in {2}.
  bool take_weight(std::string_view cell) {
    if (!cell.starts_with('{') || !cell.ends_with('}')) return false;
    const auto weight = read_number(trim(cell.substr(1, cell.size() - 2)), {Mark::point});
    if (!(weight >= 0))
      writer_.fail(fmt::format("the weight {} must be a number, 0 or more", excerpt(cell)));
    chunk_.weights.resize(chunk_.rows, 1);
    chunk_.weights.back() = *weight;
    return true;
  }

  // {index value, index value}. A cell that is left out is 0, or the first declared value.
  void parse_sparse_row() {
    std::string_view rest = cursor_.rest();
    const std::string_view line = take_line(rest);
    cursor_.skip_line();
    const std::size_t close = find_unquoted(line, '}');
    if (close == std::string_view::npos) writer_.fail("the row does not end with }");
    std::string_view after = line.substr(close + 1);
    after = trim(after.substr(0, after.find('%')));
    if (!after.empty() && !take_weight(trim(after.substr(after.starts_with(',') ? 1 : 0)))) {
      writer_.fail("there is more after the row's }");
    }
    auto wanted = plan_.wanted.begin();
    const auto fill_up_to = [&](Index end) {
      for (; wanted != plan_.wanted.end() && *wanted <= end; ++wanted) {
        if (*wanted == end) continue;
        const std::vector<std::string>& values = table_.columns[*wanted].values;
        values.empty() ? writer_.put(*wanted, 0.0) : writer_.put(*wanted, values[0]);
      }
    };
    const std::string pairs = std::string(line.substr(1, close - 1)) + '\n';
    CellCursor cursor(pairs, {',', true});
    Index last = -1;
    for (bool more = !cursor.row_is_empty(); more; more = cursor.next()) {
      Index column = -1;
      const char* value = std::from_chars(cursor.cell_start(), cursor.end(), column).ptr;
      if (column <= std::exchange(last, column) || column >= table_.width) {
        writer_.fail(
            fmt::format("each entry needs an index from 0 to {}, in rising order, but here is {}",
                        table_.width - 1, excerpt(cursor.cell())));
      }
      fill_up_to(column);
      cursor.move_to(value);
      writer_.put(column, cursor.cell());
      if (cursor.broken()) writer_.fail("a quote is never closed");
    }
    fill_up_to(table_.width);
  }

  const LineTable& table_;
  const BatchPlan& plan_;
  Chunk& chunk_;
  ChunkWriter writer_;
  CellCursor cursor_;
  const char* last_row_;
  Index line_;
  RegularRows regular_;
  RecentTexts recent_;
  Buffer<double> scratch_;
};

}  // namespace

void LineTable::start_at(std::size_t offset) {
  rows_offset_ = offset;
  const std::string_view rows = text.head().substr(offset);
  const double parts =
      (text.heads() * text.head().size() - offset) / std::max<double>(1, rows.size());
  estimated_rows = parts * count_lines(rows);
  if (!is_dense()) estimated_entries = estimated_rows + parts * std::ranges::count(rows, ',');
}

void LineTable::scan(std::string_view stage, const Selection& selection,
                     const ChunkVisitor& visit) {
  constexpr Index kCellsPerBlock = Index{1} << 17U;
  RowExtent extent{.offset = rows_offset_};
  if (!syntax.arff) extent.delimiter = syntax.delimiter;
  // A short sparse row still fills every slot.
  if (!is_dense()) extent.block_lines = kCellsPerBlock / (std::ssize(selection.slots) + 1) + 1;
  const BatchPlan plan(*this, selection);
  const auto parse = [&](const TextBlock& block, Chunk& chunk) {
    RowParser(*this, plan, block, chunk).parse();
  };
  text.scan(context, stage, extent, parse, visit);
}

}  // namespace twinplane
