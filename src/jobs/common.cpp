#include "jobs/common.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "models/missed_classes.hpp"
#include "twinplane/model_file.hpp"
#include "twinplane/text.hpp"

namespace twinplane {

void tell(Caller& caller, std::span<const std::string> notes,
          std::span<const std::string> warnings) {
  for (const std::string& note : notes) caller.note(note);
  for (const std::string& warning : warnings) caller.warn(warning);
}

void tell_of_fit(Caller& caller, const Model& model) {
  tell(caller, model.report().notes, model.report().warnings);
  caller.warn(model.report().shortfall(caller.run.spelling));
}

void warn_of_misses(Caller& caller, const Assessment& assessment, std::size_t known,
                    const Settings& settings) {
  const std::span<const std::string> classes = assessment.classes;
  if (classes.size() > known) {
    caller.warn(fmt::format("the model has no class {}, so those rows count as wrong",
                            join_words(classes.subspan(known), "or")));
  }
  if (settings.task() != Task::classify) return;
  const Tally tally = tally_of(assessment.confusion);
  std::vector<std::string> missed;
  for (std::size_t k = 0; k < std::min(known, tally.size()); ++k) {
    if (tally[k].actual > 0 && tally[k].correct == 0) missed.push_back(classes[k]);
  }
  caller.warn(describe_missed_classes(missed, "row", settings, caller.run.spelling));
}

DataSummary summarize(const DataSource& source, const DataFile& file, Outline outline) {
  DataSummary data{std::move(outline), source.options.task, shown_name(source.path), file.format()};
  if (data.format.starts_with("LIBSVM")) {
    data.label_source = "the first field of each line";
  } else if (source.options.x.size() > 1 && source.options.y.empty()) {
    data.label_source = "a class for each matrix, from 1";
  } else if (data.format.starts_with("MATLAB") && !data.schema.label.name.empty()) {
    data.label_source = "the variable " + data.schema.label.name;
  }
  return data;
}

std::string results_for(const Caller& caller, const Findings& findings) {
  return caller.wants_json ? results_json(findings, caller.notes, caller.warnings)
                           : results_text(findings);
}

std::string inspect(const DataSource& file, Caller& caller) {
  caller.begin();
  Findings findings;
  if (is_model_file(file.path)) {
    const Model model = load(file.path);
    findings = {summarize(model), model.settings(), model, plane_details(model, caller.run)};
    tell_of_fit(caller, model);
  } else {
    DataFile data(file.path, file.options, caller.run);
    findings.data = summarize(file, data, data.describe());
    tell(caller, data.notes());
  }
  return (caller.wants_json ? "" : data_text(*findings.data)) + results_for(caller, findings);
}

}  // namespace twinplane
