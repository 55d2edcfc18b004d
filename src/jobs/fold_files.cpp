// How a method outside the library joins a study: it takes the folds, and gives back its scores.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "data/spelling.hpp"
#include "platform/output_file.hpp"
#include "read/csv_writer.hpp"
#include "read/text/numbers.hpp"
#include "twinplane/data_file.hpp"
#include "twinplane/error.hpp"
#include "twinplane/option_table.hpp"
#include "twinplane/study_report.hpp"
#include "twinplane/text.hpp"

namespace twinplane {
namespace {

struct Score {
  double number;
  bool has_percent_sign;
};

/// The scores of one method on one data set, in one part or in all.
struct Series {
  std::string data;
  std::string method;
  std::string part;
  std::map<Index, Score> scores{};
};

/// Without the apostrophe that guards a formula in the files that a study writes.
std::string unguarded(std::string_view cell) {
  cell = trim(cell);
  const bool is_guarded = cell.starts_with('\'') && cell.find_first_of("=+-@") == 1;
  return std::string(cell.substr(is_guarded ? 1 : 0));
}

void add_line(std::span<const std::string> cells, const std::string& place, Metric scoring,
              std::vector<Series>& all) {
  const Series named{unguarded(cells[0]), unguarded(cells[1]),
                     cells.size() > 4 ? unguarded(cells[4]) : ""};
  const auto fold = parse_number(trim(cells[2]));
  const std::string_view text = trim(cells[3]);
  const bool is_share = metric_row(scoring).is_share;
  const bool has_sign = is_share && text.ends_with('%');
  const auto number =
      read_number(trim(text.substr(0, text.size() - (has_sign ? 1 : 0))), {Mark::either});
  if (named.data.empty() || named.method.empty()) {
    throw DataError(place + ": the dataset or the method is blank");
  }
  if (!(fold >= 0 && fold < 1e9) || *fold != std::floor(*fold)) {
    throw DataError(fmt::format("{}: the fold must be a whole number, not '{}'", place, cells[2]));
  }
  if (!number || !std::isfinite(*number) || (is_share && (*number < 0 || *number > 100))) {
    throw DataError(fmt::format("{}: the score must be {}, not '{}'", place,
                                is_share ? "a fraction or a percentage" : "a number", cells[3]));
  }
  const auto known = std::find_if(all.rbegin(), all.rend(), [&](const Series& one) {
    return one.data == named.data && one.method == named.method && one.part == named.part;
  });
  Series& series = known == all.rend() ? all.emplace_back(named) : *known;
  if (!series.scores.emplace(std::lround(*fold), Score{*number, has_sign}).second) {
    throw DataError(
        fmt::format("{}: {} on {} has fold {} twice", place, named.method, named.data, *fold));
  }
}

/// By its name, or else its file, in any case; -1 if the study has no such data set.
Index find_data(const Study& study, const std::string& name) {
  std::vector<std::string> spellings;
  for (const StudyData& data : study.data) {
    spellings.insert(spellings.end(), {data.name, data.file});
  }
  const CategoryCodes codes(spellings);
  const int found = codes.find(name);
  const int position = found >= 0 ? found : codes.find(std::filesystem::path(name).stem().string());
  return position < 0 ? -1 : position / 2;
}

/// Folds count from 1, or from 0.
std::vector<double> fold_scores(const Series& series, Index folds, double unit,
                                const std::string& file) {
  const Index first = series.scores.begin()->first;
  const Index last = series.scores.rbegin()->first;
  if (first > 1 || last - first + 1 != folds || std::ssize(series.scores) != folds) {
    throw DataError(fmt::format(
        "{}: {} on {} has {} scores, for folds {} to {}; it needs one for each of the folds 1 to "
        "{}, as --export-folds writes them",
        file, series.method, series.data, series.scores.size(), first, last, folds));
  }
  std::vector<double> scores;
  for (const auto& [fold, score] : series.scores) {
    scores.push_back(score.number / (score.has_percent_sign ? 100 : unit));
  }
  return scores;
}

/// A method's plain numbers are all fractions, or all percentages. 0 is either.
double unit_of(std::span<const Series> all, const std::string& method, const std::string& file) {
  double least = INFINITY;
  double most = 0;
  for (const Series& series : all) {
    for (const auto& [fold, score] : series.scores) {
      if (series.method != method || score.has_percent_sign || score.number == 0) continue;
      least = std::min(least, score.number);
      most = std::max(most, score.number);
    }
  }
  if (most <= 1 || least > 1) return most > 1 ? 100 : 1;
  throw DataError(fmt::format(
      "{}: {} has the scores {} and {}, which mix percentages and fractions; write all as "
      "fractions, or put % after each percentage",
      file, method, most, least));
}

std::vector<double>& vacancy(const Study& study, StudyPart& part, const Series& series, Index data,
                             const std::string& file) {
  auto method = std::ranges::find(part.methods, series.method, &StudyMethod::name);
  if (method == part.methods.end()) {
    method = part.methods.insert(method, {series.method, "scores from " + file, true,
                                          std::vector<Evaluation>(study.data.size())});
  }
  std::vector<double>& scores = method->results[data].scores[study.scoring()];
  if (method->is_outside && scores.empty()) return scores;
  throw DataError(fmt::format("{}: the study already has {} on {}; give the method another name",
                              file, series.method, series.data));
}

}  // namespace

void export_folds(const std::filesystem::path& path, const Study& study,
                  std::span<const Dataset> data) {
  OutputFile file(path);
  file.write("dataset,row,fold,repeat,label\n");
  CsvWriter csv;
  for (const Index d : study.usable_data()) {
    const Labels& labels = data[d].labels;
    const Index folds = study.data[d].folds / study.plan.validation.repeats;
    std::vector<std::array<Index, 3>> places;
    for (Index fold = 0; const Split& split : study_splits(data[d], study.plan)) {
      for (const Index row : split.test) places.push_back({fold / folds, row, fold});
      ++fold;
    }
    std::ranges::sort(places);
    for (const auto& [repeat, row, fold] : places) {
      csv.text(study.data[d].name);
      for (const Index number : {row, fold, repeat}) csv.text(std::to_string(number + 1));
      const int code = labels.codes.empty() ? -1 : labels.codes[row];
      data[d].targets.empty() ? csv.text(code < 0 ? "" : labels.classes[code])
                              : csv.number(data[d].targets[row]);
      csv.end_row();
      file.write(csv.take());
    }
  }
  file.commit();
}

void add_outside_results(const std::filesystem::path& path, Study& study) {
  const std::string file = path.string();
  const std::vector<std::string> columns{"dataset", "method", "fold", "score", study.by};
  std::vector<Series> all;
  for (const auto& [place, cells] :
       read_columns(path, std::span(columns).first(study.by.empty() ? 4 : 5), 4)) {
    add_line(cells, place, study.scoring(), all);
  }
  std::vector<std::string> unknown;
  bool took_any = false;
  for (const Series& series : all) {
    const Index data = find_data(study, series.data);
    if (data < 0 && std::ranges::count(unknown, series.data) == 0) unknown.push_back(series.data);
    if (data < 0 || !study.data[data].failure.empty()) continue;
    const double unit =
        metric_row(study.scoring()).is_share ? unit_of(all, series.method, file) : 1;
    const std::vector<double> scores = fold_scores(series, study.data[data].folds, unit, file);
    for (StudyPart& part : study.parts) {
      if (!series.part.empty() && parse_value(series.part) != parse_value(part.value)) continue;
      vacancy(study, part, series, data, file) = scores;
      took_any = true;
    }
  }
  const std::string names = join_words(unknown, "or");
  if (!took_any) {
    throw DataError(fmt::format("{} has no scores for this study{}", file,
                                unknown.empty() ? "" : ", which has no data set " + names));
  }
  if (unknown.empty()) return;
  study.notes.push_back(
      fmt::format("the study has no data set {}, so those scores in {} are left out", names, file));
}

}  // namespace twinplane
