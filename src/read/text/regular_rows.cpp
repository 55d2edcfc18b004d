#include "read/text/regular_rows.hpp"

#include <algorithm>
#include <bit>

#include "compute/simd_targets.hpp"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "read/text/regular_rows.cpp"
#include <hwy/foreach_target.h>
// Highway's main header must follow foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace twinplane::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Bits = std::uint64_t;  // One for each byte of a step.
constexpr int kStep = 64;

HWY_INLINE Bits where(const char* text, char wanted) {
  Bits found = 0;
  const hn::CappedTag<std::uint8_t, kStep> d;
#pragma GCC unroll 4
  for (std::size_t at = 0; at < kStep; at += hn::Lanes(d)) {
    const auto bytes = hn::LoadU(d, reinterpret_cast<const std::uint8_t*>(text) + at);
    Bits bits = 0;
    hn::StoreMaskBits(d, bytes == hn::Set(d, wanted), reinterpret_cast<std::uint8_t*>(&bits));
    found |= bits << at;
  }
  return found;
}

HWY_INLINE Bits before_first(Bits bits) { return (bits - 1) & ~bits; }

struct Marks {
  Bits row_ends;
  Bits cell_ends;
  Bits cell_starts = 0;
  Bits stray_quotes = 0;  // They open no cell, so the count of quotes says nothing from there on.
  Bits irregular = 0;
};

// A byte is inside quotes if an odd number of them come before it.
class Marker {
 public:
  explicit Marker(char delimiter) : delimiter_(delimiter) {}

  HWY_INLINE Marks step(const char* text) {
    const Bits line_ends = where(text, '\n');
    const Bits quotes = where(text, '"');
    Marks marks{line_ends, line_ends | where(text, delimiter_)};
    if ((quotes | inside_ | after_closing_) != 0) {
      Bits inside = quotes;
#pragma GCC unroll 6
      for (int shift = 1; shift < kStep; shift *= 2) inside ^= inside << shift;
      inside ^= inside_;
      inside_ = 0 - (inside >> 63U);
      marks.row_ends &= ~inside;
      marks.cell_ends &= ~inside;
      const Bits closing = quotes & ~inside;
      const Bits after_closing = closing << 1U | after_closing_;
      after_closing_ = closing >> 63U;
      marks.stray_quotes = quotes & inside & ~(marks.cell_ends << 1U | after_end_ | after_closing);
      marks.irregular =
          marks.stray_quotes | (after_closing & ~marks.cell_ends) | (line_ends & inside);
    }
    marks.cell_starts = marks.cell_ends << 1U | after_end_;
    after_end_ = marks.cell_ends >> 63U;
    return marks;
  }

 private:
  char delimiter_;
  // What the last step passes on.
  Bits inside_ = 0;
  Bits after_closing_ = 0;
  Bits after_end_ = 1;
};

HWY_INLINE Bits irregular_bytes(const char* text, Syntax syntax, const Marks& marks) {
  Bits bytes = marks.irregular;
  if (syntax.delimiter == ' ') bytes |= (marks.cell_starts & marks.cell_ends) | where(text, '\t');
  if (syntax.arff) {
    for (const char special : {'\'', '\\', '%', '{'}) bytes |= where(text, special);
  }
  return bytes;
}

Index split_rows(std::string_view text, Syntax syntax, Index width, Index rows,
                 std::int32_t* ends) {
  Marker marker(syntax.delimiter);
  ends[0] = -1;
  Index cells = 0;
  Index lines = 0;
  Bits irregular = 0;
  for (std::int32_t at = 0; at < std::ssize(text) && cells < rows * width && irregular == 0;
       at += kStep) {
    const Marks marks = marker.step(&text[at]);
    irregular = irregular_bytes(&text[at], syntax, marks);
    Bits found = marks.cell_ends & before_first(irregular);
    std::int32_t* out = ends + 1 + cells;
    cells += std::popcount(found);
    lines += std::popcount(found & marks.row_ends);
    // Writing too many is cheaper than guessing how many there are.
    do {
#pragma GCC unroll 8
      for (int i = 0; i < 8; ++i, found &= found - 1) *out++ = at + std::countr_zero(found);
    } while (found != 0);
  }

  const auto ends_line = [&](Index cell) { return text[ends[cell + 1]] == '\n'; };
  rows = std::min(rows, cells / width);
  Index regular = 0;
  while (regular < rows && ends_line(regular * width + width - 1)) ++regular;
  for (Index cell = regular * width; cell < cells; ++cell) lines -= ends_line(cell) ? 1 : 0;
  // Short lines can add up to a row's width.
  for (Index cell = 0; lines > regular; ++cell) {
    if (ends_line(cell) && cell % width != width - 1) return cell / width;
  }
  return regular;
}

std::size_t find_last_row_end(std::string_view text, char delimiter) {
  Marker marker(delimiter);
  std::size_t end = 0;
  for (std::size_t at = 0; at + kStep <= text.size(); at += kStep) {
    const Marks marks = marker.step(&text[at]);
    if (marks.stray_quotes != 0) break;
    end = marks.row_ends != 0 ? at + std::bit_width(marks.row_ends) : end;
  }
  return end;
}

}  // namespace twinplane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twinplane {

HWY_EXPORT(split_rows);
HWY_EXPORT(find_last_row_end);

Index RegularRows::split(std::string_view rest, Index rows) {
  constexpr Index kSpareEnds = 80;  // More than one step can write.
  text = rest.data();
  ends.resize(rows * width + kSpareEnds);
  return HWY_DYNAMIC_DISPATCH(split_rows)(rest, syntax, width, rows, ends.data());
}

std::size_t skip_quoted_rows(std::string_view text, char delimiter) {
  return HWY_DYNAMIC_DISPATCH(find_last_row_end)(text, delimiter);
}

}  // namespace twinplane
#endif
