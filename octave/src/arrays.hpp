#pragma once

#include <mex.h>

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "twinplane/settings.hpp"

// Reading and making the host's arrays. The host frees what a call made and did not return.
namespace twinplane::mex {

inline Index rows_of(const mxArray* array) { return static_cast<Index>(mxGetM(array)); }
inline Index columns_of(const mxArray* array) { return static_cast<Index>(mxGetN(array)); }
inline Index size_of(const mxArray* array) { return rows_of(array) * columns_of(array); }

/// Whether it holds real numbers or logicals.
bool is_real(const mxArray* array);
/// Whether it is a row or a column, or empty.
bool is_vector(const mxArray* array);
bool is_text(const mxArray* array);
/// Such as "a 2x3 cell", for messages.
std::string describe(const mxArray* array);

/// The result of one of the host's functions.
mxArray* call_host(const char* function, std::vector<const mxArray*> arguments);
/// An argument, a cell or a field as it is read: never null, and with MATLAB's "strings" as text,
/// one as characters and several as cells.
const mxArray* plain(const mxArray* array);
inline const mxArray* cell_at(const mxArray* cells, Index at) {
  return plain(mxGetCell(cells, at));
}
/// Throws `OptionError` unless it is text. `what` names it.
std::string to_text(const mxArray* array, std::string_view what);
/// The elements of an array that `is_real`.
std::vector<double> to_numbers(const mxArray* array);

/// `use(elements)`, with a pointer of the right type, for an array that `is_real`.
auto with_elements(const mxArray* array, const auto& use) {
  const void* data = mxGetData(mxIsSparse(array) ? call_host("full", {array}) : array);
  // clang-format off
  switch (mxGetClassID(array)) {
    case mxDOUBLE_CLASS: return use(static_cast<const double*>(data));
    case mxSINGLE_CLASS: return use(static_cast<const float*>(data));
    case mxINT8_CLASS: return use(static_cast<const std::int8_t*>(data));
    case mxINT16_CLASS: return use(static_cast<const std::int16_t*>(data));
    case mxINT32_CLASS: return use(static_cast<const std::int32_t*>(data));
    case mxINT64_CLASS: return use(static_cast<const std::int64_t*>(data));
    case mxUINT16_CLASS: return use(static_cast<const std::uint16_t*>(data));
    case mxUINT32_CLASS: return use(static_cast<const std::uint32_t*>(data));
    case mxUINT64_CLASS: return use(static_cast<const std::uint64_t*>(data));
    default: return use(static_cast<const std::uint8_t*>(data));  // And logicals.
  }
  // clang-format on
}

struct Field;
using Fields = std::vector<Field>;

inline mxArray* make(mxArray* array) { return array; }
/// A number, a logical, text, `{label, value; …}`, or an empty matrix.
mxArray* make(const Value& value);
mxArray* make(std::convertible_to<Value> auto value) { return make(Value(std::move(value))); }
/// A column of cells.
mxArray* make(const std::vector<std::string>& texts);
/// A row.
mxArray* make(const std::vector<double>& numbers);
mxArray* make(const Matrix& matrix);
mxArray* make(const Rows& rows);
/// These two are structs.
mxArray* make(const Options& options);
mxArray* make(const Fields& fields);
mxArray* make_transposed(const SparseMatrix& matrix);
inline mxArray* make_empty() { return mxCreateDoubleMatrix(0, 0, mxREAL); }
inline mxArray* make_text(std::string_view text) {
  return mxCreateString(std::string(text).c_str());
}

/// One field of a struct, made from anything that `make` takes.
struct Field {
  Field(std::string_view field, const auto& content) : name(field), value(make(content)) {}
  Field(std::string_view field, std::string_view text) : name(field), value(make_text(text)) {}

  std::string name;
  mxArray* value;
};

/// A matrix of doubles whose elements are `element(row, column)`.
mxArray* make_matrix(Index rows, Index columns, const auto& element) {
  mxArray* array = mxCreateUninitNumericMatrix(rows, columns, mxDOUBLE_CLASS, mxREAL);
  double* out = mxGetPr(array);
  for (Index row = 0; row < rows; ++row) {
    for (Index column = 0; column < columns; ++column)
      out[column * rows + row] = element(row, column);
  }
  return array;
}

/// A matrix with a row for each item, and a column for each function of it.
mxArray* make_columns(const auto& items, const auto&... numbers) {
  return make_matrix(std::ssize(items), sizeof...(numbers), [&](Index row, Index column) {
    return std::array{static_cast<double>(std::invoke(numbers, items[row]))...}[column];
  });
}

/// Positions from 0 as a column of indices from 1.
mxArray* make_indices(const auto& positions) {
  return make_columns(positions, [](Index position) { return position + 1; });
}

/// A column with a cell for each item.
mxArray* make_cells(const auto& items) {
  mxArray* cells = mxCreateCellMatrix(items.size(), 1);
  for (Index row = 0; const auto& item : items) mxSetCell(cells, row++, make(item));
  return cells;
}

/// A column of structs with the fields `describe(item)`, which have the same names in each row.
mxArray* make_structs(const auto& items, const auto& describe) {
  mxArray* structs = mxCreateStructMatrix(items.size(), 1, 0, nullptr);
  for (Index row = 0; row < std::ssize(items); ++row) {
    for (const Field& field : describe(items[row])) {
      if (row == 0) mxAddField(structs, field.name.c_str());
      mxSetField(structs, row, field.name.c_str(), field.value);
    }
  }
  return structs;
}

}  // namespace twinplane::mex
