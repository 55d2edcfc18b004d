#include <cmath>
#include <nlohmann/json.hpp>

#include "report/findings.hpp"
#include "report/study_report.hpp"
#include "twinplane/active_options.hpp"
#include "twinplane/text.hpp"
#include "twinplane/twinplane.hpp"

namespace twinplane {
namespace {

using Json = nlohmann::ordered_json;

/// Whole numbers are written as such, so that a reader gets an integer for a count or a degree.
Json number_json(double number) {
  if (std::isinf(number)) return format_number(number);
  const bool is_whole = std::abs(number) <= 0x1p53 && number == std::floor(number);
  return is_whole ? Json(static_cast<std::int64_t>(number)) : Json(number);
}

Json options_json(const Options& options) {
  Json object = Json::object();
  for (const auto& [name, value] : options) {
    if (const auto* flag = value.as<bool>()) object[name] = *flag;
    if (const auto* number = value.as<double>()) object[name] = number_json(*number);
    if (const auto* word = value.as<std::string>()) object[name] = *word;
    if (const auto* numbers = value.as<PerClass>()) object[name] = *numbers;
  }
  return object;
}

void append_rows(const Matrix& matrix, Json& rows) {
  for (Index i = 0; i < matrix.rows(); ++i) {
    Json& row = rows.emplace_back(Json::array());
    for (const double value : matrix.row(i)) row.push_back(number_json(value));
  }
}

Json range_json(const ColumnSummary& values) {
  return {{"least", values.least}, {"mean", values.mean}, {"greatest", values.greatest}};
}

Json column_json(const Column& column) {
  return {{"name", column.name.empty() ? Json() : Json(column.name)},
          {"column", column.position < 0 ? Json() : Json(column.position + 1)}};
}

void add_data(const DataSummary& data, Json& object) {
  if (!data.format.empty()) object["format"] = data.format;
  object["rows"] = data.rows;
  object["features"] = data.features;
  object["label"] = column_json(data.schema.label);
  if (data.task != Task::regress) object["classes"] = Json::object();
  if (data.task == Task::regress && !std::isnan(data.target.mean))
    object["target"] = range_json(data.target);
  for (std::size_t k = 0; k < data.labels.classes.size(); ++k) {
    object["classes"][data.labels.classes[k]] = data.class_rows[k];
  }
  for (std::size_t j = 0; j < std::min(data.schema.columns.size(), data.columns.size()); ++j) {
    const Column& column = data.schema.columns[j];
    Json& entry = object["columns"].emplace_back(column_json(column));
    entry["missing"] = data.columns[j].missing;
    if (column.is_text()) {
      entry["categories"] = column.categories;
    } else if (data.columns[j].missing < data.rows) {
      entry.update(range_json(data.columns[j]));
    }
  }
}

Json assessment_json(const Assessment& assessment) {
  Json object = Json::object();
  for (const auto& [metric, score] : assessment.scores)
    object[std::string(metric_name(metric))] = score;
  const Tally tally = tally_of(assessment.confusion);
  for (std::size_t k = 0; k < tally.size(); ++k) {
    object["per_class"][assessment.classes[k]] = {{"rows", number_json(tally[k].actual)},
                                                  {"precision", tally[k].precision()},
                                                  {"recall", tally[k].recall()},
                                                  {"f1", tally[k].f1()}};
  }
  if (!tally.empty()) append_rows(assessment.confusion, object["confusion"]);
  return object;
}

void add_search(const Findings& findings, Json& object) {
  const SearchRun& run = *findings.search;
  const Trial& best = run.trials[run.best];
  if (run.is_tuning) {
    object["expected_score"] = run.expected.score;
    object["expected_interval"] = {run.expected.low, run.expected.high};
    object["best"] = options_json(best.point);
    object["points"] = run.trials.size();
    object["search"] = run.raced ? "race" : "grid";
    for (const Round& round : run.rounds) {
      object["rounds"].push_back(
          {{"points", round.points}, {"folds", round.folds}, {"rows", round.rows}});
    }
    object["search_seconds"] = run.seconds;
  }
  object["scoring"] = metric_name(run.scoring);
  object["score"] = best.mean;
  object["deviation"] = best.deviation;
  object["fold_scores"] = best.fold_scores;
  (findings.assessment.rows > 0 ? object["folds"] : object)
      .update(assessment_json(run.assessment(*findings.data)));
}

void add_model(const Model& model, Json& object) {
  object["calibrated"] = model.is_calibrated();
  object["automatic"] = options_json(model.report().choices);
  object["plan"] = options_json(model.report().plan);
  if (const std::size_t count = model.support().rows.size(); count > 0) {
    object["support_vectors"] = count;
  }
  Json& problems = object["problems"] = Json::array();
  for (const SolveReport& problem : model.report().problems) {
    Json& entry = problems.emplace_back(Json{{"problem", problem.problem},
                                             {"solver", problem.solver},
                                             {"stop", to_string(problem.stop)},
                                             {"iterations", problem.iterations},
                                             {"objective", problem.objective},
                                             {"gap", problem.gap}});
    for (const Epoch& epoch : problem.history) {
      entry["epochs"].push_back({{"updates", epoch.updates}, {"error_rate", epoch.error_rate}});
    }
  }
}

Json plane_json(const PlaneDetail& plane) {
  Json object{{"name", plane.name}};
  if (!plane.weights.empty()) object["w"] = plane.weights;
  object["b"] = plane.bias;
  if (plane.margin) object["margin"] = *plane.margin;
  for (const PlaneDetail::SupportVector& vector : plane.support) {
    object["support_vectors"].push_back({{"row", vector.row + 1},
                                         {"class", vector.label},
                                         {"alpha", vector.alpha},
                                         {"distance", vector.distance},
                                         {"x", vector.values}});
  }
  return object;
}

void add_predicted_file(const Findings& findings, Json& object) {
  const std::vector<std::string>& classes = findings.model->classes();
  object["rows"] = findings.predicted_rows;
  object["features"] = findings.model->features();
  const Tally tally =
      findings.assessment.rows > 0 ? tally_of(findings.assessment.confusion) : Tally();
  for (std::size_t k = 0; k < tally.size(); ++k) {
    object["classes"][findings.assessment.classes[k]] = number_json(tally[k].actual);
  }
  if (!classes.empty()) object["model_classes"] = classes;
  if (!findings.predictions) return;
  object["predictions"] = Json::array();
  for (const Prediction& some : *findings.predictions) {
    Json& answers = object["predictions"];
    for (const int position : some.classes) answers.push_back(classes[position]);
    for (const double value : some.values) answers.push_back(value);
    if (some.scores.size() > 0) append_rows(some.scores, object["scores"]);
    if (some.probabilities.size() > 0) append_rows(some.probabilities, object["probabilities"]);
  }
}

Json study_data_json(const StudyData& data) {
  Json object{{"name", data.name}, {"file", data.file}};
  if (!data.failure.empty()) {
    object["failure"] = data.failure;
    return object;
  }
  if (!data.file_sha256.empty()) object["sha256"] = data.file_sha256;
  object.update(
      {{"rows_sha256", data.rows_sha256}, {"rows", data.rows}, {"features", data.features}});
  if (!data.classes.empty()) object["imbalance_ratio"] = data.imbalance_ratio();
  for (std::size_t k = 0; k < data.classes.size(); ++k)
    object["classes"][data.classes[k]] = data.class_rows[k];
  return object;
}

void add_result(const Evaluation& result, const StudyPlan& plan, Json& object) {
  const Metric scoring = plan.validation.scoring;
  object["warnings"] = result.warnings;
  if (!result.failure.empty()) object["failure"] = result.failure;
  if (result.of(scoring).empty()) return;
  for (const Metric metric : plan.metrics())
    object[std::string(metric_name(metric))] = result.mean(metric);
  object["deviation"] = spread_of(result.of(scoring)).deviation;
  object["fold_scores"] = result.of(scoring);
  if (!result.timing) return;
  object["search"] = result.raced ? "race" : "grid";
  object["best"] = options_json(result.chosen[result.usual_fold]);
  object["fit_seconds"] = result.timing->fit;
  object["fit_seconds_spread"] = result.timing->fit_spread;
  object["predict_seconds_spread"] = result.timing->predict_spread;
  object["predict_seconds"] = result.timing->predict;
}

void add_tests(const RankedPart& ranked, Json& object) {
  for (Index m = 0; m < std::ssize(ranked.methods); ++m)
    object["mean_ranks"][ranked.name(m)] = ranked.mean_ranks[m];
  if (!ranked.friedman) return;
  const FriedmanTest& test = *ranked.friedman;
  object["friedman"] = {{"statistic", test.chi_square}, {"p", test.chi_square_p}};
  object["iman_davenport"] = {{"statistic", std::isinf(test.f) ? Json("inf") : Json(test.f)},
                              {"p", test.f_p}};
  object["critical_difference"] = test.critical_difference;
  for (const PairTest& pair : ranked.pairs) {
    object["wilcoxon"].push_back({{"method", ranked.name(pair.first)},
                                  {"against", ranked.name(pair.second)},
                                  {"wins", pair.wins},
                                  {"ties", pair.ties},
                                  {"losses", pair.losses},
                                  {"statistic", pair.statistic},
                                  {"p", pair.p},
                                  {"holm_p", pair.holm_p}});
  }
}

}  // namespace

std::string results_json(const Findings& findings, std::span<const std::string> notes,
                         std::span<const std::string> warnings) {
  Json object = Json::object();
  findings.data ? add_data(*findings.data, object) : add_predicted_file(findings, object);
  if (findings.settings) {
    object["method"] = findings.settings->method();
    object["options"] = options_json(active_options(*findings.settings));
  }
  if (findings.search) add_search(findings, object);
  if (findings.has_outliers()) object["outliers"] = findings.outliers;
  if (findings.assessment.rows > 0) {
    if (!findings.assessed_file.empty() && findings.data)
      object["test_rows"] = findings.assessment.rows;
    object.update(assessment_json(findings.assessment));
  }
  if (findings.search || findings.fit_seconds) {
    object["fit_seconds"] =
        findings.fit_seconds.value_or(0) + (findings.search ? findings.search->seconds : 0);
  }
  if (findings.model && findings.data) add_model(*findings.model, object);
  for (const PlaneDetail& plane : findings.planes) object["planes"].push_back(plane_json(plane));
  object["notes"] = notes;
  object["warnings"] = warnings;
  // Escaping all but ASCII also keeps a label's control characters from a terminal.
  return object.dump(-1, ' ', true, Json::error_handler_t::replace) + '\n';
}

std::string study_json(const Study& study, std::span<const std::string> files) {
  const CrossValidation& validation = study.plan.validation;
  const Protocol protocol = study.plan.protocol;
  Json record{{"command", study.command},
              {"version", version()},
              {"seed", validation.seed},
              {"protocol", kProtocolNames[static_cast<int>(protocol)]},
              {"scoring", metric_name(validation.scoring)},
              {"folds", validation.folds},
              {"repeats", validation.repeats},
              {"split_copies", validation.split_copies},
              {"scale", study.plan.scale}};
  if (protocol == Protocol::nested) record["inner_folds"] = study.plan.inner_folds;
  for (const StudyData& data : study.data) record["datasets"].push_back(study_data_json(data));
  Json results = Json::array();
  Json tests = Json::array();
  for (const StudyPart& part : study.parts) {
    Json heading = Json::object();
    if (!study.by.empty()) heading[study.by] = part.value;
    if (has_levels(study)) heading[study.by] = number_json(*parse_number(part.value));
    for (const Index d : study.usable_data()) {
      for (const StudyMethod& method : part.methods) {
        Json& result = results.emplace_back(heading);
        result.update({{"dataset", study.data[d].name}, {"method", method.name}});
        if (method.is_outside) result["outside"] = true;
        add_result(method.results[d], study.plan, result);
      }
    }
    add_tests(RankedPart(study, part), tests.emplace_back(heading));
  }
  record.update({{"results", results},
                 {"tests", tests},
                 {"failures", study.failures()},
                 {"warnings", study.warnings()},
                 {"notes", study.notes}});
  if (!files.empty()) record["files"] = files;
  return record.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace twinplane
