// A design's columns, and the products of its rows with one another.
#include <algorithm>
#include <numeric>

#include "compute/parallel.hpp"
#include "solvers/plane/design.hpp"

namespace twinplane {
namespace {

using linalg::Block;
using linalg::Op;

constexpr Index kRowsPerTask = 64;

void multiply_dense_rows(Context& context, const Design& design, std::span<const Index> rows,
                         Index first, Block out) {
  const Index batch = std::clamp<Index>(1'000'000 / design.size(), 16, 256);
  const std::vector<double> ones(batch, 1.0);
  const auto gathered = [&](Index begin, Index end) {
    Matrix block(end - begin, design.size());
    design.gather(rows.subspan(begin, end - begin), ones, block);
    return block;
  };
  parallel_chunks(context, std::ssize(rows) - first, batch, [&](Index from, Index to, int) {
    const Index begin = first + from;
    const Matrix fresh = gathered(begin, first + to);
    linalg::gram(fresh, Op::plain, out.part(begin, begin, to - from, to - from));
    parallel_chunks(context, begin, batch, [&](Index left, Index right, int) {
      linalg::multiply(fresh, Op::plain, gathered(left, right), Op::transposed,
                       out.part(begin, left, to - from, right - left));
    });
  });
}

/// Goes through the columns, so that only the pairs of values that meet are multiplied.
void multiply_sparse_rows(Context& context, const Design& design, std::span<const Index> rows,
                          Index first, Block out) {
  const SparseRows& x = *as_sparse(design.stored());
  const SparseMatrix columns =
      design.stored_columns(index_range(0, x.cols), rows, std::vector(rows.size(), 1.0));
  parallel_chunks(context, std::ssize(rows) - first, kRowsPerTask, [&](Index from, Index to, int) {
    for (Index i = first + from; i < first + to; ++i) {
      double* line = &out(i, 0);
      std::fill_n(line, i + 1, 0.0);
      for (Index at = x.row_starts[rows[i]]; at < x.row_starts[rows[i] + 1]; ++at) {
        const double value = x.values[at];
        for (Index k = columns.row_starts[x.columns[at]]; columns.columns[k] < i; ++k)
          line[columns.columns[k]] += value * columns.values[k];
        line[i] += value * value;
      }
    }
  });
}

/// Turns the products of rows r into those of r − share·image, given each r·image.
void subtract_image(std::span<const double> shares, std::vector<double> on_image,
                    std::span<const double> image, Index first, Block out) {
  linalg::add_scaled(-linalg::dot(image, image) / 2, shares, on_image);
  for (Index i = first; i < std::ssize(shares); ++i) {
    linalg::add_scaled(-shares[i], std::span(on_image).first(i + 1), out.row(i));
    linalg::add_scaled(-on_image[i], shares.first(i + 1), out.row(i));
  }
}

}  // namespace

SparseMatrix Design::stored_columns(std::span<const Index> chosen, std::span<const Index> rows,
                                    std::span<const double> scales) const {
  struct Entry {
    std::int32_t column;
    std::int32_t row;
    double value;
  };
  std::vector<std::int32_t> places(size(), -1);
  for (Index k = 0; k < std::ssize(chosen); ++k) places[chosen[k]] = k;
  Buffer<Entry> entries;
  std::size_t count = 0;
  for (std::int32_t i = 0; i < std::ssize(rows); ++i) {
    if (entries.size() <= count + chosen.size()) entries.resize(2 * (count + chosen.size()) + 1);
    const auto take = [&](std::int32_t place, double value) {
      entries[count] = {place, i, value * scales[i]};
      count += static_cast<std::size_t>(place >= 0);
    };
    std::visit(
        [&]<class Storage>(const Storage& x) {
          if constexpr (std::is_same_v<Storage, SparseRows>) {
            for (Index at = x.row_starts[rows[i]]; at < x.row_starts[rows[i] + 1]; ++at)
              take(places[x.columns[at]], x.values[at]);
          } else {
            for (const Index j : chosen) {
              if (j < x.cols) take(places[j], x(rows[i], j));
            }
          }
        },
        x_);
  }
  entries.resize(count);

  SparseMatrix columns{std::ssize(rows), Buffer<std::int64_t>(chosen.size() + 2, 0),
                       Buffer<std::int32_t>(count), Buffer<double>(count)};
  for (const Entry& entry : entries) ++columns.row_starts[entry.column + 2];
  std::partial_sum(columns.row_starts.begin(), columns.row_starts.end(),
                   columns.row_starts.begin());
  for (const Entry& entry : entries) {
    const Index at = columns.row_starts[entry.column + 1]++;
    columns.columns[at] = entry.row;
    columns.values[at] = entry.value;
  }
  columns.row_starts.pop_back();
  return columns;
}

void Design::extend_gram(std::span<const Index> rows, Index first, Block out) const {
  const Index count = std::ssize(rows);
  if (first == count) return;
  if (stored_gram_ != nullptr) {
    parallel_chunks(*context_, count - first, kRowsPerTask, [&](Index from, Index to, int) {
      for (Index i = first + from; i < first + to; ++i) {
        const std::span<const double> stored = stored_gram_->row(rows[i]);
        for (Index j = 0; j <= i; ++j) out(i, j) = stored[rows[j]];
      }
    });
  } else if (is_sparse()) {
    multiply_sparse_rows(*context_, *this, rows, first, out);
  } else {
    return multiply_dense_rows(*context_, *this, rows, first, out);
  }

  // So far these are the products of the stored rows.
  Design partial(*context_, x_);
  const auto values_on = [&](std::span<const double> vector) {
    std::vector<double> values(count);
    partial.products(rows, vector, values);
    return values;
  };
  const std::vector<double> ones(count, 1.0);
  if (!centre_.empty()) subtract_image(ones, values_on(centre_), centre_, first, out);
  partial.centre_ = centre_;
  for (const Deflation& step : deflations_) {
    subtract_image(values_on(step.direction), values_on(step.image), step.image, first, out);
    partial.deflations_.push_back(step);
  }
  for (Index i = first; i < count && bias_feature_ != 0; ++i) {
    linalg::add_scaled(bias_feature_ * bias_feature_, std::span(ones).first(i + 1), out.row(i));
  }
}

}  // namespace twinplane
