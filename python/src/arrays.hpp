#pragma once

#include <nanobind/ndarray.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "bindings.hpp"
#include "twinplane/model.hpp"

namespace twinplane::python {

template <class T>
using Vector = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

template <class T>
std::vector<T> to_vector(const Vector<T>& array) {
  return {array.data(), array.data() + array.size()};
}

template <class T>
std::span<const T> span_of(const Vector<T>& array) {
  return {array.data(), array.size()};
}

using Table = nb::ndarray<const double, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

inline Matrix to_matrix(const Table& table) {
  Matrix matrix(static_cast<Index>(table.shape(0)), static_cast<Index>(table.shape(1)));
  std::copy_n(table.data(), table.size(), matrix.data());
  return matrix;
}

/// A NumPy array that takes over the elements of `container`.
template <class Container>
auto adopt(Container container, std::initializer_list<std::size_t> shape) {
  auto owned = std::make_unique<Container>(std::move(container));
  auto* elements = owned->data();
  const nb::capsule owner(owned.release(),
                          [](void* kept) noexcept { delete static_cast<Container*>(kept); });
  using Element = std::remove_pointer_t<decltype(elements)>;
  return nb::ndarray<nb::numpy, Element>(elements, shape, owner).cast();
}

template <class T, class Allocator>
auto to_numpy(std::vector<T, Allocator> elements) {
  const std::size_t size = elements.size();
  return adopt(std::move(elements), {size});
}

inline auto to_numpy(Matrix matrix) {
  const std::size_t rows = matrix.rows();
  const std::size_t cols = matrix.cols();
  return adopt(std::move(matrix), {rows, cols});
}

/// A CSR matrix of SciPy's.
inline nb::any to_numpy(SparseMatrix matrix) {
  const auto shape = std::pair(matrix.rows(), matrix.cols());
  const std::tuple parts(to_numpy(std::move(matrix.values)), to_numpy(std::move(matrix.columns)),
                         to_numpy(std::move(matrix.row_starts)));
  return nb::borrow<nb::any>(nb::module_::import_("scipy.sparse").attr("csr_matrix")(parts, shape));
}

inline nb::any to_numpy(Rows rows) {
  return std::visit([](auto& one) { return nb::borrow<nb::any>(to_numpy(std::move(one))); }, rows);
}

/// The classes or a regression's values, the scores, and the probabilities or None.
inline nb::tuple to_numpy(Prediction all) {
  using Part = nb::object;
  return nb::make_tuple(
      all.values.empty() ? Part(to_numpy(std::move(all.classes)))
                         : Part(to_numpy(std::move(all.values))),
      to_numpy(std::move(all.scores)),
      all.probabilities.cols() > 0 ? Part(to_numpy(std::move(all.probabilities))) : nb::none());
}

/// A method or a field, bound so that it gives arrays.
template <class Owner, class Member>
auto as_numpy(Member Owner::* member) {
  return [member](const Owner& self) { return to_numpy(std::invoke(member, self)); };
}

}  // namespace twinplane::python
