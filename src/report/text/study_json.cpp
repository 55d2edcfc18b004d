#include <cmath>

#include "report/study_report.hpp"
#include "report/text/json.hpp"
#include "twinplane/study_report.hpp"
#include "twinplane/text.hpp"
#include "twinplane/twinplane.hpp"

namespace twinplane {
namespace {

Json data_json(const StudyData& data) {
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
  for (const StudyData& data : study.data) record["datasets"].push_back(data_json(data));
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
