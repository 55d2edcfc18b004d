#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <set>

#include "commands/commands.hpp"
#include "platform/output_file.hpp"
#include "twinplane/error.hpp"
#include "twinplane/model_file.hpp"
#include "twinplane/text.hpp"

namespace twinplane::cli {
namespace {

namespace fs = std::filesystem;

bool looks_like_data(const fs::path& path) {
  constexpr std::array kEndings{".csv", ".tsv", ".arff", ".mat", ".xlsx", ".data", ".gz"};
  if (path.extension() == ".model") return false;
  std::ifstream file(path);
  constexpr std::streamsize kLongestLine = 1 << 26;
  file.ignore(kLongestLine, '\n');
  const bool has_lines = file.peek() != EOF;
  return has_lines || std::ranges::count(kEndings, lower_case(path.extension().string())) > 0;
}

}  // namespace

void check_outputs(const std::vector<std::string>& outputs,
                   const std::vector<std::string>& inputs) {
  std::set<fs::path> targets;
  for (const std::string& output : outputs) {
    if (output.empty()) continue;
    for (const std::string& input : inputs) {
      if (!writes_over(output, input)) continue;
      throw OptionError(
          fmt::format("the output {} is also the input {}; write to another file", output, input));
    }
    require_writable(output);
    std::error_code ignored;
    if (!fs::is_other(output, ignored) &&
        !targets.insert(fs::weakly_canonical(fs::absolute(output), ignored)).second) {
      throw OptionError(fmt::format("{} is named for two outputs; give each its own file", output));
    }
  }
}

void check_model_output(const std::string& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored) || is_model_file(path) || !looks_like_data(path)) return;
  throw OptionError(
      fmt::format("--output names the model to write, but {} looks like data; choose another name, "
                  "or delete it",
                  path));
}

void check_csv_output(const std::string& path) {
  if (is_model_file(path)) {
    throw OptionError(
        fmt::format("{} is a model, which CSV would replace; choose another name", path));
  }
  const std::string ending = lower_case(fs::path(path).extension().string());
  for (const std::string_view other : {".xlsx", ".xls", ".ods", ".mat", ".parquet", ".gz"}) {
    if (ending != other) continue;
    throw OptionError(fmt::format("the output is CSV, not {}; name {} with .csv", other, path));
  }
}

void require_file(const std::string& flag, const std::string& path) {
  if (path != "-") return;
  throw OptionError(fmt::format("{} needs a file's name: standard output takes the results", flag));
}

}  // namespace twinplane::cli
