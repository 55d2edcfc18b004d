#include "data/cell_codes.hpp"

#include <cmath>

#include "twinplane/text.hpp"

namespace twinplane {

MissingValues::MissingValues(std::span<const std::string> more) {
  for (const std::string& word : more) {
    words_.emplace_back(trim(word));
    if (const auto number = parse_number(words_.back())) numbers_.push_back(*number);
  }
}

double CellCodes::of_text(std::string_view text) const {
  if (const int code = categories_.find_exactly(text); code >= 0) return code;
  const auto number = parse_number(text);
  if (missing_.contains(text) || (number && missing_.contains(*number))) return std::nan("");
  return categories_.find(text);
}

double CellCodes::of_number(double number) const {
  if (std::isnan(number) || missing_.contains(number)) return std::nan("");
  return is_text_ ? categories_.find(format_number(number)) : number;
}

}  // namespace twinplane
