#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "report/tables/report_table.hpp"
#include "study/statistics.hpp"

// The tables and figures of a study, and the report that is made of them.
namespace twinplane {

/// One part of a study, with its ranking by the metric that was tuned for.
struct RankedPart : Ranking {
  RankedPart(const Study& whole, const StudyPart& one);

  const std::string& name(Index position) const { return part.methods[methods[position]].name; }
  /// Whether any method has that score there, as none has a sensitivity among three classes.
  bool has(Metric metric, Index data_set) const;

  const Study& study;
  const StudyPart& part;
  std::string qualifier;  ///< Such as ", kernel rbf"; empty in a study of one part.
};

/// Such as "nested 10-fold cross-validation".
std::string protocol_phrase(const StudyPlan& plan);
/// Such as "accuracy (%)".
std::string score_heading(Metric metric);
/// Such as "0.032" or "< 0.001".
std::string format_p(double p);
/// The values of each option, in the order of the grid.
std::map<std::string, std::vector<Value>> axes_of(std::span<const Trial> grid);
/// Errors in the units of different targets have no mean.
inline bool has_units(Metric metric) {
  return metric_row(metric).is_loss && metric_row(metric).needs == Needs::values;
}
/// Whether the parts are levels of label noise, or numbers of training rows.
inline bool has_levels(const Study& study) { return study.by == "noise" || study.by == "rows"; }

ReportTable data_table(const Study& study);
ReportTable methods_table(const RankedPart& ranked);
ReportTable metric_table(const RankedPart& ranked, Metric metric);
ReportTable settings_table(const RankedPart& ranked);
/// In milliseconds, of a fit or else of a prediction.
ReportTable time_table(const RankedPart& ranked, bool of_fit);
/// The ranks and the tests, as far as there are results for them.
std::vector<ReportTable> rank_tables(const RankedPart& ranked);
/// A row for each data set and level: the scores and then, if the levels are of rows, the times.
std::vector<ReportTable> levels_tables(const Study& study);
/// Every score of every fold, in the layout of a file of outside results.
ReportTable fold_table(const Study& study);

// Each of these adds to `figures`, where there is something to draw.
using Figures = std::vector<ReportFigure>;

/// Each method's score, fold by fold.
void draw_folds(const RankedPart& ranked, Index data_set, Figures& figures);
/// The tuning score over C and θ, or else over the first two numeric axes.
void draw_grid(const RankedPart& ranked, const StudyMethod& method, Index data_set,
               Figures& figures);
/// Each method's score, or else its time to fit, over the levels: the mean, then each data set.
void draw_levels(const Study& study, bool of_time, Figures& figures);
void draw_critical_difference(const RankedPart& ranked, Figures& figures);

/// Takes the tables and the figures of a report, under distinct names that are safe for files.
struct ReportSink {
  std::function<void(const ReportTable&)> table;
  std::function<void(const ReportFigure&)> figure;
  std::function<void()> end_section;
};

/// One page, which loads nothing and runs nothing.
std::string compose_report(const Study& study, const ReportSink& sink);

}  // namespace twinplane
