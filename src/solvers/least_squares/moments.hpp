#pragma once

#include <span>
#include <vector>

#include "compute/linalg.hpp"

namespace twinplane {

/// All that a least-squares problem needs of some weighted rows. It is kept about their mean, so a
/// column of timestamps loses no digits, and the moments of batches merge into those of the whole.
struct Moments {
  double weight = 0;
  std::vector<double> mean;
  /// Σ weight·(row − mean)(row − mean)ᵀ in the lower triangle. Empty if there are no rows, or if
  /// `centred_rows` stands for it.
  Matrix scatter;
  /// √weight·(row − mean): the smaller form of the scatter of a few long rows. It cannot be merged.
  Matrix centred_rows;

  /// Adds rows, which it overwrites.
  void add(Context& context, linalg::Block rows, std::span<const double> weights);
  void merge(Moments other);
  static Moments keeping_rows(Matrix rows, std::span<const double> weights);
};

/// The moments of groups of rows, which a problem weighs by a factor each.
class GroupMoments {
 public:
  /// The `chosen` groups, or all if that is empty. They must outlive this, and each must have rows.
  GroupMoments(Context& context, std::span<const Moments> all, std::span<const int> chosen = {});

  Index count() const { return std::ssize(groups_); }
  Index features() const { return std::ssize(groups_.front()->mean); }
  const Moments& operator[](Index group) const { return *groups_[group]; }

  /// The moments of all rows, with each group's weights multiplied by its factor, which may be 0.
  /// `pooled` is overwritten; its memory is used again.
  void pool(Context& context, std::span<const double> factors, Moments& pooled) const;

 private:
  std::vector<const Moments*> groups_;
  Matrix total_;  // The sum of the scatters, where starting from it saves work.
};

}  // namespace twinplane
