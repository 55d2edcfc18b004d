#include "compute/row_loops.hpp"

#include <cmath>
#include <numeric>

#include "compute/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/row_loops.cpp"
#include <hwy/foreach_target.h>

#include "compute/row_ops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace twinplane::row_loops::HWY_NAMESPACE {

/// Calls `visit(x, k)` for each k that starts a whole group of rows, having asked for the rows to
/// come. Returns where the groups end.
template <Index Group, class Storage, class Visit>
HWY_NOINLINE Index visit_groups(Storage x, std::span<const Index> rows, Visit visit) {
  const Index count = std::ssize(rows);
  const Index ahead = std::max(Group, prefetch_distance(x));
  Index k = 0;
  for (; k + Group <= count; k += Group) {
    // The processor follows rows that come nearly in order by itself.
    const Index end = std::min(count, k + ahead + Group);
    if (const Index way = rows[end - 1] - rows[k]; way < 0 || 4 * way > 5 * (end - k)) {
      for (Index next = k + ahead; next < end; ++next) prefetch(x, rows[next]);
    }
    visit(x, k);
  }
  return k;
}

template <Index Group, class Visit>
Index for_each_group(const RowsView& x, std::span<const Index> rows, Visit visit) {
  return std::visit([&](auto storage) { return visit_groups<Group>(storage, rows, visit); }, x);
}

void products(const RowsView& x, std::span<const Index> rows, const double* weights, double offset,
              const double* signs, double* out) {
  const Index done =
      for_each_group<kLanes>(x, rows, [=](const auto& storage, Index k) TWINPLANE_LANES_LAMBDA {
        const Lanes<false> lanes;
        const Vector values = dots(storage, &rows[k], weights) + all(offset);
        lanes.store(signs != nullptr ? values * lanes.load(signs + k) : values, out + k);
      });
  for_each_group<1>(x, rows.subspan(done), [=](const auto& storage, Index k) HWY_ATTR {
    const double value = dot(storage, rows[done + k], weights) + offset;
    out[done + k] = signs != nullptr ? signs[done + k] * value : value;
  });
}

void accumulate(const RowsView& x, std::span<const Index> rows, const double* scales, double* sum) {
  const Index done =
      for_each_group<kLanes>(x, rows, [=](const auto& storage, Index k) TWINPLANE_LANES_LAMBDA {
        add<kLanes>(storage, &rows[k], scales + k, sum);
      });
  for_each_group<1>(x, rows.subspan(done), [=](const auto& storage, Index k) HWY_ATTR {
    add(storage, rows[done + k], scales[done + k], sum);
  });
}

/// Row k of `out` = scales[k] · ((x[rows[k]] − shifts)∘factors − centre). What is null is left out.
void copy_rows(const RowsView& x, std::span<const Index> rows, const double* scales,
               const double* shifts, const double* factors, const double* centre,
               linalg::Block out) {
  for_each_group<1>(
      x, rows, [=]<class Storage>(const Storage& storage, Index k) TWINPLANE_LANES_LAMBDA {
        constexpr bool kIsSparse = std::is_same_v<Storage, SparseRows>;
        const Index row = rows[k];
        const double scale = scales != nullptr ? scales[k] : 1;
        double* copy = &out(k, 0);
        for_each_vector(0, storage.cols, [&](auto lanes, Index j) TWINPLANE_LANES_LAMBDA {
          Vector values = all(0);
          if constexpr (!kIsSparse)
            values = lanes.load(storage.data + row * storage.row_stride + j);
          if (shifts != nullptr) values -= lanes.load(shifts + j);
          if (factors != nullptr) values *= lanes.load(factors + j);
          if (centre != nullptr) values -= lanes.load(centre + j);
          lanes.store(values * all(scale), copy + j);
        });
        if constexpr (kIsSparse) add(storage, row, scale, copy);
      });
}

void squared_norms(const RowsView& x, std::span<const Index> rows, double* out) {
  for_each_group<1>(x, rows, [=](const auto& storage, Index k) TWINPLANE_LANES_LAMBDA {
    out[k] = squared_norm(storage, rows[k]);
  });
}

void products_of_row(const RowsView& x, Index row, Index next, linalg::ConstBlock planes,
                     std::span<const int> chosen, double* out) {
  std::visit(
      [&](const auto& storage) HWY_ATTR {
        prefetch(storage, next);
        for (const int plane : chosen) *out++ = dot(storage, row, &planes(plane, 0));
      },
      x);
}

void append_sparse(const RowsView& x, std::span<const Index> rows, const double* origin,
                   SparseMatrix& out) {
  const hn::Rebind<std::int32_t, Doubles> column_tag;
  for_each_group<1>(x, rows, [&](const auto& storage, Index k) HWY_ATTR {
    if constexpr (requires { storage.data; }) {
      Index count = out.row_starts.back();
      if (std::ssize(out.values) < count + storage.cols + kLanes) {
        out.values.resize(2 * count + storage.cols + kLanes);
        out.columns.resize(out.values.size());
      }
      const auto* row = storage.data + rows[k] * storage.row_stride;
      double* values = out.values.data();
      std::int32_t* columns = out.columns.data();
      for_each_vector(0, storage.cols, [&](auto lanes, Index j) TWINPLANE_LANES_LAMBDA {
        const Vector differences = lanes.load(row + j) - lanes.load(origin + j);
        const Packing kept(differences != all(0));
        hn::StoreU(kept.lanes() + hn::Set(column_tag, j), column_tag, columns + count);
        kept.store(differences, values + count);
        count += kept.count();
      });
      out.row_starts.push_back(count);
    }
  });
  out.values.resize(out.row_starts.back());
  out.columns.resize(out.row_starts.back());
}

double centre_rows(const linalg::ConstBlock rows, const double* weights, double* mean,
                   const linalg::Block out) {
  // A strip's sums stay in registers, and its rows in the cache.
  constexpr Index kStrip = 16;
  std::fill_n(mean, rows.cols, 0.0);
  for (Index first = 0; first < rows.rows; first += kStrip) {
    for_each_vector(0, rows.cols, [&](auto lanes, Index j) TWINPLANE_LANES_LAMBDA {
      const Vector origin = lanes.load(&rows(0, j));
      Vector sum = all(0);
      for (Index i = first; i < std::min(rows.rows, first + kStrip); ++i)
        sum = hn::MulAdd(all(weights[i]), lanes.load(&rows(i, j)) - origin, sum);
      lanes.store(sum + lanes.load(mean + j), mean + j);
    });
  }
  const double weight = std::reduce(weights, weights + rows.rows);
  for (Index j = 0; j < rows.cols; ++j) mean[j] = rows(0, j) + mean[j] / weight;
  for (Index i = 0; i < rows.rows; ++i) {
    const Vector root = all(weights[i] == 1 ? 1 : std::sqrt(weights[i]));
    for_each_vector(0, rows.cols, [&](auto lanes, Index j) TWINPLANE_LANES_LAMBDA {
      lanes.store(root * (lanes.load(&rows(i, j)) - lanes.load(mean + j)), &out(i, j));
    });
  }
  return weight;
}

void add_short_outer_products(linalg::ConstBlock rows, double scale, linalg::Block sum) {
  const Lanes<false> whole;
  for (Index top = 0; top < rows.cols; top += kPadding) {
    for (Index left = 0; left < std::min(top + kPadding, rows.cols); left += kLanes) {
      Vector tile[kPadding];
#pragma GCC unroll 8
      for (Vector& line : tile) line = all(0);
      for (Index k = 0; k < rows.rows; ++k) {
        const Vector values = whole.load(&rows(k, left));
#pragma GCC unroll 8
        for (Index i = 0; i < kPadding; ++i)
          tile[i] = hn::MulAdd(all(rows(k, top + i)), values, tile[i]);
      }
#pragma GCC unroll 8
      for (Index i = 0; i < kPadding; ++i) {
        if (top + i < left || top + i >= rows.cols) continue;
        const Lanes<true> lanes{std::min(kLanes, top + i + 1 - left)};
        double* out = &sum(top + i, left);
        lanes.store(hn::MulAdd(all(scale), tile[i], lanes.load(out)), out);
      }
    }
  }
}

}  // namespace twinplane::row_loops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twinplane::row_loops {

HWY_EXPORT(products);
HWY_EXPORT(accumulate);
HWY_EXPORT(copy_rows);
HWY_EXPORT(squared_norms);
HWY_EXPORT(products_of_row);
HWY_EXPORT(append_sparse);
HWY_EXPORT(centre_rows);
HWY_EXPORT(add_short_outer_products);

void products(const RowsView& x, std::span<const Index> rows, const double* weights, double offset,
              const double* signs, double* out) {
  HWY_DYNAMIC_DISPATCH(products)(x, rows, weights, offset, signs, out);
}

void accumulate(const RowsView& x, std::span<const Index> rows, const double* scales, double* sum) {
  HWY_DYNAMIC_DISPATCH(accumulate)(x, rows, scales, sum);
}

void gather(const RowsView& x, std::span<const Index> rows, const double* scales,
            const double* factors, const double* centre, linalg::Block out) {
  HWY_DYNAMIC_DISPATCH(copy_rows)(x, rows, scales, nullptr, factors, centre, out);
}

void scale_rows(const RowsView& x, std::span<const Index> rows, const double* shifts,
                const double* factors, linalg::Block out) {
  HWY_DYNAMIC_DISPATCH(copy_rows)(x, rows, nullptr, shifts, shifts != nullptr ? factors : nullptr,
                                  nullptr, out);
}

void squared_norms(const RowsView& x, std::span<const Index> rows, double* out) {
  HWY_DYNAMIC_DISPATCH(squared_norms)(x, rows, out);
}

void products_of_row(const RowsView& x, Index row, Index next, linalg::ConstBlock planes,
                     std::span<const int> chosen, double* out) {
  HWY_DYNAMIC_DISPATCH(products_of_row)(x, row, next, planes, chosen, out);
}

bool ascend(std::span<const std::int32_t> columns) {
  int falls = 0;
#pragma omp simd reduction(| : falls)
  for (std::size_t at = 1; at < columns.size(); ++at) falls |= int{columns[at] <= columns[at - 1]};
  return falls == 0;
}

void append_sparse(const RowsView& x, std::span<const Index> rows, const double* origin,
                   SparseMatrix& out) {
  HWY_DYNAMIC_DISPATCH(append_sparse)(x, rows, origin, out);
}

double centre_rows(linalg::ConstBlock rows, const double* weights, double* mean,
                   linalg::Block out) {
  return HWY_DYNAMIC_DISPATCH(centre_rows)(rows, weights, mean, out);
}

void add_short_outer_products(linalg::ConstBlock rows, double scale, linalg::Block sum) {
  HWY_DYNAMIC_DISPATCH(add_short_outer_products)(rows, scale, sum);
}

}  // namespace twinplane::row_loops
#endif
