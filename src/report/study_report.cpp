#include "report/study_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>

#include "twinplane/active_options.hpp"
#include "twinplane/method_table.hpp"
#include "twinplane/terminal_text.hpp"
#include "twinplane/text.hpp"
#include "twinplane/twinplane.hpp"

namespace twinplane {
namespace {

constexpr std::size_t kLongestFileName = 120;

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Comparison of methods</title>
<style>
body { font: 15px/1.5 Helvetica, Arial, sans-serif; color: #222; background: #fff;
       max-width: 1120px; margin: 2em auto; padding: 0 1.5em; overflow-wrap: break-word }
h1 { font-size: 1.7em; margin-bottom: .2em }
h2 { font-size: 1.25em; margin-top: 2em; padding-bottom: .2em; border-bottom: 1px solid #ddd }
p, li, figcaption { max-width: 52em }
nav a { color: #0072b2; margin-right: 1.2em; text-decoration: none; display: inline-block }
figure { margin: 1.6em 0; break-inside: avoid }
figure > div { overflow-x: auto }
figcaption { font-size: .93em; color: #444; margin-bottom: .5em }
table { border-collapse: collapse; border-block: 2px solid #222; font-variant-numeric: tabular-nums }
th, td { padding: .25em .8em; text-align: left; vertical-align: top }
th { font-weight: 600; border-bottom: 1px solid #222; vertical-align: bottom }
td.number, td.text:not(:first-child) { white-space: nowrap }
.number { text-align: right }
.prose { min-width: 16em }
td:first-child { min-width: 7.5em }
.summary { border-top: 1px solid #222 }
.problems { border-left: 4px solid #d55e00; background: #fdf3ec; padding: .6em 1em .6em 2em }
.warned { color: #d55e00; font-weight: bold }
ol.problems { font-size: .88em }
svg { max-width: 100%; height: auto; margin: 0 1em .8em 0; vertical-align: top }
pre { white-space: pre-wrap; background: #f5f5f5; padding: .7em 1em; font-size: .85em }
</style></head><body>
<h1>Comparison of methods</h1>
)";

constexpr std::string_view kBody =
    "<nav>{}<a href=\"#record\">Record</a></nav>\n<p>{} The best result of each row is in bold, "
    "and a raised number refers to a warning of that result's fits.</p>\n<p>{}</p>\n{}"
    "<h2 id=\"record\">Record</h2>\n<p>Made by twinplane {} with the seed {}:</p>\n<pre>{}</pre>\n"
    "<p>The SHA-256 checksums of the data:</p>\n<pre>{}</pre>\n{}</body></html>\n";

std::string explain_protocol(const StudyPlan& plan) {
  const std::string_view scoring = metric_title(plan.validation.scoring);
  if (plan.protocol == Protocol::best) {
    return fmt::format(
        "Protocol: best. Each method is reported at the setting with the best mean {} over the "
        "very folds that are reported, as many papers do. That is optimistic, the more so the "
        "larger a method's grid. Nested cross-validation gives a fair estimate.",
        scoring);
  }
  return fmt::format(
      "Protocol: nested. In each fold, a method's setting is chosen for its {} in a {}-fold "
      "cross-validation of the training rows alone, and then tested once. The test rows have no "
      "say in it, so a large grid gives no unfair advantage.",
      scoring, plan.inner_folds);
}

std::string describe_gaps(const RankedPart& ranked) {
  std::vector<std::string> left_out;
  for (Index m = 0; m < std::ssize(ranked.part.methods); ++m) {
    if (std::ranges::count(ranked.methods, m) == 0) left_out.push_back(ranked.part.methods[m].name);
  }
  for (const Index d : ranked.study.usable_data()) {
    if (std::ranges::count(ranked.data, d) == 0) left_out.push_back(ranked.study.data[d].name);
  }
  if (left_out.empty()) return {};
  return fmt::format(" Left out of the ranks and tests, for missing results: {}.",
                     join_words(left_out, "and"));
}

std::string verdict(const RankedPart& ranked) {
  if (!ranked.friedman) {
    return "The tests need two methods with results on the same two data sets, or more." +
           describe_gaps(ranked);
  }
  const double least = std::ranges::min(ranked.mean_ranks);
  std::vector<std::string> leaders;
  for (Index m = 0; m < std::ssize(ranked.methods); ++m) {
    if (ranked.mean_ranks[m] == least) leaders.push_back(ranked.name(m));
  }
  const double p = ranked.friedman->f_p;
  const auto pairs = std::ranges::count_if(
      ranked.pairs, [](const PairTest& pair) { return pair.holm_p < kSignificance; });
  // The least p of the signed-rank test is that of winning on every data set.
  const bool is_hopeless =
      std::exp2(1.0 - ranked.data.size()) * ranked.pairs.size() >= kSignificance;
  return fmt::format(
      "The best mean rank, {:.2f}, is that of {}. Friedman's test with Iman and Davenport's "
      "correction finds {} difference among the methods (p {}{}). {}{}",
      least, join_words(leaders, "and"), p < kSignificance ? "a significant" : "no significant",
      p < 0.001 ? "" : "= ", format_p(p),
      is_hopeless
          ? fmt::format("{} data sets are too few for Wilcoxon's test with Holm's correction "
                        "to tell any pair apart.",
                        ranked.data.size())
          : fmt::format("Wilcoxon's test with Holm's correction tells apart {} of the {}.", pairs,
                        counted(std::ssize(ranked.pairs), "pair")),
      describe_gaps(ranked));
}

/// Of outside results, only the number of folds was checked.
std::string describe_fairness(const Study& study) {
  std::set<std::string> outside;
  bool has_own = false;
  for (const StudyPart& part : study.parts) {
    for (const StudyMethod& method : part.methods) {
      if (method.is_outside) outside.insert(method.name);
      has_own = has_own || !method.is_outside;
    }
  }
  std::string text =
      !has_own ? ""
               : fmt::format(
                     "{} ran on the same stratified folds, by {}, with scale={} unless a method's "
                     "description says otherwise.",
                     outside.empty() ? "All methods" : "The methods that twinplane fitted",
                     protocol_phrase(study.plan), study.plan.scale);
  if (outside.empty()) return text;
  return text + fmt::format(
                    "{}The scores of {} were read from a file. Only their number was checked: they "
                    "compare fairly if they come from the folds that --export-folds writes, under "
                    "this protocol.",
                    has_own ? " " : "", join_words(texts_of(outside), "and"));
}

/// A name for a file that holds no punctuation, and is not too long. Some systems take no heed of
/// case, so nor does `taken`.
std::string free_name(std::string_view wanted, bool ascii_only, std::set<std::string>& taken) {
  std::string stem;
  for (const std::string& character : characters_of(wanted)) {
    const bool is_kept =
        character.size() > 1 ? !ascii_only : character == "-" || std::isalnum(character[0]) != 0;
    if (stem.size() < kLongestFileName) stem += is_kept ? character : "_";
  }
  std::string name = stem;
  for (int copy = 2; !taken.insert(lower_case(name)).second; ++copy)
    name = fmt::format("{}-{}", stem, copy);
  return name;
}

/// The sections of a report, as HTML.
class Sections {
 public:
  Sections(const Study& study, const ReportSink& sink) : study_(study), sink_(sink) {
    add("Data", "", {data_table(study)});
    if (has_levels(study)) add_levels();
    for (const StudyPart& part : study.parts) add_part({study, part});
  }

  std::string links;
  std::string html;

 private:
  /// Figures that share a caption.
  using Gallery = std::pair<std::string, Figures>;

  void add(const std::string& title, const std::string& text, std::vector<ReportTable> tables,
           std::vector<Gallery> galleries = {}) {
    const std::string heading = as_markup(title + qualifier_);
    links += fmt::format("<a href=\"#section-{}\">{}</a>\n", ++count_, heading);
    html += fmt::format("<h2 id=\"section-{}\">{}</h2>\n", count_, heading);
    if (!text.empty()) html += "<p>" + as_markup(text) + "</p>\n";
    for (ReportTable& table : tables) {
      table.name = free_name(table.name + suffix_, true, table_names_);
      html += to_html(table);
      sink_.table(table);
    }
    for (auto& [caption, figures] : galleries) {
      if (figures.empty()) continue;
      html += "<figure><figcaption>" + as_markup(caption) + "</figcaption>\n";
      for (ReportFigure& figure : figures) {
        figure.name = free_name(figure.name + suffix_, false, figure_names_);
        html += render(figure.drawing, FigureFormat::svg);
        sink_.figure(figure);
      }
      html += "</figure>\n";
    }
    sink_.end_section();
  }

  void add_levels() {
    const std::vector<ReportTable> tables = levels_tables(study_);
    std::vector<Gallery> curves;
    for (const ReportTable& table : tables) {
      const bool of_time = !curves.empty();
      draw_levels(study_, of_time, curves.emplace_back(table.caption, Figures()).second);
    }
    const bool is_noise = study_.by == "noise";
    add(is_noise ? "Label noise" : "Training rows",
        is_noise ? "Only training labels are flipped, the same ones for every method."
                 : "Every method gets the same training rows, and all the test rows.",
        tables, curves);
  }

  void add_part(const RankedPart& ranked) {
    qualifier_ = ranked.qualifier;
    if (!study_.by.empty()) suffix_ = '-' + ranked.part.value;
    const Metric scoring = study_.scoring();
    Figures folds;
    Figures grids;
    Figures ranks;
    for (const Index d : study_.usable_data()) {
      draw_folds(ranked, d, folds);
      for (const StudyMethod& method : ranked.part.methods) draw_grid(ranked, method, d, grids);
    }
    draw_critical_difference(ranked, ranks);
    std::vector<ReportTable> others;
    for (const Metric metric : study_.plan.metrics()) {
      const auto is_scored = [&](Index d) { return ranked.has(metric, d); };
      if (metric != scoring && std::ranges::any_of(study_.usable_data(), is_scored))
        others.push_back(metric_table(ranked, metric));
    }
    add("Results", "", {metric_table(ranked, scoring), methods_table(ranked)},
        {{"Each method's score, fold by fold.", folds}});
    add("Ranks and tests", verdict(ranked), rank_tables(ranked),
        {{fmt::format("Mean ranks, the best on the left. A thick bar joins methods that Nemenyi's "
                      "test cannot tell apart at the level {}.",
                      kSignificance),
          ranks}});
    add("Other metrics",
        fmt::format("These are of the settings that were chosen for their {}.",
                    metric_title(scoring)),
        others);
    add("Settings", "", {settings_table(ranked)},
        {{fmt::format("The mean {} score of each setting, at the best value of any other option. "
                      "The best is outlined. A search that raced has no map.",
                      study_.plan.protocol == Protocol::nested ? "inner" : "test"),
          grids}});
    add("Time", "", {time_table(ranked, true), time_table(ranked, false)});
  }

  const Study& study_;
  const ReportSink& sink_;
  int count_ = 0;
  std::string qualifier_;  // Of the part's titles.
  std::string suffix_;     // Of its files.
  std::set<std::string> table_names_;
  std::set<std::string> figure_names_;
};

}  // namespace

std::string compose_report(const Study& study, const ReportSink& sink) {
  const Sections sections(study, sink);
  const auto checksum = [&](Index d) {
    const StudyData& data = study.data[d];
    return as_markup(data.file_sha256.empty() ? data.rows_sha256 + "  the rows of " + data.name
                                              : data.file_sha256 + "  " + data.file) +
           '\n';
  };
  return std::string(kHead) +
         fmt::format(
             kBody, sections.links, as_markup(describe_fairness(study)),
             as_markup(explain_protocol(study.plan)),
             html_list(study.failures(), R"(<ul class="problems">)", "</ul>\n") + sections.html,
             version(), study.plan.validation.seed, as_markup(study.command),
             joined(study.usable_data(), "", checksum), html_list(study.notes, "<ul>", "</ul>\n"));
}

RenderedStudy render_study(const Study& study) {
  RenderedStudy rendered;
  const auto add_table = [&](const ReportTable& table) {
    rendered.tables.emplace_back(table.name, flatten(table));
  };
  const auto add_figure = [&](const ReportFigure& figure) { rendered.figures.push_back(figure); };
  add_table(fold_table(study));
  rendered.html = compose_report(study, {add_table, add_figure, [] {}});
  return rendered;
}

std::string study_text(const Study& study) {
  std::string text;
  const auto show = [&](const ReportTable& table) {
    text += fmt::format("{}\n\n{}\n", wrap(table.caption, 0), to_terminal(table));
  };
  for (const StudyPart& part : study.parts) {
    const RankedPart ranked(study, part);
    if (!has_levels(study)) {
      show(metric_table(ranked, study.scoring()));
      text += wrap(verdict(ranked), 0) + "\n\n";
    } else if (ranked.friedman) {
      text += wrap(fmt::format("At {} {}: {}", study.by, part.value, verdict(ranked)), 0) + "\n\n";
    }
  }
  if (has_levels(study)) std::ranges::for_each(levels_tables(study), show);
  return text + wrap(describe_fairness(study) + ' ' + explain_protocol(study.plan), 0) + '\n';
}

std::string describe_method(const Settings& settings, const std::string& scale) {
  const MethodRow& method = find_method(settings.method());
  const Settings defaults(settings.method());
  Options fixed = active_options(settings);
  std::erase_if(fixed, [&](const auto& option) {
    const auto& [name, value] = option;
    const bool is_preset = defaults.is_fixed(name) && defaults.get(name) == value;
    if (name == "scale") return value == Value(scale);
    return name == "seed" || !settings.is_fixed(name) ||
           (is_preset && value.template as<double>() == nullptr);
  });
  return fmt::format("{}{}{}", method.summary, fixed.empty() ? "" : "; ", point_text(fixed));
}

}  // namespace twinplane
