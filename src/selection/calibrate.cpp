#include <algorithm>

#include "compute/parallel.hpp"
#include "models/missed_classes.hpp"
#include "models/model_data.hpp"
#include "models/predictor.hpp"
#include "models/row_summary.hpp"
#include "models/train.hpp"
#include "selection/fit.hpp"
#include "selection/folds.hpp"
#include "tasks/classify/platt.hpp"

namespace twinplane {
namespace {

constexpr int kFolds = 5;
constexpr Index kValuesAtOnce = Index{1} << 19;

/// The rows that a model was trained on, and the values of the contests that each takes part in.
class Evidence {
 public:
  Evidence(Context& context, const Dataset& data, std::span<const Index> rows,
           const ModelData& model)
      : data_(data),
        classes_(model.fit.rule.classes),
        by_pairs_(model.fit.rule.is_pairwise() && classes_ > 2),
        class_of_(model.classes.size(), -1),
        members_(classes_),
        slot_of_(data.x.rows(), -1) {
    for (int k = 0; k < classes_; ++k) class_of_[model.trained_classes[k]] = k;
    std::vector<double> sums(model.classes.size());
    for (const Index row : rows) {
      sums[data.labels.codes[row]] += count(row);
      if (count(row) == 0 || class_of(row) < 0) continue;
      slot_of_[row] = std::ssize(rows_);
      rows_.push_back(row);
      members_[class_of(row)].push_back(row);
    }
    const TrainedClasses weighed = weigh_classes(model.classes, sums, model.settings);
    if (std::ranges::min(weighed.weights) < std::ranges::max(weighed.weights)) {
      costs_.assign(model.classes.size(), 1);
      for (int k = 0; k < weighed.count(); ++k) costs_[weighed.positions[k]] = weighed.weights[k];
    }
    context.require_memory(1.0 * sizeof(double) * rows_.size() * classes_, "calibration",
                           "train on fewer rows");
    values_ = Matrix(std::ssize(rows_), classes_ == 2 ? 1 : classes_);
    is_known_.resize(rows_.size());
  }

  const std::vector<Index>& rows() const { return rows_; }
  /// As `ModelData::class_costs`. They stay out of the sigmoids, which are of the data as given.
  const std::vector<double>& costs() const { return costs_; }
  int class_of(Index row) const { return class_of_[data_.labels.codes[row]]; }
  Index class_size(int k) const { return std::ssize(members_[k]); }
  bool is_known(Index row) const { return is_known_[slot_of_[row]] != 0; }

  /// Keeps `contests`, which has a row for each of `rows`. Threads may store different rows.
  void store(std::span<const Index> rows, const Matrix& contests) {
    for (Index i = 0; i < std::ssize(rows); ++i) {
      const Index slot = slot_of_[rows[i]];
      const int own = class_of(rows[i]);
      for (int k = 0; k < values_.cols(); ++k) {
        if (by_pairs_ && k == own) continue;
        const Index pair = pair_position(std::min(own, k), std::max(own, k), classes_);
        values_(slot, k) = contests(i, by_pairs_ ? pair : k);
      }
      is_known_[slot] = 1;
    }
  }

  /// One for each contest.
  std::vector<Sigmoid> fit_sigmoids(Context& context) const {
    const auto pairs = by_pairs_ ? class_pairs(classes_) : std::vector<std::pair<int, int>>();
    std::vector<Sigmoid> sigmoids(by_pairs_ ? std::ssize(pairs) : values_.cols());
    parallel_for(context, std::ssize(sigmoids), [&](Index contest, int /*worker*/) {
      std::vector<PlattRow> sample;
      if (by_pairs_) {
        add_class(pairs[contest].first, pairs[contest].second, true, sample);
        add_class(pairs[contest].second, pairs[contest].first, false, sample);
      } else {
        const Index positive = classes_ == 2 ? 1 : contest;
        for (int k = 0; k < classes_; ++k) add_class(k, contest, k == positive, sample);
      }
      const PlattSolution solution = solve_platt(context, sample);
      sigmoids[contest] = {solution.slope, solution.offset};
    });
    return sigmoids;
  }

 private:
  double count(Index row) const { return sample_weight(data_, row); }

  void add_class(int k, Index column, bool positive, std::vector<PlattRow>& sample) const {
    for (const Index row : members_[k]) {
      sample.push_back({values_(slot_of_[row], column), count(row), positive});
    }
  }

  const Dataset& data_;
  int classes_;
  bool by_pairs_;  // A row then keeps only its own class's pairs, in the column of the rival.
  std::vector<int> class_of_;
  std::vector<std::vector<Index>> members_;
  std::vector<double> costs_;
  std::vector<Index> rows_;
  std::vector<Index> slot_of_;
  Matrix values_;
  std::vector<char> is_known_;
};

/// Folds whose training rows have every class: one too small to hold out stays in training.
std::vector<Split> holdout_splits(Context& context, const Dataset& data, const Evidence& evidence,
                                  const ModelData& model) {
  const std::vector<Index>& rows = evidence.rows();
  const auto in_first_group = [&](Index row) { return data.groups[row] == data.groups[rows[0]]; };
  if (!data.groups.empty() && std::ranges::all_of(rows, in_first_group)) return {};
  const auto seed = static_cast<std::uint64_t>(model.settings.number("seed"));
  std::vector<Split> splits = Splitter(context, data, Task::classify, rows, false)
                                  .splits(context, rows, {.folds = kFolds, .seed = seed});
  for (Split& split : splits) {
    std::vector<Index> held_out(model.fit.rule.classes);
    for (const Index row : split.test) ++held_out[evidence.class_of(row)];
    std::erase_if(split.test, [&](Index row) {
      const int k = evidence.class_of(row);
      return evidence.class_size(k) < kFolds || held_out[k] == evidence.class_size(k);
    });
    split.train.clear();
    std::vector<char> is_test(data.x.rows());
    for (const Index row : split.test) is_test[row] = 1;
    std::ranges::copy_if(rows, std::back_inserter(split.train),
                         [&](Index row) { return is_test[row] == 0; });
  }
  std::erase_if(splits, [](const Split& split) { return split.test.empty(); });
  return splits;
}

Matrix contests_of(Context& context, const Dataset& data, const Model& model,
                   std::span<const Index> rows) {
  const ScaledRows x(data.x, {rows.begin(), rows.end()}, model.prepared_preprocessor());
  return contest_values(model.data().fit.rule,
                        model.predictor().plane_values(context, x, index_range(0, x.rows())));
}

Spread spread_of_column(const Matrix& values, Index column) {
  std::vector<double> terms(values.rows());
  for (Index i = 0; i < values.rows(); ++i) terms[i] = values(i, column);
  return spread_of(terms);
}

/// A perceptron's weights have no scale, and its plane may lie anywhere between the classes. So a
/// fold's values are moved to the mean and the deviation that the model's have on the same rows.
void align_values(const Matrix& of_fold, const Matrix& of_model, Matrix& tested) {
  for (Index k = 0; k < tested.cols(); ++k) {
    const Spread from = spread_of_column(of_fold, k);
    const Spread to = spread_of_column(of_model, k);
    const double factor = from.deviation > 0 ? to.deviation / from.deviation : 0;
    for (Index i = 0; i < tested.rows(); ++i) {
      tested(i, k) = to.mean + factor * (tested(i, k) - from.mean);
    }
  }
}

void store_scores(Context& context, const Dataset& data, const Model& model,
                  std::span<const Index> rows, Evidence& evidence) {
  const Index batch = std::max<Index>(1, kValuesAtOnce / model.data().fit.rule.plane_columns());
  for (Index begin = 0; begin < std::ssize(rows); begin += batch) {
    const auto some = rows.subspan(begin, std::min(batch, std::ssize(rows) - begin));
    evidence.store(some, contests_of(context, data, model, some));
  }
}

/// Returns how many folds gave no scores, because their fit failed or ran out of time.
int store_out_of_fold_scores(Context& context, const Dataset& data, const Model& model,
                             Evidence& evidence) {
  const std::vector<Split> splits = holdout_splits(context, data, evidence, model.data());
  if (splits.empty() || context.out_of_time()) return static_cast<int>(splits.size());
  Stage stage(context, "calibrating", static_cast<double>(splits.size()));
  // The folds have fewer rows, and must not settle on other losses than the model's.
  Settings settings = model.settings();
  for (const auto& [name, value] : model.report().choices) {
    if (name.ends_with("loss") || name == "multiclass") settings = settings.with(name, value);
  }
  const bool aligns = settings.family() == Family::perceptron;
  const Matrix own = aligns ? contests_of(context, data, model, evidence.rows()) : Matrix();
  std::atomic<int> lost = static_cast<int>(splits.size());
  const auto store_fold = [&](const Split& split) {
    const Model fold = train(context, data, split.train, settings);
    if (context.out_of_time() && !fold.report().shortfall().empty()) return;
    if (aligns) {
      Matrix tested = contests_of(context, data, fold, split.test);
      align_values(contests_of(context, data, fold, evidence.rows()), own, tested);
      evidence.store(split.test, tested);
    } else {
      store_scores(context, data, fold, split.test, evidence);
    }
    --lost;
  };
  run_fits(context, std::ssize(splits), fits_at_once(context, data, splits[0], {&settings, 1}),
           [&](Index at) {
             failure_of([&] { store_fold(splits[at]); });
             stage.advance();
           });
  return lost;
}

}  // namespace

Model calibrate(Context& context, const Dataset& data, std::span<const Index> rows,
                const Model& model) {
  ModelData calibrated = model.data();
  if (calibrated.fit.rule.classes < 2) {
    // A lone class is certain whatever its sigmoid; having one marks the model as calibrated.
    calibrated.sigmoids.resize(1);
    return Model(std::move(calibrated));
  }
  Evidence evidence(context, data, rows, calibrated);
  if (store_out_of_fold_scores(context, data, model, evidence) > 0) {
    calibrated.fit.report.warnings.emplace_back(
        "some folds of the calibration failed or ran out of time, so their rows were calibrated on "
        "training scores and the probabilities may be too confident");
  }
  std::vector<Index> unknown = evidence.rows();
  std::erase_if(unknown, [&](Index row) { return evidence.is_known(row); });
  store_scores(context, data, model, unknown, evidence);
  calibrated.sigmoids = evidence.fit_sigmoids(context);
  calibrated.class_costs = evidence.costs();
  warn_of_poor_fit(context, data, evidence.rows(), calibrated);
  return Model(std::move(calibrated));
}

}  // namespace twinplane
