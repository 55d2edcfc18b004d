#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "twinplane/model.hpp"

// Exchanging models with LIBSVM. `load` opens its model files as it does twinplane's.
namespace twinplane {

/// Writes a model file for LIBSVM. If the model scales its features, it also writes `path` with
/// ".range" added, for `svm-scale -r`. Returns what the user should know to get the same answers.
/// Throws `OptionError`, before it writes, at a model that the format cannot hold.
std::vector<std::string> export_libsvm(const Model& model, const std::filesystem::path& path);

/// Whether the model was loaded from a LIBSVM file. Such a file does not say how many features the
/// rows had, so `features()` goes only up to the last that a support vector uses.
bool is_from_libsvm(const Model& model);
/// That model for rows of more features, which count in its distances as they do in LIBSVM's.
Model widen(const Model& model, Index features);

}  // namespace twinplane
