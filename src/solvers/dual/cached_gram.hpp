#pragma once

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "solvers/dual/gram.hpp"

namespace twinplane {

/// Room for rows of kernel values, which is handed out until it is used up. Threads may share it.
class CacheMemory {
 public:
  /// Nothing is allocated until a row is taken.
  explicit CacheMemory(double bytes) : capacity_(static_cast<std::size_t>(bytes)) {}

  /// Aligned, and padded with zeros. Null if there is no room.
  template <class T>
  T* take_row(Index width) {
    const std::size_t size = padded<T>(width) * sizeof(T);
    const std::scoped_lock lock(mutex_);
    if (used_ + size > capacity_) return nullptr;
    bytes_.resize(capacity_);
    T* row = reinterpret_cast<T*>(&bytes_[std::exchange(used_, used_ + size)]);
    std::fill(row + width, row + padded<T>(width), T{});
    return row;
  }
  /// Takes all rows back.
  void clear() { used_ = 0; }

 private:
  std::size_t capacity_;
  std::size_t used_ = 0;
  Buffer<std::byte> bytes_;
  std::mutex mutex_;
};

/// Some rows of a matrix, with the values among them that have been asked for. The problems that
/// use these rows may share it, from any thread.
template <class T>
struct RowGroup {
  struct Kept {
    T* values = nullptr;
    std::shared_ptr<std::mutex> writing;  ///< Locked until they are written.
  };

  RowGroup(Gram<T>& source, CacheMemory& room, std::vector<Index> members)
      : rows(std::move(members)), read(source.reader(rows)), memory(room), kept(rows.size()) {}

  std::vector<Index> rows;
  typename Gram<T>::Reader read;
  CacheMemory& memory;
  std::vector<Kept> kept;
  std::mutex mutex;
};

template <class T>
using RowGroups = std::vector<std::shared_ptr<RowGroup<T>>>;

/// The part of `source` among one or two groups, numbered through them in order. It keeps each row
/// that is asked for while memory lasts, and leaves the others to `source`. `memory` is for the
/// values that no group keeps.
template <class T>
std::shared_ptr<Gram<T>> make_cached_gram(Gram<T>& source, CacheMemory& memory,
                                          const RowGroups<T>& groups);

}  // namespace twinplane
