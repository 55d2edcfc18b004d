#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <new>
#include <span>
#include <utility>
#include <variant>
#include <vector>

namespace twinplane {

using Index = std::ptrdiff_t;

namespace detail {

void* allocate(std::size_t bytes);
void release(void* memory) noexcept;

/// Aligns for SIMD, asks for huge pages, and leaves new elements uninitialised.
template <class T>
struct Allocator {
  using value_type = T;
  Allocator() = default;
  template <class U>
  explicit Allocator(const Allocator<U>& /*other*/) {}
  T* allocate(std::size_t count) { return static_cast<T*>(detail::allocate(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t /*count*/) noexcept { release(memory); }
  void construct(T* place) { ::new (place) T; }
  bool operator==(const Allocator&) const = default;
};

}  // namespace detail

/// A vector of numbers whose `Buffer(n)` and `resize(n)` do not write to memory.
template <class T>
using Buffer = std::vector<T, detail::Allocator<T>>;

/// A caller's dense array. Strides count elements, so any order or slice needs no copy.
template <class T>
struct DenseView {
  const T* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = cols;
  Index col_stride = 1;

  const T& operator()(Index row, Index col) const {
    return data[row * row_stride + col * col_stride];
  }
};

/// An array of 32-bit or 64-bit indices.
class IndexView {
 public:
  IndexView() = default;
  IndexView(const std::int32_t* indices) : narrow_(indices) {}
  IndexView(const std::int64_t* indices) : wide_(indices) {}
  Index operator[](Index at) const { return narrow_ != nullptr ? narrow_[at] : wide_[at]; }
  /// Calls `take` with the array as a pointer of its own type, for loops over many indices.
  auto visit(const auto& take) const { return narrow_ != nullptr ? take(narrow_) : take(wide_); }

 private:
  const std::int32_t* narrow_ = nullptr;
  const std::int64_t* wide_ = nullptr;
};

/// A caller's compressed sparse rows. Columns may come in any order; repeated ones add up.
template <class T>
struct CsrView {
  const T* values = nullptr;
  IndexView columns;
  IndexView row_starts;
  Index rows = 0;
  Index cols = 0;
};

/// A dense matrix that owns its elements, row after row.
template <class T>
class BasicMatrix {
 public:
  BasicMatrix() = default;
  /// The elements are left uninitialised.
  BasicMatrix(Index rows, Index cols) : rows_(rows), cols_(cols), elements_(rows * cols) {}
  BasicMatrix(Index rows, Index cols, T fill) : BasicMatrix(rows, cols) {
    // A constant zero becomes a memset, even where this is not inlined.
    fill == T{} ? std::fill_n(data(), size(), T{}) : std::fill_n(data(), size(), fill);
  }
  BasicMatrix(Index rows, Index cols, Buffer<T> elements)
      : rows_(rows), cols_(cols), elements_(std::move(elements)) {}

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  Index size() const { return rows_ * cols_; }
  T* data() { return elements_.data(); }
  const T* data() const { return elements_.data(); }
  T& operator()(Index row, Index col) { return elements_[row * cols_ + col]; }
  const T& operator()(Index row, Index col) const { return elements_[row * cols_ + col]; }
  std::span<T> row(Index row) { return std::span(data() + row * cols_, cols_); }
  std::span<const T> row(Index row) const { return std::span(data() + row * cols_, cols_); }
  DenseView<T> view() const { return {data(), rows_, cols_}; }
  bool operator==(const BasicMatrix&) const = default;

 private:
  Index rows_ = 0;
  Index cols_ = 0;
  Buffer<T> elements_;
};

using Matrix = BasicMatrix<double>;

/// Compressed sparse rows that own their elements. Columns ascend within a row.
struct SparseMatrix {
  Index width = 0;
  Buffer<std::int64_t> row_starts{0};
  Buffer<std::int32_t> columns;
  Buffer<double> values;

  Index rows() const { return std::ssize(row_starts) - 1; }
  Index cols() const { return width; }
  CsrView<double> view() const {
    return {values.data(), columns.data(), row_starts.data(), rows(), width};
  }
};

/// Rows that own their elements, in either storage.
using Rows = std::variant<Matrix, SparseMatrix>;

/// Rows in any supported layout. It owns nothing: the array must outlive the call that takes it.
class MatrixView {
 public:
  using Layout = std::variant<DenseView<double>, DenseView<float>, CsrView<double>, CsrView<float>>;

  MatrixView() = default;
  template <class T>
  MatrixView(DenseView<T> view) : layout_(view), rows_(view.rows), cols_(view.cols) {}
  template <class T>
  MatrixView(CsrView<T> view) : layout_(view), rows_(view.rows), cols_(view.cols), sparse_(true) {}
  template <class T>
  MatrixView(const BasicMatrix<T>& matrix) : MatrixView(matrix.view()) {}
  MatrixView(const SparseMatrix& matrix) : MatrixView(matrix.view()) {}

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  bool is_sparse() const { return sparse_; }
  const Layout& layout() const { return layout_; }

 private:
  Layout layout_;
  Index rows_ = 0;
  Index cols_ = 0;
  bool sparse_ = false;
};

}  // namespace twinplane
