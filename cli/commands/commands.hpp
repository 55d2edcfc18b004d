#pragma once

#include <string>
#include <vector>

#include "console.hpp"
#include "flags.hpp"
#include "twinplane/terminal_text.hpp"

namespace twinplane::cli {

Command train_command();
Command predict_command();
Command cv_command();
Command tune_command();
Command compare_command();
Command plot_command();
Command inspect_command();
Command export_command();
Command svm_train_command();
Command svm_predict_command();
Command reference_command();
Command completion_command();

/// In the order of the help.
inline std::vector<Command> all_commands() {
  return {train_command(),     predict_command(),     cv_command(),        tune_command(),
          compare_command(),   plot_command(),        inspect_command(),   export_command(),
          svm_train_command(), svm_predict_command(), reference_command(), completion_command()};
}

/// Throws, before any work is done, if an output cannot be written, is one of the inputs, or is
/// another of the outputs. Empty paths are passed over.
void check_outputs(const std::vector<std::string>& outputs, const std::vector<std::string>& inputs);
/// These throw where a slip, such as `-o` for `--test`, would cost a file of another kind.
void check_model_output(const std::string& path);
void check_csv_output(const std::string& path);
/// Throws if `path` is "-". `flag` names a file that is written beside the results.
void require_file(const std::string& flag, const std::string& path);

}  // namespace twinplane::cli
