#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "command.hpp"
#include "twinplane/files.hpp"
#include "twinplane/selection.hpp"

// The groups of flags that commands share, and what their values stand for.
namespace twinplane::cli {

/// Those that `Console::configure` takes; only with `fits`, `--time-limit`.
FlagGroup run_flags(bool fits);

/// Which columns of a data file to use, and how. A model remembers these, so `predict` lacks them.
FlagGroup column_flags();
/// How a data file is written.
FlagGroup format_flags();
ReadOptions read_options(const Arguments& arguments);

/// Only with `searches`, `--search`.
FlagGroup fold_flags(bool searches);
CrossValidation cross_validation(const Arguments& arguments);

/// `--method`, and under it the list of methods.
FlagGroup method_flag(bool several = false);
/// A flag for each option of any method.
FlagGroup option_flags();

/// What the methods of a task predict, such as "a number".
std::string_view purpose_of(Task task);
/// The first method of each, which stands for its family in help; or "all".
std::string family_names(const std::vector<Family>& families);

/// The texts typed for each option, by its name in the option table.
using TypedOptions = std::map<std::string, std::vector<std::string>>;
TypedOptions typed_options(const Arguments& arguments);

// The rest throw `OptionError`.

/// The method's defaults.
Settings method_named(std::string_view name);
/// The methods must have one task, and each option must be that of some.
void require_together(std::span<const Settings> methods, const TypedOptions& typed);
/// Reads values, lists, ranges and `label=value`: the method's `own`, and of the `shared` options
/// the others that it has.
MethodChoice choose_method(const Settings& method, TypedOptions own, const TypedOptions& shared);
/// From `--method` and `option_flags`.
std::vector<MethodChoice> choose_methods(const Arguments& arguments);
/// The same for a command that takes one method and no grid.
MethodChoice choose_setting(const Arguments& arguments);

}  // namespace twinplane::cli
