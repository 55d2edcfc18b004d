#include "solvers/least_squares/moments.hpp"

#include <algorithm>
#include <cmath>

#include "compute/parallel.hpp"
#include "compute/row_loops.hpp"

namespace twinplane {
namespace {

using linalg::Op;

void add_lower(const Matrix& term, Matrix& sum) {
  for (Index i = 0; i < sum.rows(); ++i)
    linalg::add_scaled(1, term.row(i).first(i + 1), sum.row(i));
}

/// Moves the mean to take in more rows, and adds the scatter between the old and the new ones.
void merge_mean(Moments& moments, double weight, std::vector<double> mean) {
  const double share = weight / (moments.weight + weight);
  std::vector<double>& step = mean;
  linalg::add_scaled(-1, moments.mean, step);
  for (Index i = 0; i < std::ssize(step); ++i) {
    linalg::add_scaled(moments.weight * share * step[i], std::span(step).first(i + 1),
                       moments.scatter.row(i));
  }
  linalg::add_scaled(share, step, moments.mean);
  moments.weight += weight;
}

/// The factor that most of the groups have, if the others can be reached from it without losing
/// many digits to cancellation; else 0.
double common_factor(std::span<const double> factors) {
  std::vector<double> sorted(factors.begin(), factors.end());
  std::ranges::sort(sorted);
  const double median = sorted[sorted.size() / 2];
  const bool is_shared = std::ranges::count(sorted, median) > 1;
  return is_shared && sorted.front() >= 0x1p-10 * median ? median : 0;
}

}  // namespace

void Moments::add(Context& context, linalg::Block rows, std::span<const double> weights) {
  if (rows.rows == 0) return;
  const bool is_first = weight == 0;
  const bool is_short = rows.cols <= row_loops::kLongestShortRow;
  if (is_first) scatter = is_short ? Matrix(rows.cols, rows.cols, 0) : Matrix(rows.cols, rows.cols);
  constexpr Index kPadding = row_loops::kPadding;
  Matrix padded(is_short ? rows.rows : 0, (rows.cols + kPadding - 1) / kPadding * kPadding);
  for (Index i = 0; i < padded.rows(); ++i) std::ranges::fill(padded.row(i).last<kPadding>(), 0.0);
  const linalg::Block centred = is_short ? linalg::Block(padded).col_range(0, rows.cols) : rows;
  std::vector<double> rows_mean(rows.cols);
  const double rows_weight =
      row_loops::centre_rows(rows, weights.data(), rows_mean.data(), centred);
  if (is_short) {
    // These many stay in the first cache.
    for (Index first = 0, step = 3072 / padded.cols(); first < rows.rows; first += step)
      row_loops::add_short_outer_products(
          centred.row_range(first, std::min(rows.rows, first + step)), 1, scatter);
  } else {
    linalg::gram(context, rows, Op::transposed, scatter, 1, is_first ? 0 : 1);
  }
  if (!is_first) return merge_mean(*this, rows_weight, std::move(rows_mean));
  weight = rows_weight;
  mean = std::move(rows_mean);
}

void Moments::merge(Moments other) {
  if (other.weight == 0) return;
  if (weight == 0) {
    *this = std::move(other);
    return;
  }
  add_lower(other.scatter, scatter);
  merge_mean(*this, other.weight, std::move(other.mean));
}

Moments Moments::keeping_rows(Matrix rows, std::span<const double> weights) {
  Moments moments;
  moments.mean.resize(rows.cols());
  moments.weight = row_loops::centre_rows(rows, weights.data(), moments.mean.data(), rows);
  moments.centred_rows = std::move(rows);
  return moments;
}

GroupMoments::GroupMoments(Context& context, std::span<const Moments> all,
                           std::span<const int> chosen) {
  for (std::size_t g = 0; g < (chosen.empty() ? all.size() : chosen.size()); ++g)
    groups_.push_back(&all[chosen.empty() ? g : chosen[g]]);
  const auto keeps_rows = [](const Moments* group) { return group->centred_rows.rows() > 0; };
  if (count() <= 3 && std::ranges::count_if(groups_, keeps_rows) <= 1) return;
  total_ = Matrix(features(), features(), 0);
  for (const Moments* group : groups_) {
    if (keeps_rows(group)) {
      linalg::gram(context, group->centred_rows, Op::transposed, total_, 1, 1);
    } else {
      add_lower(group->scatter, total_);
    }
  }
}

void GroupMoments::pool(Context& context, std::span<const double> factors, Moments& pooled) const {
  const Index size = features();
  pooled.weight = 0;
  for (Index g = 0; g < count(); ++g) pooled.weight += factors[g] * groups_[g]->weight;
  // Measured from one group's mean, a constant column comes out exactly constant.
  const std::vector<double>& origin = groups_.front()->mean;
  Matrix offsets(count(), size);
  std::vector<double> mean_offset(size);
  for (Index g = 0; g < count(); ++g) {
    std::ranges::transform(groups_[g]->mean, origin, offsets.row(g).begin(), std::minus());
    linalg::add_scaled(factors[g] * groups_[g]->weight / pooled.weight, offsets.row(g),
                       mean_offset);
  }
  pooled.mean = origin;
  linalg::add_scaled(1, mean_offset, pooled.mean);
  for (Index g = 0; g < count(); ++g) {
    const double root = std::sqrt(factors[g] * groups_[g]->weight);
    for (Index j = 0; j < size; ++j) offsets(g, j) = root * (offsets(g, j) - mean_offset[j]);
  }

  if (pooled.scatter.rows() != size) pooled.scatter = Matrix(size, size);
  const double base = total_.size() > 0 ? common_factor(factors) : 0;
  // One pass over the result, a row at a time, takes in all that is stored as a matrix.
  const auto pool_row = [&](Index row) {
    const std::span<double> out = pooled.scatter.row(row).first(row + 1);
    std::ranges::fill(out, 0.0);
    if (base != 0) linalg::add_scaled(base, total_.row(row).first(row + 1), out);
    for (Index g = 0; g < count(); ++g) {
      linalg::add_scaled(offsets(g, row), offsets.row(g).first(row + 1), out);
      if (factors[g] == base || groups_[g]->scatter.size() == 0) continue;
      linalg::add_scaled(factors[g] - base, groups_[g]->scatter.row(row).first(row + 1), out);
    }
  };
  parallel_chunks(context, size, (1 << 17) / size + 1, [&](Index begin, Index end, int) {
    for (Index row = begin; row < end; ++row) pool_row(row);
  });
  for (Index g = 0; g < count(); ++g) {
    const Matrix& rows = groups_[g]->centred_rows;
    if (factors[g] == base || rows.rows() == 0) continue;
    linalg::gram(context, rows, Op::transposed, pooled.scatter, factors[g] - base, 1);
  }
}

}  // namespace twinplane
