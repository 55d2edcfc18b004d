#pragma once

#include <future>
#include <memory>
#include <mutex>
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
  T* take_row(Index width);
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
    std::shared_future<void> written;
  };

  RowGroup(Gram<T>& source, CacheMemory& room, std::vector<Index> members)
      : rows(std::move(members)), read(source.reader(rows)), memory(room), kept(rows.size()) {}

  std::vector<Index> rows;
  typename Gram<T>::Reader read;
  CacheMemory& memory;
  std::vector<Kept> kept;
  std::mutex mutex;
};

/// The part of `source` among one or two groups, numbered through them in order. It keeps each row
/// that is asked for while memory lasts, and leaves the others to `source`. `memory` is for the
/// values between the groups.
template <class T>
class CachedGram final : public Gram<T> {
 public:
  CachedGram(Gram<T>& source, CacheMemory& memory,
             const std::vector<std::shared_ptr<RowGroup<T>>>& groups);

  typename Gram<T>::Reader reader(Indices columns) override;
  void add_products(Indices from, std::span<const double> weights, Indices to,
                    std::span<double> out) override;
  double cost(Index targets) const override;
  Index rows_at_once(Index /*columns*/) const override {
    return source_.rows_at_once(std::ssize(source_rows_));
  }
  double diagonal(Index row) const override { return source_.diagonal(source_rows_[row]); }

 private:
  struct Columns {
    std::shared_ptr<RowGroup<T>> group;
    Index first;
    std::vector<T*> rows;  // Of either group; null until fetched.
  };

  void fetch(Indices rows, Columns& columns);
  bool holds(Index row) const;

  Gram<T>& source_;
  CacheMemory& memory_;
  std::vector<Index> source_rows_;
  std::vector<Columns> parts_;
};

}  // namespace twinplane
