#include "models/training_set.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "compute/message.hpp"
#include "data/labels.hpp"
#include "data/used_columns.hpp"
#include "models/row_summary.hpp"
#include "twinplane/error.hpp"
#include "twinplane/text.hpp"

namespace twinplane {
namespace {

void require_known_labels(const Settings& settings, std::span<const std::string> classes) {
  for (const auto& [name, value] : settings.options()) {
    if (value.as<PerClass>() == nullptr) continue;
    for (const auto& [label, number] : *value.as<PerClass>()) {
      if (find_class(classes, label)) continue;
      throw OptionError(message("{} names the class '{}', but the classes are {}", option(name),
                                label, join_words(classes, "and")));
    }
  }
}

double sum(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

/// The row of the method's kernel; the linear one if it has no such option.
const KernelRow& kernel_of(const Settings& settings) {
  const KernelRow* row = kernel_named(settings.word("kernel"));
  return row != nullptr ? *row : Kernel().row();
}

// Gamma is one over about half of the distance between two rows, in the pairing's own unit.
double spread_in_unit_of(Pairing pairing, double squared_spread, const FeatureSummary& summary) {
  const PairingTraits traits = traits_of(pairing);
  if (traits.power != 1) return squared_spread;
  if (traits.ignores_origin) {
    return std::sqrt(squared_spread * summary.density * std::ssize(summary.means));
  }
  // Differences then count in proportion to the mean. The lesser is for a column of mostly zeros.
  double spread = 0;
  for (std::size_t j = 0; j < summary.means.size(); ++j) {
    const double mean = summary.means[j];
    if (mean > 0) spread += std::min(summary.variances[j] / mean / 2, mean);
  }
  return spread;
}

double automatic_gamma(std::string_view rule, Pairing pairing, const FeatureSummary& summary) {
  const auto features = static_cast<double>(std::ssize(summary.means) + summary.empty_columns);
  double spread = rule == "auto" ? features : sum(summary.variances);
  if (rule == "scale") {
    const double pooled_mean = sum(summary.means) / features;
    for (const double mean : summary.means) spread += (mean - pooled_mean) * (mean - pooled_mean);
    spread += static_cast<double>(summary.empty_columns) * pooled_mean * pooled_mean;
  }
  if (rule != "auto") spread = spread_in_unit_of(pairing, spread, summary);
  return std::isnormal(spread) ? 1 / spread : 1;
}

void take_targets(const Dataset& data, bool standardises, TrainingSet& set) {
  set.targets = pick(data.targets, set.x.source_rows());
  if (!standardises) return;
  ColumnSums sums;
  for (Index row = 0; row < set.rows(); ++row) sums.add(set.targets[row], set.sample_weights[row]);
  const double offset = sums.first_moment / sums.weight;
  const double deviation = std::sqrt(sums.second_moment / sums.weight - offset * offset);
  set.target = {sums.origin + offset, std::isnormal(deviation) ? deviation : 1};
  for (double& target : set.targets) target = (target - set.target.shift) / set.target.unit;
}

/// How the columns that no training row uses count towards a distance, if they may be pooled.
std::optional<Norm> norm_of_unused_columns(const Settings& settings) {
  const KernelRow& kernel = kernel_of(settings);
  if (kernel.is_precomputed() || kernel.is_function()) return std::nullopt;
  return traits_of(kernel.pairing).power == 2 ? Norm::euclidean : Norm::manhattan;
}

}  // namespace

TrainedClasses weigh_classes(std::span<const std::string> classes,
                             std::span<const double> sample_weights, const Settings& settings) {
  require_known_labels(settings, classes);
  const auto present =
      std::ranges::count_if(sample_weights, [](double total) { return total > 0; });
  const double even_share = sum(sample_weights) / static_cast<double>(present);
  const std::string_view rule = settings.word("class_weight");
  TrainedClasses trained;
  trained.all_names.assign(classes.begin(), classes.end());
  for (int k = 0; k < std::ssize(classes); ++k) {
    if (sample_weights[k] == 0) continue;
    const double weight = rule == "none" || !settings.has("class_weight") ? 1
                          : rule == "balanced"
                              ? even_share / sample_weights[k]
                              : settings.number("class_weight", classes[k], classes);
    if (weight == 0) continue;
    trained.positions.push_back(k);
    trained.names.push_back(classes[k]);
    trained.sample_weights.push_back(sample_weights[k]);
    trained.weights.push_back(weight);
  }
  return trained;
}

std::vector<Index> TrainingSet::class_sizes() const {
  std::vector<Index> sizes;
  for (const std::vector<Index>& own : class_rows) sizes.push_back(std::ssize(own));
  return sizes;
}

ClassRows TrainingSet::rows_of(std::span<const int> chosen) const {
  ClassRows grouped;
  for (const int k : chosen) {
    grouped.starts.push_back(grouped.starts.back() + std::ssize(class_rows[k]));
  }
  grouped.rows.reserve(grouped.starts.back());
  for (const int k : chosen) {
    grouped.rows.insert(grouped.rows.end(), class_rows[k].begin(), class_rows[k].end());
  }
  return grouped;
}

std::string_view scaling_of(const Settings& settings) {
  const std::string_view scale = settings.word("scale");
  if (kernel_of(settings).is_precomputed()) return "none";
  return kernel_of(settings).needs_non_negative() && scale == "auto" ? "unshifted" : scale;
}

TrainingSet make_training_set(Context& context, const Dataset& data, std::span<const Index> rows,
                              const Settings& settings, bool keeps_all_columns) {
  const bool by_class = task_row(settings.task()).groups_by_class;
  const Labels one_group{.classes = {"all rows"},
                         .codes = std::vector<int>(by_class ? 0 : data.x.rows())};
  const Labels& groups = by_class ? data.labels : one_group;
  const std::vector<int>& codes = groups.codes;
  std::vector<double> class_totals(groups.classes.size());
  std::vector<Index> class_sizes(class_totals.size());
  for (const Index row : rows) {
    class_totals[codes[row]] += sample_weight(data, row);
    ++class_sizes[codes[row]];
  }
  TrainedClasses classes = weigh_classes(groups.classes, class_totals, settings);
  if (classes.count() == 0) {
    throw DataError("every row has a weight of zero; give some rows a positive weight");
  }

  std::vector<int> trained_as(class_totals.size(), -1);
  std::vector<std::vector<Index>> class_rows(classes.count());
  for (int k = 0; k < classes.count(); ++k) {
    trained_as[classes.positions[k]] = k;
    class_rows[k].reserve(class_sizes[classes.positions[k]]);
  }
  std::vector<Index> kept;
  std::vector<int> labels;
  std::vector<double> weights;
  kept.reserve(rows.size());
  labels.reserve(rows.size());
  weights.reserve(rows.size());
  for (const Index row : rows) {
    const int label = trained_as[codes[row]];
    if (label < 0 || sample_weight(data, row) == 0) continue;
    class_rows[label].push_back(std::ssize(kept));
    kept.push_back(row);
    labels.push_back(label);
    weights.push_back(sample_weight(data, row));
  }

  // Equal weights give the scaler and the gamma of no weights, to the last bit.
  const bool is_even =
      weights[0] != 1 && std::ranges::count(weights, weights[0]) == std::ssize(weights);
  const std::vector<double> ones(is_even ? weights.size() : 0, 1);
  auto preprocessing = std::make_shared<const Preprocessing>(
      learn_from_rows(context, data, kept, is_even ? ones : weights, scaling_of(settings),
                      keeps_all_columns ? std::nullopt : norm_of_unused_columns(settings),
                      kernel_of(settings).uses_gamma()));
  ScaledRows x(data.x, std::move(kept), preprocessing->preprocessor);
  TrainingSet set{std::move(preprocessing), std::move(x),       std::move(labels),
                  std::move(weights),       std::move(classes), std::move(class_rows),
                  settings.task()};
  set.source = &data;
  if (set.task == Task::regress) take_targets(data, settings.word("scale") != "none", set);
  return set;
}

Kernel resolve_kernel(const Settings& settings, const FeatureSummary& summary) {
  Kernel kernel{.type = kernel_of(settings).type};
  if (kernel.row().is_function()) kernel.function = settings.kernel_function();
  if (!kernel.row().uses_gamma()) return kernel;
  kernel.coef0 = settings.number("coef0");
  kernel.degree = static_cast<int>(settings.number("degree"));
  if (const auto* sigma = settings.get("sigma").as<double>()) {
    kernel.gamma = 1 / (2 * *sigma * *sigma);
    if (std::isinf(kernel.gamma))
      throw OptionError(message("{} is too small; give a larger one", option("sigma")));
  } else if (const auto* gamma = settings.get("gamma").as<double>()) {
    kernel.gamma = *gamma;
  } else {
    kernel.gamma = automatic_gamma(settings.word("gamma"), kernel.row().pairing, summary);
  }
  return kernel;
}

}  // namespace twinplane
