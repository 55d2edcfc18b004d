// The one MEX function, behind every function of +twinplane. Errors and Ctrl-C cross here.
#include <fmt/format.h>

#include <array>
#include <optional>

#include "commands.hpp"
#include "twinplane/error.hpp"
#include "twinplane/terminal_text.hpp"

#ifdef TWINPLANE_OCTAVE
#include <octave-config.h>
#include <quit.h>
#endif

namespace twinplane::mex {

#ifdef TWINPLANE_OCTAVE
bool is_interrupted() { return octave_interrupt_state > 0; }
#else
bool is_interrupted() { return false; }  // MATLAB documents no way to see Ctrl-C.
#endif

namespace {

/// Calls the host's `error` or `warning`. `mexErrMsgIdAndTxt` would put this file's name first.
void tell_host(const char* function, std::string_view command, const HostMessage& message) {
  std::array arguments{
      make_text(message.identifier), make_text("%s"),
      make_text(fmt::format("twinplane.{}: {}", command, printable(message.text)))};
  mexCallMATLAB(0, nullptr, arguments.size(), arguments.data(), function);
}

/// The error, if there was one.
std::optional<HostMessage> attempt(std::string_view command, Call& call) {
  try {
    run_command(command, call);
    return std::nullopt;
  } catch (const DataError& error) {
    return HostMessage{"twinplane:data", error.message().text(as_argument)};
  } catch (const OptionError& error) {
    return HostMessage{"twinplane:option", error.message().text(as_argument)};
  } catch (const FileError& error) {
    return HostMessage{"twinplane:file", error.message().text(as_argument)};
  } catch (const MemoryError& error) {
    return HostMessage{"twinplane:memory", error.message().text(as_argument)};
  } catch (const std::bad_alloc&) {
    return HostMessage{"twinplane:memory",
                       "out of memory; use fewer rows, or clear some variables"};
#ifdef TWINPLANE_OCTAVE
  } catch (const octave::interrupt_exception&) {
    throw;
#endif
  } catch (const std::exception& error) {
    return HostMessage{"twinplane:failed", error.what()};
  }
}

void serve(std::span<mxArray*> outputs, int wanted_outputs, Arguments given) {
  // The library has threads and fork handlers, so `clear all` must not unload it.
  if (!mexIsLocked()) mexLock();
  // Name=value arrives as "Name", value.
  std::vector<const mxArray*> arguments(given.size());
  std::ranges::transform(given, arguments.begin(), plain);
  const bool is_named = !arguments.empty() && is_text(arguments[0]);
  const std::string command = is_named ? to_text(arguments[0], "the command") : "gateway";
  Call call{Arguments(arguments).subspan(is_named ? 1 : 0), wanted_outputs};
  const std::optional<HostMessage> error = attempt(command, call);
#ifdef TWINPLANE_OCTAVE
  octave_quit();  // It throws Octave's own exception, which must not pass through the library.
#endif
  if (error) tell_host("error", command, *error);
  for (const HostMessage& warning : call.warnings) tell_host("warning", command, warning);
  std::copy_n(call.outputs.begin(), std::min(outputs.size(), call.outputs.size()), outputs.begin());
}

}  // namespace
}  // namespace twinplane::mex

void mexFunction(int nlhs, mxArray* plhs[], int nrhs, const mxArray* prhs[]) {
  // There is room for one output even if none is asked for.
  twinplane::mex::serve(std::span(plhs, std::max(nlhs, 1)), nlhs, std::span(prhs, nrhs));
}

#ifdef TWINPLANE_OCTAVE_MEX_VERSION
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): Octave's name.
extern "C" const int __octave_mex_soversion__ = TWINPLANE_OCTAVE_MEX_VERSION;
#endif
