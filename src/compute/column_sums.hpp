#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "twinplane/matrix.hpp"

namespace twinplane {

/// Weighted sums over one column. The moments are about its first value, so that a column of
/// timestamps keeps its digits.
struct ColumnSums {
  double weight = 0;
  double missing_weight = 0;
  double nonzero_weight = 0;
  double one_weight = 0;
  double origin = 0;
  double first_moment = 0;
  double second_moment = 0;
  double low = INFINITY;
  double high = -INFINITY;

  void add(double value, double row_weight) {
    if (std::isnan(value)) {
      missing_weight += row_weight;
      return;
    }
    if (weight == 0) origin = value;
    const double offset = value - origin;
    weight += row_weight;
    nonzero_weight += value != 0 ? row_weight : 0;
    one_weight += value == 1 ? row_weight : 0;
    first_moment += row_weight * offset;
    second_moment += row_weight * offset * offset;
    low = std::min(low, value);
    high = std::max(high, value);
  }
};

/// `ColumnSums::add` for dense rows, many columns at a time.
class ColumnSummer {
 public:
  explicit ColumnSummer(Index cols);

  void add(const double* const* rows, std::span<const double> weights);
  std::vector<ColumnSums> sums() const;

 private:
  Matrix fields_;  // A row for each member of `ColumnSums`.
};

}  // namespace twinplane
