#include "call.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

namespace twinplane::python {
namespace {

std::atomic<int> calls_in_progress = 0;
std::atomic<bool> python_has_ended = false;

bool is_main_thread() {
  // An import would cost a fifth of a small prediction. The GIL guards this.
  static nb::handle main_thread;
  if (!main_thread) {
    main_thread = nb::getattr(nb::module_::import_("threading"), "main_thread").release();
  }
  const nb::object main = main_thread();
  return nb::cast<unsigned long>(main.attr("ident")) == PyThread_get_thread_ident();
}

/// Counts a call while it lacks the GIL, and keeps it from a Python that has ended.
struct InProgress {
  int calls = ++calls_in_progress;

  ~InProgress() {
    --calls_in_progress;
    while (python_has_ended) std::this_thread::sleep_for(std::chrono::hours(1));
  }
};

}  // namespace

void stop_calls() {
  constexpr int kMostMilliseconds = 2000;
  python_has_ended = true;
  for (int waited = 0; calls_in_progress > 0 && waited < kMostMilliseconds; ++waited) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

Call::Call(const Run& run)
    : options_{.threads = run.threads,
               .memory = run.memory,
               .time_limit = run.time_limit,
               .spelling = spell,
               .device = parse_device(run.device)} {
  // Signals reach the main thread only, and a daemon thread that takes the GIL at exit aborts.
  options_.interrupted = [this, sees_signals = is_main_thread()] {
    if (sees_signals) {
      in_python([] {
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
      });
    }
    return has_raised_ || python_has_ended;
  };
  if (!run.progress) return;
  options_.progress = [this, &run](const Progress& progress) {
    in_python([&] { (*run.progress)(progress.stage, progress.fraction, progress.detail); });
  };
}

void Call::release(const std::function<void()>& work) {
  try {
    const nb::gil_scoped_release unlocked;
    const InProgress mark;
    // OpenMP's limit holds for each Python thread alone, so calls that overlap divide it.
    if (options_.threads <= 0) options_.threads = std::max(1, default_threads() / mark.calls);
    work();
  } catch (...) {
    if (!raised_) throw;
  }
  if (raised_) std::rethrow_exception(raised_);
}

void Call::in_python(const std::function<void()>& step) {
  const nb::gil_scoped_acquire acquire;
  try {
    if (!has_raised_) step();
  } catch (const nb::python_error&) {
    if (!has_raised_.exchange(true)) raised_ = std::current_exception();
  }
}

}  // namespace twinplane::python
