#include "data/labels.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "compute/message.hpp"
#include "data/spelling.hpp"
#include "twinplane/text.hpp"

namespace twinplane {
namespace {

/// The nearest double and what it leaves over, because two long ids can round to one double.
using Number = std::pair<double, std::int64_t>;

template <class Whole>
std::optional<Number> whole_label(std::string_view text) {
  Whole whole = 0;
  const char* end = text.data() + text.size();
  const auto read = std::from_chars(text.data(), end, whole);
  if (read.ec != std::errc() || read.ptr != end) return std::nullopt;
  // The low bits are split off, so that both parts convert exactly.
  const Whole low = whole % 2048;
  const auto high = static_cast<double>(whole - low);
  const double nearest = high + static_cast<double>(low);
  return Number{nearest, static_cast<std::int64_t>(low) - std::llround(nearest - high)};
}

std::optional<Number> label_number(std::string_view text) {
  if (const auto whole = whole_label<std::int64_t>(text)) return whole;
  if (const auto whole = whole_label<std::uint64_t>(text)) return whole;
  const auto number = parse_number(text);
  if (!number || !std::isfinite(*number)) return std::nullopt;
  return Number{*number, 0};
}

bool is_whole(const Number& number) {
  return std::pair(std::abs(number.first), number.second) < Number{0x1p63, 0} &&
         number.first == std::floor(number.first);
}

/// Gives each distinct label a code in order of appearance, then sorts.
template <class T>
Labels collect(std::span<const T> labels, const auto& spell) {
  std::map<T, int> known;
  std::vector<std::string> spellings;
  std::vector<int> codes(labels.size());
  for (std::size_t row = 0; row < labels.size(); ++row) {
    const auto [entry, is_new] = known.try_emplace(labels[row], static_cast<int>(known.size()));
    if (is_new) spellings.push_back(spell(labels[row]));
    codes[row] = entry->second;
  }
  return make_labels(spellings, std::move(codes));
}

/// Renumbers the codes by the order of their keys; equal keys become one class, spelt as the first.
template <class Key>
Labels sort_by(const std::vector<Key>& keys, std::span<const std::string> spellings,
               std::vector<int> codes, LabelKind kind) {
  std::map<Key, int> positions;  // Of the first spelling, and then of the class.
  for (std::size_t at = 0; at < keys.size(); ++at) positions.try_emplace(keys[at], at);
  Labels labels{{}, kind, std::move(codes)};
  for (auto& [key, position] : positions)
    labels.classes.push_back(spellings[std::exchange(position, labels.classes.size())]);
  std::vector<int> sorted;
  for (const Key& key : keys) sorted.push_back(positions[key]);
  for (int& code : labels.codes) code = code < 0 ? code : sorted[code];
  return labels;
}

}  // namespace

bool same_label(std::string_view a, std::string_view b) {
  if (a == b) return true;
  const auto number = label_number(a);
  return number && number == label_number(b);
}

std::optional<int> find_class(std::span<const std::string> classes, std::string_view label) {
  auto found = std::ranges::find(classes, label);
  if (found == classes.end()) {
    found =
        std::ranges::find_if(classes, [&](const auto& name) { return same_label(name, label); });
  }
  if (found == classes.end()) return std::nullopt;
  return static_cast<int>(found - classes.begin());
}

std::optional<int> match_class(std::span<const std::string> classes, std::string_view label) {
  if (const auto found = find_class(classes, label)) return found;
  const int folded = CategoryCodes(classes).find(label);
  return folded < 0 ? std::nullopt : std::optional(folded);
}

Labels make_text_labels(std::span<const std::string> spellings, std::vector<int> codes) {
  const std::vector<std::string_view> texts(spellings.begin(), spellings.end());
  return sort_by(texts, spellings, std::move(codes), LabelKind::text);
}

Labels make_labels(std::span<const std::string> spellings, std::vector<int> codes) {
  std::vector<Number> numbers;
  for (const std::string& spelling : spellings) {
    const auto number = label_number(spelling);
    if (!number) return make_text_labels(spellings, std::move(codes));
    numbers.push_back(*number);
  }
  const bool whole = std::ranges::all_of(numbers, is_whole);
  return sort_by(numbers, spellings, std::move(codes),
                 whole ? LabelKind::integer : LabelKind::real);
}

Labels make_labels(std::span<const int> labels) {
  return collect(labels, [](int label) { return std::to_string(label); });
}

Labels make_labels(std::span<const double> labels) {
  const auto bad = std::ranges::find_if(labels, [](double label) { return !std::isfinite(label); });
  if (bad != labels.end()) {
    throw DataError(fmt::format("the label of row {} is {}; give it a class or remove the row",
                                bad - labels.begin() + 1, *bad));
  }
  return collect(labels, format_number);
}

Labels make_labels(std::span<const std::string> labels) {
  return collect(labels, [](const std::string& label) { return label; });
}

void require_plausible_classes(Index classes, Index rows) {
  if (classes <= kMaxClasses) return;
  throw DataError(message(
      "the labels of {} rows take {} different values, and a model has at most {} classes; is this "
      "the label column? To predict a number, use {}",
      rows, classes, kMaxClasses, option("method", "svr")));
}

}  // namespace twinplane
