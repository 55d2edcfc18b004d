#include "data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <map>

#include "twinplane/arrays.hpp"
#include "twinplane/files.hpp"
#include "twinplane/text.hpp"

namespace twinplane::mex {
namespace {

template <class T>
DenseView<T> by_columns(const mxArray* x) {
  return {static_cast<const T*>(mxGetData(x)), rows_of(x), columns_of(x), 1, rows_of(x)};
}

[[noreturn]] void throw_missing(std::string_view what, Index row, std::string_view value) {
  throw DataError(
      fmt::format("{}({}) is {}; give that row a value or remove it", what, row + 1, value));
}

template <class T>
std::string spell(T label) {
  // Adding 0 turns -0 into 0, and a byte into a number.
  return std::is_same_v<T, double> ? format_number(label + 0.0) : fmt::format("{}", label + 0);
}

template <class T>
Labels from_numbers(const T* y, Index rows, std::string_view what) {
  std::map<T, int> known;
  // A linear fit takes some 50 ns a row, so a search of `known` for each row would show.
  std::vector<std::pair<T, int>> recent(256, {T(), -1});
  std::vector<int> codes(rows);
  std::vector<std::string> spellings;
  for (Index row = 0; row < rows; ++row) {
    const auto number = static_cast<double>(y[row]);
    auto& [label, code] = recent[std::bit_cast<std::uint64_t>(number) * 0x9e3779b97f4a7c15 >> 56];
    if (code < 0 || label != y[row]) {
      if (!std::isfinite(number)) throw_missing(what, row, std::isnan(number) ? "NaN" : "infinite");
      label = y[row];
      code = known.try_emplace(label, known.size()).first->second;
      if (code == std::ssize(spellings)) spellings.push_back(spell(label));
    }
    codes[row] = code;
  }
  return make_labels(spellings, std::move(codes));
}

/// A copy of the cells, each as one row of characters.
const mxArray* checked_texts(const mxArray* y, std::string_view what) {
  std::vector<std::string> texts;
  for (Index row = 0; row < size_of(y); ++row) {
    const mxArray* cell = cell_at(y, row);
    if (!is_text(cell)) {
      throw DataError(
          fmt::format("{}{{{}}} is {}; cells must all hold text, and numbers go in a plain vector",
                      what, row + 1, describe(cell)));
    }
    texts.push_back(to_text(cell, what));
  }
  return make(texts);
}

std::string spell_text(const std::vector<mxChar>& letters) {
  const std::array<mwSize, 2> shape{1, static_cast<mwSize>(letters.size())};
  mxArray* array = mxCreateCharArray(2, shape.data());
  std::ranges::copy(letters, mxGetChars(array));
  return to_text(array, "a label");
}

/// It reads the labels from one padded matrix, since Octave takes a microsecond to lend a cell.
Labels from_texts(const mxArray* y, Index rows, std::string_view what) {
  const bool are_texts = mxIsLogicalScalarTrue(call_host("iscellstr", {y}));
  const mxArray* padded = are_texts ? call_host("char", {y}) : make_empty();
  if (rows_of(padded) != rows) {
    y = checked_texts(y, what);
    padded = call_host("char", {y});
  }
  const mxChar* letters = mxGetChars(padded);
  const double* lengths = mxGetPr(call_host("cellfun", {make_text("prodofsize"), y}));
  const Index width = columns_of(padded);

  std::map<std::vector<mxChar>, int> known;
  std::vector<int> codes(rows);
  std::vector<std::string> spellings;
  std::vector<mxChar> label;
  for (Index row = 0; row < rows; ++row) {
    label.resize(std::min(static_cast<Index>(lengths[row]), width));
    if (label.empty()) throw_missing(what, row, "empty");
    for (Index at = 0; at < std::ssize(label); ++at) label[at] = letters[at * rows + row];
    codes[row] = known.try_emplace(label, known.size()).first->second;
    if (codes[row] == std::ssize(spellings)) spellings.push_back(spell_text(label));
  }
  return make_text_labels(spellings, std::move(codes));
}

}  // namespace

std::string to_path(const mxArray* name) {
  std::string path = to_text(name, "the name of the file");
  if (path.empty()) throw OptionError("the name of the file is empty");
  if (path.starts_with("~/")) {
    return to_text(call_host("getenv", {make_text("HOME")}), "the home folder") + path.substr(1);
  }
  // To the library, "-" is standard input, which here belongs to the host.
  return path == "-" ? "./-" : path;
}

Dataset to_rows(const mxArray* x, const RunOptions& run) {
  if (!is_real(x) || mxGetNumberOfDimensions(x) != 2) {
    throw DataError(fmt::format(
        "X must be a matrix of real numbers with a row for each sample, not {}", describe(x)));
  }
  if (columns_of(x) > std::numeric_limits<std::int32_t>::max()) {
    throw DataError(fmt::format("X has {} columns, and the limit is 2^31 - 1", columns_of(x)));
  }
  if (mxIsSingle(x)) return {.x = by_columns<float>(x)};
  if (!mxIsDouble(x)) x = call_host("double", {x});
  if (!mxIsSparse(x)) return {.x = by_columns<double>(x)};
  static_assert(sizeof(mwIndex) == sizeof(Index));
  const std::span starts(reinterpret_cast<const Index*>(mxGetJc(x)), columns_of(x) + 1);
  const auto matrix = std::make_shared<SparseMatrix>(rows_from_columns(
      rows_of(x), starts, reinterpret_cast<const Index*>(mxGetIr(x)), mxGetPr(x), run));
  return {.x = *matrix, .storage = matrix};
}

void add_answers(const mxArray* y, Task task, Dataset& data) {
  const Index rows = data.x.rows();
  if (task == Task::regress) {
    if (!is_real(y) || !is_vector(y) || size_of(y) != rows) {
      throw DataError(
          fmt::format("y of a regression must be a vector of {} numbers, one a row of X, not {}",
                      rows, describe(y)));
    }
    data.targets = to_numbers(y);
  } else if (task == Task::classify || !mxIsEmpty(y)) {
    data.labels = to_labels(y, rows, "y");
  }
}

Dataset to_rows_for(const Model& model, const mxArray* x, const RunOptions& run) {
  if (is_text(x)) return read_for(model, to_path(x), {}, run);
  const std::vector<Column>& columns = model.schema().columns;
  if (const auto text = std::ranges::find_if(columns, &Column::is_text); text != columns.end()) {
    throw DataError(
        fmt::format("column {} of the model holds categories, which a matrix cannot; give the name "
                    "of a data file in place of X",
                    text->name.empty() ? std::to_string(text->position + 1) : text->name));
  }
  return to_rows(x, run);
}

Labels to_labels(const mxArray* y, Index rows, std::string_view what) {
  const bool is_listed = (is_real(y) || mxIsCell(y)) && is_vector(y);
  const bool is_padded_text = mxIsChar(y) && mxGetNumberOfDimensions(y) == 2;
  if (!is_listed && !is_padded_text) {
    throw DataError(
        fmt::format("{} must be a vector of real numbers, of logicals or of cells of text, not {}",
                    what, describe(y)));
  }
  if (const Index count = is_vector(y) ? size_of(y) : rows_of(y); count != rows) {
    throw DataError(
        fmt::format("X has {} rows, but {} has {} elements; X needs a row for each "
                    "sample, so it may need transposing",
                    rows, what, count));
  }
  if (rows == 0) return {};
  // A row of characters is a label for each.
  if (is_padded_text) y = call_host("cellstr", {rows_of(y) == 1 ? call_host("transpose", {y}) : y});
  if (mxIsCell(y)) return from_texts(y, rows, what);
  Labels labels = with_elements(y, [&](const auto* all) { return from_numbers(all, rows, what); });
  if (mxIsLogical(y)) labels.kind = LabelKind::boolean;
  return labels;
}

std::string to_label(const mxArray* label, std::string_view what) {
  if (is_text(label)) return to_text(label, what);
  if (!is_real(label) || size_of(label) != 1) {
    throw OptionError(
        fmt::format("a label in {} must be a number or text, not {}", what, describe(label)));
  }
  return with_elements(label, [](const auto* element) { return spell(*element); });
}

mxArray* make_classes(const mxArray* y, const Labels& labels) {
  if (mxIsCell(y)) return make(labels.classes);
  if (mxIsChar(y)) return call_host("char", {make(labels.classes)});
  const Index count = std::ssize(labels.classes);
  mxArray* classes = mxIsLogical(y) ? mxCreateLogicalMatrix(count, 1)
                                    : mxCreateNumericMatrix(count, 1, mxGetClassID(y), mxREAL);
  with_elements(y, [&]<class T>(const T* label) {
    T* of_class = static_cast<T*>(mxGetData(classes));
    for (const int code : labels.codes) of_class[code] = *label++;
  });
  return classes;
}

mxArray* make_classes(const Model& model) {
  const std::vector<std::string>& classes = model.classes();
  if (classes.empty()) return make_empty();
  if (model.label_kind() == LabelKind::boolean) {
    const auto is_true = [](const auto& name) { return name == "1" || lower_case(name) == "true"; };
    return call_host("logical", {make_columns(classes, is_true)});
  }
  // A double would round a long id to another, so such labels stay text.
  const auto is_exact = [&](const std::string& name) {
    const auto number = parse_number(name);
    return number && (model.label_kind() == LabelKind::real || std::abs(*number) < 0x1p53);
  };
  if (model.label_kind() == LabelKind::text || !std::ranges::all_of(classes, is_exact))
    return make(classes);
  return make_columns(classes, [](const std::string& name) { return *parse_number(name); });
}

}  // namespace twinplane::mex
