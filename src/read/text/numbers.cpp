#include "read/text/numbers.hpp"

#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "data/spelling.hpp"
#include "twinplane/text.hpp"

namespace twinplane {
namespace {

constexpr std::size_t kLongestNumber = 400;
// Other letters before a number make a code, such as A11 or "Room 12".
constexpr std::array<std::string_view, 31> kCurrencies{
    "$",    "€",    "£",    "¥",    "￥",   "₹",    "₩",    "₽",    "₺",    "₱",    "₦",
    "R$",   "US$",  "A$",   "C$",   "HK$",  "USD ", "EUR ", "GBP ", "JPY ", "CNY ", "RMB ",
    "INR ", "CHF ", "CAD ", "AUD ", "BRL ", "Rs.",  "Rs ",  "Rp ",  "kr "};

bool strip_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text = trim(text.substr(prefix.size()));
  return true;
}

bool strip_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text = trim(text.substr(0, text.size() - suffix.size()));
  return true;
}

// Returns whether the sign is a minus.
bool strip_sign(std::string_view& text) {
  if (text.ends_with(')') && strip_prefix(text, "(")) return strip_suffix(text, ")");
  if (strip_prefix(text, "-") || strip_prefix(text, "−")) return true;
  if (strip_prefix(text, "+") || text.size() < 2) return false;
  // The dash in the price 5,- and in the grade 2A- is no minus.
  const char before = text.end()[-2];
  return before != '.' && before != ',' && !is_letter(before) && strip_suffix(text, "-");
}

std::size_t leading_digits(std::string_view text) {
  return std::min(text.size(), text.find_first_not_of(kDigits));
}

// The length of the thousands separator that starts `text`, or 0.
std::size_t separator_length(std::string_view text, char decimal) {
  const std::array<std::string_view, 6> separators{
      decimal == '.' ? "," : ".", " ", "'", "\u00A0", "\u202F", "’"};
  for (const std::string_view separator : separators) {
    if (text.starts_with(separator)) return separator.size();
  }
  return 0;
}

std::optional<double> read_unsigned(std::string_view text, char decimal) {
  std::string plain(text.substr(0, leading_digits(text)));
  text.remove_prefix(plain.size());
  if (!plain.empty() && plain.size() <= 3 && plain[0] != '0') {
    while (const std::size_t length = separator_length(text, decimal)) {
      const std::size_t digits = leading_digits(text.substr(length));
      // India groups by twos, but for the last three: 1,23,456.
      const bool by_two = digits == 2 && text[0] == ',' && text.substr(3).starts_with(',');
      if (digits != 3 && !by_two) break;
      plain += text.substr(length, digits);
      text.remove_prefix(length + digits);
    }
  }
  if (text.starts_with(decimal)) {
    if (decimal == ',' && leading_digits(text.substr(1)) == 0) return std::nullopt;
    plain += '.';
    text.remove_prefix(1);
  }
  if (plain.empty() || text.find('.') != std::string_view::npos) return std::nullopt;
  return parse_number(plain += text);
}

std::string_view currency_before(std::string_view text) {
  if (text.empty() || leading_digits(text.substr(0, 1)) > 0) return {};
  for (const std::string_view currency : kCurrencies) {
    if (text[0] == currency[0] && text.starts_with(currency)) return currency;
  }
  return {};
}

// Where the unit after a number starts. The power in m2 or cm3 belongs to the unit.
std::size_t end_of_number(std::string_view text) {
  if (text.size() > 2 && (text.back() == '2' || text.back() == '3')) {
    const char before = text.end()[-2];
    if (before >= 'f' && before <= 'z') text.remove_suffix(1);
  }
  const std::size_t end = text.find_last_of(kDigits) + 1;
  return end > 0 && end < text.size() && (text[end] == '.' || text[end] == ')') ? end + 1 : end;
}

// Text taken apart as if it were a number.
struct Quantity {
  std::string digits;
  std::string unit;
  bool negative = false;

  explicit Quantity(std::string_view text) {
    std::string narrow;
    if (text.find('\xEF') != std::string_view::npos) text = narrow = narrowed(text);
    // Exports wrap a number so that a spreadsheet leaves it alone.
    if (text.ends_with('"') && strip_prefix(text, "=\"")) strip_suffix(text, "\"");
    if (strip_prefix(text, "'")) strip_suffix(text, "'");
    negative = strip_sign(text);
    const std::string_view currency = currency_before(text);
    strip_prefix(text, currency);
    unit = trim(currency);
    // Accountants write a dash for nothing.
    if (text.empty() && !unit.empty() && std::exchange(negative, false)) text = "0";
    const std::size_t end = end_of_number(text);
    unit += trim(text.substr(end));
    text = text.substr(0, end);
    negative = negative || strip_sign(text);
    digits = text;
    // Fortran's exponent.
    for (const std::string_view exponent : {"D+", "D-", "d+", "d-"}) {
      if (const std::size_t at = digits.find(exponent); at != std::string::npos) digits[at] = 'e';
    }
  }

  std::optional<double> value(char decimal) const {
    const auto number = read_unsigned(digits, decimal);
    if (!number || !std::isfinite(*number)) return std::nullopt;
    return (negative ? -*number : *number) / (unit == "%" ? 100 : 1);
  }

  std::optional<double> value(Mark mark) const {
    const auto by_point = value('.');
    if (by_point && mark == Mark::point) return by_point;
    const auto by_comma = value(',');
    if (!by_point || !by_comma) return by_point ? by_point : by_comma;
    if (mark == Mark::comma) return by_comma;
    if (digits.find(',') == std::string::npos) return by_point;
    return mark == Mark::either ? by_comma : std::nullopt;
  }
};

// Spares most words the taking apart.
bool may_be_number(std::string_view text) {
  if (text.empty() || text.size() > kLongestNumber) return false;
  return !is_letter(text[0]) || !currency_before(text).empty();
}

bool unit_fits(std::string_view unit, double number, const NumberStyle& style) {
  if (unit == style.unit) return true;
  if (!style.unit_is_known) return unit.empty() || is_unit_sign(unit);
  if (!unit.empty()) return unit == "%" && style.unit.empty() && style.proportions;
  // Among percentages, 15 may be 15% or 1500%.
  return style.unit != "%" || number == 0 || (style.proportions && std::abs(number) <= 1);
}

}  // namespace

std::optional<double> read_number(std::string_view text, const NumberStyle& style) {
  if (!may_be_number(text)) return std::nullopt;
  if (const auto plain = style.mark == Mark::comma ? std::nullopt : parse_number(text)) {
    return std::isfinite(*plain) && unit_fits({}, *plain, style) ? plain : std::nullopt;
  }
  const Quantity quantity(text);
  const auto number = quantity.value(style.mark);
  return number && unit_fits(quantity.unit, *number, style) ? number : std::nullopt;
}

const char* scan_number(const char* at, const char* end, char decimal, double& number) {
  const auto result = fast_float::from_chars_advanced(
      at, end, number, fast_float::parse_options(fast_float::chars_format::general, decimal));
  return result.ec == std::errc() && std::isfinite(number) ? result.ptr : nullptr;
}

bool is_ambiguous_number(std::string_view text, NumberStyle style) {
  style.mark = Mark::point;
  const auto by_point = read_number(text, style);
  style.mark = Mark::comma;
  const auto by_comma = read_number(text, style);
  return by_point && by_comma && *by_point != *by_comma;
}

std::optional<std::string> unit_of(std::string_view text) {
  if (!may_be_number(text)) return std::nullopt;
  const Quantity quantity(text);
  return quantity.value(Mark::either) ? std::optional(quantity.unit) : std::nullopt;
}

bool is_unit_sign(std::string_view unit) {
  return unit == "%" || std::ranges::find(kCurrencies, unit, trim) != kCurrencies.end();
}

bool holds_fraction(std::string_view text) {
  constexpr std::size_t kLongestRest = 12;
  const std::size_t first = text.find_first_of(kDigits);
  const std::size_t end = end_of_number(text);
  // A letter right before the digits makes a code, such as E11.9.
  if (first >= end || (first > 0 && is_letter(text[first - 1]))) return false;
  const auto number = Quantity(text.substr(first, end - first)).value(Mark::either);
  return number && *number != std::floor(*number) && text.size() - (end - first) <= kLongestRest;
}

std::string unit_conflict(std::string_view text, const NumberStyle& style,
                          std::string_view source) {
  const Quantity quantity(text);
  const std::string& unit = quantity.unit;
  const auto number = quantity.value(Mark::either);
  if (!number || unit_fits(unit, *number, style)) return {};
  if (unit.empty()) {
    return fmt::format("{} has no %, but {} has percentages; write it as a percentage too",
                       excerpt(text), source);
  }
  if (style.unit.empty() && !is_unit_sign(unit)) return {};
  return fmt::format(
      "{} is in {}, but {} has {}; units are not converted, so write all the numbers alike",
      excerpt(text), excerpt(unit), source,
      style.unit.empty() ? "plain numbers" : "numbers in " + excerpt(style.unit));
}

void StyleEvidence::add(std::string_view cell) {
  if (cell.empty()) return;
  ++cells_;
  if (!may_be_number(cell)) return;
  if (parse_number(cell) && (point_ || cell.find('.') == std::string_view::npos)) return;
  const Quantity quantity(cell);
  const bool by_point = quantity.value('.').has_value();
  const bool by_comma = quantity.value(',').has_value();
  if (!quantity.unit.empty() && (by_point || by_comma)) ++units_[quantity.unit];
  point_ = point_ || (by_point && !by_comma);
  comma_ = comma_ || (by_comma && !by_point);
}

void StyleEvidence::add_marks(const StyleEvidence& other) {
  point_ = point_ || other.point_;
  comma_ = comma_ || other.comma_;
}

Mark StyleEvidence::mark(Mark otherwise) const {
  if (point_ == comma_) return point_ ? Mark::unknown : otherwise;
  return point_ ? Mark::point : Mark::comma;
}

std::string StyleEvidence::unit() const {
  std::string commonest;
  int most = 0;
  for (const auto& [unit, count] : units_) {
    if (count > most && (2 * count > cells_ || is_unit_sign(unit))) {
      commonest = unit;
      most = count;
    }
  }
  return commonest;
}

}  // namespace twinplane
