#include "kernels/tile_ops.hpp"

#include <algorithm>
#include <tuple>

#include "compute/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/tile_ops.cpp"
#include <hwy/foreach_target.h>
// Only after foreach_target.h.
#include <hwy/highway.h>

#include "kernels/formulas-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace twinplane::HWY_NAMESPACE {
namespace {

using linalg::BasicBlock;

template <class T>
constexpr Index kStep = hn::MaxLanes(Tag<T>());

// With `kTileRows` rows, this many vectors of sums fill the registers.
constexpr int kTileVectors = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 4 : 2;

// Calls `visit(size, first)` for groups of `kSize` below `count`, and then for each one that is
// left. The size is a constant, so that a group can stay in registers.
template <int kSize>
HWY_INLINE void in_groups(Index count, const auto& visit) {
  Index first = 0;
  for (; first + kSize <= count; first += kSize) visit(std::integral_constant<int, kSize>(), first);
  for (; first < count; ++first) visit(std::integral_constant<int, 1>(), first);
}

// Each `finish(i, j, sums)` takes the vectors of a tile's row i from column j on, while they are in
// registers. The last vectors may lie beyond the tile's width.
template <class T>
struct KeepInTile {
  BasicBlock<T> room;

  template <int kVectors>
  HWY_INLINE void operator()(Index i, Index j, Vector<T> (&sums)[kVectors]) const {
    TWINPLANE_UNROLL
    for (int v = 0; v < kVectors; ++v) hn::Store(sums[v], Tag<T>(), &room(i, j) + v * kStep<T>);
  }
};

template <class T>
struct SumDecayed {
  const T* weights;
  T* totals;  // A vector for each row.

  template <int kVectors>
  HWY_INLINE void operator()(Index i, Index j, Vector<T> (&sums)[kVectors]) const {
    const Tag<T> d;
    decay<T>(sums);
    auto total = hn::Load(d, totals + i * kStep<T>);
    TWINPLANE_UNROLL
    for (int v = 0; v < kVectors; ++v, j += kStep<T>)
      total = hn::MulAdd(sums[v], hn::Load(d, weights + j), total);
    hn::Store(total, d, totals + i * kStep<T>);
  }
};

template <class Terms, int kRows, int kVectors, class T>
HWY_INLINE void dense_products(const Tile<T>& tile, Index top, Index left, const auto& finish) {
  const Tag<T> d;
  const T* panel = tile.basis.panel(tile.first + left);
  constexpr bool kPairs = std::is_same_v<Terms, PairedTerms>;
  constexpr Index kWide = PackedBasis<T>::kPanelWidth;
  const T* offsets = tile.basis.offsets(kPairs) + tile.first + left;
  const T* row[kRows];
  Vector<T> sums[kRows][kVectors];
  TWINPLANE_UNROLL
  for (int i = 0; i < kRows; ++i) {
    const Index own = tile.chosen[top + i];
    row[i] = tile.rows.dense(own);
    const auto offset = hn::Set(d, kPairs ? tile.rows.paired_offset(own) : tile.rows.offset(own));
    TWINPLANE_UNROLL
    for (int v = 0; v < kVectors; ++v) sums[i][v] = offset + hn::Load(d, offsets + v * kStep<T>);
  }
  const auto add_slots = [&](Index slot, Index other,
                             auto are_paired) __attribute__((always_inline)) HWY_ATTR {
    Vector<T> basis[kVectors];
    Vector<T> other_basis[kVectors];
    TWINPLANE_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      basis[v] = hn::Load(d, panel + slot * kWide + v * kStep<T>);
      other_basis[v] = hn::Load(d, panel + other * kWide + v * kStep<T>);
    }
    TWINPLANE_UNROLL
    for (int i = 0; i < kRows; ++i) {
      const auto value = hn::Set(d, row[i][slot]);
      TWINPLANE_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        sums[i][v] = are_paired ? PairedTerms::add_pair(value, hn::Set(d, row[i][other]), basis[v],
                                                        other_basis[v], sums[i][v])
                                : Terms::add_dense(value, basis[v], sums[i][v]);
      }
    }
  };
  // With a plain slot for each pair, multipliers and adders have the same work.
  const Index paired = kPairs ? tile.rows.layout().paired() : 0;
  for (Index slot = 0; slot < paired; ++slot) {
    add_slots(slot, slot + paired, std::true_type());
    add_slots(slot + 2 * paired, 0, std::false_type());
  }
  for (Index slot = 3 * paired, end = tile.rows.layout().dense; slot < end; ++slot)
    add_slots(slot, 0, std::false_type());
  TWINPLANE_UNROLL
  for (int i = 0; i < kRows; ++i) finish(top + i, left, sums[i]);
}

// The dense slots of the columns [begin, end), `kWidth` at a time.
template <class Terms, Index kWidth, class T, class Finish>
HWY_NOINLINE void panel_products(const Tile<T>& tile, Index begin, Index end, const Finish finish) {
  constexpr int kOfMany = std::min<Index>(kTileVectors, kWidth / kStep<T>);
  constexpr int kOfOne = std::min<Index>(8, kWidth / kStep<T>);
  const Index height = tile.room.rows;
  constexpr int kRows = std::is_same_v<Terms, PairedTerms> && kOfMany > 1 ? 4 : kTileRows;
  const Index grouped = height - height % kRows;
  for (Index j = begin; j < end && grouped > 0; j += kOfMany * kStep<T>) {
    for (Index i = 0; i < grouped; i += kRows)
      dense_products<Terms, kRows, kOfMany>(tile, i, j, finish);
  }
  for (Index j = begin; j < end; j += kOfOne * kStep<T>) {
    for (Index i = grouped; i < height; ++i) dense_products<Terms, 1, kOfOne>(tile, i, j, finish);
  }
}

// Adds the common entries to the tile's sums, for the columns [begin, end) of one row after
// another, `kWidth` at a time, in one panel or two.
template <class Terms, Index kWidth, class T, class Finish>
HWY_NOINLINE void sparse_products(const Tile<T>& tile, Index begin, Index end,
                                  const Finish finish) {
  const Tag<T> d;
  constexpr int kVectors = std::min<Index>(8, kWidth / kStep<T>);
  constexpr Index kHalf = kVectors / 2 * kStep<T>;
  for (Index j = begin; j < end; j += 2 * kHalf) {
    const T* const left = tile.basis.panel(tile.first + j);
    const T* const right = tile.basis.panel(tile.first + j + kHalf);
    for (Index i = 0; i < tile.room.rows; ++i) {
      Vector<T> sums[kVectors];
      TWINPLANE_UNROLL
      for (int v = 0; v < kVectors; ++v) sums[v] = hn::Load(d, &tile.room(i, j) + v * kStep<T>);
      for (const SparseEntry<T>& entry : tile.rows.common(tile.chosen[i])) {
        const auto value = hn::Set(d, entry.value);
        TWINPLANE_UNROLL
        for (int v = 0; v < kVectors; ++v) {
          const T* slot =
              (2 * v < kVectors ? left : right) + entry.at * PackedBasis<T>::kPanelWidth;
          sums[v] = Terms::add_sparse(value, hn::Load(d, slot + v * kStep<T> % kHalf), sums[v]);
        }
      }
      finish(i, j, sums);
    }
  }
}

template <class Terms, class T>
void add_rare_products(const Tile<T>& tile) {
  const hn::CappedTag<T, 1> one;
  for (Index i = 0; i < tile.room.rows; ++i) {
    for (const auto [slot, value] : tile.rows.rare(tile.chosen[i])) {
      for (const auto& posting : tile.basis.postings(slot)) {
        T* sum = &tile.room(i, posting.at);
        *sum = hn::GetLane(Terms::add_sparse(hn::Set(one, value), hn::LoadU(one, &posting.value),
                                             hn::LoadU(one, sum)));
      }
    }
  }
}

// Sums the two offsets and the pairing's terms.
template <class Terms, class T>
void sum_terms(const Tile<T>& tile, const auto& finish) {
  constexpr Index kWide = PackedBasis<T>::kPanelWidth;
  const FeatureLayout& layout = tile.rows.layout();
  const Index width = tile.room.cols;
  if (layout.dense == layout.size()) {
    const Index wide = (width + kLanes<T>) / kWide * kWide;
    panel_products<Terms, kWide>(tile, 0, wide, finish);
    return panel_products<Terms, kLanes<T>>(tile, wide, width, finish);
  }
  using Sparse = std::conditional_t<std::is_same_v<Terms, PairedTerms>, ProductTerms, Terms>;
  // The end of a row's entries is hard to predict, so each visit covers much.
  const Index all = PackedBasis<T>::in_panels(width);
  const Index in_pairs = all - all % (2 * kWide);
  panel_products<Terms, kWide>(tile, 0, all, KeepInTile<T>{tile.room});
  if (layout.panel < layout.size()) add_rare_products<Sparse>(tile);
  sparse_products<Sparse, 2 * kWide>(tile, 0, in_pairs, finish);
  sparse_products<Sparse, kWide>(tile, in_pairs, all, finish);
}

// AMD's cores with AVX-512 add beside their multipliers, and have the registers for it.
template <class T>
void sum_fused_terms(const Tile<T>& tile, const auto& finish) {
#if HWY_TARGET == HWY_AVX3
  constexpr Index kFewestPairs = 6;
  if (tile.rows.layout().paired() >= kFewestPairs && __builtin_cpu_is("amd"))
    return sum_terms<PairedTerms>(tile, finish);
#endif
  sum_terms<ProductTerms>(tile, finish);
}

template <class T>
void write_values(const Tile<T>& tile, T* const* out, Index first, Index width) {
  const Tag<T> d;
  const Kernel& kernel = tile.rows.layout().kernel;
  const KeepInTile<T> keep{tile.room};
  if (is_fused(kernel)) {
    sum_fused_terms(tile, keep);
  } else {
    with_terms(kernel.row().pairing,
               [&]<class Terms>(Terms) HWY_ATTR { sum_terms<Terms>(tile, keep); });
  }
  // The last vector stays in the tile, since the output may have no room for its padding.
  const Index whole = width - width % kStep<T>;
  with_transform<T>(kernel, [&](const auto& function) HWY_ATTR {
    for (Index i = 0; i < tile.room.rows; ++i) {
      T* const from = &tile.room(i, 0);
      T* const to = out[i] + first;
      for (Index j = 0; j < width; j += kStep<T>)
        hn::StoreU(function(hn::Load(d, from + j)), d, (j < whole ? to : from) + j);
      std::copy(from + whole, from + width, to + whole);
    }
  });
}

template <class T>
void add_fused_sums(const Tile<T>& tile, const T* weights, const linalg::Block& out) {
  const Tag<T> d;
  HWY_ALIGN T totals[kTallestTile * kStep<T>];
  for (Index i = 0; i < out.rows; ++i) hn::Store(hn::Zero(d), d, totals + i * kStep<T>);
  sum_fused_terms(tile, SumDecayed<T>{weights, totals});
  for (Index i = 0; i < out.rows; ++i)
    out(i, 0) += hn::GetLane(hn::SumOfLanes(d, hn::Load(d, totals + i * kStep<T>)));
}

// Writes the sum of each vector's lanes. Each fold adds neighbours, and joins two vectors into one.
template <Index kSpread, int kCount, class T>
HWY_INLINE void sum_lanes(const Vector<T> (&vectors)[kCount], T* sums) {
  const Tag<T> d;
  if constexpr (kSpread == 1) {
    TWINPLANE_UNROLL
    for (int k = 0; k < kCount; ++k) hn::Store(vectors[k], d, sums + k * kStep<T>);
  } else {
#if HWY_TARGET != HWY_SCALAR
    Vector<T> folded[(kCount + 1) / 2];
    TWINPLANE_UNROLL
    for (int k = 0; k < kCount; k += 2) {
      const auto upper = vectors[std::min(k + 1, kCount - 1)];
      folded[k / 2] = hn::ConcatEven(d, upper, vectors[k]) + hn::ConcatOdd(d, upper, vectors[k]);
    }
    sum_lanes<kSpread / 2>(folded, sums);
#endif
  }
}

template <int kRows, int kPlanes, class T>
HWY_INLINE void add_sums(BasicBlock<const T> tile, BasicBlock<const T> weights, const int* columns,
                         linalg::Block out) {
  const Tag<T> d;
  Vector<T> sums[kRows * kPlanes];
  TWINPLANE_UNROLL
  for (auto& sum : sums) sum = hn::Zero(d);
  for (Index j = 0; j < tile.cols; j += kStep<T>) {
    Vector<T> weight[kPlanes];
    TWINPLANE_UNROLL
    for (int p = 0; p < kPlanes; ++p) weight[p] = hn::Load(d, &weights(p, j));
    TWINPLANE_UNROLL
    for (int i = 0; i < kRows; ++i) {
      const auto value = hn::Load(d, &tile(i, j));
      TWINPLANE_UNROLL
      for (int p = 0; p < kPlanes; ++p) {
        sums[i * kPlanes + p] = hn::MulAdd(value, weight[p], sums[i * kPlanes + p]);
      }
    }
  }
  HWY_ALIGN T totals[kRows * kPlanes + kStep<T>];
  sum_lanes<kStep<T>>(sums, totals);
  TWINPLANE_UNROLL
  for (int k = 0; k < kRows * kPlanes; ++k) out(k / kPlanes, columns[k % kPlanes]) += totals[k];
}

template <class T>
void add_weighted_sums(const BasicBlock<const T>& tile, const BasicBlock<const T>& weights,
                       const int* columns, const linalg::Block& out) {
  in_groups<kTileVectors>(weights.rows, [&]<class Planes>(Planes, Index p) HWY_ATTR {
    in_groups<kTileRows>(tile.rows, [&]<class Height>(Height, Index i) HWY_ATTR {
      add_sums<Height::value, Planes::value>(tile.row_range(i, tile.rows),
                                             weights.row_range(p, weights.rows), columns + p,
                                             out.row_range(i, out.rows));
    });
  });
}

template <int kRows, class T>
HWY_INLINE void add_rows(const T* const* rows, const double* weights, Index first,
                         std::span<T> out) {
  const Tag<T> d;
  const T* row[kRows];
  Vector<T> weight[kRows];
  TWINPLANE_UNROLL
  for (int i = 0; i < kRows; ++i) {
    row[i] = rows[i] + first;
    weight[i] = hn::Set(d, static_cast<T>(weights[i]));
  }
  for (Index j = 0; j < std::ssize(out); j += kStep<T>) {
    auto sum = hn::Zero(d);
    TWINPLANE_UNROLL
    for (int i = 0; i < kRows; ++i) sum = hn::MulAdd(weight[i], hn::Load(d, row[i] + j), sum);
    hn::Store(sum + hn::Load(d, &out[j]), d, &out[j]);
  }
}

template <class T>
void combine_rows(std::span<const T* const> rows, const double* weights, Index first,
                  std::span<T> out) {
  std::ranges::fill(out, T{});
  in_groups<8>(std::ssize(rows), [&]<class Height>(Height, Index i) HWY_ATTR {
    add_rows<Height::value>(&rows[i], weights + i, first, out);
  });
}

template <class T>
constexpr TileOps<T> kOps{write_values<T>, add_fused_sums<T>, add_weighted_sums<T>,
                          combine_rows<T>};

std::tuple<TileOps<float>, TileOps<double>> all_tile_ops() { return {kOps<float>, kOps<double>}; }

}  // namespace
}  // namespace twinplane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twinplane {

HWY_EXPORT(all_tile_ops);

template <class T>
TileOps<T> tile_ops() {
  return std::get<TileOps<T>>(HWY_DYNAMIC_DISPATCH(all_tile_ops)());
}

template TileOps<float> tile_ops();
template TileOps<double> tile_ops();

}  // namespace twinplane
#endif
