// Evaluates planes over the features themselves, or over chosen columns of a precomputed kernel.
#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>
#include <utility>

#include "data/row_reader.hpp"
#include "kernels/tile_ops.hpp"
#include "models/predictor.hpp"
#include "models/storage.hpp"

namespace twinplane {
namespace {

/// The reader names what is wrong with a row, if anything is.
void check_row(const MatrixView& x, Index row) { RowReader(x).entries(row); }

template <class T>
Index stored_count(const CsrView<T>& x, Index row) {
  const Index count = x.row_starts[row + 1] - x.row_starts[row];
  if (x.row_starts[row] < 0 || count < 0 || x.row_starts[row + 1] > x.row_starts[x.rows])
    check_row(x, row);
  return count;
}

/// Calls `take(position in the block, value)` for each stored value. False if some lie outside it.
[[gnu::always_inline]] inline bool for_each_stored(const auto* values, const auto* columns,
                                                   Index count, const CoefficientBlock& block,
                                                   const auto& take) {
  const Index first = block.first;
  const auto width = static_cast<std::size_t>(block.coefficients.cols());
  bool is_inside = true;
#pragma GCC unroll 4
  for (Index at = 0; at < count; ++at) {
    if (const auto j = static_cast<std::size_t>(columns[at] - first); j < width) [[likely]] {
      take(j, values[at]);
    } else {
      is_inside = false;
    }
  }
  return is_inside;
}

/// A block of weights. Each padded copy of them is made on first use, as most models need one.
class PackedWeights {
 public:
  explicit PackedWeights(const CoefficientBlock& block) : block_(block) {}

  /// `features` is padded. The block's are its own run of them, or of the `chosen` ones if any.
  void add_dense(const Matrix& features, std::span<const Index> chosen, linalg::Block out) const {
    std::call_once(has_by_plane_, [&] {
      by_plane_ = Matrix(weights_.rows(), padded<double>(weights_.cols()), 0.0);
      for (Index p = 0; p < weights_.rows(); ++p)
        std::ranges::copy(weights_.row(p), by_plane_.row(p).begin());
    });
    const bool takes_all =
        chosen.empty() && block_.first == 0 && by_plane_.cols() == features.cols();
    Matrix own(takes_all ? 0 : out.rows, by_plane_.cols(), 0.0);
    for (Index i = 0; i < own.rows(); ++i) {
      for (Index j = 0; j < weights_.cols(); ++j)
        own(i, j) = features(i, chosen.empty() ? block_.first + j : chosen[block_.first + j]);
    }
    tile_ops<double>().add_weighted_sums(takes_all ? features : own, by_plane_,
                                         block_.planes.data(), out);
  }

  void add_sparse(const auto& x, const auto* columns, std::span<const Index> rows,
                  linalg::Block out) const {
    constexpr Index kFewestInLanes = 3;
    if (weights_.rows() >= kFewestInLanes) return add_in_lanes(x, columns, rows, out);
    for (Index p = 0; p < weights_.rows(); ++p) {
      const double* plane = weights_.row(p).data();
      for (Index i = 0; i < out.rows; ++i) {
        const Index begin = x.row_starts[rows[i]];
        const Index count = stored_count(x, rows[i]);
        // Two sums take turns, so that an addition need not wait for the one before it.
        double sum = 0;
        double other = 0;
        const auto add = [&](Index j, double value) {
          sum = std::exchange(other, sum + value * plane[j]);
        };
        const bool is_inside =
            for_each_stored(x.values + begin, columns + begin, count, block_, add);
        out(i, block_.planes[p]) += sum + other;
        if (!is_inside) check_row(x, rows[i]);
      }
    }
  }

 private:
  /// Writes a feature's weights in all planes, with zeros for padding.
  const double* copy_line(Index feature, std::span<double> line) const {
    for (Index p = 0; p < weights_.rows(); ++p) line[p] = weights_(p, feature);
    std::ranges::fill(line.subspan(weights_.rows()), 0.0);
    return line.data();
  }

  /// Adds each value times its feature's line, which has the planes in SIMD lanes.
  void add_in_lanes(const auto& x, const auto* columns, std::span<const Index> rows,
                    linalg::Block out) const {
    // Laying out all the lines waits until as many have been wanted.
    const bool lays_out = (lines_wanted_ += out.rows * stored_values_per_row(x)) > weights_.cols();
    Buffer<double> sums(padded<double>(weights_.rows()));
    const auto lay_out = [&] {
      by_feature_ = Matrix(weights_.cols(), std::ssize(sums));
      for (Index j = 0; j < weights_.cols(); ++j) copy_line(j, by_feature_.row(j));
    };
    if (lays_out) std::call_once(has_by_feature_, lay_out);
    const linalg::ConstBlock all = lays_out ? by_feature_ : linalg::ConstBlock();
    const auto combine_rows = tile_ops<double>().combine_rows;
    Buffer<double> values;
    std::vector<const double*> lines;
    for (Index i = 0; i < out.rows; ++i) {
      const Index begin = x.row_starts[rows[i]];
      const Index count = stored_count(x, rows[i]);
      lines.resize(count);
      values.resize(count);
      Matrix own(lays_out ? 0 : count, std::ssize(sums));
      Index kept = 0;
      const auto keep = [&](Index j, double value) {
        lines[kept] = lays_out ? &all(j, 0) : copy_line(j, own.row(kept));
        values[kept++] = value;
      };
      if (!for_each_stored(x.values + begin, columns + begin, count, block_, keep))
        check_row(x, rows[i]);
      combine_rows(std::span(lines).first(kept), values.data(), 0, sums);
      for (Index p = 0; p < weights_.rows(); ++p) out(i, block_.planes[p]) += sums[p];
    }
  }

  const CoefficientBlock& block_;
  const Matrix& weights_ = block_.coefficients;
  mutable std::once_flag has_by_plane_;
  mutable std::once_flag has_by_feature_;
  mutable Matrix by_plane_;
  mutable Matrix by_feature_;
  mutable std::atomic<Index> lines_wanted_ = 0;
};

class WeightPlanes final : public PackedPlanes {
 public:
  explicit WeightPlanes(const Planes& planes)
      : planes_(planes), blocks_(planes.blocks.begin(), planes.blocks.end()) {}

  Index task_rows(const ScaledRows& x) const override {
    constexpr Index kTaskValues = 1 << 15;
    const Index values = reads_sparse(x) ? x.values_per_row() : x.cols();
    return kTileRows * std::max<Index>(1, kTaskValues / kTileRows / (values + 1));
  }

  void add_values(Context& context, const ScaledRows& x, std::span<const Index> rows,
                  linalg::Block out) const override {
    if (!reads_sparse(x)) {
      Matrix features(std::ssize(rows), padded<double>(x.cols()), 0.0);
      x.copy_to(rows, features.data(), features.cols());
      for (const PackedWeights& block : blocks_)
        block.add_dense(features, planes_.precomputed_columns, out);
      return;
    }
    const SparseMatrix copy = x.is_unchanged() ? SparseMatrix() : x.sparse(context, rows);
    const std::vector<Index> places =
        x.is_unchanged() ? pick(x.source_rows(), rows) : index_range(0, out.rows);
    std::visit(
        [&](const auto& view) {
          if constexpr (requires { view.row_starts; }) {
            view.columns.visit([&](const auto* columns) {
              for (const PackedWeights& block : blocks_)
                block.add_sparse(view, columns, places, out);
            });
          }
        },
        (x.is_unchanged() ? x.source() : MatrixView(copy)).layout());
  }

 private:
  bool reads_sparse(const ScaledRows& x) const {
    const double density = static_cast<double>(x.values_per_row()) / x.cols();
    return planes_.are_weights() && (x.source().is_sparse() || prefers_sparse(x.cols(), density));
  }

  const Planes& planes_;
  std::deque<PackedWeights> blocks_;
};

}  // namespace

std::unique_ptr<PackedPlanes> pack_weights(const Planes& planes) {
  return std::make_unique<WeightPlanes>(planes);
}

}  // namespace twinplane
