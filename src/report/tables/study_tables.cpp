#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "report/study_report.hpp"
#include "report/text/text_report.hpp"
#include "selection/metrics.hpp"

namespace twinplane {
namespace {

constexpr std::size_t kMostListedClasses = 30;
constexpr std::size_t kMostListedValues = 4;

TableCell absent_cell(const Evaluation& result) {
  return {result.failure.empty() ? "–" : "failed"};
}

Ranking rank_by_scoring(const Study& study, const StudyPart& part) {
  const Metric scoring = study.scoring();
  Matrix merits(std::ssize(study.data), std::ssize(part.methods));
  for (Index d = 0; d < merits.rows(); ++d) {
    for (Index m = 0; m < merits.cols(); ++m)
      merits(d, m) = merit_of(scoring, part.methods[m].results[d].mean(scoring));
  }
  return rank_methods(merits);
}

/// A column for each method, and a row for each data set that was read: of one `part` or, if that
/// is null, of each level.
ReportTable by_data_and_method(const Study& study, const StudyPart* part, ReportTable table,
                               const std::vector<std::string>& numbers, const auto& make_cell) {
  const auto parts = part != nullptr ? std::span(part, 1) : std::span(study.parts);
  // Outside scores may be of some levels only, and come last.
  const std::size_t methods =
      part != nullptr ? part->methods.size()
                      : std::ranges::count(parts[0].methods, false, &StudyMethod::is_outside);
  table.columns = {{"dataset"}};
  if (part == nullptr) table.columns.push_back({study.by});
  table.keys = std::ssize(table.columns);
  for (std::size_t m = 0; m < methods; ++m)
    table.columns.push_back({parts[0].methods[m].name, numbers});
  for (const Index d : study.usable_data()) {
    for (const StudyPart& one : parts) {
      TableRow& row = table.rows.emplace_back(TableRow{{study.data[d].name}});
      if (part == nullptr) row.push_back({one.value});
      for (std::size_t m = 0; m < methods; ++m)
        row.push_back(make_cell(one.methods[m].results[d], table));
    }
  }
  return table;
}

ReportTable scores_table(const Study& study, const StudyPart* part, ReportTable table,
                         Metric metric) {
  const auto make_cell = [&](const Evaluation& result, ReportTable& own) {
    const auto [mean, deviation] = spread_of(result.of(metric));
    TableCell cell{score_digits(metric, mean) + " ± " + score_digits(metric, deviation),
                   {mean, deviation}};
    if (std::isnan(mean)) cell = absent_cell(result);
    // The table has each warning once, and the cells refer to them.
    for (const std::string& warning : result.warnings) {
      if (std::ranges::count(own.notes, warning) == 0) own.notes.push_back(warning);
      cell.notes.insert(std::ranges::find(own.notes, warning) - own.notes.begin() + 1);
    }
    return cell;
  };
  return by_data_and_method(study, part, std::move(table), {"", " deviation"}, make_cell);
}

ReportTable times_table(const Study& study, const StudyPart* part, ReportTable table, bool of_fit) {
  const auto make_cell = [&](const Evaluation& result, ReportTable&) -> TableCell {
    if (!result.timing) return absent_cell(result);
    const double time = 1000 * (of_fit ? result.timing->fit : result.timing->predict);
    const double spread =
        1000 * (of_fit ? result.timing->fit_spread : result.timing->predict_spread);
    const int decimals = time < 1 ? 3 : time < 10 ? 2 : time < 100 ? 1 : 0;
    return {fmt::format("{0:.{2}f} ± {1:.{2}f}", time, spread, decimals), {time, spread}};
  };
  return mark_best(
      by_data_and_method(study, part, std::move(table), {" (ms)", " spread (ms)"}, make_cell), -1);
}

std::string list_classes(const StudyData& data) {
  std::string text;
  for (std::size_t k = 0; k < std::min(data.classes.size(), kMostListedClasses); ++k) {
    text += fmt::format("{}{} ({})", k > 0 ? ", " : "", data.classes[k], data.class_rows[k]);
  }
  return data.classes.size() > kMostListedClasses ? text + ", …" : text;
}

std::string describe_values(std::span<const Value> values) {
  // Both ends of a range of powers of two are written as powers.
  const auto text = [](const Value& value) { return format_value(value, {.plain_to = 8}); };
  if (values.size() <= kMostListedValues) return joined(values, ", ", text);
  return fmt::format("{} values from {} to {}", values.size(), text(values.front()),
                     text(values.back()));
}

std::string describe_search(const StudyMethod& method) {
  if (method.is_outside) return "not known";
  std::map<std::string, std::string> described;
  for (const Evaluation& result : method.results) {
    for (const auto& [option, values] : axes_of(result.grid)) {
      const auto [entry, is_new] = described.try_emplace(option, describe_values(values));
      if (entry->second == describe_values(values)) continue;
      entry->second = fmt::format("{} values, scaled to the data", values.size());
    }
  }
  const std::string text =
      joined(described, "; ", [](const auto& one) { return one.first + ": " + one.second; });
  if (std::ranges::any_of(method.results, &Evaluation::raced)) {
    return text.empty() ? "by a race" : text + "; on larger data, by a race";
  }
  return text.empty() ? "nothing" : text;
}

std::string capitalised(std::string text) {
  if (text[0] >= 'a' && text[0] <= 'z') text[0] += 'A' - 'a';
  return text;
}

}  // namespace

RankedPart::RankedPart(const Study& whole, const StudyPart& one)
    : Ranking(rank_by_scoring(whole, one)),
      study(whole),
      part(one),
      qualifier(whole.by.empty() ? "" : fmt::format(", {} {}", whole.by, one.value)) {}

bool RankedPart::has(Metric metric, Index data_set) const {
  return std::ranges::any_of(part.methods, [&](const StudyMethod& method) {
    return !std::isnan(method.results[data_set].mean(metric));
  });
}

std::map<std::string, std::vector<Value>> axes_of(std::span<const Trial> grid) {
  std::map<std::string, std::vector<Value>> axes;
  std::set<std::pair<std::string, std::string>> seen;
  for (const Trial& trial : grid) {
    for (const auto& [option, value] : trial.point) {
      if (seen.emplace(option, value.to_string()).second) axes[option].push_back(value);
    }
  }
  return axes;
}

std::string protocol_phrase(const StudyPlan& plan) {
  const int repeats = plan.validation.repeats;
  const std::string folds = fmt::format(
      "{}{}-fold", repeats > 1 ? fmt::format("{} × ", repeats) : "", plan.validation.folds);
  return plan.protocol == Protocol::nested
             ? fmt::format("nested {} cross-validation", folds)
             : fmt::format("{} cross-validation at the best point of each grid", folds);
}

std::string score_heading(Metric metric) {
  return fmt::format("{}{}", metric_title(metric), metric_row(metric).is_share ? " (%)" : "");
}

ReportTable data_table(const Study& study) {
  const bool has_classes = study.plan.task != Task::regress;
  ReportTable table{"datasets",
                    "The data sets.",
                    {{"dataset"}, number_column("rows"), number_column("features")}};
  if (has_classes) {
    table.caption += " The imbalance ratio is that of the largest class's rows to the smallest's.";
    table.columns.insert(
        table.columns.end(),
        {number_column("classes"), number_column("imbalance ratio"), {"labels (rows)", {}, true}});
  }
  for (const StudyData& data : study.data) {
    if (!data.failure.empty()) continue;
    TableRow& row = table.rows.emplace_back(
        TableRow{{data.name}, number_cell(data.rows, 0), number_cell(data.features, 0)});
    if (!has_classes) continue;
    row.insert(row.end(), {number_cell(data.classes.size(), 0),
                           number_cell(data.imbalance_ratio(), 2),
                           {list_classes(data)}});
  }
  return table;
}

ReportTable methods_table(const RankedPart& ranked) {
  ReportTable table{"methods",
                    "The methods" + ranked.qualifier + '.',
                    {{"method"}, {"description", {}, true}, {"tuned", {}, true}}};
  for (const StudyMethod& method : ranked.part.methods) {
    table.rows.push_back({{method.name},
                          {.text = method.description, .has_powers = !method.is_outside},
                          {.text = describe_search(method), .has_powers = true}});
  }
  return table;
}

ReportTable metric_table(const RankedPart& ranked, Metric metric) {
  const std::string caption = fmt::format("{}{}: mean ± standard deviation over the folds, by {}.",
                                          capitalised(score_heading(metric)), ranked.qualifier,
                                          protocol_phrase(ranked.study.plan));
  ReportTable table =
      scores_table(ranked.study, &ranked.part, {std::string(metric_name(metric)), caption}, metric);
  if (ranked.study.plan.task == Task::classify &&
      (metric == Metric::sensitivity || metric == Metric::specificity))
    table.caption += " Of two classes, the one that is listed second is the positive one.";
  std::vector<Index> ranked_data = ranked.data;
  std::erase_if(ranked_data, [&](Index d) { return !ranked.has(metric, d); });
  if (ranked_data.size() > 1 && !has_units(metric)) {
    const bool covers_all = ranked_data.size() == table.rows.size();
    TableRow& row = table.rows.emplace_back(TableRow{
        {covers_all ? "mean" : fmt::format("mean of the {} complete", ranked_data.size())}});
    for (const StudyMethod& method : ranked.part.methods) {
      double sum = 0;
      for (const Index d : ranked_data) sum += method.results[d].mean(metric);
      const double mean = sum / ranked_data.size();
      row.push_back({std::isnan(mean) ? "–" : score_digits(metric, mean), {mean}});
    }
    table.has_summary = true;
  }
  return mark_best(std::move(table), merit_of(metric, 1));
}

ReportTable settings_table(const RankedPart& ranked) {
  const bool is_nested = ranked.study.plan.protocol == Protocol::nested;
  return by_data_and_method(
      ranked.study, &ranked.part,
      {"settings",
       fmt::format("The {}{}. † marks one on the edge of its grid.",
                   is_nested ? "setting chosen most often (and in how many folds)" : "best setting",
                   ranked.qualifier)},
      {}, [&](const Evaluation& result, ReportTable&) -> TableCell {
        if (result.chosen.empty() || (result.grid.size() < 2 && !result.raced))
          return absent_cell(result);
        return {.text = (result.is_on_edge ? " †" : "") +
                        (is_nested ? fmt::format(" ({})", result.usual_count) : ""),
                .point = result.chosen[result.usual_fold]};
      });
}

ReportTable time_table(const RankedPart& ranked, bool of_fit) {
  const std::string caption = fmt::format(
      "Milliseconds to {} rows of one fold at the chosen setting, without tuning{}: "
      "the median of several runs ± half their range.",
      of_fit ? "fit the training" : "predict the test", ranked.qualifier);
  return times_table(ranked.study, &ranked.part, {of_fit ? "fit_time" : "predict_time", caption},
                     of_fit);
}

std::vector<ReportTable> levels_tables(const Study& study) {
  const Metric scoring = study.scoring();
  const bool is_noise = study.by == "noise";
  const std::string level = is_noise ? " by the share of training labels that were flipped."
                                     : " by the most training rows of a fold.";
  const ReportTable scores =
      mark_best(scores_table(study, nullptr,
                             {study.by, capitalised(score_heading(scoring)) + level}, scoring),
                merit_of(scoring, 1));
  if (is_noise) return {scores};
  return {scores,
          times_table(study, nullptr,
                      {"rows_time", "Milliseconds to fit at the chosen setting" + level}, true)};
}

ReportTable fold_table(const Study& study) {
  ReportTable table{
      "fold_scores", "", {{"dataset"}, {"method"}, number_column("fold"), number_column("score")}};
  const std::vector<Metric> metrics = study.plan.metrics();
  for (const Metric metric : metrics)
    table.columns.push_back(number_column(std::string(metric_name(metric))));
  table.columns.push_back({"setting"});
  if (!study.by.empty()) table.columns.push_back({study.by});
  const auto add_folds = [&](const StudyPart& part, const StudyMethod& method, std::size_t d) {
    const Evaluation& result = method.results[d];
    const std::vector<double>& scores = result.of(study.scoring());
    for (std::size_t fold = 0; fold < scores.size(); ++fold) {
      TableRow& row = table.rows.emplace_back(
          TableRow{{study.data[d].name}, {method.name}, {"", {fold + 1.0}}, {"", {scores[fold]}}});
      for (const Metric metric : metrics) {
        row.push_back({"", {result.of(metric).empty() ? kNoScore : result.of(metric)[fold]}});
      }
      row.push_back({.point = result.chosen.empty() ? Options() : result.chosen[fold]});
      if (!study.by.empty()) row.push_back({part.value});
    }
  };
  for (const StudyPart& part : study.parts) {
    for (std::size_t d = 0; d < study.data.size(); ++d) {
      for (const StudyMethod& method : part.methods) add_folds(part, method, d);
    }
  }
  return table;
}

}  // namespace twinplane
