#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "read/table/table.hpp"
#include "twinplane/dataset.hpp"

namespace twinplane {

/// Which cells of a table make the rows of a `Dataset`.
struct Recipe {
  Schema schema{};
  Index features = 0;
  Selection selection{};
  /// The column, or the index, of each feature. Empty for entries that count from `first_index`.
  std::vector<Index> columns{};
  Index first_index = 0;
};

/// The chunks of a pass, joined into one. It has no `lines`.
class RowStore : public Chunk {
 public:
  /// Which rows it holds. What they show is counted in any case.
  enum class Keep : std::uint8_t { none, batch, all };

  /// With `limits_texts`, the dictionary of a slot stops growing once it is past the limits.
  RowStore(Table& table, const Selection& selection, bool limits_texts);

  /// Throws `DataError` unless each row has a weight of 0 or more, if their slot is read.
  void append(std::span<Chunk> chunks, Keep keep);
  /// At the first point that is in doubt it reads the whole of such columns, and throws `DataError`
  /// if they leave one ambiguous.
  void require_clear_points(std::span<const Chunk> chunks);
  /// Gives `data` a view of the features, and all else that the rows have. Its labels are codes of
  /// the dictionary.
  void deal_out(const Recipe& recipe, Dataset& data);
  /// Takes over what such a view shows.
  std::shared_ptr<const void> release_features();
  /// Empties the dictionaries, so that they do not grow from batch to batch.
  void forget_texts();
  /// Adds a note for each kind of skipped row, and for each column with unseen categories.
  void tell(std::vector<Message>& notes) const;

  std::vector<double> column(Index slot) const;

  Index left_out = 0;  ///< The entries that were dealt out, and belong to no feature.

 private:
  struct TextFeature {
    CellCodes categories;
    std::vector<double> codes{};  // Of the entries of its dictionary.
    Strays unseen{};
  };

  void check_weights(const Chunk& chunk) const;
  void add_counts(const Chunk& chunk);
  void make_room(Chunk& chunk, Keep keep);
  void code_categories(const Recipe& recipe);
  void pick_entries(const Recipe& recipe);

  Table& table_;
  ChunkPlan plan_;
  Index slots_;
  bool limits_texts_;
  std::map<Index, TextFeature> text_features_;  // By slot.
};

}  // namespace twinplane
