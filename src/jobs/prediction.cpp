#include <algorithm>

#include "compute/message.hpp"
#include "jobs/common.hpp"
#include "platform/output_file.hpp"
#include "platform/process.hpp"
#include "read/csv_writer.hpp"
#include "selection/assessment.hpp"
#include "twinplane/terminal_text.hpp"

namespace twinplane {
namespace {

void require_answerable(const PredictionJob& job, const Model& model) {
  if (model.task() == Task::regress && (job.scores || job.probabilities)) {
    throw OptionError(message("a regression predicts only a number; leave out {}",
                              option(job.scores ? "scores" : "proba")));
  }
  if (!job.probabilities || model.is_calibrated()) return;
  if (!model.settings().has("calibrate")) {
    throw OptionError(message("{} gives no probabilities; {} says how sure it is",
                              model.settings().method(), option("scores")));
  }
  throw OptionError(message("{} needs a calibrated model; train it again with {}", option("proba"),
                            option("calibrate")));
}

std::vector<std::string> column_names(const PredictionJob& job, const Model& model,
                                      std::vector<std::string> names) {
  if (std::ranges::count(names, job.column) > 0) {
    throw OptionError(
        message("a kept column is also called {}; give the predictions another name with {}",
                job.column, option("as")));
  }
  names.push_back(job.column);
  const auto add_each_class = [&](const std::string& prefix) {
    for (const std::string& label : model.classes()) names.push_back(prefix + label);
  };
  if (job.scores && model.classes().size() == 2) names.emplace_back("score");
  if (job.scores && model.classes().size() > 2) add_each_class("score_");
  if (job.probabilities) add_each_class("probability_");
  return names;
}

/// Writes CSV to a file or, with nothing in it that could take control, to a terminal.
class PredictionTable {
 public:
  PredictionTable(const PredictionJob& job, Caller& caller, std::span<const std::string> header)
      : caller_(caller), csv_(job.raw) {
    if (job.output != "-" || !output_is_terminal()) file_.emplace(job.output);
    for (const std::string& name : header) text(name);
    csv_.end_row();
  }

  /// `prediction` is of the batch's rows from `first` on.
  void add(const Batch& batch, Index first, const Model& model, const Prediction& prediction) {
    const Index kept_columns = std::ssize(batch.kept) / batch.data.x.rows();
    auto kept = batch.kept.begin() + first * kept_columns;
    const bool has_values = !prediction.values.empty();
    const Index rows = has_values ? std::ssize(prediction.values) : std::ssize(prediction.classes);
    for (Index row = 0; row < rows; ++row) {
      for (Index j = 0; j < kept_columns; ++j) text(*kept++);
      has_values ? csv_.number(prediction.values[row])
                 : text(model.classes()[prediction.classes[row]]);
      for (const Matrix* numbers : {&prediction.scores, &prediction.probabilities}) {
        for (const double number : numbers->row(row)) csv_.number(number);
      }
      csv_.end_row();
      if (row % kRowsAtOnce == kRowsAtOnce - 1) flush();
    }
    flush();
  }

  void finish() {
    flush();
    if (file_) file_->commit();
    caller_.note(csv_.note());
  }

 private:
  static constexpr Index kRowsAtOnce = 1024;

  void text(std::string_view cell) { file_ ? csv_.text(cell) : csv_.text(printable(cell)); }
  void flush() { file_ ? file_->write(csv_.take()) : caller_.print(csv_.take()); }

  Caller& caller_;
  CsvWriter csv_;
  std::optional<OutputFile> file_;
};

}  // namespace

std::string run_job(const PredictionJob& job, Caller& caller) {
  Model model = load(job.model_file);
  require_answerable(job, model);
  Context context(caller.run);
  DataFile file(context, job.data.path, job.data.options);
  model = file.adapt(model);
  const std::vector<std::string> header = column_names(job, model, file.match(model, job.keep));
  Findings findings{.model = model, .assessed_file = shown_name(job.data.path)};
  std::optional<PredictionTable> table;
  if (job.output.empty()) {
    findings.predictions.emplace();
  } else {
    table.emplace(job, caller, header);
  }
  Assessor assessor(context, model);
  file.for_each_batch("predicting", [&](const Batch& batch) {
    assessor.add(batch.data, [&](Index first, Prediction& prediction) {
      findings.count(prediction);
      if (!job.scores) prediction.scores = {};
      if (!job.probabilities) prediction.probabilities = {};
      table ? table->add(batch, first, model, prediction)
            : findings.predictions->push_back(prediction);
    });
  });
  if (caller.run.interrupted && caller.run.interrupted()) throw Interrupted();
  if (table) table->finish();
  tell(caller, file.notes());
  findings.assessment = assessor.result();
  warn_of_misses(caller, findings.assessment, model.classes().size(), model.settings());
  return results_for(caller, findings);
}

}  // namespace twinplane
