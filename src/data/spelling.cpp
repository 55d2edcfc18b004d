#include "data/spelling.hpp"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>
#include <memory>

#include "twinplane/text.hpp"

namespace twinplane {
namespace {

// Bytes that are no UTF-8 stay as they are.
std::string normalised(std::string_view text, int more_options) {
  utf8proc_uint8_t* bytes = nullptr;
  const auto length =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &bytes,
                   static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | more_options));
  const std::unique_ptr<void, void (*)(void*)> owner(bytes, std::free);
  return length < 0 ? std::string(text) : std::string(bytes, bytes + length);
}

}  // namespace

std::string_view detail::trim_spaces(std::string_view text) {
  constexpr std::array<std::string_view, 6> kSpaces{" ", "\t", "\n", "\u00A0", "\u3000", "\uFEFF"};
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : kSpaces) {
      while (text.starts_with(space)) text.remove_prefix(space.size());
      while (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::string narrowed(std::string_view text) { return normalised(text, UTF8PROC_COMPAT); }

std::string composed(std::string_view text) { return normalised(text, 0); }

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  std::string shown = "'";
  for (const char character : text) {
    const auto byte = static_cast<unsigned char>(character);
    if (shown.size() > kLongest && !continues_character(character)) return shown + "…'";
    shown += byte < ' ' || byte == 0x7F ? fmt::format("\\x{:02x}", byte) : std::string{character};
  }
  return shown + "'";
}

std::string fold(std::string_view text) {
  // Longer runs of digits are codes that a double would confuse.
  constexpr std::size_t kExactDigits = std::numeric_limits<double>::digits10;
  if (text.size() <= kExactDigits || text.find('.') != std::string_view::npos) {
    if (const auto number = parse_number(text)) return format_number(*number);
  }
  std::string folded = normalised(text, UTF8PROC_COMPAT | UTF8PROC_CASEFOLD);
  std::erase_if(folded, [](char character) { return character == ' ' || character == '\t'; });
  return folded;
}

CategoryCodes::CategoryCodes(std::span<const std::string> categories) {
  for (int code = 0; code < std::ssize(categories); ++code) {
    exact_.try_emplace(categories[code], code);
    const auto [entry, is_new] = folded_.try_emplace(loose_key(categories[code]), code);
    if (!is_new) entry->second = -1;
  }
}

int CategoryCodes::find(std::string_view text) const {
  if (const int code = find_exactly(text); code >= 0) return code;
  const auto folded = folded_.find(loose_key(text));
  return folded == folded_.end() ? -1 : folded->second;
}

int CategoryCodes::find_exactly(std::string_view text) const {
  const auto exact = exact_.find(std::string(text));
  return exact == exact_.end() ? -1 : exact->second;
}

}  // namespace twinplane
