#pragma once

#include <atomic>
#include <exception>

#include "bindings.hpp"
#include "twinplane/run.hpp"

namespace twinplane::python {

/// How Python wants a call run.
struct Run {
  int threads = 0;
  double time_limit = 0;
  std::string device = "cpu";
  std::size_t memory = 0;
  std::optional<nb::callable> progress{};  ///< Of the stage, the fraction and the detail.
};

/// The `RunOptions` of one call, whose callbacks take the GIL to look for signals and show
/// progress.
class Call {
 public:
  explicit Call(const Run& run);
  ~Call();
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  operator const RunOptions&() const { return options_; }
  /// Runs `step` with the GIL, on any thread. If it raises, the call ends as if interrupted.
  void in_python(const std::function<void()>& step);
  /// Throws what a signal handler or a step raised, if any did.
  void rethrow() const;

 private:
  RunOptions options_;
  std::atomic<bool> has_raised_ = false;
  std::exception_ptr raised_;
};

/// Marks a thread as being in the library. When Python ends, it stops such threads and waits for
/// them, since BLAS is about to be torn down. They are daemons, and never go back to Python.
struct InLibrary {
  InLibrary();
  ~InLibrary();
  InLibrary(const InLibrary&) = delete;
  InLibrary& operator=(const InLibrary&) = delete;

  static void stop_all();
};

/// Returns `work(arguments..., call)`, which runs without the GIL.
template <class Work, class... Arguments>
auto without_gil(const Run& run, const Work& work, const Arguments&... arguments) {
  Call call(run);
  try {
    auto result = [&] {
      const nb::gil_scoped_release release;
      const InLibrary mark;
      return std::invoke(work, arguments..., call);
    }();
    call.rethrow();
    return result;
  } catch (...) {
    call.rethrow();
    throw;
  }
}

/// `work`, bound to take `Arguments` and then a `Run`, and to run without the GIL.
template <class... Arguments>
auto released(auto work) {
  return [work](const Arguments&... arguments, const Run& run) {
    return without_gil(run, work, arguments...);
  };
}

}  // namespace twinplane::python
