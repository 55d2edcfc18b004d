#pragma once

#include <bit>
#include <vector>

#include "solvers/dual/dual.hpp"
#include "solvers/dual/gram.hpp"
#include "solvers/dual/plan.hpp"

// The SIMD loops of sequential minimal optimisation.
namespace twinplane {

/// The kernel values among the variables of a point, with its diagonal added. A row is read when
/// it is first needed, since most variables never move.
template <class T>
class WorkingRows {
 public:
  /// The rows are kept in `room`, which grows as needed. All must outlive this.
  WorkingRows(Gram<T>& gram, const Dual& dual, Buffer<std::byte>& room)
      : gram_(gram),
        dual_(dual),
        read_(gram.reader(dual.rows)),
        rows_(dual.size()),
        stride_(padded<T>(dual.size())),
        at_once_(gram.rows_at_once(dual.size())),
        capacity_(std::min(
            dual.size(), std::max<Index>(4 * at_once_, smo::kStepRowBytes / sizeof(T) / stride_))) {
    const std::size_t bytes = capacity_ * stride_ * sizeof(T);
    if (room.size() < bytes) room = Buffer<std::byte>(std::bit_ceil(bytes));
    room_ = reinterpret_cast<T*>(room.data());
  }

  /// Aligned and padded with zeros. Null unless it has been fetched.
  const T* find(Index i) const { return rows_[i]; }
  double diagonal(Index i) const {
    return rows_[i] != nullptr ? rows_[i][i] : gram_.diagonal(dual_.rows[i]) + dual_.softness(i);
  }
  /// How many rows are best fetched together.
  Index at_once() const { return at_once_; }
  Index count() const { return count_; }
  /// Whether a step might find no room for its two fetches.
  bool is_full() const { return capacity_ < dual_.size() && count_ + 2 * at_once_ > capacity_; }

  void fetch(Indices variables) {
    sources_.resize(variables.size());
    places_.resize(variables.size());
    for (std::size_t k = 0; k < variables.size(); ++k) {
      const Index i = variables[k];
      sources_[k] = dual_.rows[i];
      places_[k] = rows_[i] = room_ + count_++ * stride_;
      std::fill_n(rows_[i] + stride_ - kLanes<T>, kLanes<T>, T{});
    }
    read_(sources_, places_);
    for (const Index i : variables) rows_[i][i] += static_cast<T>(dual_.softness(i));
  }

 private:
  Gram<T>& gram_;
  const Dual& dual_;
  typename Gram<T>::Reader read_;
  std::vector<T*> rows_;
  Index stride_;
  Index at_once_;
  Index capacity_;
  T* room_ = nullptr;
  Index count_ = 0;
  std::vector<Index> sources_;
  std::vector<T*> places_;
};

struct StepCounts {
  Index steps = 0;
  Index moved = 0;  ///< Variables.
};

/// Moves one pair of variables at a time, chosen by second-order gain (Fan, Chen and Lin 2005),
/// until a limit is reached or `kernel` is full. Updates the residuals.
StepCounts take_smo_steps(Dual& dual, WorkingRows<float>& kernel, const smo::StepLimits& limits);
StepCounts take_smo_steps(Dual& dual, WorkingRows<double>& kernel, const smo::StepLimits& limits);

}  // namespace twinplane
