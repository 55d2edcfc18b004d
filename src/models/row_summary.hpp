#pragma once

#include <span>
#include <vector>

#include "data/column_stats.hpp"
#include "twinplane/settings.hpp"

namespace twinplane {

inline double sample_weight(const Dataset& data, Index row) {
  return data.weights.empty() ? 1 : data.weights[row];
}

std::vector<double> sample_weights(const Dataset& data, std::span<const Index> rows);

/// The rows of a batch that training uses: those whose sample and class weights are positive.
std::vector<Index> used_rows(const Dataset& batch, const Settings& settings);

/// What must be known of all rows before any can be summed: it fixes the encoding, the scaler,
/// gamma and the landmarks. Summaries of batches merge into that of the whole, in any order.
struct RowSummary {
  DataStats stats;
  std::vector<Index> class_rows;  ///< Of `used_rows`.

  /// The batches of one data set must list the same classes and categories. A batch may be empty.
  static RowSummary of(Context& context, const Dataset& batch, const Settings& settings);
  void merge(const RowSummary& other);

  /// As plain numbers, to be sent to another process or stored.
  std::vector<double> pack() const;
  static RowSummary unpack(std::span<const double> numbers);
};

}  // namespace twinplane
