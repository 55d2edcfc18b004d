#include "kernels/feature_layout.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace twinplane {
namespace {

constexpr Index kSampleRows = 256;
// Enough to find a value that most rows have.
constexpr Index kVoters = 64;
// What a product costs in each kind of slot, beside a dense one.
constexpr double kPanelCost = 3.5;
constexpr double kRareCost = 60;
// A panel of so few features mostly stays in the first-level cache, and costs less.
constexpr Index kFewFeatures = 160;
constexpr double kNearPanelCost = 2;
// What it costs to visit a row's sparse part at all.
constexpr double kSparseOverhead = 8;
constexpr double kTransformCost = 12;
// A caller's function is taken to be dear, so that its values are kept.
constexpr double kCallerCost = 400;
constexpr double kLargestScale = std::numeric_limits<double>::max();
// Up to this many features, a basis is small enough to hold all in its panels.
constexpr Index kAlwaysInPanels = 1024;

struct Usage {
  std::vector<double> usual;    // The value that is left out of a sparse row.
  std::vector<double> density;  // The share of other values.
  std::vector<double> mean;
};

// Boyer and Moore's vote finds the value of the majority, if there is one.
void vote(const Matrix& rows, std::span<const Index> sample, std::vector<double>& leaders) {
  std::vector<double> leads(rows.cols());
  for (std::size_t at = 0; at < sample.size(); at += 1 + sample.size() / kVoters) {
    for_each_stored(rows, sample[at], [&](Index j, double value) {
      leaders[j] = leads[j] == 0 ? value : leaders[j];
      leads[j] += leaders[j] == value ? 1.0 : -1.0;
    });
  }
}

Usage measure(const Rows& rows, bool may_shift) {
  const std::vector<Index> sample = FeatureLayout::sample_of(row_count(rows));
  const std::vector<double> zeros(column_count(rows));
  Usage usage{zeros, zeros, zeros};
  if (const auto* dense = std::get_if<Matrix>(&rows); dense != nullptr && may_shift)
    vote(*dense, sample, usage.usual);
  const auto add = [&, share = 1.0 / std::ssize(sample)](Index j, double value) {
    usage.density[j] += value != usage.usual[j] ? share : 0.0;
    usage.mean[j] += share * value;
  };
  for (const Index row : sample)
    std::visit([&](const auto& matrix) { for_each_stored(matrix, row, add); }, rows);
  return usage;
}

}  // namespace

std::vector<Index> FeatureLayout::sample_of(Index count) {
  std::vector<Index> sample(std::min(count, kSampleRows));
  for (Index i = 0; i < std::ssize(sample); ++i) sample[i] = i * count / std::ssize(sample);
  return sample;
}

FeatureLayout::FeatureLayout(const Kernel& function, const Rows& rows, bool may_move_origin)
    : kernel(function), features(column_count(rows)), slots(size()), centres(size()) {
  const KernelRow& row = kernel.row();
  std::iota(features.begin(), features.end(), 0);
  if (row.is_function()) {
    slots = features;
    const auto* sparse = std::get_if<SparseMatrix>(&rows);
    dense = panel = sparse != nullptr ? 0 : size();
    values_per_row =
        sparse != nullptr ? 2.0 * sparse->values.size() / (sparse->rows() + 1) : size();
    cost = values_per_row + kCallerCost;
    return;
  }
  const bool may_shift = row.ignores_origin() || may_move_origin;
  if (row.decays()) {
    scale = traits_of(row.pairing).power == 2
                ? std::sqrt(2 * std::numbers::log2e) * std::sqrt(kernel.gamma)
                : std::min(2 * std::numbers::log2e * kernel.gamma, kLargestScale);
  }
  const Usage usage = measure(rows, may_shift);

  const double panel_cost = size() <= kFewFeatures ? kNearPanelCost : kPanelCost;
  const auto is_dense = [&](int j) { return panel_cost * usage.density[j] >= 1; };
  const auto is_common = [&](int j) {
    return size() <= kAlwaysInPanels || kRareCost * usage.density[j] >= kPanelCost;
  };
  const auto rare = std::stable_partition(features.begin(), features.end(), is_common);
  panel = rare - features.begin();
  dense = std::stable_partition(features.begin(), rare, is_dense) - features.begin();

  cost = dense + kSparseOverhead;
  for (Index slot = dense; slot < size(); ++slot) {
    const double density = usage.density[features[slot]];
    cost += slot < panel ? panel_cost * density : kRareCost * density * density;
  }
  if (cost >= size()) cost = dense = panel = size();
  values_per_row = cost;
  cost = cost * traits_of(row.pairing).cost + kTransformCost;

  for (Index slot = 0; slot < size(); ++slot) {
    const int feature = features[slot];
    slots[feature] = static_cast<std::int32_t>(slot);
    if (may_shift) centres[slot] = slot < dense ? usage.mean[feature] : usage.usual[feature];
  }
}

}  // namespace twinplane
