#pragma once

#include <numeric>
#include <span>
#include <variant>
#include <vector>

#include "twinplane/matrix.hpp"

namespace twinplane {

inline Index row_count(const Rows& rows) {
  return std::visit([](const auto& matrix) { return matrix.rows(); }, rows);
}

inline Index column_count(const Rows& rows) {
  return std::visit([](const auto& matrix) { return matrix.cols(); }, rows);
}

inline MatrixView view_of(const Rows& rows) {
  return std::visit([](const auto& matrix) { return MatrixView(matrix); }, rows);
}

/// begin, begin + 1, …, end - 1.
inline std::vector<Index> index_range(Index begin, Index end) {
  std::vector<Index> indices(end - begin);
  std::iota(indices.begin(), indices.end(), begin);
  return indices;
}

/// Each i below `size` that `passes`. It makes no branch, since few such tests can be predicted.
std::vector<Index> indices_where(Index size, const auto& passes) {
  std::vector<Index> indices(size);
  Index count = 0;
  for (Index i = 0; i < size; ++i) {
    indices[count] = i;
    count += passes(i) ? 1 : 0;
  }
  indices.resize(count);
  return indices;
}

/// values[i] for each i of `positions`, in an array of the same kind or, from a view, in a vector.
template <class Values>
auto pick(const Values& values, std::span<const Index> positions) {
  std::conditional_t<std::ranges::view<Values>, std::vector<typename Values::value_type>, Values>
      picked(positions.size());
  for (std::size_t at = 0; at < positions.size(); ++at) picked[at] = values[positions[at]];
  return picked;
}

}  // namespace twinplane
