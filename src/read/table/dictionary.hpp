#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "data/spelling.hpp"
#include "read/limits.hpp"
#include "twinplane/text.hpp"

namespace twinplane {

/// The cells that have one text.
struct Cell {
  std::string text{};
  Index count = 0;
  Index line = 0;  ///< Of the first.
};

/// The distinct texts of a column, numbered in the order in which they first occur. Texts that
/// differ only in how their accents are encoded look the same, and so are one.
class Dictionary {
 public:
  /// Counts `text`, and returns its number.
  int add(std::string_view text, Index line, Index count = 1) {
    const auto known = codes_.find(text);
    const int code = known != codes_.end() ? known->second : insert(text, line);
    entries_[code].count += count;
    return code;
  }
  /// Counts a text whose number is known.
  void count(int code) { ++entries_[code].count; }
  /// Counts all texts of `other`, and returns the number here of each.
  std::vector<int> add(const Dictionary& other) {
    std::vector<int> codes;
    for (const Cell& entry : other.entries_)
      codes.push_back(add(entry.text, entry.line, entry.count));
    return codes;
  }

  std::span<const Cell> entries() const { return entries_; }
  Index size() const { return std::ssize(entries_); }
  bool is_past_limits() const { return size() > kMaxCategories || bytes_ > kMaxCategoryBytes; }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  int insert(std::string_view text, Index line) {
    int code = static_cast<int>(size());
    if (std::ranges::any_of(text, continues_character)) {
      const auto [first, is_new] = accented_.try_emplace(composed(text), code);
      code = first->second;
      if (!is_new) entries_[code].text = first->first;
    }
    if (code == size()) entries_.push_back({std::string(text), 0, line});
    bytes_ += text.size();
    return codes_[std::string(text)] = code;
  }

  std::vector<Cell> entries_;
  std::unordered_map<std::string, int, Hash, std::equal_to<>> codes_;
  std::unordered_map<std::string, int> accented_;  // By composed text.
  std::size_t bytes_ = 0;
};

}  // namespace twinplane
