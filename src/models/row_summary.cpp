#include "models/row_summary.hpp"

#include <algorithm>

#include "compute/number_reader.hpp"
#include "models/train.hpp"

namespace twinplane {

std::vector<double> sample_weights(const Dataset& data, std::span<const Index> rows) {
  return data.weights.empty() ? std::vector<double>(rows.size(), 1) : pick(data.weights, rows);
}

std::vector<Index> used_rows(const Dataset& batch, const Settings& settings) {
  const std::vector<std::string>& classes = batch.labels.classes;
  std::vector<char> counts(classes.size());
  for (const int k :
       weigh_classes(classes, std::vector<double>(classes.size(), 1), settings).positions) {
    counts[k] = 1;
  }
  std::vector<Index> rows;
  rows.reserve(batch.x.rows());
  for (Index row = 0; row < batch.x.rows(); ++row) {
    if (counts[batch.labels.codes[row]] != 0 && sample_weight(batch, row) > 0) rows.push_back(row);
  }
  return rows;
}

RowSummary RowSummary::of(Context& context, const Dataset& batch, const Settings& settings) {
  require_valid_rows(batch);
  const std::vector<Index> rows = used_rows(batch, settings);
  RowSummary summary{{}, std::vector<Index>(batch.labels.classes.size())};
  for (const Index row : rows) ++summary.class_rows[batch.labels.codes[row]];
  summary.stats =
      measure_columns(context, batch.x, batch.schema, rows, sample_weights(batch, rows));
  return summary;
}

void RowSummary::merge(const RowSummary& other) {
  stats.merge(other.stats);
  class_rows.resize(std::max(class_rows.size(), other.class_rows.size()));
  for (std::size_t k = 0; k < other.class_rows.size(); ++k) class_rows[k] += other.class_rows[k];
}

std::vector<double> RowSummary::pack() const {
  std::vector<double> numbers{stats.weight, stats.lengths.shortest, stats.lengths.longest,
                              static_cast<double>(class_rows.size())};
  numbers.insert(numbers.end(), class_rows.begin(), class_rows.end());
  for (const auto& [weight, mean, scatter, low, high, nonzero, ones, categories] : stats.columns) {
    numbers.insert(numbers.end(), {weight, mean, scatter, low, high, nonzero, ones,
                                   static_cast<double>(categories.size())});
    numbers.insert(numbers.end(), categories.begin(), categories.end());
  }
  return numbers;
}

RowSummary RowSummary::unpack(std::span<const double> numbers) {
  NumberReader reader(numbers);
  RowSummary summary;
  summary.stats.weight = reader.next();
  summary.stats.lengths = {reader.next(), reader.next()};
  for (const double rows : reader.take(reader.next()))
    summary.class_rows.push_back(static_cast<Index>(rows));
  while (!reader.done()) {
    const std::span<const double> n = reader.take(7);
    const std::span<const double> categories = reader.take(reader.next());
    summary.stats.columns.push_back(
        {n[0], n[1], n[2], n[3], n[4], n[5], n[6], {categories.begin(), categories.end()}});
  }
  return summary;
}

}  // namespace twinplane
