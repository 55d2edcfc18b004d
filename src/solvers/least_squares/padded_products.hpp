#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "kernels/tile_ops.hpp"

// Products of a few vectors with one matrix, again and again. BLAS would copy the matrix at each
// call, which costs more than the arithmetic.
namespace twinplane {

/// An odd number of cache lines to a row keeps neighbouring rows out of each other's cache sets.
inline Index padded_width(Index width) { return (padded<double>(width) / 8 | 1) * 8; }

inline Matrix padded_copy(linalg::ConstBlock matrix, linalg::Op op) {
  const bool is_plain = op == linalg::Op::plain;
  const Index width = is_plain ? matrix.cols : matrix.rows;
  Matrix copy(is_plain ? matrix.rows : matrix.cols, padded_width(width), 0);
  for (Index i = 0; i < copy.rows(); ++i) {
    for (Index j = 0; j < width; ++j) copy(i, j) = is_plain ? matrix(i, j) : matrix(j, i);
  }
  return copy;
}

/// Row v of the result is `matrix` times row v of `vectors`. All three are padded with zeros.
inline Matrix padded_products(linalg::ConstBlock matrix, linalg::ConstBlock vectors) {
  std::vector<int> places(matrix.rows);
  std::iota(places.begin(), places.end(), 0);
  Matrix products(vectors.rows, padded_width(matrix.rows), 0);
  tile_ops<double>().add_weighted_sums(vectors, matrix, places.data(), products);
  return products;
}

}  // namespace twinplane
