#include "call.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

namespace twinplane::python {
namespace {

// OpenMP's limit holds for each Python thread alone, so calls that overlap divide it between them.
std::atomic<int> calls_in_progress = 0;
std::atomic<int> threads_in_library = 0;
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

}  // namespace

InLibrary::InLibrary() { ++threads_in_library; }

InLibrary::~InLibrary() {
  --threads_in_library;
  while (python_has_ended) std::this_thread::sleep_for(std::chrono::hours(1));
}

void InLibrary::stop_all() {
  constexpr int kMostMilliseconds = 2000;
  python_has_ended = true;
  for (int waited = 0; threads_in_library > 0 && waited < kMostMilliseconds; ++waited) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

Call::Call(const Run& run) {
  options_.device = parse_device(run.device);
  const int share = std::max(1, default_threads() / ++calls_in_progress);
  options_.threads = run.threads > 0 ? run.threads : share;
  options_.time_limit = run.time_limit;
  options_.memory = run.memory;
  options_.spelling = spell;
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

Call::~Call() { --calls_in_progress; }

void Call::in_python(const std::function<void()>& step) {
  const nb::gil_scoped_acquire acquire;
  try {
    if (!has_raised_) step();
  } catch (const nb::python_error&) {
    if (!has_raised_.exchange(true)) raised_ = std::current_exception();
  }
}

void Call::rethrow() const {
  if (raised_) std::rethrow_exception(raised_);
}

}  // namespace twinplane::python
