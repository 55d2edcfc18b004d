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

  operator const RunOptions&() const { return options_; }
  /// Runs `work` without the GIL. It throws what a signal handler or a step raised, if any did.
  void release(const std::function<void()>& work);
  /// Runs `step` with the GIL, on any thread. If it raises, the call ends as if interrupted.
  void in_python(const std::function<void()>& step);

 private:
  RunOptions options_;
  std::atomic<bool> has_raised_ = false;
  std::exception_ptr raised_;
};

/// Stops the calls in progress and waits for them, since Python is about to tear BLAS down. Their
/// threads are daemons, and never go back to Python.
void stop_calls();

/// Returns `work(arguments..., call)`, which runs without the GIL.
auto without_gil(const Run& run, const auto& work, const auto&... arguments) {
  Call call(run);
  std::optional<decltype(std::invoke(work, arguments..., call))> result;
  call.release([&] { result.emplace(std::invoke(work, arguments..., call)); });
  return std::move(*result);
}

/// `work`, bound to take `Arguments` and then a `Run`, and to run without the GIL.
template <class... Arguments>
auto released(auto work) {
  return [work](const Arguments&... arguments, const Run& run) {
    return without_gil(run, work, arguments...);
  };
}

}  // namespace twinplane::python
