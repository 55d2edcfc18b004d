#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "twinplane/matrix.hpp"

namespace twinplane {

/// Builds CSV text, to be handed to an `OutputFile` whole or piece by piece.
class CsvWriter {
 public:
  /// Unless `raw`, text that a spreadsheet would run as a formula gets an apostrophe before it.
  explicit CsvWriter(bool raw = false) : raw_(raw) {}

  void text(std::string_view cell);
  /// With every digit. NaN is an empty cell.
  void number(double cell);
  void end_row();

  /// The rows since the last call.
  std::string take() { return std::exchange(text_, {}); }
  /// Tells the user about the apostrophes; empty if there were none.
  std::string note() const;

 private:
  void start_cell();

  bool raw_;
  std::string text_;
  Index cells_in_row_ = 0;
  Index guarded_ = 0;
};

}  // namespace twinplane
