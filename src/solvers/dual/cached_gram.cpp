#include "solvers/dual/cached_gram.hpp"

#include <utility>

#include "compute/parallel.hpp"
#include "kernels/tile_ops.hpp"
#include "solvers/dual/plan.hpp"

namespace twinplane {

template <class T>
T* CacheMemory::take_row(Index width) {
  const std::size_t size = padded<T>(width) * sizeof(T);
  const std::scoped_lock lock(mutex_);
  if (used_ + size > capacity_) return nullptr;
  bytes_.resize(capacity_);
  T* row = reinterpret_cast<T*>(&bytes_[std::exchange(used_, used_ + size)]);
  std::fill(row + width, row + padded<T>(width), T{});
  return row;
}

template <class T>
CachedGram<T>::CachedGram(Gram<T>& source, CacheMemory& memory,
                          const std::vector<std::shared_ptr<RowGroup<T>>>& groups)
    : Gram<T>(source.context), source_(source), memory_(memory) {
  Index size = 0;
  for (const auto& group : groups) size += std::ssize(group->rows);
  for (const auto& group : groups) {
    parts_.push_back({group, std::ssize(source_rows_), std::vector<T*>(size)});
    source_rows_.insert(source_rows_.end(), group->rows.begin(), group->rows.end());
  }
}

template <class T>
bool CachedGram<T>::holds(Index row) const {
  return parts_.front().rows[row] != nullptr && parts_.back().rows[row] != nullptr;
}

// A row is claimed before it is computed, so that it takes room once whatever the threads do.
template <class T>
void CachedGram<T>::fetch(Indices rows, Columns& columns) {
  RowGroup<T>& group = *columns.group;
  std::vector<Index> missing;
  std::vector<T*> places;
  std::vector<std::shared_future<void>> awaited;
  std::promise<void> promise;  // An exception breaks it, which also ends the waiting.
  const std::shared_future<void> written = promise.get_future();
  std::unique_lock lock(group.mutex);
  for (const Index row : rows) {
    T*& values = columns.rows[row];
    if (values != nullptr) continue;
    const Index own = row - columns.first;
    const bool is_own = own >= 0 && own < std::ssize(group.rows);
    if (is_own && group.kept[own].values != nullptr) {
      values = group.kept[own].values;
      awaited.push_back(group.kept[own].written);
      continue;
    }
    values = (is_own ? group.memory : memory_).template take_row<T>(std::ssize(group.rows));
    if (values == nullptr) continue;
    missing.push_back(source_rows_[row]);
    places.push_back(values);
    if (is_own) group.kept[own] = {values, written};
  }
  lock.unlock();
  if (!missing.empty()) group.read(missing, places);
  promise.set_value();
  for (const auto& other : awaited) other.wait();
}

template <class T>
typename Gram<T>::Reader CachedGram<T>::reader(Indices columns) {
  // Of each part: where a value goes, and where it comes from.
  std::vector<std::vector<std::pair<int, int>>> moves(parts_.size());
  for (int j = 0; j < std::ssize(columns); ++j) {
    const std::size_t part = columns[j] < parts_.back().first ? 0 : parts_.size() - 1;
    moves[part].emplace_back(j, columns[j] - parts_[part].first);
  }
  const bool is_whole = std::ranges::equal(columns, index_range(0, std::ssize(source_rows_)));
  return [this, is_whole, moves = std::move(moves), source_columns = pick(source_rows_, columns)](
             Indices rows, std::span<T* const> out) {
    for (Columns& part : parts_) fetch(rows, part);
    const Index chunk = 1 + smo::kCachedTaskValues / (1 + std::ssize(source_columns));
    parallel_chunks(this->context, std::ssize(rows), chunk, [&](Index begin, Index end, int) {
      for (Index i = begin; i < end; ++i) {
        if (!holds(rows[i])) continue;
        for (std::size_t part = 0; part < parts_.size(); ++part) {
          const T* values = parts_[part].rows[rows[i]];
          T* place = out[i];
          if (is_whole) {
            std::copy_n(values, moves[part].size(), place + parts_[part].first);
            continue;
          }
          for (const auto& [to, from] : moves[part]) place[to] = values[from];
        }
      }
    });
    std::vector<Index> others;
    std::vector<T*> places;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (holds(rows[i])) continue;
      others.push_back(source_rows_[rows[i]]);
      places.push_back(out[i]);
    }
    if (!others.empty()) source_.reader(source_columns)(others, places);
  };
}

template <class T>
void CachedGram<T>::add_products(Indices from, std::span<const double> weights, Indices to,
                                 std::span<double> out) {
  for (Columns& part : parts_) fetch(from, part);
  std::vector<Index> held;
  std::vector<Index> others;
  std::vector<double> held_weights;
  std::vector<double> other_weights;
  for (std::size_t j = 0; j < from.size(); ++j) {
    (holds(from[j]) ? held : others).push_back(from[j]);
    (holds(from[j]) ? held_weights : other_weights).push_back(weights[j]);
  }
  if (!others.empty()) {
    source_.add_products(pick(source_rows_, others), other_weights, pick(source_rows_, to), out);
  }

  const auto combine_rows = tile_ops<T>().combine_rows;
  const Index chunk = padded<T>(
      std::max<Index>(smo::kShortestRun, smo::kCachedTaskValues / (1 + std::ssize(held))));
  for (const Columns& columns : parts_) {
    const Index width = std::ssize(columns.group->rows);
    const std::vector<T*> rows = pick(columns.rows, held);
    Buffer<T> sums(padded<T>(width));
    parallel_chunks(this->context, std::ssize(sums), chunk, [&](Index begin, Index end, int) {
      combine_rows(rows, held_weights.data(), begin, std::span(&sums[begin], end - begin));
    });
    for (std::size_t i = 0; i < to.size(); ++i) {
      const Index column = to[i] - columns.first;
      if (column >= 0 && column < width) out[i] += sums[column];
    }
  }
}

template <class T>
double CachedGram<T>::cost(Index targets) const {
  return smo::kCachedByteCycles * sizeof(T) * std::ssize(source_rows_) / targets;
}

template class CachedGram<float>;
template class CachedGram<double>;

}  // namespace twinplane
