#include "compute/parallel.hpp"

#include <omp.h>

#include <algorithm>
#include <cfenv>
#include <exception>
#include <mutex>
#include <vector>

#include "compute/single_thread.hpp"
#include "platform/process.hpp"

namespace twinplane {
namespace {

using Clock = std::chrono::steady_clock;

// A parallel region ends only when all its threads have had a turn. On a loaded machine that takes
// a time slice, far longer than a solver's short loops, which then do better on one thread.
class Congestion {
 public:
  static constexpr std::chrono::milliseconds kLongLoop{2};

  bool is_recent(Clock::time_point now) const { return now < until_; }

  void note(Clock::time_point start, Clock::duration longest_work) {
    constexpr std::chrono::milliseconds kLongDelay{1};
    constexpr std::chrono::milliseconds kMemory{100};
    constexpr int kLongestPause = 64;
    const auto now = Clock::now();
    const auto delay = now - start - longest_work;
    if (delay < kLongDelay || delay < longest_work) return;
    // One delay may be chance, so the pause grows only as they recur.
    pause_ = start - until_ < kMemory ? std::min(4 * pause_, kLongestPause) : 1;
    until_ = now + pause_ * std::min<Clock::duration>(delay, 5 * kLongDelay);
  }

 private:
  Clock::time_point until_;
  int pause_ = 1;  // In delays.
};

// Each calling thread has its own team in OpenMP.
thread_local Congestion congestion;

// A child process has none of the parent's threads, and OpenMP would wait for them for ever.
void release_threads_before_fork() {
  [[maybe_unused]] static const bool registered =
      (before_fork([] { omp_pause_resource_all(omp_pause_hard); }), true);
}

// Only the calling thread may run the callbacks, so it must not sleep in OpenMP's barrier.
void poll_until_none(Context& context, const std::atomic<int>& running) {
  constexpr std::chrono::microseconds kSpin{20};
  constexpr std::chrono::microseconds kYielding{2000};
  constexpr std::chrono::microseconds kNap{100};
  const auto start = Clock::now();
  while (running > 0) {
    const auto waited = Clock::now() - start;
    if (waited > kYielding) {
      std::this_thread::sleep_for(kNap);
      context.poll();
    } else if (waited > kSpin) {
      std::this_thread::yield();
    }
  }
}

void run_on_team(Context& context, Index count, const std::function<void(Index, int)>& task,
                 int workers) {
  release_threads_before_fork();
  std::atomic<Index> next = 0;
  std::atomic<int> running = 0;
  // The failure of the lowest index wins, so that an error does not depend on timing.
  std::exception_ptr failure;
  Index failed_index = 0;
  std::mutex mutex;
  const auto guarded = [&](Index index, const auto& work) {
    try {
      work();
    } catch (...) {
      next = count;
      const std::scoped_lock lock(mutex);
      if (failure && failed_index <= index) return;
      failure = std::current_exception();
      failed_index = index;
    }
  };
  const auto start = Clock::now();
  std::vector<Clock::duration> work_times(context.threads());
  // Which thread takes a task must not change its rounding. MinGW starts threads with more bits.
  std::fenv_t rounding{};
  std::fegetenv(&rounding);
  // Every team has all threads, since OpenMP ends those that a smaller one leaves out.
#pragma omp parallel num_threads(context.threads())
  {
    const int worker = omp_get_thread_num();
    if (worker != 0) std::fesetenv(&rounding);
    ++running;
    const auto arrival = Clock::now();
    for (Index index = worker < workers ? next++ : count; index < count; index = next++) {
      guarded(index, [&] {
        context.checkpoint();
        task(index, worker);
      });
    }
    work_times[worker] = Clock::now() - arrival;
    --running;
    if (worker == 0) guarded(count, [&] { poll_until_none(context, running); });
  }
  congestion.note(start, std::ranges::max(work_times));
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

void parallel_for(Context& context, Index count, const std::function<void(Index, int)>& task,
                  int max_workers) {
  int workers = static_cast<int>(std::min<Index>(context.threads(), count));
  if (max_workers > 0) workers = std::min(workers, max_workers);
  if (workers > 1) return run_on_team(context, count, task, workers);
  for (Index index = 0; index < count; ++index) {
    context.checkpoint();
    task(index, 0);
  }
}

void parallel_chunks(Context& context, Index size, Index chunk,
                     const std::function<void(Index, Index, int)>& task) {
  Index first = 0;
  if (size > chunk && context.threads() > 1) {
    // Tasks must not see how they are run, or the tiles inside them would depend on timing. So a
    // last one, which would get all threads, is run here too.
    const SingleThread as_in_parallel;
    const auto start = Clock::now();
    while (first < size &&
           (size - first <= chunk ||
            (congestion.is_recent(start) && Clock::now() - start < Congestion::kLongLoop))) {
      context.checkpoint();
      task(first, std::min(size, first + chunk), 0);
      first = std::min(size, first + chunk);
    }
  }
  parallel_for(context, (size - first + chunk - 1) / chunk, [&](Index index, int worker) {
    const Index begin = first + index * chunk;
    task(begin, std::min(size, begin + chunk), worker);
  });
}

int workers_that_fit(const Context& context, double bytes_each) {
  const double threads = context.threads();
  if (threads == 1 || context.surely_fits(threads * bytes_each)) return context.threads();
  return static_cast<int>(std::clamp(context.memory_budget() / bytes_each, 1.0, threads));
}

}  // namespace twinplane
