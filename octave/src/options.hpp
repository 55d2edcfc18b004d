#pragma once

#include <span>

#include "arrays.hpp"
#include "twinplane/error.hpp"
#include "twinplane/selection.hpp"

namespace twinplane::mex {

using Arguments = std::span<const mxArray* const>;

/// The options of one call: name-value pairs and structs, in any mix. Case does not count in a
/// name, the last value of a name wins, and an empty one means the default.
///
/// Each `take` removes what it reads, so that what is left over can be refused.
class CallOptions {
 public:
  explicit CallOptions(Arguments arguments);

  /// Null if it was not given.
  const mxArray* take(std::string_view name);
  /// `threads`, `memory`, `device` and, for a call that fits, `time_limit`.
  RunOptions take_run(bool fits, bool (*is_interrupted)());
  /// `folds`, `repeats`, `scoring`, `split_copies` and, if it `tunes`, `search`. The seed is left
  /// to the method.
  CrossValidation take_validation(bool tunes);

  /// `method`, which may name several, each with those of the options that it has. Call it last:
  /// it refuses any other name.
  std::vector<MethodChoice> take_methods();
  /// The same for one method, each of whose options may have only one value.
  Settings take_settings();

  /// Throws `OptionError` if an option was not taken.
  void require_all_taken() const;

 private:
  double take_number(std::string_view name, double fallback, bool whole);

  std::vector<std::pair<std::string, const mxArray*>> given_;
  std::vector<std::string> known_;
};

/// An option in a message, as a call would give it.
std::string as_argument(const OptionMention& option);

}  // namespace twinplane::mex
