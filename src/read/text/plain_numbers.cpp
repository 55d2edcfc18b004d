#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>

#include "compute/simd_targets.hpp"
#include "read/text/regular_rows.hpp"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "read/text/plain_numbers.cpp"
#include <hwy/foreach_target.h>
// Highway's main header must follow foreach_target.h.
#include <hwy/highway.h>

// Each 64-bit lane holds one cell, as up to three words that are counted back from its end. The
// same instructions serve every cell, wherever its sign and its decimal mark are, so no branch is
// mispredicted.
HWY_BEFORE_NAMESPACE();
namespace twinplane::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

#if HWY_TARGET == HWY_SCALAR

void read_plain(RegularRows& rows, std::span<const std::int32_t> cells, double* /*numbers*/) {
  for (Index at = 0; at < std::ssize(cells); ++at) rows.left_out.push_back(at);
}

#else

constexpr hn::ScalableTag<std::uint64_t> kWords;
constexpr hn::ScalableTag<std::int64_t> kSigned;
constexpr hn::ScalableTag<double> kDoubles;
constexpr hn::ScalableTag<std::uint8_t> kBytes;
using Word = hn::Vec<decltype(kWords)>;
using Real = hn::Vec<decltype(kDoubles)>;
using Flags = hn::Mask<decltype(kWords)>;

HWY_INLINE Word all(std::uint64_t bits) { return hn::Set(kWords, bits); }
HWY_INLINE Word each_byte(std::uint8_t byte) { return hn::BitCast(kWords, hn::Set(kBytes, byte)); }
HWY_INLINE Flags is_zero(Word word) { return word == hn::Zero(kWords); }
HWY_INLINE Flags less(Word a, Word b) {
  return hn::RebindMask(kWords, hn::BitCast(kSigned, a) < hn::BitCast(kSigned, b));
}

// Zero unless a byte is above 9.
HWY_INLINE Word non_digits(Word digits) {
  return hn::BitCast(kWords, hn::SaturatedSub(hn::BitCast(kBytes, digits), hn::Set(kBytes, 9)));
}

// The number that eight digits spell, first digit in the lowest byte: by pairs, fours and eights.
HWY_INLINE Real spell(Word digits) {
  const hn::ScalableTag<std::uint16_t> d16;
  const hn::ScalableTag<std::uint32_t> d32;
  const auto pairs = hn::ShiftRight<8>(hn::BitCast(d16, digits) * hn::Set(d16, 10 * 256 + 1));
  const auto fours = hn::ShiftRight<16>(hn::BitCast(d32, pairs) * hn::Set(d32, 100 * 65536 + 1));
  const Word whole =
      hn::MulEven(fours, hn::Set(d32, 10000)) + hn::ShiftRight<32>(hn::BitCast(kWords, fours));
  const Real magic = hn::Set(kDoubles, 0x1p52);
  return hn::BitCast(kDoubles, hn::Or(whole, hn::BitCast(kWords, magic))) - magic;
}

// Exact up to 10^22.
template <int kBits>
HWY_INLINE Real power_of_ten(Word exponent) {
  Real power = hn::Set(kDoubles, 1);
  double factor = 10;
#pragma GCC unroll 5
  for (int bit = 0; bit < kBits; ++bit) {
    const auto has_bit = hn::RebindMask(kDoubles, hn::TestBit(exponent, all(1U << bit)));
    power = hn::IfThenElse(has_bit, power * hn::Set(kDoubles, factor), power);
    factor *= factor;
  }
  return power;
}

// (high · 10^8 + low) / power. Past 2^53 the digits need two doubles, and the quotient a correction
// by the remainder; where that cannot decide the rounding, the result is NaN.
HWY_INLINE Real divide(Real high, Real low, Real power) {
  const Real shift = hn::Set(kDoubles, 1e8);
  const Real sum = hn::MulAdd(high, shift, low);
  const Real quotient = sum / power;
  const auto exact = sum < hn::Set(kDoubles, 0x1p53);
  if (hn::AllTrue(kDoubles, exact)) return quotient;
  Real corrected = hn::Set(kDoubles, kNaN);
  if (HWY_NATIVE_FMA) {
    const Real lost = hn::MulSub(high, shift, sum) + low;
    const Real step = (hn::NegMulAdd(quotient, power, sum) + lost) / power;
    const Real over = hn::MulAdd(step, hn::Set(kDoubles, 1 + 0x1p-30), quotient);
    const Real under = hn::MulAdd(step, hn::Set(kDoubles, 1 - 0x1p-30), quotient);
    const auto sure = hn::And(over == under, high < hn::Set(kDoubles, 1e12));
    corrected = hn::IfThenElse(sure, over, corrected);
  }
  return hn::IfThenElse(exact, quotient, corrected);
}

template <int kCount>
struct Cells {
  std::array<Word, kCount + 1> words;  // From the end. Digits are their values. The last is zero.
  Word length;
  Word places;  // The power of ten to divide by.

  // Such as e-05, as C and Python write it.
  HWY_INLINE void take_exponent() {
    const Word tail = hn::ShiftRight<32>(words[0]);
    const Word mark = hn::Or(hn::Xor(hn::And(tail, all(0xFFFF)), all(0x3030)), all(' '));
    const Flags negative = mark == all('e' + 256 * '-');
    const Flags positive = mark == all('e' + 256 * '+');
    const Word digits = hn::ShiftRight<16>(tail);
    const Flags found = hn::And(hn::Or(negative, positive), is_zero(non_digits(digits)));
    if (hn::AllFalse(kWords, found)) return;
    const Word tens = hn::And(digits, all(0xFF));
    const Word size = hn::ShiftLeft<3>(tens) + hn::ShiftLeft<1>(tens) + hn::ShiftRight<8>(digits);
    places = hn::IfThenElseZero(found, hn::IfThenElse(negative, size, places - size));
    length -= hn::IfThenElseZero(found, all(4));
#pragma GCC unroll 3
    for (int k = 0; k < kCount; ++k) {
      const Word shifted = hn::Or(hn::ShiftLeft<32>(words[k]), hn::ShiftRight<32>(words[k + 1]));
      words[k] = hn::IfThenElse(found, shifted, words[k]);
    }
  }

  // What lies before the cell becomes leading zeros.
  HWY_INLINE void clear_before_start() {
#pragma GCC unroll 3
    for (int k = 0; k < kCount; ++k) {
      const Word outside = all(8 * k + 8) - length;
      const Word inside = all(~0ULL) << hn::And(hn::ShiftLeft<3>(outside), all(63));
      const Word kept = hn::IfThenElseZero(less(outside, all(8)), hn::And(words[k], inside));
      words[k] = hn::IfThenElse(less(outside, all(0)), words[k], kept);
    }
  }

  // Moves the digits before the decimal mark over it. A second mark stays, as no digit.
  HWY_INLINE Flags remove_mark(char decimal) {
    Word passed = hn::Zero(kWords);
    Word after = hn::Zero(kWords);
#pragma GCC unroll 3
    for (int k = 0; k < kCount; ++k) {
      const auto is_mark = hn::BitCast(kBytes, words[k]) == hn::Set(kBytes, decimal ^ '0');
      const Word marks =
          hn::And(hn::BitCast(kWords, hn::VecFromMask(kBytes, is_mark)), each_byte(0x80));
      const Flags none = is_zero(marks);
      const Word moved = hn::Or(passed, hn::IfThenZeroElse(none, hn::Xor(marks, marks - all(1))));
      const Word shifted = hn::Or(hn::ShiftLeft<8>(words[k]), hn::ShiftRight<56>(words[k + 1]));
      words[k] = hn::Or(hn::And(moved, shifted), hn::AndNot(moved, words[k]));
      after += hn::AndNot(moved, each_byte(1));
      passed = hn::IfThenElse(none, passed, all(~0ULL));
    }
    places += hn::And(passed, hn::SumsOf8(hn::BitCast(kBytes, after)));
    return hn::MaskFromVec(passed);
  }

  HWY_INLINE Real number(char decimal) {
    const Flags fits = less(length, all(8 * kCount + 1));
    if (kCount > 1) take_exponent();
    clear_before_start();
    const Flags has_mark = remove_mark(decimal);
    Word faults = hn::Zero(kWords);
#pragma GCC unroll 3
    for (int k = 0; k < kCount; ++k) faults = hn::Or(faults, non_digits(words[k]));
    Flags valid = hn::And(fits, is_zero(faults));
    valid = hn::And(valid, less(hn::IfThenElseZero(has_mark, all(1)), length));
    Real value = spell(words[0]);
    if constexpr (kCount == 1) {
      if (!hn::AllFalse(kWords, has_mark)) value = value / power_of_ten<3>(places);
    } else {
      Real high = spell(words[1]);
      if constexpr (kCount == 3) high = hn::MulAdd(spell(words[2]), hn::Set(kDoubles, 1e8), high);
      valid = hn::And(valid, hn::And(less(all(~0ULL), places), less(places, all(23))));
      value = divide(high, value, power_of_ten<5>(places));
    }
    return hn::IfThenElse(hn::RebindMask(kDoubles, valid), value, hn::Set(kDoubles, kNaN));
  }
};

constexpr Index kBatch = 64;

// Reads up to `kBatch` cells, and sets a bit of `others` for each that is no plain number. False if
// a cell is longer than the words.
template <int kCount>
bool read_batch(const RegularRows& rows, std::span<const std::int32_t> cells, double* numbers,
                std::uint64_t& others) {
  // Plain loads and stores beat a gather on most processors.
  HWY_ALIGN std::uint64_t staged[kCount][kBatch];
  HWY_ALIGN std::int32_t lengths[kBatch];
  HWY_ALIGN std::int32_t signs[kBatch];
  const std::int32_t* const ends = rows.ends.data();
  const char* const text = rows.text;
  const auto stage = [&](Index i, Index cell) {
    const std::int32_t before = ends[cell];
    const std::int32_t end = ends[cell + 1];
#pragma GCC unroll 3
    for (int k = 0; k < kCount; ++k) std::memcpy(&staged[k][i], text + end - 8 * (k + 1), 8);
    lengths[i] = end - before;
    signs[i] = static_cast<unsigned char>(text[before + 1]);
  };
  const Index count = std::ssize(cells);
  const auto lanes = static_cast<Index>(hn::Lanes(kWords));
#pragma GCC unroll 4
  for (Index i = 0; i < count; ++i) stage(i, cells[i]);
  for (Index i = count; i % lanes != 0; ++i) stage(i, cells.back());

  const hn::Rebind<std::int32_t, decltype(kSigned)> narrow;
  const auto widen = [&](const std::int32_t* values) HWY_ATTR {
    return hn::BitCast(kWords, hn::PromoteTo(kSigned, hn::Load(narrow, values)));
  };
  Flags too_long = hn::FirstN(kWords, 0);
  others = 0;
  for (Index i = 0; i < count; i += lanes) {
    const Flags negative = widen(signs + i) == all('-');
    Cells<kCount> batch;
    batch.length = widen(lengths + i) - hn::IfThenElse(negative, all(2), all(1));
    too_long = hn::Or(too_long, less(all(8 * kCount), batch.length));
#pragma GCC unroll 3
    for (int k = 0; k < kCount; ++k) {
      batch.words[k] = hn::Xor(hn::Load(kWords, &staged[k][i]), each_byte('0'));
    }
    batch.words[kCount] = batch.places = hn::Zero(kWords);
    const Real sign = hn::BitCast(kDoubles, hn::IfThenElseZero(negative, all(1ULL << 63U)));
    const Real number = hn::Or(batch.number(rows.decimal), sign);
    hn::StoreU(number, kDoubles, numbers + i);
    std::uint8_t bits[8] = {};
    hn::StoreMaskBits(kDoubles, hn::IsNaN(number), bits);
    others |= std::uint64_t{bits[0]} << i;
  }
  others &= ~0ULL >> (kBatch - count);
  return hn::AllFalse(kWords, too_long);
}

void read_plain(RegularRows& rows, std::span<const std::int32_t> cells, double* numbers) {
  constexpr std::array kReaders{read_batch<1>, read_batch<2>, read_batch<3>};
  constexpr Index kReach = 8 * kReaders.size();  // Of the words, back from a cell's end.
  Index first = 0;
  while (first < std::ssize(cells) && rows.start_of(cells[first] + 1) - rows.block <= kReach)
    rows.left_out.push_back(first++);
  for (; first < std::ssize(cells); first += kBatch) {
    const auto batch = cells.subspan(first, std::min(kBatch, std::ssize(cells) - first));
    std::uint64_t others = 0;
    while (!kReaders[rows.words - 1](rows, batch, numbers + first, others) &&
           rows.words < std::ssize(kReaders)) {
      ++rows.words;
    }
    for (; others != 0; others &= others - 1)
      rows.left_out.push_back(first + std::countr_zero(others));
  }
}

#endif

}  // namespace twinplane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twinplane {

HWY_EXPORT(read_plain);

void RegularRows::read_numbers(std::span<const std::int32_t> cells, double* numbers) {
  left_out.clear();
  HWY_DYNAMIC_DISPATCH(read_plain)(*this, cells, numbers);
}

}  // namespace twinplane
#endif
