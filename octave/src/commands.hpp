#pragma once

#include "options.hpp"

namespace twinplane::mex {

/// What the host is to be told, by an identifier such as `twinplane:data`.
struct HostMessage {
  std::string identifier;
  std::string text;
};

/// One call of a function in +twinplane.
struct Call {
  Arguments arguments;  ///< After the function's name. A model stands there as its `bytes`.
  int wanted_outputs = 0;
  std::vector<mxArray*> outputs{};
  std::vector<HostMessage> warnings{};
};

/// Throws what the library throws.
void run_command(std::string_view name, Call& call);

}  // namespace twinplane::mex
