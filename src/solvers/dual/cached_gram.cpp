#include "solvers/dual/cached_gram.hpp"

#include "compute/parallel.hpp"
#include "kernels/tile_ops.hpp"
#include "solvers/dual/plan.hpp"

namespace twinplane {
namespace {

template <class T>
class CachedGram final : public Gram<T> {
 public:
  CachedGram(Gram<T>& source, CacheMemory& memory, const RowGroups<T>& groups)
      : Gram<T>(source.context), source_(source), memory_(memory) {
    for (const auto& group : groups) {
      parts_.push_back({group, std::ssize(source_rows_)});
      source_rows_.insert(source_rows_.end(), group->rows.begin(), group->rows.end());
    }
    for (Columns& part : parts_) part.rows.resize(source_rows_.size());
  }

  typename Gram<T>::Reader reader(Indices columns) override {
    // Of each part: where a value goes, and where it comes from.
    std::vector<std::vector<std::pair<int, int>>> moves(parts_.size());
    for (int j = 0; j < std::ssize(columns); ++j) {
      const std::size_t part = columns[j] < parts_.back().first ? 0 : parts_.size() - 1;
      moves[part].emplace_back(j, columns[j] - parts_[part].first);
    }
    const bool is_whole = std::ranges::equal(columns, index_range(0, std::ssize(source_rows_)));
    return
        [this, is_whole, moves = std::move(moves), source_columns = pick(source_rows_, columns),
         read_source = typename Gram<T>::Reader()](Indices rows, std::span<T* const> out) mutable {
          if (const std::vector<Index> unheld = fetch(rows); !unheld.empty()) {
            if (!read_source) read_source = source_.reader(source_columns);
            read_source(pick(source_rows_, pick(rows, unheld)), pick(out, unheld));
          }
          const Index chunk = 1 + smo::kCachedTaskValues / (1 + std::ssize(source_columns));
          parallel_chunks(this->context, std::ssize(rows), chunk, [&](Index begin, Index end, int) {
            for (Index i = begin; i < end; ++i) {
              for (std::size_t part = 0; part < parts_.size() && holds(rows[i]); ++part) {
                const T* values = parts_[part].rows[rows[i]];
                T* place = out[i];
                if (is_whole) {
                  std::copy_n(values, moves[part].size(), place + parts_[part].first);
                } else {
                  for (const auto& [to, from] : moves[part]) place[to] = values[from];
                }
              }
            }
          });
        };
  }

  void add_products(Indices from, std::span<const double> weights, Indices to,
                    std::span<double> out) override {
    if (const std::vector<Index> unheld = fetch(from); !unheld.empty()) {
      source_.add_products(pick(source_rows_, pick(from, unheld)), pick(weights, unheld),
                           pick(source_rows_, to), out);
    }
    const auto held = indices_where(std::ssize(from), [&](Index j) { return holds(from[j]); });
    const std::vector<double> held_weights = pick(weights, held);
    const Index chunk = padded<T>(
        std::max<Index>(smo::kShortestRun, smo::kCachedTaskValues / (1 + std::ssize(held))));
    for (const Columns& columns : parts_) {
      const Index width = std::ssize(columns.group->rows);
      const std::vector<T*> rows = pick(columns.rows, pick(from, held));
      Buffer<T> sums(padded<T>(width));
      parallel_chunks(this->context, std::ssize(sums), chunk, [&](Index begin, Index end, int) {
        tile_ops<T>().combine_rows(rows, held_weights.data(), begin,
                                   std::span(&sums[begin], end - begin));
      });
      for (std::size_t i = 0; i < to.size(); ++i) {
        const Index column = to[i] - columns.first;
        if (column >= 0 && column < width) out[i] += sums[column];
      }
    }
  }

  double cost(Index targets) const override {
    return smo::kCachedByteCycles * sizeof(T) * std::ssize(source_rows_) / targets;
  }
  Index rows_at_once(Index /*columns*/) const override {
    return source_.rows_at_once(std::ssize(source_rows_));
  }
  double diagonal(Index row) const override { return source_.diagonal(source_rows_[row]); }

 private:
  struct Columns {
    std::shared_ptr<RowGroup<T>> group;
    Index first;
    std::vector<T*> rows{};  // Of either group; null until fetched.
  };

  bool holds(Index row) const {
    return parts_.front().rows[row] != nullptr && parts_.back().rows[row] != nullptr;
  }

  // Returns the positions of the rows that there is no room for.
  std::vector<Index> fetch(Indices rows) {
    for (Columns& part : parts_) fetch(rows, part);
    return indices_where(std::ssize(rows), [&](Index i) { return !holds(rows[i]); });
  }

  // A row is claimed before it is computed, so that it takes room once whatever the threads do.
  void fetch(Indices rows, Columns& columns) {
    RowGroup<T>& group = *columns.group;
    const Index width = std::ssize(group.rows);
    std::vector<Index> missing;
    std::vector<T*> places;
    std::vector<std::mutex*> awaited;
    const auto writing = std::make_shared<std::mutex>();
    std::unique_lock is_writing(*writing);
    std::unique_lock is_claiming(group.mutex);
    for (const Index row : rows) {
      T*& values = columns.rows[row];
      if (values != nullptr) continue;
      const Index own = row - columns.first;
      const bool is_own = own >= 0 && own < width;
      if (is_own && group.kept[own].values != nullptr) {
        values = group.kept[own].values;
        awaited.push_back(group.kept[own].writing.get());
        continue;
      }
      values = is_own ? group.memory.template take_row<T>(width) : nullptr;
      if (values != nullptr) group.kept[own] = {values, writing};
      if (values == nullptr) values = memory_.take_row<T>(width);
      if (values == nullptr) continue;
      missing.push_back(source_rows_[row]);
      places.push_back(values);
    }
    is_claiming.unlock();
    if (!missing.empty()) group.read(missing, places);
    is_writing.unlock();
    for (std::mutex* other : awaited) const std::scoped_lock is_written(*other);
  }

  Gram<T>& source_;
  CacheMemory& memory_;
  std::vector<Index> source_rows_;
  std::vector<Columns> parts_;
};

}  // namespace

template <class T>
std::shared_ptr<Gram<T>> make_cached_gram(Gram<T>& source, CacheMemory& memory,
                                          const RowGroups<T>& groups) {
  return std::make_shared<CachedGram<T>>(source, memory, groups);
}

template std::shared_ptr<Gram<float>> make_cached_gram(Gram<float>&, CacheMemory&,
                                                       const RowGroups<float>&);
template std::shared_ptr<Gram<double>> make_cached_gram(Gram<double>&, CacheMemory&,
                                                        const RowGroups<double>&);

}  // namespace twinplane
