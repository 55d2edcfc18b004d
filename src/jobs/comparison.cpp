#include <fmt/format.h>

#include "compute/stopwatch.hpp"
#include "jobs/common.hpp"
#include "report/text/text_report.hpp"
#include "twinplane/study_report.hpp"
#include "twinplane/terminal_text.hpp"
#include "twinplane/text.hpp"

namespace twinplane {
namespace {

/// Lists the file in the study, with its failure if it has one, and returns its rows.
Dataset read_for_study(const std::string& name, const std::string& path, ReadOptions options,
                       Study& study, Caller& caller) {
  options.task = study.plan.task;
  try {
    Dataset data = read(path, options, caller.run);
    study.add_data(describe_study_data(name, path, data, study.plan, caller.run));
    caller.aside(data_text({outline_of(data), options.task, name}));
    return data;
  } catch (const Interrupted&) {
    throw;
  } catch (const Error& error) {
    study.add_data(
        {.name = name, .file = path, .failure = error.message().text(caller.run.spelling)});
    caller.warn(study.failures().back());
    return {};
  }
}

Evaluation complete_aloud(Experiment& experiment, Index folds, Metric scoring,
                          const std::string& title, Caller& caller) {
  const Index kept = folds - std::ssize(experiment.missing_folds());
  const Stopwatch clock;
  Evaluation result = experiment.complete(caller.run, title);
  if (!result.failure.empty()) {
    caller.warn(title + " failed: " + result.failure);
    return result;
  }
  caller.aside(fmt::format("{}: {} in {}{}\n", printable(title),
                           format_score(scoring, result.mean(scoring)),
                           format_seconds(clock.seconds()),
                           kept > 0 ? ", resuming " + counted(kept, "finished fold") : ""));
  for (const std::string& warning : result.warnings)
    caller.warn(fmt::format("{}: {}", title, warning));
  return result;
}

}  // namespace

Study run_job(const StudyJob& job, Caller& caller) {
  Study study{job.command, job.parts.at(0).plan, job.by};
  std::vector<Dataset> data;
  for (const std::string& name : data_names(job.files))
    data.push_back(read_for_study(name, job.files[data.size()], job.options, study, caller));
  if (study.usable_data().empty()) throw DataError("no data set could be used");
  for (const PartChoice& part : job.parts) {
    study.parts.push_back({part.value});
    for (const auto& [name, method] : part.methods) {
      study.add_method(name, describe_method(method.settings, study.plan.scale));
    }
  }
  if (!job.folds_file.empty()) export_folds(job.folds_file, study, data);
  for (const std::string& path : job.result_files) add_outside_results(path, study);
  tell(caller, study.notes);

  for (const Index d : study.usable_data()) {
    for (std::size_t p = 0; p < job.parts.size(); ++p) {
      for (std::size_t m = 0; m < job.parts[p].methods.size(); ++m) {
        Experiment experiment(data[d], job.parts[p].plan,
                              std::vector{job.parts[p].methods[m].second});
        if (!job.folder.empty())
          experiment.resume(job.folder, study.data[d], caller.run.time_limit);
        StudyMethod& method = study.parts[p].methods[m];
        method.results[d] = complete_aloud(experiment, study.data[d].folds, study.scoring(),
                                           study.title_of(study.parts[p], method, d), caller);
      }
    }
    data[d] = {};
  }
  if (job.folder.empty()) return study;
  write_study(job.folder, study);
  if (!figure::can_render(FigureFormat::pdf))
    caller.warn("Cairo did not load, so the figures are SVG only, and tables.tex lacks them");
  return study;
}

}  // namespace twinplane
