#include "report/text/text_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "platform/memory.hpp"
#include "twinplane/active_options.hpp"
#include "twinplane/method_table.hpp"
#include "twinplane/text.hpp"

namespace twinplane {
namespace {

constexpr Index kMostConfusedClasses = 30;
constexpr std::size_t kMostColumnsListed = 200;
constexpr std::size_t kMostCategoriesListed = 5;

/// A sum of weights, which is whole unless some of them are not.
std::string format_weight(double weight) {
  return weight == std::floor(weight) ? fmt::format("{:.0f}", weight)
                                      : fmt::format("{:.6g}", weight);
}

std::string describe_label(const DataSummary& data) {
  const Column& label = data.schema.label;
  if (!data.label_source.empty()) return data.label_source;
  if (label.position < 0) return label.name;
  if (label.name.empty()) return fmt::format("column {}", label.position + 1);
  return fmt::format("{} (column {})", label.name, label.position + 1);
}

std::string describe_categories(const Column& column) {
  std::string text = counted(std::ssize(column.categories), "category", "categories");
  std::string examples;
  for (std::size_t i = 0; i < column.categories.size(); ++i) {
    const std::string& category = column.categories[i];
    examples += i == 0 ? ": " : ", ";
    if (i == kMostCategoriesListed || examples.size() + category.size() > 30) {
      return i == 0 ? text : text + examples + "…";
    }
    examples += category;
  }
  return text + examples;
}

std::string columns_text(const DataSummary& data) {
  Cells table{{"column", "name", "holds", "missing", "least", "mean", "greatest"}};
  const std::size_t shown = std::min(data.columns.size(), kMostColumnsListed);
  for (std::size_t j = 0; j < shown; ++j) {
    const Column column = data.schema.columns.empty() ? Column() : data.schema.columns[j];
    const ColumnSummary& values = data.columns[j];
    const Index number =
        column.position >= 0 ? column.position + 1 : data.schema.first_index + Index(j);
    table.push_back({std::to_string(number), column.name,
                     column.is_text() ? describe_categories(column) : "numbers",
                     std::to_string(values.missing)});
    if (column.is_text() || values.missing >= data.rows) continue;
    for (const double value : {values.least, values.mean, values.greatest}) {
      table.back().push_back(fmt::format("{:.6g}", value));
    }
  }
  const auto hidden = static_cast<Index>(data.columns.size() - shown);
  return '\n' + table_text(table, 3) +
         (hidden > 0 ? "  and " + counted(hidden, "more column") + '\n' : "");
}

std::string method_text(const Settings& settings) {
  const std::string& method = settings.method();
  const std::string_view summary = find_method(method).summary;
  return field("method", summary == method ? method : fmt::format("{}: {}", method, summary)) +
         options_field("options", notable_options(settings));
}

std::string describe_folds(const SearchRun& run) {
  return counted(run.folds / run.repeats, "fold") +
         (run.repeats > 1 ? fmt::format(" × {} repeats", run.repeats) : "");
}

std::string expected_text(const SearchRun& run) {
  const auto [score, low, high] = run.expected;
  if (!run.is_tuning || std::isnan(score)) return {};
  const std::string interval =
      std::isnan(low) ? ""
                      : fmt::format(" (95% interval: {} to {})", format_score(run.scoring, low),
                                    format_score(run.scoring, high));
  return field("expected", fmt::format("{} {} on new rows{}", metric_title(run.scoring),
                                       format_score(run.scoring, score), interval));
}

std::string search_text(const SearchRun& run) {
  const std::string seconds = format_seconds(run.seconds);
  if (!run.is_tuning) return field("fitted", fmt::format("{} in {}", describe_folds(run), seconds));
  const std::string points = counted(std::ssize(run.trials), "point");
  std::string text = field("searched", fmt::format("{} in {}, by {}",
                                                   run.raced ? "a race of " + points
                                                             : points + " × " + describe_folds(run),
                                                   seconds, metric_title(run.scoring)));
  for (std::size_t at = 0; run.raced && at < run.rounds.size(); ++at) {
    const Round& round = run.rounds[at];
    text += field(fmt::format("  round {}", at + 1),
                  fmt::format("{} × {}, each fit on {}", counted(round.points, "point"),
                              counted(round.folds, "fold"), counted(round.rows, "row")));
  }
  return text + options_field("best", run.trials[run.best].point);
}

/// Where the labels would make it too wide, the columns are numbered.
std::string confusion_text(const Assessment& assessment) {
  if (std::ssize(assessment.classes) > kMostConfusedClasses) {
    return "  The confusion matrix is too wide to show; --json has it.\n";
  }
  const auto text = [&](bool numbered) {
    Cells table{{"true \\ predicted"}};
    for (Index k = 0; const std::string& label : assessment.classes) {
      table.push_back(texts_of(assessment.confusion.row(k++), format_weight));
      table[0].push_back(numbered ? fmt::format("#{}", k) : label);
      table[k].insert(table[k].begin(), numbered ? table[0][k] + ' ' + label : label);
    }
    return table_text(table);
  };
  const auto width = [&](bool numbered) {
    return display_width(pieces_of(text(numbered), '\n')[0]);
  };
  return text(width(false) > std::max(kPageWidth, width(true)));
}

std::string classes_text(const Assessment& assessment) {
  if (assessment.confusion.size() == 0) return {};
  Cells table{{"class", "rows", "precision", "recall", "F1"}};
  for (std::size_t k = 0; const ClassTally& one : tally_of(assessment.confusion)) {
    table.push_back({assessment.classes[k++], format_weight(one.actual),
                     one.predicted > 0 ? percent(one.precision()) : "-",
                     one.actual > 0 ? percent(one.recall()) : "-",
                     one.actual + one.predicted > 0 ? percent(one.f1()) : "-"});
  }
  return '\n' + table_text(table) + '\n' + confusion_text(assessment);
}

/// A fold's score passes over the classes that it lacks, which can hide that they are missed.
std::string pooled_text(const SearchRun& run, const DataSummary& data) {
  if (data.task != Task::classify || std::ranges::min(data.class_rows) >= run.folds / run.repeats)
    return {};
  const Tally tally = tally_of(run.confusion);
  const auto pooled = [&](Metric metric) {
    return fmt::format("{} {}", metric_title(metric), percent(score(metric, tally)));
  };
  const std::array metrics{Metric::balanced_accuracy, Metric::g_mean, Metric::f1_macro};
  return "  Some folds lack a class. Over all rows: " + joined(metrics, ", ", pooled) + '\n';
}

std::string folds_text(const SearchRun& run, const DataSummary& data) {
  const Index tested = std::ssize(run.trials[run.best].fold_scores);
  if (std::isnan(run.trials[run.best].mean)) return {};
  Cells table;
  for (const auto& [metric, spread] : run.metrics) {
    if (std::isnan(spread.mean)) continue;
    table.push_back({std::string(metric_title(metric)), format_score(metric, spread.mean), "±",
                     score_digits(metric, spread.deviation)});
  }
  return fmt::format("\n{}, mean ± deviation over {}{}\n",
                     run.is_tuning ? "The best point" : "Cross-validation",
                     tested == run.folds ? describe_folds(run) : counted(tested, "fold"),
                     run.trials.size() > 1 ? "; being chosen on them flatters it" : "") +
         table_text(table) + pooled_text(run, data) + classes_text(run.assessment(data));
}

std::string assessment_text(const Findings& findings) {
  const Assessment& assessment = findings.assessment;
  const std::string file = printable(findings.assessed_file);
  const char* truth = findings.model->task() == Task::regress ? "targets" : "labels";
  const std::string title = !findings.data ? fmt::format("Against the {} of {}", truth, file)
                            : file.empty() ? "\nOn the training data"
                                           : "\nTest on " + file;
  Cells table;
  for (const auto& [metric, score] : assessment.scores) {
    if (!std::isnan(score))
      table.push_back({std::string(metric_title(metric)), format_score(metric, score)});
  }
  return fmt::format("{}, {}\n", title, counted(assessment.rows, "row")) + table_text(table) +
         classes_text(assessment);
}

std::string outliers_text(const Findings& findings) {
  const Index rows = findings.predicted_rows;
  return field("outliers", fmt::format("{} of the {} ({})", findings.outliers,
                                       counted(rows, findings.data ? "training row" : "row"),
                                       percent(1.0 * findings.outliers / rows)));
}

}  // namespace

bool is_power_of_two(double number) {
  int exponent = 0;
  return std::frexp(number, &exponent) == 0.5;
}

std::string format_value(const Value& value, ValueStyle style) {
  const double number = value.as<double>() != nullptr ? *value.as<double>() : 0;
  if (is_power_of_two(number) && (number < style.plain_from || number > style.plain_to)) {
    return fmt::format("2^{}", std::ilogb(number));
  }
  return number == std::floor(number) ? value.to_string()
                                      : fmt::format("{:.{}g}", number, style.digits);
}

std::string options_field(const std::string& name, const Options& options) {
  const auto item = [](const Options::value_type& option) {
    const auto* bytes = option.first == "bytes" ? option.second.as<double>() : nullptr;
    return bytes != nullptr ? "about " + format_bytes(*bytes)
                            : option.first + " = " + format_value(option.second);
  };
  return options.empty() ? "" : field(name, texts_of(options, item));
}

double number_in(const Options& options, std::string_view name) {
  const auto found = std::ranges::find(options, name, &Options::value_type::first);
  const auto* number = found == options.end() ? nullptr : found->second.as<double>();
  return number == nullptr ? kNoScore : *number;
}

std::string score_digits(Metric metric, double score) {
  if (std::isnan(score)) return "-";
  if (metric_row(metric).is_share) return fmt::format("{:.2f}", 100 * score);
  const double size = metric_row(metric).is_loss ? std::abs(score) : 0.5;
  if (size >= 1e9 || size < 1e-5) return fmt::format("{:.4g}", score);
  return fmt::format("{:.{}f}", score,
                     std::max(0, 3 - static_cast<int>(std::floor(std::log10(size)))));
}

std::string format_score(Metric metric, double score) {
  return score_digits(metric, score) +
         (metric_row(metric).is_share && !std::isnan(score) ? "%" : "");
}

std::string data_text(const DataSummary& data) {
  const std::string size = counted(data.rows, "row") + ", " + counted(data.features, "feature");
  std::string text = field("data", data.name.empty() ? size : data.name + ": " + size);
  if (!data.columns.empty()) text += field("format", data.format);
  std::string label = describe_label(data);
  if (data.task == Task::regress && !std::isnan(data.target.mean)) {
    label +=
        fmt::format("{}from {:.6g} to {:.6g}, with a mean of {:.6g}", label.empty() ? "" : ": ",
                    data.target.least, data.target.greatest, data.target.mean);
  }
  if (!label.empty()) text += field(data.task == Task::regress ? "target" : "label", label);
  std::vector<std::string> counts;
  for (std::size_t k = 0; k < data.labels.classes.size(); ++k) {
    counts.push_back(
        fmt::format("{} ({})", data.labels.classes[k], counted(data.class_rows[k], "row")));
  }
  if (!counts.empty()) text += field("classes", counts);
  return data.columns.empty() ? text : text + columns_text(data);
}

std::string results_text(const Findings& findings) {
  const std::optional<SearchRun>& search = findings.search;
  const bool shows_model = findings.model && findings.data;
  std::string text = search ? expected_text(*search) : "";
  if (findings.settings) text += method_text(*findings.settings);
  if (shows_model) text += options_field("automatic", findings.model->report().choices);
  if (search) text += search_text(*search);
  if (shows_model) text += fit_text(*findings.model, findings.fit_seconds);
  if (findings.has_outliers()) text += outliers_text(findings);
  if (!findings.model_file.empty()) text += field("saved", findings.model_file);
  if (shows_model) text += planes_text(*findings.model, findings.planes);
  if (search) text += folds_text(*search, *findings.data);
  return findings.assessment.rows > 0 ? text + assessment_text(findings) : text;
}

}  // namespace twinplane
