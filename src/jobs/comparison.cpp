#include <fmt/format.h>

#include <algorithm>

#include "compute/message.hpp"
#include "compute/stopwatch.hpp"
#include "jobs/common.hpp"
#include "report/figures/drawing.hpp"
#include "report/text/text_report.hpp"
#include "selection/fit.hpp"
#include "twinplane/study_report.hpp"
#include "twinplane/terminal_text.hpp"
#include "twinplane/text.hpp"

namespace twinplane {
namespace {

/// Lists the file in the study, with its failure if it has one, and returns its rows.
Dataset read_for_study(const std::string& name, const std::string& path, ReadOptions options,
                       Study& study, Listener& listener, const RunOptions& run) {
  options.task = study.plan.task;
  Dataset data;
  const Failure failure{.error = failure_of([&] {
                          data = read(path, options, run);
                          study.add_data(describe_study_data(name, path, data, study.plan, run));
                        })};
  if (failure.error) {
    study.add_data({.name = name, .file = path, .failure = failure.message(run.spelling)});
    listener.warn(fmt::format("{} is left out: {}", name, study.data.back().failure));
  } else {
    listener.aside(data_text({outline_of(data), options.task, name}));
  }
  return data;
}

Evaluation complete_aloud(Experiment& experiment, Index folds, Metric scoring,
                          const std::string& title, Listener& listener, const RunOptions& run) {
  const Index kept = folds - std::ssize(experiment.missing_folds());
  const Stopwatch clock;
  Evaluation result = experiment.complete(run, title);
  if (!result.failure.empty()) {
    listener.warn(fmt::format("{} failed: {}", title, result.failure));
    return result;
  }
  listener.aside(
      fmt::format("{}: {} in {}{}\n", printable(title), format_score(scoring, result.mean(scoring)),
                  format_seconds(clock.seconds()),
                  kept > 0 ? fmt::format(", resuming {}", counted(kept, "finished fold")) : ""));
  for (const std::string& warning : result.warnings)
    listener.warn(fmt::format("{}: {}", title, warning));
  return result;
}

}  // namespace

Study run_job(const StudyJob& job, Listener& listener, const RunOptions& run) {
  Study study{job.command, job.parts.at(0).plan, job.by};
  std::vector<Dataset> data;
  for (const std::string& name : data_names(job.files))
    data.push_back(read_for_study(name, job.files[data.size()], job.options, study, listener, run));
  if (std::ranges::none_of(study.data, &std::string::empty, &StudyData::failure)) {
    throw DataError("no data set could be used");
  }
  for (const PartChoice& choice : job.parts) {
    StudyPart& part = study.parts.emplace_back(StudyPart{choice.value});
    for (const auto& [name, method] : choice.methods) {
      part.methods.push_back({name, describe_method(method.settings, study.plan.scale), false,
                              std::vector<Evaluation>(data.size())});
    }
  }
  if (!job.folds_file.empty()) export_folds(job.folds_file, study, data);
  for (const std::string& path : job.result_files) add_outside_results(path, study);
  for (const std::string& note : study.notes) listener.note(note);

  for (Index d = 0; d < std::ssize(data); ++d) {
    for (std::size_t p = 0; p < job.parts.size() && study.data[d].failure.empty(); ++p) {
      for (std::size_t m = 0; m < job.parts[p].methods.size(); ++m) {
        Experiment experiment(data[d], job.parts[p].plan,
                              std::vector{job.parts[p].methods[m].choice});
        if (!job.folder.empty()) experiment.resume(job.folder, study.data[d], run.time_limit);
        StudyMethod& method = study.parts[p].methods[m];
        method.results[d] =
            complete_aloud(experiment, study.data[d].folds, study.plan.validation.scoring,
                           study.title_of(study.parts[p], method, d), listener, run);
      }
    }
    data[d] = {};
  }
  if (job.folder.empty()) return study;
  write_study(job.folder, study);
  if (!figure::can_render(FigureFormat::pdf))
    listener.warn("Cairo did not load, so the figures are SVG only, and tables.tex lacks them");
  return study;
}

}  // namespace twinplane
