#include "arrays.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <memory>
#include <span>

#include "twinplane/error.hpp"

namespace twinplane::mex {

bool is_real(const mxArray* array) {
  return (mxIsNumeric(array) || mxIsLogical(array)) && !mxIsComplex(array);
}

bool is_vector(const mxArray* array) {
  return mxGetNumberOfDimensions(array) == 2 && std::min(rows_of(array), columns_of(array)) <= 1;
}

bool is_text(const mxArray* array) {
  return mxIsChar(array) && mxGetNumberOfDimensions(array) == 2 && rows_of(array) <= 1;
}

std::string describe(const mxArray* array) {
  const std::span shape(mxGetDimensions(array), mxGetNumberOfDimensions(array));
  return fmt::format("a {} {}{}", fmt::join(shape, "x"), mxIsComplex(array) ? "complex " : "",
                     mxGetClassName(array));
}

mxArray* call_host(const char* function, std::vector<const mxArray*> arguments) {
  mxArray* result = nullptr;
  mexCallMATLAB(1, &result, static_cast<int>(arguments.size()),
                const_cast<mxArray**>(arguments.data()), function);
  return result;
}

const mxArray* plain(const mxArray* array) {
  if (array == nullptr) return make_empty();
  if (!mxIsClass(array, "string") && !mxIsClass(array, "categorical")) return array;
  const mxArray* cells = call_host("cellstr", {array});
  return size_of(cells) == 1 ? cell_at(cells, 0) : cells;
}

std::string to_text(const mxArray* array, std::string_view what) {
  if (!is_text(array)) {
    throw OptionError(fmt::format("{} must be text, not {}", what, describe(array)));
  }
  const std::unique_ptr<char, void (*)(void*)> text(mxArrayToString(array), mxFree);
  return text ? text.get() : "";
}

std::vector<double> to_numbers(const mxArray* array) {
  return with_elements(array, [&](const auto* elements) {
    return std::vector<double>(elements, elements + size_of(array));
  });
}

mxArray* make(const Value& value) {
  if (const auto* flag = value.as<bool>()) return mxCreateLogicalScalar(*flag);
  if (const auto* number = value.as<double>()) return mxCreateDoubleScalar(*number);
  if (const auto* word = value.as<std::string>()) return make_text(*word);
  const auto* numbers = value.as<PerClass>();
  if (numbers == nullptr) return make_empty();
  mxArray* cells = mxCreateCellMatrix(numbers->size(), 2);
  for (Index row = 0; const auto& [label, number] : *numbers) {
    mxSetCell(cells, row, make(label));
    mxSetCell(cells, std::ssize(*numbers) + row++, make(number));
  }
  return cells;
}

mxArray* make(const std::vector<std::string>& texts) { return make_cells(texts); }

mxArray* make(const std::vector<double>& numbers) {
  return make_matrix(1, std::ssize(numbers), [&](Index, Index at) { return numbers[at]; });
}

mxArray* make(const Matrix& matrix) { return make_matrix(matrix.rows(), matrix.cols(), matrix); }

// The host's compressed columns are the compressed rows of the transpose.
mxArray* make_transposed(const SparseMatrix& matrix) {
  mxArray* array = mxCreateSparse(matrix.cols(), matrix.rows(),
                                  std::max<Index>(1, std::ssize(matrix.values)), mxREAL);
  std::ranges::copy(matrix.row_starts, mxGetJc(array));
  std::ranges::copy(matrix.columns, mxGetIr(array));
  std::ranges::copy(matrix.values, mxGetPr(array));
  return array;
}

mxArray* make(const Rows& rows) {
  if (const auto* dense = std::get_if<Matrix>(&rows)) return make(*dense);
  return call_host("transpose", {make_transposed(std::get<SparseMatrix>(rows))});
}

mxArray* make(const Options& options) {
  Fields fields;
  for (const auto& [name, value] : options) fields.emplace_back(name, value);
  return make(fields);
}

mxArray* make(const Fields& fields) { return make_structs(std::span(&fields, 1), std::identity()); }

}  // namespace twinplane::mex
