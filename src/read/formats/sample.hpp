#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "read/table/table.hpp"
#include "read/text/cells.hpp"

// What the first rows of delimited text show about its layout.
namespace twinplane {

using Sample = std::span<const TextCells>;

/// The first rows that are not empty.
std::vector<TextCells> sample_rows(std::string_view head, char delimiter, Index most);

/// The most common count of cells, comments aside.
Index usual_width(Sample rows);

char find_delimiter(std::string_view head);

inline bool is_word(std::string_view cell, const Table& table) {
  return !table.missing.contains(cell) && !unit_of(cell);
}

/// Whether `row` names the columns of the rows `below`.
bool looks_like_header(const TextCells& row, Sample below, const Table& table);

/// Whether `row` names the columns of a model, holds its data, or does not show which.
std::optional<bool> names_columns_of(const TextCells& row, const Schema& schema);

}  // namespace twinplane
