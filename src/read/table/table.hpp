#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compute/context.hpp"
#include "compute/message.hpp"
#include "data/cell_codes.hpp"
#include "read/table/chunk.hpp"
#include "read/text/numbers.hpp"
#include "twinplane/files.hpp"

namespace twinplane {

/// How sure it is that a column's 1.234 has a decimal point.
enum class Clarity : std::uint8_t {
  shown,     ///< By an option, by the format, or by other numbers.
  assumed,   ///< Nothing shows it, and nothing speaks against it.
  doubtful,  ///< The file may have decimal commas, so 1.185 beside 990 may be a thousand and more.
  disputed   ///< The delimiter suggests so, but training had decimal commas.
};

/// What the file, and then the options, say about a column.
struct TableColumn {
  NumberStyle style{Mark::point};
  Clarity clarity = Clarity::shown;
  bool number = false;  ///< Declared so by the file, as are the next three.
  bool text = false;
  bool unused = false;
  std::vector<std::string> values{};  ///< All that it may hold.
  bool wanted = false;                ///< It is a feature, whatever it looks like.
  bool verbatim = false;              ///< Each spelling is a category or a class, even NA.
  bool set_aside = false;             ///< It is neither a feature nor the label.

  bool doubts_points() const { return clarity >= Clarity::doubtful; }
};

/// The rows of a file in any format. A format finds the columns and implements `scan`; the rules
/// for labels, ids, numbers and missing values are the same for all.
class Table {
 public:
  enum class Storage : std::uint8_t {
    dense,
    sparse,   ///< Its rows leave out zeros.
    numbered  ///< Its one column is the label, and the features are entries with an index.
  };

  Table(Context& call, std::string name, const ReadOptions& given)
      : context(call), options(given), file(std::move(name)), missing(given.missing) {}
  virtual ~Table() = default;

  /// Visits all rows, some chunks at a time. The first visit gets one chunk.
  virtual void scan(std::string_view stage, const Selection& selection,
                    const ChunkVisitor& visit) = 0;
  void for_each_chunk(std::string_view stage, const Selection& selection, const auto& visit) {
    scan(stage, selection, [&](std::span<Chunk> chunks) {
      std::ranges::for_each(chunks, visit);
      return true;
    });
  }

  void set_width(Index count) { columns.resize(width = filled_width = count); }
  /// Makes it `numbered`.
  void number_entries();

  bool is_dense() const { return storage == Storage::dense; }
  bool is_numbered() const { return storage == Storage::numbered; }
  std::string name_of(Index column) const { return names.empty() ? "" : names[column]; }
  /// Such as "column 3 ('ash')".
  std::string describe(Index column) const;
  /// Such as "'1O' on line 7 and 2 more", or without the texts "7 and 2 more".
  std::string describe(const Strays& strays, bool with_texts = true) const;
  /// Such as "wine.csv, line 7".
  std::string place(Index line) const { return fmt::format("{}, {} {}", file, row_word, line); }
  /// The column with this name or this number from 1; -1 if there is none.
  Index find(std::string_view column) const;
  /// The same, but throws `OptionError`, naming `option_name`.
  Index find(std::string_view column, std::string_view option_name) const;
  /// The same for several, and for ranges such as 2-5.
  std::vector<Index> find_all(std::span<const std::string> given,
                              std::string_view option_name) const;
  /// Throws `OptionError` if the table is `numbered`.
  void require_columns_for(std::string_view option_name) const;
  /// Throws `DataError`, naming the cells and ending in `otherwise`. `source` is where the column's
  /// unit is known from.
  [[noreturn]] void refuse_strays(Index column, const Strays& strays, const Message& otherwise = {},
                                  std::string_view source = "the rest of the column") const;

  Context& context;
  const ReadOptions options;
  std::string file;
  std::string format;
  std::string row_word = "line";
  Storage storage = Storage::dense;
  bool is_frame = false;  ///< It has no label and, for a model, just that model's columns.
  Index width = 0;
  Index filled_width = 0;  ///< Without the blank columns at the right.
  Index label = -1;        ///< This and the next, if the file says which column it is.
  Index weight = -1;
  Index stated_features = -1;      ///< If numbered entries are known to be so many, from 0.
  std::vector<std::string> names;  ///< Empty if there is no header.
  std::vector<TableColumn> columns;
  Mark usual_mark = Mark::unknown;  ///< Of files with this delimiter.
  MissingValues missing;
  double estimated_rows = 0;
  double estimated_entries = 0;
  std::vector<Message> notes;
};

/// A table that is in memory, and so has exactly `estimated_rows`.
class HeldTable : public Table {
 public:
  using Table::Table;
  void scan(std::string_view stage, const Selection& selection, const ChunkVisitor& visit) override;

 private:
  /// Writes the `wanted` columns of `count` rows from `first` on, for which `writer` has room.
  virtual void fill(ChunkWriter& writer, std::span<const Index> wanted, Index first,
                    Index count) const = 0;
};

/// Whether this name says that a column holds the labels.
inline bool is_label_name(std::string_view name) {
  return is_among(fold(name), {"class", "label", "target"});
}

/// An option with the number of a column as its value.
inline OptionMention column_option(std::string_view name, Index column) {
  return option(name, std::to_string(column + 1));
}

}  // namespace twinplane
