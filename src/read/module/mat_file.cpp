#include "read/module/mat_file.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <mutex>

#include "read/limits.hpp"
#include "read/text/decoder.hpp"
#include "twinplane/text.hpp"

namespace twinplane {
namespace {

// matio tells of a failure only through a global log, and HDF5 is not safe on several threads.
std::mutex matio_mutex;
bool matio_failed = false;

// The message is const in matio's later releases.
constexpr auto kRecordFailure = [](int level, auto /*message*/) {
  matio_failed = matio_failed || level <= MATIO_LOG_LEVEL_CRITICAL;
};

MatEntry entry_of(const matvar_t& variable) {
  constexpr std::size_t kLargest = std::numeric_limits<std::int32_t>::max();
  MatEntry entry{variable.name != nullptr ? variable.name : ""};
  if (variable.class_type == MAT_C_OPAQUE || variable.class_type == MAT_C_OBJECT)
    entry.kind = MatEntry::Kind::object;
  if (variable.rank != 2 || variable.dims == nullptr || variable.isComplex != 0 ||
      variable.dims[0] > kLargest || variable.dims[1] > kLargest) {
    return entry;
  }
  entry.rows = static_cast<Index>(variable.dims[0]);
  entry.cols = static_cast<Index>(variable.dims[1]);
  const matio_classes type = variable.class_type;
  if (entry.rows == 0 || entry.cols == 0) return {entry.name, MatEntry::Kind::empty};
  // Version 7.3 names a class that matio does not know.
  if (type == MAT_C_EMPTY) entry.kind = MatEntry::Kind::object;
  if (type >= MAT_C_DOUBLE && type <= MAT_C_UINT64) entry.kind = MatEntry::Kind::numbers;
  if (type == MAT_C_SPARSE) entry.kind = MatEntry::Kind::sparse;
  if (type == MAT_C_CELL || type == MAT_C_CHAR) entry.kind = MatEntry::Kind::text;
  // The rows of a character matrix are its strings.
  if (type == MAT_C_CHAR) entry.cols = 1;
  return entry;
}

bool has_all_elements(const matvar_t& variable) {
  const MatEntry entry = entry_of(variable);
  if (entry.kind >= MatEntry::Kind::empty || variable.data == nullptr) return false;
  const std::size_t count = variable.dims[0] * variable.dims[1];
  if (variable.class_type == MAT_C_CELL) return variable.nbytes / sizeof(matvar_t*) >= count;
  const std::size_t bytes_each = Mat_SizeOf(variable.data_type);
  if (bytes_each == 0) return false;
  if (entry.kind != MatEntry::Kind::sparse) return variable.nbytes / bytes_each >= count;
  const auto& sparse = *static_cast<const mat_sparse_t*>(variable.data);
  if (sparse.jc == nullptr || sparse.njc != entry.cols + 1) return false;
  const std::span starts(sparse.jc, sparse.njc);
  if (starts.front() != 0 || !std::ranges::is_sorted(starts)) return false;
  if (starts.back() == 0) return true;
  if (sparse.ir == nullptr || sparse.data == nullptr ||
      starts.back() > std::min(sparse.nir, sparse.ndata)) {
    return false;
  }
  for (Index column = 0; column < entry.cols; ++column) {
    const std::span rows(sparse.ir + starts[column], sparse.ir + starts[column + 1]);
    if (std::ranges::adjacent_find(rows, std::greater_equal()) != rows.end()) return false;
    if (!rows.empty() && rows.back() >= entry.rows) return false;
  }
  return true;
}

std::vector<std::string> spell_numbers(const matvar_t& variable) {
  std::vector<std::string> labels(variable.dims[0] * variable.dims[1], "0");
  with_elements(variable, [&](const auto* elements) {
    const auto spell = [&](std::size_t at) { return fmt::format("{}", +elements[at]); };
    if (variable.class_type != MAT_C_SPARSE) {
      for (std::size_t at = 0; at < labels.size(); ++at) labels[at] = spell(at);
      return;
    }
    const auto& sparse = *static_cast<const mat_sparse_t*>(variable.data);
    for (std::size_t column = 0; column < variable.dims[1]; ++column) {
      for (std::size_t at = sparse.jc[column]; at < sparse.jc[column + 1]; ++at) {
        labels[column * variable.dims[0] + sparse.ir[at]] = spell(at);
      }
    }
  });
  return labels;
}

}  // namespace

std::string MatEntry::describe() const {
  if (kind == Kind::object) {
    return (name.empty() ? "" : excerpt(name) + " as ") + "a string, categorical array or table";
  }
  if (kind == Kind::other) return fmt::format("{} (not a real matrix)", excerpt(name));
  return fmt::format("{} ({}x{}{})", excerpt(name), rows, cols,
                     kind == Kind::sparse ? ", sparse"
                     : kind == Kind::text ? ", text"
                                          : "");
}

MatFile::MatFile(Context& context, const InputFile& input) : context_(context), input_(input) {
  const std::scoped_lock lock(matio_mutex);
  Mat_LogInitFunc("twinplane", kRecordFailure);
  matio_failed = false;
  if (std::error_code no_name; input.first_bytes(10) == "MATLAB 7.3" &&
                               std::filesystem::canonical(input.path(), no_name).empty()) {
    throw DataError(fmt::format(
        "{} is a MATLAB 7.3 file, which cannot be read from a pipe; give its name", input.name()));
  }
  file_.reset(Mat_Open(input.path().c_str(), MAT_ACC_RDONLY));
  if (!file_) damaged();
  if (Mat_GetVersion(file_.get()) == MAT_FT_MAT5) require_whole_elements();
  while (const MatVariable variable{Mat_VarReadNextInfo(file_.get()), Mat_VarFree}) {
    context.checkpoint();
    const MatEntry entry = entry_of(*variable);
    if (!entry.name.empty() || variable->class_type == MAT_C_OPAQUE) entries_.push_back(entry);
  }
  if (entries_.empty()) damaged();
}

// matio fills with zeros what a file that was cut short lacks.
void MatFile::require_whole_elements() const {
  constexpr std::size_t kHeaderBytes = 128;
  const bool swapped = input_.first_bytes(kHeaderBytes).ends_with("MI");
  std::size_t at = kHeaderBytes;
  for (std::array<char, 8> tag{}; input_.read_at(at, tag) == tag.size();) {
    if (swapped) std::reverse(tag.begin() + 4, tag.end());
    at += tag.size() + std::bit_cast<std::array<std::uint32_t, 2>>(tag)[1];
  }
  if (at > input_.size()) damaged();
}

MatVariable MatFile::read(const MatEntry& entry) {
  const double elements = static_cast<double>(entry.rows) * entry.cols;
  if (entry.kind != MatEntry::Kind::sparse) {
    if (unpacks_too_far(static_cast<double>(input_.size()), elements)) {
      throw DataError(
          fmt::format("{}: {} unpacks to over {} times the file's size, which is the limit",
                      input_.name(), entry.describe(), kMaxUnpackRatio));
    }
    context_.require_memory(
        sizeof(double) * elements, "loading " + entry.describe(),
        message("allow more with {}, or save it as CSV, which can be streamed", option("memory")));
  }
  const std::scoped_lock lock(matio_mutex);
  matio_failed = false;
  MatVariable variable(Mat_VarRead(file_.get(), entry.name.c_str()), Mat_VarFree);
  if (!variable || matio_failed || !has_all_elements(*variable)) damaged();
  const MatEntry found = entry_of(*variable);
  if (found.kind != entry.kind || found.rows != entry.rows || found.cols != entry.cols) damaged();
  return variable;
}

std::vector<std::string> MatFile::read_labels(const MatEntry& entry) {
  context_.require_memory(static_cast<double>(sizeof(std::string)) * entry.rows * entry.cols,
                          "loading " + entry.describe(),
                          message("allow more with {}", option("memory")));
  const MatVariable variable = read(entry);
  if (entry.is_numeric()) return spell_numbers(*variable);
  if (variable->class_type == MAT_C_CHAR) return strings_of(*variable);
  std::vector<std::string> labels;
  for (Index row = 0; row < entry.rows * entry.cols; ++row) {
    const matvar_t* cell = static_cast<matvar_t**>(variable->data)[row];
    const MatEntry held = cell != nullptr ? entry_of(*cell) : MatEntry();
    if (held.rows != 1 || held.cols != 1 || !has_all_elements(*cell) ||
        cell->class_type == MAT_C_CELL) {
      throw DataError(fmt::format("{}: cell {} of {} is not one string or number", input_.name(),
                                  row + 1, excerpt(entry.name)));
    }
    labels.push_back((held.is_numeric() ? spell_numbers(*cell) : strings_of(*cell)).front());
  }
  return labels;
}

std::vector<std::string> MatFile::strings_of(const matvar_t& characters) const {
  const std::size_t unit = Mat_SizeOf(characters.data_type);
  std::string bytes(static_cast<const char*>(characters.data), characters.nbytes);
  std::string text;
  const Decoder decoder(unit == 1 ? "UTF-8" : unit == 2 ? "UTF-16LE" : "UTF-32LE");
  if (!decoder.decode(bytes, text) || !bytes.empty()) damaged();
  // The characters come column by column.
  std::vector<std::string> strings(characters.dims[0]);
  std::size_t row = strings.size() - 1;
  for (const char byte : text) {
    if (!continues_character(byte)) row = (row + 1) % strings.size();
    strings[row] += byte;
  }
  for (std::string& string : strings) string = std::string(trim(string));
  return strings;
}

void MatFile::damaged() const {
  throw DataError(fmt::format("{} is a MATLAB file that is damaged or cut short", input_.name()));
}

}  // namespace twinplane
