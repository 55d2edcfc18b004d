#include "kernels/packed.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "compute/message.hpp"
#include "compute/parallel.hpp"
#include "compute/random.hpp"
#include "twinplane/error.hpp"

namespace twinplane {
namespace {

constexpr auto absolute = [](double value) { return std::abs(value); };

// Such a kernel moves no origin, so a packed value has the sign of the caller's.
template <class T>
void require_non_negative(const PackedRows<T>& rows, Index row) {
  const FeatureLayout& layout = rows.layout();
  const auto require = [&](Index slot, T value) {
    if (value >= 0) return;
    throw DataError(message(
        "the {} kernel needs numbers of 0 or more, such as counts, but feature {} holds {:g} as "
        "it is scaled; give such numbers with {}, or choose another {}",
        layout.kernel.row().word, layout.features[slot] + 1, value / layout.scale,
        option("scale", "none"), option("kernel")));
  };
  for (Index slot = 0; slot < layout.dense; ++slot) require(slot, rows.dense(row)[slot]);
  for (const auto [slot, value] : rows.sparse(row)) require(slot, value);
}

}  // namespace

Matrix call_kernel(const KernelFunction& function, const Rows& a, const Rows& b) {
  Matrix values = function(view_of(a), view_of(b));
  if (values.rows() != row_count(a) || values.cols() != row_count(b)) {
    throw DataError(fmt::format(
        "the kernel function must return a value for each pair of rows, here {} by {}, but "
        "returned {} by {}",
        row_count(a), row_count(b), values.rows(), values.cols()));
  }
  if (!std::all_of(values.data(), values.data() + values.size(),
                   [](double value) { return std::isfinite(value); })) {
    throw DataError("the kernel function returned NaN or infinity; it must return finite numbers");
  }
  return values;
}

template <class T>
T PackedRows<T>::pack(double value, Index slot) const {
  // Squares must stay finite. A row this far out has a decaying kernel of 0 with ordinary ones.
  constexpr double kLargest = sizeof(T) == 4 ? 1e15 : 1e150;
  const double moved = (value - layout_->centres[slot]) * layout_->scale;
  return static_cast<T>(std::min(kLargest, std::max(-kLargest, moved)));
}

template <class T>
void PackedRows<T>::pack_row(const Matrix& rows, Index from, Index row) {
  const FeatureLayout& layout = *layout_;
  const double* values = rows.row(from).data();
  const std::int32_t* features = layout.features.data();
  T* dense = dense_.data() + row * layout.dense;
  Index slot = 0;
  for (; slot < layout.dense; ++slot) dense[slot] = pack(values[features[slot]], slot);

  Index count = starts_[2 * row];
  entries_.resize(count + layout.size() - layout.dense);
  SparseEntry<T>* entries = entries_.data();
  Index part = 2 * row;
  for (const Index end : {layout.panel, layout.size()}) {
    const Index first = count;
    for (; slot < end; ++slot) {
      entries[count].at = static_cast<std::int32_t>(slot);
      count += static_cast<int>(values[features[slot]] != layout.centres[slot]);
    }
    for (auto& entry : std::span(entries + first, entries + count)) {
      entry.value = pack(values[features[entry.at]], entry.at);
    }
    starts_[++part] = count;
  }
}

template <class T>
void PackedRows<T>::pack_row(const SparseMatrix& rows, Index from, Index row) {
  const FeatureLayout& layout = *layout_;
  T* dense = dense_.data() + row * layout.dense;
  for (Index slot = 0; slot < layout.dense; ++slot) dense[slot] = pack(0, slot);

  Index count = starts_[2 * row];
  entries_.resize(count + rows.row_starts[from + 1] - rows.row_starts[from]);
  for (const bool is_rare : {false, true}) {
    for (Index at = rows.row_starts[from]; at < rows.row_starts[from + 1]; ++at) {
      const std::int32_t slot = layout.slots[rows.columns[at]];
      if ((slot >= layout.panel) != is_rare) continue;
      if (slot < layout.dense) {
        dense[slot] = pack(rows.values[at], slot);
      } else {
        entries_[count++] = {slot, pack(rows.values[at], slot)};
      }
    }
    starts_[2 * row + (is_rare ? 2 : 1)] = count;
  }
}

template <class T>
void PackedRows<T>::assign(const Rows& rows, Index begin, Index end) {
  const Index count = end - begin;
  offsets_.resize(count);
  paired_offsets_.resize(count);
  dense_.resize(count * layout_->dense);
  starts_.assign(2 * count + 1, 0);
  for (Index row = 0; row < count; ++row) {
    std::visit([&](const auto& matrix) { pack_row(matrix, begin + row, row); }, rows);
    if (layout_->kernel.row().needs_non_negative()) require_non_negative(*this, row);
    const double offset = -0.5 * own_term(row);
    const T* values = dense(row);
    const Index paired = layout_->paired();
    double products = 0;
#pragma omp simd reduction(+ : products)
    for (Index slot = 0; slot < paired; ++slot)
      products += double{values[slot]} * values[slot + paired];
    offsets_[row] = static_cast<T>(offset);
    paired_offsets_[row] = static_cast<T>(offset - products);
  }
  entries_.resize(starts_.back());
}

template <class T>
double PackedRows<T>::sum_over(Index row, const auto& dense_term, const auto& sparse_term) const {
  double sum = 0;
  const T* values = dense(row);
#pragma omp simd reduction(+ : sum)
  for (Index slot = 0; slot < layout_->dense; ++slot) sum += dense_term(values[slot]);
  for (const auto& entry : sparse(row)) sum += sparse_term(entry.value);
  return sum;
}

// What is left of a distance beside the terms of formulas-inl.hpp.
template <class T>
double PackedRows<T>::own_term(Index row) const {
  const int power = traits_of(layout_->kernel.row().pairing).power;
  return power == 2 ? squared_norm(row) : power == 1 ? sum_over(row, std::identity(), absolute) : 0;
}

template <class T>
double PackedRows<T>::squared_norm(Index row) const {
  const auto square = [](double value) { return value * value; };
  return sum_over(row, square, square);
}

template <class T>
std::vector<double> PackedRows<T>::magnitudes() const {
  const Kernel& kernel = layout_->kernel;
  std::vector<double> sizes(size());
  constexpr Index kBlock = 64;
  for (Index first = 0; kernel.row().is_function() && first < size(); first += kBlock) {
    const Rows block = unpack(index_range(first, std::min(size(), first + kBlock)));
    const Matrix values = call_kernel(*kernel.function, block, block);
    for (Index i = 0; i < values.rows(); ++i) sizes[first + i] = std::abs(values(i, i));
  }
  if (kernel.row().is_function()) return sizes;
  const int power = traits_of(kernel.row().pairing).power;
  for (Index row = 0; row < size(); ++row) {
    sizes[row] = kernel.magnitude(power == 2   ? -2.0 * offset(row)
                                  : power == 1 ? sum_over(row, absolute, absolute)
                                               : squared_norm(row));
  }
  return sizes;
}

template <class T>
std::vector<Index> PackedRows<T>::first_copies(Context& context,
                                               std::span<const int> groups) const {
  constexpr Index kTaskRows = 2048;
  std::vector<std::size_t> hashes(size());
  parallel_chunks(context, size(), kTaskRows, [&](Index begin, Index end, int /*worker*/) {
    for (Index row = begin; row < end; ++row) {
      std::size_t hash = std::hash<std::string_view>()(
          {reinterpret_cast<const char*>(dense(row)), layout_->dense * sizeof(T)});
      for (const auto [slot, value] : sparse(row))
        hash = Random(hash + slot + std::bit_cast<std::uint64_t>(double{value})).next();
      hashes[row] = hash + groups[row];
    }
  });
  const auto are_copies = [&](Index a, Index b) {
    return hashes[a] == hashes[b] && groups[a] == groups[b] &&
           std::equal(dense(a), dense(a + 1), dense(b)) && std::ranges::equal(sparse(a), sparse(b));
  };
  std::vector<Index> table(std::bit_ceil(2 * hashes.size()), -1);
  std::vector<Index> firsts(size());
  for (Index row = 0; row < size(); ++row) {
    std::size_t at = hashes[row];
    while (table[at &= table.size() - 1] >= 0 && !are_copies(table[at], row)) ++at;
    if (table[at] < 0) table[at] = row;
    firsts[row] = table[at];
  }
  return firsts;
}

template <class T>
Rows PackedRows<T>::unpack(std::span<const Index> chosen) const {
  if (layout_->dense == layout_->size()) {
    Matrix rows(std::ssize(chosen), layout_->size());
    for (Index i = 0; i < rows.rows(); ++i) {
      std::copy_n(dense(chosen[i]), rows.cols(), rows.row(i).begin());
    }
    return rows;
  }
  SparseMatrix rows;
  rows.width = layout_->size();
  for (const Index row : chosen) {
    for (const auto [column, value] : rare(row)) {
      rows.columns.push_back(column);
      rows.values.push_back(value);
    }
    rows.row_starts.push_back(std::ssize(rows.values));
  }
  return rows;
}

template <class T>
void PackedRows<T>::assign(Context& context, Index count,
                           const std::function<Rows(Index, Index)>& read) {
  assign_pieces(context, count, [&](PackedRows& part, Index begin, Index end) {
    part.assign(read(begin, end), 0, end - begin);
  });
}

template <class T>
void PackedRows<T>::assign(Context& context, const Rows& rows) {
  assign_pieces(context, row_count(rows),
                [&](PackedRows& part, Index begin, Index end) { part.assign(rows, begin, end); });
}

template <class T>
void PackedRows<T>::assign_pieces(Context& context, Index count,
                                  const std::function<void(PackedRows&, Index, Index)>& fill) {
  context.require_memory(sizeof(T) * (layout_->values_per_row + 6) * count,
                         "a packed copy of the rows", "use fewer rows or columns");
  offsets_.resize(count);
  paired_offsets_.resize(count);
  dense_.resize(count * layout_->dense);
  starts_.resize(2 * count + 1);
  constexpr Index kTaskValues = 1 << 15;
  const Index chunk = std::max<Index>(32, kTaskValues / (layout_->panel + 4));
  std::vector<Buffer<SparseEntry<T>>> pieces((count + chunk - 1) / chunk);
  parallel_chunks(context, count, chunk, [&](Index begin, Index end, int /*worker*/) {
    PackedRows part(*layout_);
    fill(part, begin, end);
    std::ranges::copy(part.offsets_, offsets_.begin() + begin);
    std::ranges::copy(part.paired_offsets_, paired_offsets_.begin() + begin);
    std::ranges::copy(part.dense_, dense_.begin() + begin * layout_->dense);
    std::copy_n(part.starts_.begin(), 2 * part.size(), starts_.begin() + 2 * begin);
    pieces[begin / chunk] = std::move(part.entries_);
  });

  std::vector<Index> before{0};
  for (const auto& piece : pieces) before.push_back(before.back() + std::ssize(piece));
  starts_.back() = before.back();
  entries_.resize(before.back());
  if (entries_.empty()) return;
  parallel_chunks(context, count, chunk, [&](Index begin, Index end, int /*worker*/) {
    const Index at = begin / chunk;
    for (Index part = 2 * begin; part < 2 * end; ++part) starts_[part] += before[at];
    std::ranges::copy(std::exchange(pieces[at], {}), entries_.begin() + before[at]);
  });
}

template <class T>
PackedBasis<T>::PackedBasis(Context& context, const PackedRows<T>& rows,
                            std::span<const Index> chosen)
    : size_(std::ssize(chosen)), panel_slots_(rows.layout().panel) {
  if (rows.layout().kernel.row().is_function()) {
    unpacked_ = rows.unpack(chosen);
    return;
  }
  const Index dense_slots = rows.layout().dense;
  const Index width = in_panels(size_);
  panels_.resize(width * (panel_slots_ + 2));
  T* const offsets = panels_.data() + width * panel_slots_;
  std::fill_n(offsets, 2 * width, T{});
  constexpr Index kTaskValues = 1 << 15;
  const Index task_panels = 1 + kTaskValues / kPanelWidth / (panel_slots_ + 1);
  parallel_chunks(context, size_, task_panels * kPanelWidth, [&](Index begin, Index end, int) {
    for (Index j = begin; j < end; ++j) {
      T* column = panels_.data() + panel_position(j);
      if (j % kPanelWidth == 0) std::fill_n(column, panel_slots_ * kPanelWidth, T{});
      const T* dense = rows.dense(chosen[j]);
      for (Index slot = 0; slot < dense_slots; ++slot) column[slot * kPanelWidth] = dense[slot];
      for (const auto& entry : rows.common(chosen[j])) column[entry.at * kPanelWidth] = entry.value;
      offsets[j] = rows.offset(chosen[j]);
      offsets[width + j] = rows.paired_offset(chosen[j]);
    }
  });
  if (panel_slots_ < rows.layout().size()) index_rare_slots(rows, chosen);
}

template <class T>
void PackedBasis<T>::index_rare_slots(const PackedRows<T>& rows, std::span<const Index> chosen) {
  posting_starts_.assign(rows.layout().size() - panel_slots_ + 1, 0);
  for (const Index row : chosen) {
    for (const auto& entry : rows.rare(row)) ++posting_starts_[entry.at - panel_slots_];
  }
  std::partial_sum(posting_starts_.begin(), posting_starts_.end(), posting_starts_.begin());
  postings_.resize(posting_starts_.back());
  // Filling each list from its end leaves its start behind.
  for (auto j = static_cast<std::int32_t>(size_ - 1); j >= 0; --j) {
    for (const auto& entry : rows.rare(chosen[j])) {
      postings_[--posting_starts_[entry.at - panel_slots_]] = {j, entry.value};
    }
  }
}

template class PackedRows<float>;
template class PackedRows<double>;
template class PackedBasis<float>;
template class PackedBasis<double>;

}  // namespace twinplane
