#include "read/formats/formats.hpp"

#include "platform/module.hpp"
#include "twinplane/model_file.hpp"

namespace twinplane {
namespace {

void refuse_other_formats(const std::string& file, std::string_view start) {
  constexpr std::string_view kUnpack = "; unpack it, or pipe it to standard input (-)";
  const std::tuple<std::string_view, std::string_view, std::string_view> signatures[] = {
      {kModelSignature, "a twinplane model", ", not data"},
      {"svm_type ", "a LIBSVM model", ", not data"},
      {"\xD0\xCF\x11\xE0", "an old or password-protected Excel file", "; save it as .xlsx or CSV"},
      {"\xFD\x37zXZ", "packed with xz", kUnpack},
      {"\x28\xB5\x2F\xFD", "packed with zstd", kUnpack},
      {start.find("1AY&SY") == 4 ? "BZh" : "BZh91AY", "packed with bzip2", kUnpack},
      {"PAR1\x15", "a Parquet file", "; save it as CSV"},
      {"\x93NUMPY", "a NumPy file", "; save it as CSV, or use twinplane from Python"},
      {"\x89HDF", "an HDF5 file", "; save it as CSV"},
      {"{\"", "JSON", "; save it as CSV"},
      {"[{", "JSON", "; save it as CSV"},
      {"<?xml", "XML", "; save it as CSV"},
      {"<!DOCTYPE", "a web page", ", not data"},
      {"# Created by Octave", "in Octave's text format", "; save it with save -v7"}};
  for (const auto& [signature, kind, advice] : signatures) {
    if (start.starts_with(signature))
      throw DataError(fmt::format("{} is {}{}", file, kind, advice));
  }
}

const FormatsModule& formats_module(const std::string& file) {
  static const LoadedModule kModule = load_module("twinplane_formats");
  if (kModule.symbol != nullptr) return *static_cast<const FormatsModule*>(kModule.symbol);
  throw FileError(
      fmt::format("cannot read {}: the reader of Excel and MATLAB files did not load: {}", file,
                  kModule.failure));
}

std::unique_ptr<Table> open_any(const Source& source) {
  constexpr std::size_t kMatlabHeader = 128;
  const auto& [context, input, options, trained] = source;
  const std::string start = input.first_bytes(kMatlabHeader);
  if (start.starts_with("MATLAB ") && start.size() == kMatlabHeader &&
      (start.ends_with("IM") || start.ends_with("MI"))) {
    return formats_module(input.name()).matlab(source);
  }
  if (trained == nullptr && (!options.x.empty() || !options.y.empty() || options.transpose)) {
    throw OptionError(message("{}, {} and {} are for MATLAB files, and {} is not one", option("x"),
                              option("y"), option("transpose"), input.name()));
  }
  if (start.starts_with("PK\3\4")) return formats_module(input.name()).workbook(source);
  refuse_other_formats(input.name(), start);

  const TextFile text(input, options.encoding);
  if (auto table = open_arff(source, text)) return table;
  if (auto table = open_libsvm(source, text)) return table;
  return open_delimited(source, text);
}

}  // namespace

std::unique_ptr<Table> open_table(const Source& source) {
  const ReadOptions& options = source.options;
  if (options.first_index && *options.first_index != 0 && *options.first_index != 1) {
    throw OptionError(message("{} must be 0 or 1", option("first_index")));
  }
  auto table = open_any(source);
  if (source.trained != nullptr) return table;
  const std::pair<std::string_view, bool> for_columns[] = {
      {"weight", !options.weight.empty()},
      {"groups", !options.groups.empty()},
      {"ignore", !options.ignore.empty()},
      {"missing", !options.missing.empty()},
      {"label", !options.label.empty() && options.label != "1"},
      {"categorical",
       !options.categorical.empty() && options.categorical != std::vector<std::string>{"1"}}};
  for (const auto& [name, given] : for_columns) {
    if (given) table->require_columns_for(name);
  }
  return table;
}

}  // namespace twinplane
