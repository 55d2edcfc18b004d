#pragma once

#include <functional>

#include "compute/context.hpp"

namespace twinplane {

/// Runs `task(index, worker)` for each index below `count`, handed out in order. `worker` is below
/// `context.threads()`, for scratch space. At most `max_workers` run at once, if that is positive.
///
/// There is one level of parallelism: inside a task, another `parallel_for` is a plain loop. A
/// single task leaves all threads to the loops inside it. The first exception is rethrown.
void parallel_for(Context& context, Index count, const std::function<void(Index, int)>& task,
                  int max_workers = 0);

/// Runs `task(begin, end, worker)` over [0, size) in ranges of `chunk`. Choose a chunk worth some
/// 50 µs or more, so that tiny work starts no thread.
void parallel_chunks(Context& context, Index size, Index chunk,
                     const std::function<void(Index, Index, int)>& task);

/// How many tasks of `bytes_each` fit in the memory budget at once; at least 1.
int workers_that_fit(const Context& context, double bytes_each);

}  // namespace twinplane
