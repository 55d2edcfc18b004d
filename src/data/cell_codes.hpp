#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/spelling.hpp"

// What a cell stands for: a missing value, a category or a number.
namespace twinplane {

/// The spellings of a missing value.
class MissingValues {
 public:
  explicit MissingValues(std::span<const std::string> more = {});

  /// Makes a spelling, such as NA, a value like any other.
  void except(std::string_view word) { std::erase(words_, word); }

  bool contains(std::string_view text) const {
    return std::ranges::find(words_, text) != words_.end();
  }
  bool contains(double number) const { return std::ranges::count(numbers_, number) > 0; }
  const std::vector<std::string>& words() const { return words_; }
  bool has_numbers() const { return !numbers_.empty(); }

 private:
  std::vector<std::string> words_{"",    "?",   "NA",  "NaN",  "#N/A", "nan",  "NAN",   "-nan",
                                  "N/A", "n/a", "#NV", "NULL", "null", "<NA>", "<null>"};
  std::vector<double> numbers_;
};

/// The cells of one column, as a `Dataset` holds them: NaN if missing, else a number or the
/// position of a category, which is -1 for text that is none of them.
class CellCodes {
 public:
  /// A column of numbers has no `categories`. `missing` must outlive this.
  CellCodes(std::span<const std::string> categories, const MissingValues& missing)
      : categories_(categories), is_text_(!categories.empty()), missing_(missing) {}

  double of_text(std::string_view text) const;
  double of_number(double number) const;

 private:
  CategoryCodes categories_;
  bool is_text_;
  const MissingValues& missing_;
};

}  // namespace twinplane
