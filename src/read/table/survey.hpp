#pragma once

#include <cmath>
#include <memory>
#include <vector>

#include "data/column_stats.hpp"
#include "read/table/row_store.hpp"

// How a table's columns become features and labels. What would train a model on the wrong ones
// throws `DataError`.
namespace twinplane {

/// A label may be spelt in several ways, such as 1 and 1.0. Past this, reading need not go on.
inline constexpr Index kMaxLabelSpellings = 4 * kMaxClasses;

/// The classes that the cells of a label column spell.
struct ClassList {
  ClassList() = default;
  /// Given `verbatim` classes, all labels stay as they are spelt, and none of those is missing.
  ClassList(const Table& table, Index column, const Dictionary& cells,
            std::span<const std::string> verbatim = {});

  Index size() const { return std::ssize(rows); }

  Labels labels{};  ///< Its codes are those of the dictionary's entries; -1 for a blank one.
  std::vector<Index> rows;
  Cell blanks;  ///< The cells that name no class, with the first of them.
};

/// The extent of some numbers.
struct NumberSpread {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  bool fractions = false;

  void add(double number);
  /// Whether, with so many other cells, the column is one of numbers that has faults, and not one
  /// of categories.
  bool has_stray_cells(Index numbers, Index others) const;
};

/// What the order and extent of a slot's numbers show.
struct ColumnProfile {
  NumberSpread spread;  ///< Of the first chunk, those with strays, and all while it may be an id.
  bool may_be_id = true;
  Index rises = 0;  ///< Counted while it may be an id.
  double last = NAN;
  bool overflowed = false;  ///< Its texts passed the limits.
};

/// A pass over a whole training table, which finds what each column holds and checks the labels.
struct Survey {
  /// What the pass does besides.
  enum class Extra : std::uint8_t { nothing, keep_rows, measure };

  Survey(Table& source, Extra extra);

  /// Of each slot, after `measure`. Those of a text slot mean nothing.
  DataStats statistics() const;

  Table& table;
  Selection selection;
  std::vector<Index> features;   ///< Slots.
  std::vector<Index> entries;    ///< The columns of a sparse table that are features with no slot.
  Index label = -1;              ///< Of classes or targets. Novelty detection may have none.
  bool label_is_chosen = false;  ///< By the user or the file, and not by default.
  std::unique_ptr<RowStore> found;
  std::vector<ColumnProfile> profiles;  ///< One a slot.
  ClassList classes;
  std::vector<Message> notes;

 private:
  void choose_columns();
  bool read_once(Extra extra);
  void profile(const Chunk& chunk, bool is_first);
  void check_categories();
  /// Gives columns with stray cells their unit, or turns them to text. Returns whether any changed.
  bool revise_columns(bool is_whole_file);
  void measure(std::span<const Chunk> chunks);
  [[noreturn]] void refuse_target() const;

  std::vector<RunningStats> measured_;  // Chunks are dealt to these in turn.
  Index first_gap_ = 0;                 // The line of the first missing target.
};

/// Unless the label is chosen, it stops if another column is as likely as the last. For novelty
/// detection it sets aside all that would tell the answer.
void choose_label(Survey& survey);
/// Sets the classes.
void check_classes(Survey& survey);

/// Whether its place or its name makes a column the one for ids.
bool is_likely_id(const Table& table, Index column);
/// What else to do with a feature that is no column of numbers.
Message text_advice(Index column);
/// Drops the empty columns and ids, and finds the categories of the rest, with notes.
Recipe settle_features(Survey& survey);

/// Finds the columns of a model with this `schema` and so many `features`. What it takes for
/// granted goes to the table's notes.
Recipe match_features(Table& table, const Schema& schema, Index features);

}  // namespace twinplane
