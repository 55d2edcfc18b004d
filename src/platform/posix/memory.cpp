#include "platform/memory.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "platform/cgroup.hpp"
#include "twinplane/matrix.hpp"

namespace twinplane {

double free_memory() {
  double bytes = static_cast<double>(sysconf(_SC_PAGESIZE) * sysconf(_SC_PHYS_PAGES));
  if (const auto kibibytes = number_in("/proc/meminfo", "MemAvailable:")) bytes = 1024 * *kibibytes;
  return std::max(1.0, std::min({bytes, cgroup_free_bytes(), free_address_space()}));
}

double free_address_space() {
  double bytes = INFINITY;
  for (const auto& [resource, use] : {std::pair{RLIMIT_AS, "VmSize:"}, {RLIMIT_DATA, "VmData:"}}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) continue;
    const double used = 1024 * number_in("/proc/self/status", use).value_or(0);
    bytes = std::min(bytes, static_cast<double>(limit.rlim_cur) - used);
  }
  return bytes;
}

void* reserve_pages(std::size_t bytes) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return pages == MAP_FAILED ? nullptr : pages;
}

void release_pages(void* pages, std::size_t bytes) { munmap(pages, bytes); }

// Touching fresh memory costs more than most arithmetic on it. Huge pages cut that cost.
void* detail::allocate(std::size_t bytes) {
  constexpr std::size_t kCacheLine = 64;
  constexpr std::size_t kHugePage = std::size_t{2} << 20U;
  const bool large = bytes >= 2 * kHugePage;
  void* memory = nullptr;
  if (posix_memalign(&memory, large ? kHugePage : kCacheLine, bytes) != 0) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  if (large) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
  return memory;
}

void detail::release(void* memory) noexcept { std::free(memory); }

}  // namespace twinplane
