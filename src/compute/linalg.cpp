#include "compute/linalg.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compute/blas.hpp"
#include "compute/parallel.hpp"

namespace twinplane::linalg {
namespace {

// A call into BLAS costs more than a loop over so few numbers.
constexpr Index kLongestLoop = 24;

// Below this many operations, waking a thread costs more than it gains.
constexpr double kWorthThreads = 4e6;
// A tile of this many operations ends soon enough for an interruption to feel immediate.
constexpr double kLargestTile = 4e9;

int narrow(Index size) { return static_cast<int>(size); }
template <class T>
int leading(const BasicBlock<T>& block) {
  return narrow(std::max<Index>(1, block.stride));
}
int to_blas(Op op) { return op == Op::plain ? blas::kPlain : blas::kTransposed; }
Op flipped(Op op) { return op == Op::plain ? Op::transposed : Op::plain; }
Index rows_of(ConstBlock a, Op op) { return op == Op::plain ? a.rows : a.cols; }
Index cols_of(ConstBlock a, Op op) { return rows_of(a, flipped(op)); }

/// The part of a that holds rows [begin, end) of op(a).
ConstBlock op_rows(ConstBlock a, Op op, Index begin, Index end) {
  return op == Op::plain ? a.row_range(begin, end) : a.col_range(begin, end);
}

Index tile_count(const Context& context, double operations) {
  if (operations < kWorthThreads) return 1;
  const Index threads = context.threads();
  return threads * static_cast<Index>(std::ceil(operations / kLargestTile / threads));
}

Index tile_length(Index size, Index tiles) {
  constexpr Index kMultiple = 16;
  return (size / tiles / kMultiple + 1) * kMultiple;
}

}  // namespace

void multiply(ConstBlock a, Op op_a, ConstBlock b, Op op_b, Block c, double alpha, double beta) {
  blas::Call()->cblas_dgemm(blas::kRowMajor, to_blas(op_a), to_blas(op_b), narrow(c.rows),
                            narrow(c.cols), narrow(cols_of(a, op_a)), alpha, a.data, leading(a),
                            b.data, leading(b), beta, c.data, leading(c));
}

void multiply(Context& context, ConstBlock a, Op op_a, ConstBlock b, Op op_b, Block c, double alpha,
              double beta) {
  const Index tiles = tile_count(context, 2.0 * c.rows * c.cols * cols_of(a, op_a));
  const bool by_rows = c.rows >= c.cols;
  const Index size = by_rows ? c.rows : c.cols;
  parallel_chunks(context, size, tile_length(size, tiles), [&](Index begin, Index end, int) {
    if (by_rows) {
      multiply(op_rows(a, op_a, begin, end), op_a, b, op_b, c.row_range(begin, end), alpha, beta);
    } else {
      multiply(a, op_a, op_rows(b, flipped(op_b), begin, end), op_b, c.col_range(begin, end), alpha,
               beta);
    }
  });
}

void multiply(ConstBlock a, Op op, std::span<const double> x, std::span<double> y, double alpha,
              double beta) {
  // BLAS may scale y by a zero beta, which keeps any NaN in uninitialised memory.
  if (beta == 0) std::ranges::fill(y, 0.0);
  blas::Call()->cblas_dgemv(blas::kRowMajor, to_blas(op), narrow(a.rows), narrow(a.cols), alpha,
                            a.data, leading(a), x.data(), 1, beta, y.data(), 1);
}

double quadratic_form(ConstBlock a, std::span<const double> x) {
  double sum = 0;
  for (Index i = 0; i < a.rows; ++i) {
    sum += x[i] * (2 * dot(a.row(i).first(i), x.first(i)) + a(i, i) * x[i]);
  }
  return sum;
}

void gram(ConstBlock a, Op op, Block c, double alpha, double beta) {
  if (beta == 0) {
    for (Index i = 0; i < c.rows; ++i) std::ranges::fill(c.row(i).first(i + 1), 0.0);
  }
  blas::Call()->cblas_dsyrk(blas::kRowMajor, blas::kLower, to_blas(op), narrow(c.rows),
                            narrow(cols_of(a, op)), alpha, a.data, leading(a), beta == 0 ? 1 : beta,
                            c.data, leading(c));
}

void gram(Context& context, ConstBlock a, Op op, Block c, double alpha, double beta) {
  const Index size = c.rows;
  const Index tiles = tile_count(context, 1.0 * size * size * cols_of(a, op));
  // Strips of equal area.
  const auto edge = [&](Index tile) {
    return static_cast<Index>(std::round(size * std::sqrt(static_cast<double>(tile) / tiles)));
  };
  parallel_for(context, tiles, [&](Index tile, int) {
    const Index begin = edge(tile);
    const Index end = edge(tile + 1);
    if (begin == end) return;
    const ConstBlock strip = op_rows(a, op, begin, end);
    if (begin > 0) {
      multiply(strip, op, op_rows(a, op, 0, begin), flipped(op),
               c.part(begin, 0, end - begin, begin), alpha, beta);
    }
    gram(strip, op, c.part(begin, begin, end - begin, end - begin), alpha, beta);
  });
}

bool cholesky(Context& context, Block a) {
  constexpr Index kPanel = 192;
  for (Index first = 0; first < a.rows; first += kPanel) {
    const Index width = std::min(kPanel, a.rows - first);
    const Index next = first + width;
    const Index rest = a.rows - next;
    const Block corner = a.part(first, first, width, width);
    const int order = narrow(width);
    const int stride = leading(a);
    int info = 0;
    blas::Call()->dpotrf_("U", &order, corner.data, &stride, &info);
    if (info != 0 || !std::isfinite(corner(width - 1, width - 1))) return false;
    if (rest == 0) break;
    const Block panel = a.part(next, first, rest, width);
    solve_triangular(context, corner, Op::plain, panel);
    gram(context, panel, Op::plain, a.part(next, next, rest, rest), -1, 1);
  }
  return true;
}

void solve_triangular(ConstBlock factor, Op op, Block rows) {
  if (rows.rows == 1) {
    blas::Call()->cblas_dtrsv(blas::kRowMajor, blas::kLower, to_blas(op), blas::kNonUnit,
                              narrow(factor.rows), factor.data, leading(factor), rows.data, 1);
    return;
  }
  blas::Call()->cblas_dtrsm(blas::kRowMajor, blas::kRight, blas::kLower, to_blas(flipped(op)),
                            blas::kNonUnit, narrow(rows.rows), narrow(rows.cols), 1, factor.data,
                            leading(factor), rows.data, leading(rows));
}

void solve_triangular(Context& context, ConstBlock factor, Op op, Block rows) {
  const Index tiles = tile_count(context, 1.0 * rows.rows * rows.cols * rows.cols);
  parallel_chunks(context, rows.rows, tile_length(rows.rows, tiles),
                  [&](Index begin, Index end, int) {
                    solve_triangular(factor, op, rows.row_range(begin, end));
                  });
}

void solve_cholesky(ConstBlock factor, Block rows) {
  solve_triangular(factor, Op::plain, rows);
  solve_triangular(factor, Op::transposed, rows);
}

void symmetrize(Block a) {
  constexpr Index kStrip = 16;
  for (Index first = 0; first < a.rows; first += kStrip) {
    const Index end = std::min(a.rows, first + kStrip);
    for (Index col = 0; col < end; ++col) {
      for (Index row = std::max(first, col + 1); row < end; ++row) a(col, row) = a(row, col);
    }
  }
}

double dot(std::span<const double> a, std::span<const double> b) {
  if (std::ssize(a) <= kLongestLoop) return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  return blas::routines().cblas_ddot(narrow(std::ssize(a)), a.data(), 1, b.data(), 1);
}

void add_scaled(double alpha, std::span<const double> x, std::span<double> y) {
  if (std::ssize(x) <= kLongestLoop) {
#pragma omp simd
    for (std::size_t i = 0; i < x.size(); ++i) y[i] += alpha * x[i];
    return;
  }
  blas::routines().cblas_daxpy(narrow(std::ssize(x)), alpha, x.data(), 1, y.data(), 1);
}

std::string describe_blas() {
  // Such as "OpenBLAS 0.3.21 DYNAMIC_ARCH ...".
  const std::string_view config = blas::routines().openblas_get_config();
  return fmt::format("{} for {}", config.substr(0, config.find(' ', config.find(' ') + 1)),
                     blas::routines().openblas_get_corename());
}

}  // namespace twinplane::linalg
