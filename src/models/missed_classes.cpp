#include "models/missed_classes.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "compute/message.hpp"
#include "compute/parallel.hpp"
#include "models/predictor.hpp"
#include "models/row_summary.hpp"
#include "models/training_set.hpp"
#include "twinplane/text.hpp"

namespace twinplane {
namespace {

/// A class with training rows, and what is known of those that have been predicted.
struct Tried {
  int position = 0;  ///< Among the model's classes.
  double share = 0;  ///< Of all weight.
  std::vector<Index> rows{};
  bool is_watched = true;
  Index count = 0;
  double seen = 0;   ///< The sample weight of the rows that were tried,
  double right = 0;  ///< and of those that were predicted right.
};

/// Predicts training rows class by class, only as far as it takes to answer what it is asked.
class TrainingProbe {
 public:
  TrainingProbe(Context& context, const Dataset& data, std::span<const Index> rows,
                const ModelData& model)
      : context_(context),
        data_(data),
        model_(model),
        x_(data.x, {rows.begin(), rows.end()}, model.preprocessor),
        predictor_(context, model.fit.planes) {
    std::vector<std::vector<Index>> members(model.classes.size());
    std::vector<double> totals(members.size());
    for (Index at = 0; at < x_.rows(); ++at) {
      members[data.labels.codes[rows[at]]].push_back(at);
      totals[data.labels.codes[rows[at]]] += sample_weight(data, rows[at]);
    }
    const TrainedClasses trained = weigh_classes(model.classes, totals, model.settings);
    const double total = linalg::dot(trained.sample_weights, trained.weights);
    for (int k = 0; const int position : trained.positions) {
      classes.push_back({position, totals[position] * trained.weights[k++] / total,
                         std::move(members[position])});
    }
  }

  /// Predicts more and more rows of the classes that are `wanted`, until none is, or none is left.
  void try_while(const std::function<bool(const Tried&)>& wanted) {
    // Rows are taken a prime step apart, so that a sorted file gives a fair sample.
    constexpr Index kPrime = 2'147'483'647;
    // A task's values stay in the processor's cache.
    const Index task_rows = std::max<Index>(12, (1 << 19) / model_.fit.planes.count());
    const Index most_rows = std::max<Index>(96, task_rows);
    while (true) {
      std::vector<Index> rows;
      std::vector<Tried*> owners;
      for (Tried& tried : classes) {
        if (std::ssize(rows) >= most_rows || !wanted(tried)) continue;
        const Index size = std::ssize(tried.rows);
        const Index end = std::min({size, 4 * tried.count + 2, tried.count + most_rows});
        while (tried.count < end)
          rows.push_back(tried.rows[tried.count++ * (kPrime % size) % size]);
        owners.resize(rows.size(), &tried);
      }
      if (rows.empty()) return;
      std::vector<int> answers(rows.size());
      parallel_chunks(context_, std::ssize(rows), task_rows, [&](Index begin, Index end, int) {
        const Matrix values =
            predictor_.plane_values(context_, x_, std::span(rows).subspan(begin, end - begin));
        std::ranges::copy(head_of(model_).answer(values).classes, answers.begin() + begin);
      });
      for (std::size_t at = 0; at < rows.size(); ++at) {
        const double weight = sample_weight(data_, x_.source_rows()[rows[at]]);
        owners[at]->seen += weight;
        owners[at]->right += answers[at] == owners[at]->position ? weight : 0;
        if (predicted.size() < 2) predicted.insert(answers[at]);
      }
    }
  }

  std::vector<Tried> classes;
  std::set<int> predicted;  ///< Two at most.

 private:
  Context& context_;
  const Dataset& data_;
  const ModelData& model_;
  ScaledRows x_;
  Predictor predictor_;
};

/// The shares of rows that a model gets right, and that guessing would. Rows count by weight.
struct Hits {
  double accuracy = 0;
  double mean_recall = 0;
  double by_shares = 0;  ///< Guessing each class as often as it occurs.
  double by_lot = 0;     ///< Guessing all classes alike.

  // A model may give up accuracy to find a small class, and then its recalls show it.
  bool is_worse_than_guessing() const {
    constexpr double kClearLead = 0.05;
    return accuracy < by_shares - 1e-9 && (accuracy < by_lot || mean_recall < by_lot + kClearLead);
  }
};

/// Judged from a few rows where they do well, and from many where they do not.
Hits count_hits(TrainingProbe& probe) {
  const Index count = std::ssize(probe.classes);
  const auto judge = [&](Index rows) {
    probe.try_while([&](const Tried& tried) { return tried.count * count < rows; });
    Hits hits{.by_lot = 1.0 / count};
    for (const Tried& tried : probe.classes) {
      hits.accuracy += tried.share * tried.right / tried.seen;
      hits.mean_recall += hits.by_lot * tried.right / tried.seen;
      hits.by_shares += tried.share * tried.share;
    }
    return hits;
  };
  constexpr Index kFewRows = 24;
  constexpr Index kManyRows = 2000;
  constexpr double kClearLead = 0.1;
  const Hits first = judge(kFewRows);
  const bool is_doubtful = first.mean_recall < first.by_lot + 3 * kClearLead ||
                           first.accuracy < first.by_shares + kClearLead / count;
  return is_doubtful ? judge(kManyRows) : first;
}

Message small_class_remedy(const Settings& settings) {
  const Message first = settings.word("class_weight") == "balanced"
                            ? Message("give them more rows, or")
                            : message("set {} to balanced, and", option("class_weight"));
  return message("{} set {} to balanced_accuracy, g_mean, f1_macro or auc when tuning", first,
                 option("scoring"));
}

/// The likeliest cause of a fit that is worse than guessing, and what removes it.
Message guessing_remedy(const Settings& settings) {
  if (settings.family() == Family::twin && settings.word("decision") != "value") {
    return message("Its planes are too flat or too unlike for distances to mean much; give {}",
                   option("decision", "value"));
  }
  if (settings.family() == Family::gep || settings.family() == Family::projection) {
    return message("No plane lies near one class alone, as this method needs; give {}",
                   option("method", "twin"));
  }
  return message("Give {} with its default kernel and scaling, and tune it",
                 option("method", "svm"));
}

}  // namespace

std::string describe_missed_classes(std::span<const std::string> missed, std::string_view row,
                                    const Settings& settings, const Message::Spelling& spelling) {
  if (missed.empty()) return {};
  return message("the model misses every {} of class {}. To find small classes, {}", row,
                 join_words(missed, "and"), small_class_remedy(settings))
      .text(spelling);
}

void warn_of_poor_fit(Context& context, const Dataset& data, std::span<const Index> rows,
                      ModelData& model) {
  if (!task_row(model.settings.task()).groups_by_class) return;
  TrainingProbe probe(context, data, rows, model);
  // With so many pairs of classes, a row of each would cost more to predict than the fit did. So it
  // looks only at the lightest, which are the first to be missed.
  constexpr Index kManyPlanes = 2000;
  constexpr Index kLightest = 24;
  const bool is_dear = model.fit.planes.count() > kManyPlanes;
  const Index count = std::ssize(probe.classes);
  std::vector<Index> order = index_range(0, count);
  std::ranges::stable_sort(order, {}, [&](Index k) { return probe.classes[k].share; });
  for (Index at = kLightest; is_dear && at < count; ++at)
    probe.classes[order[at]].is_watched = false;

  const auto is_missed = [](const Tried& tried) { return tried.is_watched && tried.right == 0; };
  probe.try_while(is_missed);
  std::vector<std::string> missed;
  Index tries = 0;
  Index found = 0;
  for (const Tried& tried : probe.classes) {
    if (is_missed(tried)) missed.push_back(model.classes[tried.position]);
    tries += tried.count;
    found += tried.right > 0 ? 1 : 0;
  }
  const auto gives_one_class = [&](auto&&... /*any*/) { return probe.predicted.size() == 1; };
  probe.try_while(gives_one_class);
  // Rows that were found several times as often as guessing would find them settle the matter.
  constexpr Index kLead = 4;
  const Hits hits =
      is_dear && found > kLead && found * count > kLead * tries ? Hits() : count_hits(probe);
  std::string warning =
      describe_missed_classes(missed, "training row", model.settings, context.spelling());
  if (hits.is_worse_than_guessing()) {
    warning = context.spell(message(
        "the model is worse than guessing the class: it gets about {:.0f}% of its training rows "
        "right, and guessing {:.0f}%. {}",
        100 * hits.accuracy, 100 * hits.by_shares, guessing_remedy(model.settings)));
  } else if (gives_one_class()) {
    warning = context.spell(
        message("the model gives every training row the same class, {}. Scale the columns "
                "and tune C and the kernel; if some classes are small, {}",
                model.classes[*probe.predicted.begin()], small_class_remedy(model.settings)));
  }
  std::vector<std::string>& warnings = model.fit.report.warnings;
  if (!warning.empty()) warnings.insert(warnings.begin(), std::move(warning));
}

}  // namespace twinplane
