#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

// When two spellings are the same text.
namespace twinplane {

namespace detail {
std::string_view trim_spaces(std::string_view text);
}

/// Without spaces at either end, be they no-break or full-width ones.
inline std::string_view trim(std::string_view text) {
  const auto is_visible = [](char character) { return character > ' ' && character < '\x7F'; };
  const bool plain = text.empty() || (is_visible(text.front()) && is_visible(text.back()));
  return plain ? text : detail::trim_spaces(text);
}

inline bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// Text with its full-width letters, digits and signs as plain ones.
std::string narrowed(std::string_view text);

/// Text with its accents in Unicode's composed form, which looks the same.
std::string composed(std::string_view text);

/// A label without a final full stop, which some data sets write after each row.
inline std::string_view without_full_stop(std::string_view label) {
  return label.size() > 1 && label.ends_with('.') ? label.substr(0, label.size() - 1) : label;
}

/// A user's text for a message: in quotes, cut short, and with no control characters.
std::string excerpt(std::string_view text);

/// What is left of text when case, width, spaces, the encoding of accents and the spelling of a
/// number do not count.
std::string fold(std::string_view text);

/// The same, and a final full stop does not count either.
inline std::string loose_key(std::string_view text) { return fold(without_full_stop(text)); }

/// Finds text in a list: as it stands, or else by its `loose_key`, if only one entry has that.
class CategoryCodes {
 public:
  explicit CategoryCodes(std::span<const std::string> categories);
  /// -1 if absent.
  int find(std::string_view text) const;
  int find_exactly(std::string_view text) const;

 private:
  std::unordered_map<std::string, int> exact_;
  std::unordered_map<std::string, int> folded_;
};

}  // namespace twinplane
