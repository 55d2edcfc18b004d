#include <algorithm>
#include <cmath>
#include <numeric>

#include "compute/decompositions.hpp"
#include "solvers/cholesky.hpp"
#include "solvers/least_squares/grid.hpp"

namespace twinplane {
namespace {

using linalg::Op;

Pentadiagonal unit_penalty(Index size, bool frees_bias) {
  Pentadiagonal penalty(size);
  std::fill(penalty.diagonal.begin() + (frees_bias ? 1 : 0), penalty.diagonal.end(), 1.0);
  return penalty;
}

void reduce_scatter(Context& context, Moments pooled, ReducedGram& reduced) {
  const Index size = std::ssize(pooled.mean);
  Matrix gram(size + 1, size + 1);
  gram(0, 0) = pooled.weight;
  for (Index i = 0; i < size; ++i) {
    const double sum = pooled.weight * pooled.mean[i];
    gram(i + 1, 0) = sum;
    for (Index j = 0; j <= i; ++j) gram(i + 1, j + 1) = pooled.scatter(i, j) + sum * pooled.mean[j];
  }
  pooled = {};
  linalg::symmetrize(gram);
  linalg::Tridiagonal tridiagonal = linalg::tridiagonalise(context, gram);
  reduced.gram = Pentadiagonal(tridiagonal);
  reduced.penalty = unit_penalty(size + 1, reduced.frees_bias);
  reduced.rotation = std::move(tridiagonal.rotation);
}

// Neither the scatter S nor the metric G need have an inverse. But where S + G = L·Lᵀ is the
// identity, G and S = I − G are banded together.
bool reduce_scatter_and_metric(Context& context, Moments pooled, const Matrix& metric,
                               ReducedGram& reduced) {
  const Index size = std::ssize(pooled.mean);
  Matrix& factor = pooled.scatter;
  Matrix bordered(size + 1, size + 1, 0);
  const linalg::Block inner = linalg::Block(bordered).part(1, 1, size, size);
  for (Index i = 0; i < size; ++i) {
    linalg::add_scaled(1, metric.row(i).first(i + 1), factor.row(i));
    factor(i, i) *= 1 + kMetricJitter;
    std::ranges::copy(metric.row(i), inner.row(i).begin());
  }
  if (factor_with_retries(context, factor, 0) > kMetricJitter) return false;
  linalg::solve_triangular(context, factor, Op::plain, inner);
  for (Index i = 0; i < size; ++i) {
    for (Index j = 0; j < i; ++j) std::swap(inner(i, j), inner(j, i));
  }
  linalg::solve_triangular(context, factor, Op::plain, inner);
  linalg::symmetrize(inner);
  linalg::Tridiagonal tridiagonal = linalg::tridiagonalise(context, bordered);

  reduced.metric = reduced.penalty = Pentadiagonal(tridiagonal);
  reduced.gram = unit_penalty(size + 1, true).plus(-1, reduced.penalty);
  reduced.gram.diagonal[0] = pooled.weight;
  reduced.rotation = std::move(tridiagonal.rotation);
  const linalg::Block axes = linalg::Block(reduced.rotation).part(1, 1, size, size);
  linalg::solve_triangular(context, factor, Op::transposed, axes);
  for (Index i = 0; i < size; ++i)
    reduced.rotation(i + 1, 0) = -linalg::dot(axes.row(i), pooled.mean);
  return true;
}

/// Rotates the kernel matrix of the rows, with each one's weight multiplied by `scales`². The roots
/// of those weights are its border, which so becomes the first axis after the bias.
linalg::Tridiagonal reduce_bordered(Context& context, const KernelRows& rows,
                                    std::span<const double> scales) {
  Matrix bordered(rows.count() + 1, rows.count() + 1);
  const linalg::Block inner = linalg::Block(bordered).part(1, 1, rows.count(), rows.count());
  rows.write(inner);
  bordered(0, 0) = 0;
  for (Index i = 0; i < rows.count(); ++i) {
    bordered(0, i + 1) = bordered(i + 1, 0) = std::sqrt(rows.weights[i]) * scales[i];
    for (Index j = 0; j < rows.count(); ++j) inner(i, j) *= scales[i] * scales[j];
  }
  return linalg::tridiagonalise(context, bordered);
}

/// A row i of a band matrix, around its column i.
struct BandRow {
  double left = 0;
  double middle = 0;
  double right = 0;
};

/// Given that the rows in the new coordinates are Qᵀ·M, for the rotation Q and the band M. The
/// first row of M stands for the border, and is not read.
void take_band(std::span<const BandRow> band, const KernelRows& rows, ReducedGram& reduced) {
  const Index size = std::ssize(band);
  Pentadiagonal& gram = reduced.gram = Pentadiagonal(size);
  reduced.columns = Matrix(size, size - 1, 0);
  for (Index i = 1; i < size; ++i) {
    const auto [left, middle, right] = band[i];
    const auto add = [&](Index to, double entry) {
      gram.diagonal[to] += entry * entry;
      linalg::add_scaled(entry, reduced.rotation.row(i).subspan(1), reduced.columns.row(to));
    };
    add(i - 1, left);
    add(i, middle);
    if (right != 0) add(i + 1, right);
    gram.first[i - 1] += left * middle;
    gram.first[i] += middle * right;
    gram.second[i - 1] += left * right;
  }
  reduced.penalty = unit_penalty(size, reduced.frees_bias);
  reduced.group_starts = rows.starts;
  reduced.group_sums = Matrix(std::ssize(reduced.factors), size);
  const std::vector<double> roots = roots_of(rows.weights);
  for (Index g = 0; g < reduced.group_sums.rows(); ++g) {
    linalg::multiply(reduced.group(g), Op::plain,
                     std::span(roots).subspan(rows.starts[g], reduced.group(g).cols),
                     reduced.group_sums.row(g), std::sqrt(reduced.factors[g]));
  }
}

}  // namespace

std::optional<ReducedGram> reduce_moments(Context& context, const GroupMoments& groups,
                                          const Penalty& penalty, std::span<const double> factors) {
  const Index size = groups.features() + 1;
  ReducedGram reduced{penalty.frees_bias, {factors.begin(), factors.end()}};
  Moments pooled;
  groups.pool(context, factors, pooled);
  if (penalty.metric == nullptr) {
    reduce_scatter(context, std::move(pooled), reduced);
  } else if (!reduce_scatter_and_metric(context, std::move(pooled), *penalty.metric, reduced)) {
    return std::nullopt;
  }

  // A group's rows: a square root of its scatter, then its mean.
  std::vector<Matrix> roots;
  for (Index g = 0; g < groups.count(); ++g) {
    context.checkpoint();
    const bool has_rows = groups[g].centred_rows.rows() > 0;
    roots.push_back(has_rows ? groups[g].centred_rows
                             : linalg::square_root_rows(groups[g].scatter));
    reduced.group_starts.push_back(reduced.group_starts.back() + roots.back().rows() + 1);
  }
  reduced.columns = Matrix(size, reduced.group_starts.back());
  reduced.group_sums = Matrix(groups.count(), size);
  const linalg::Block columns(reduced.columns);
  for (Index g = 0; g < groups.count(); ++g) {
    const Index last = reduced.group_starts[g + 1] - 1;
    const double weight = factors[g] * groups[g].weight;
    linalg::multiply(context, linalg::ConstBlock(reduced.rotation).col_range(1, size), Op::plain,
                     roots[g], Op::transposed, columns.col_range(reduced.group_starts[g], last),
                     std::sqrt(factors[g]));
    roots[g] = {};
    std::vector<double> mean{1};
    mean.insert(mean.end(), groups[g].mean.begin(), groups[g].mean.end());
    linalg::multiply(reduced.rotation, Op::plain, mean, reduced.group_sums.row(g), weight);
    for (Index i = 0; i < size; ++i)
      columns(i, last) = reduced.group_sums(g, i) / std::sqrt(weight);
  }
  return reduced;
}

// The bordered matrix QᵀBQ holds the weighted rows [1 φ] below its first row, so B is the band.
ReducedGram reduce_squared_kernel(Context& context, const KernelRows& rows) {
  linalg::Tridiagonal b = reduce_bordered(context, rows, std::vector<double>(rows.count(), 1));
  std::vector<BandRow> band(b.diagonal.size());
  for (std::size_t i = 1; i < band.size(); ++i)
    band[i] = {b.off_diagonal[i - 1], b.diagonal[i], b.off_diagonal[i]};
  ReducedGram reduced{false, std::vector<double>(rows.starts.size() - 1, 1), std::move(b.rotation)};
  take_band(band, rows, reduced);
  reduced.metric = Pentadiagonal(b);
  reduced.metric.first[0] = 0;
  return reduced;
}

// The Cholesky factor L of the rotated kernel has two diagonals, and its rows are features with
// those products. A plane u over them has the coefficients QᵀL⁻ᵀu.
std::optional<ReducedGram> reduce_kernel(Context& context, const KernelRows& rows,
                                         std::span<const double> factors) {
  const std::vector<double> scales = roots_of(rows.spread(factors));
  linalg::Tridiagonal b = reduce_bordered(context, rows, scales);
  const Index size = rows.count() + 1;
  const double trace = std::reduce(b.diagonal.begin(), b.diagonal.end());
  std::vector<BandRow> band(size);
  for (Index i = 1; i < size; ++i) {
    const double coupling = i > 1 ? b.off_diagonal[i - 1] / band[i - 1].middle : 0;
    const double pivot = b.diagonal[i] + 1e-14 * trace - coupling * coupling;
    if (!(pivot > 0)) return std::nullopt;
    band[i] = {i > 1 ? coupling : b.off_diagonal[0], std::sqrt(pivot)};
  }
  ReducedGram reduced{true, {factors.begin(), factors.end()}, std::move(b.rotation)};
  take_band(band, rows, reduced);
  reduced.metric = reduced.penalty;
  for (Index i = 1; i < size; ++i) {
    const std::span<double> axis = reduced.rotation.row(i).subspan(1);
    std::ranges::transform(axis, scales, axis.begin(), std::multiplies());
    linalg::add_scaled(-band[i].left, reduced.rotation.row(i - 1).subspan(1), axis);
    for (double& value : axis) value /= band[i].middle;
  }
  return reduced;
}

}  // namespace twinplane
