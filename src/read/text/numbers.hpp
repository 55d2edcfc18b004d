#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "twinplane/dataset.hpp"

// Numbers as people and spreadsheets write them: 1,234.5 or 1.234,5 or (12) or $5 or 7% or 3 kg.
namespace twinplane {

inline constexpr std::string_view kDigits = "0123456789";

inline bool is_letter(char byte) { return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z'; }

/// The finite number that trimmed `text` spells, if its unit fits `style`.
std::optional<double> read_number(std::string_view text, const NumberStyle& style);

/// Reads a plain finite number at `at`, and returns its end, or null.
const char* scan_number(const char* at, const char* end, char decimal, double& number);

/// Whether `text` would be a number under either decimal mark, but not the same one.
bool is_ambiguous_number(std::string_view text, NumberStyle style);

/// The unit of a number, empty for a plain one; nothing if `text` is no number in any unit.
std::optional<std::string> unit_of(std::string_view text);

/// Whether a unit is a currency or %, which unlike a word cannot be a slip of the hand.
bool is_unit_sign(std::string_view unit);

/// Whether `text` is a number with a fraction, and a little else, such as "ca. 1.5" or "1.2M".
bool holds_fraction(std::string_view text);

/// How the unit of `text` is at odds with those in `source`, which has `style`; empty if it is not.
std::string unit_conflict(std::string_view text, const NumberStyle& style, std::string_view source);

/// What some cells show of how their numbers are written.
class StyleEvidence {
 public:
  void add(std::string_view cell);
  void add_marks(const StyleEvidence& other);
  /// `otherwise` if no cell shows the mark.
  Mark mark(Mark otherwise) const;
  /// The unit that most cells have, or else the commonest sign, if any.
  std::string unit() const;

 private:
  bool point_ = false;
  bool comma_ = false;
  std::map<std::string, int> units_;
  int cells_ = 0;
};

}  // namespace twinplane
