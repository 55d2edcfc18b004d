#pragma once

#include <array>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "read/table/dictionary.hpp"

namespace twinplane {

class Table;

/// The first two dictionaries of a chunk. Those of text slots follow.
inline constexpr int kLabels = 0;
inline constexpr int kGroups = 1;

/// A column to read into each row, as numbers or as the codes of a dictionary.
struct Slot {
  Index column = 0;
  int dictionary = -1;

  bool is_text() const { return dictionary >= 0; }
};

/// The columns that a pass reads. Of a sparse table it also gets all other numbers, as entries.
struct Selection {
  std::vector<Slot> slots{};
  int dictionaries = kGroups + 1;
  Index label = -1;  ///< This column and the next, if any, are read as text, apart from the slots.
  Index groups = -1;
  Index target = -1;  ///< This and the next, if any, are positions in `slots`.
  Index weight = -1;
  std::vector<Index> kept{};  ///< Columns whose cells are also wanted as they stand.

  Index add_slot(Index column, bool text = false) {
    slots.push_back({column, text ? dictionaries++ : -1});
    return std::ssize(slots) - 1;
  }
};

/// Cells that a message may have to name, such as the words in a column of numbers.
struct Strays {
  static constexpr std::size_t kMostShown = 4;

  Index count = 0;
  std::vector<Cell> first{};

  void add(const Cell& cell) {
    count += cell.count;
    if (first.size() < kMostShown) first.push_back(cell);
  }
  void add(const Strays& later) {
    const Index both = count + later.count;
    for (const Cell& cell : later.first) add(cell);
    count = both;
  }
};

/// The rows that were no data.
struct SkippedRows {
  static constexpr std::string_view kEmpty = "has no values";

  std::map<std::string_view, Strays> by_reason;
  Strays empty_at_end;  ///< Rows of nothing but delimiters count only once data follows them.

  void meet_data() {
    if (empty_at_end.count > 0) by_reason[kEmpty].add(std::exchange(empty_at_end, {}));
  }
};

/// Some consecutive rows of a table.
struct Chunk {
  Index rows = 0;
  /// Rows × slots: a number, NaN for a missing or stray one, or a code in the slot's dictionary.
  Buffer<double> cells;
  SparseMatrix entries;  ///< Of a sparse table. The width is one more than the highest column.
  std::array<std::vector<int>, kGroups + 1> codes;  ///< Of each row's label and group, if read.
  std::vector<Index> lines;                         ///< Of each row.
  std::vector<double> weights;  ///< Where the format has its own, up to the last row with one.
  std::vector<std::string> kept;

  // What the rows have shown.
  std::vector<Dictionary> dictionaries;  ///< They hold missing cells too.
  std::vector<Index> missing;            ///< Of each numeric slot.
  std::map<Index, Strays> strays;        ///< By slot.
  SkippedRows skipped;
  bool uses_zero = false;  ///< As the column of an entry.
  bool has_doubtful_points = false;

  /// Keeps what the rows have shown, and their memory.
  void clear_rows();
  void reset(const Selection& selection);
};

/// Returns whether to go on.
using ChunkVisitor = std::function<bool(std::span<Chunk>)>;

/// Where the cells of one column go. Labels and groups have a dictionary, and no slot.
struct Destination {
  int slot = -1;
  int dictionary = -1;
  bool kept = false;
};

/// What a pass does with each column of a table.
struct ChunkPlan : Selection {
  ChunkPlan(const Table& source, const Selection& selection);

  const Table& table;
  std::vector<Destination> destinations;  ///< One a column.
  std::vector<Index> wanted;              ///< The columns that have one, in order.
};

/// Fills a chunk cell by cell. Every format writes through it, so all share the rules for cells.
class ChunkWriter {
 public:
  ChunkWriter(const ChunkPlan& plan, Chunk& chunk) : plan_(plan), chunk_(chunk) {
    chunk.reset(plan);
  }

  /// Makes room for rows on the lines from `line` on, and goes to the first.
  void add_rows(Index line, Index count = 1);
  void go_to_row(Index row) {
    row_ = row;
    cells_ = chunk_.cells.data() + row * plan_.slots.size();
  }
  /// The slots of this row, and of those after it.
  double* cells() const { return cells_; }

  void put(Index column, std::string_view cell);
  void put(Index column, double number);
  /// Of a sparse table, whose rows are filled in order: an entry of this row, and its end.
  void put_entry(Index column, double number) {
    chunk_.entries.columns.push_back(static_cast<std::int32_t>(column));
    chunk_.entries.values.push_back(number);
  }
  void end_entries();
  /// Throws `DataError`, naming this row.
  [[noreturn]] void fail(std::string_view problem) const;

 private:
  void put_number(Index column, Index slot, std::string_view cell);

  const ChunkPlan& plan_;
  Chunk& chunk_;
  Index row_ = 0;
  double* cells_ = nullptr;
};

}  // namespace twinplane
