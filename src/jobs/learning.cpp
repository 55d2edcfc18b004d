#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "compute/message.hpp"
#include "compute/stopwatch.hpp"
#include "jobs/common.hpp"
#include "models/train.hpp"
#include "platform/memory.hpp"
#include "platform/output_file.hpp"
#include "read/csv_writer.hpp"
#include "selection/assessment.hpp"
#include "selection/copies.hpp"
#include "selection/streaming.hpp"
#include "twinplane/text.hpp"

namespace twinplane {
namespace {

/// A row for each point. The cell of an option that is inactive there is empty.
void write_grid(const std::string& path, const Search& search) {
  std::set<std::string> axes;
  std::size_t folds = 0;
  for (const Trial& trial : search.trials) {
    for (const auto& option : trial.point) axes.insert(option.first);
    folds = std::max(folds, trial.fold_scores.size());
  }
  CsvWriter csv;
  for (const std::string& axis : axes) csv.text(axis);
  if (search.raced) csv.text("rows");
  csv.text("mean");
  csv.text("deviation");
  for (std::size_t fold = 1; fold <= folds; ++fold) csv.text(fmt::format("fold_{}", fold));
  csv.end_row();

  OutputFile file(path);
  for (const Trial& trial : search.trials) {
    for (const std::string& axis : axes) {
      const auto found = std::ranges::find(trial.point, axis, &Options::value_type::first);
      csv.text(found == trial.point.end() ? "" : found->second.to_string());
    }
    if (search.raced) csv.number(search.rounds.at(trial.round).rows);
    csv.number(trial.mean);
    csv.number(trial.deviation);
    for (std::size_t fold = 0; fold < folds; ++fold) {
      csv.number(fold < trial.fold_scores.size() ? trial.fold_scores[fold] : kNoScore);
    }
    csv.end_row();
    file.write(csv.take());
  }
  file.commit();
}

/// The training file is loaded if that leaves room to work, and else read again for each pass.
class Learning {
 public:
  Learning(const LearningJob& job, Caller& caller) : job_(job), caller_(caller) {}

  std::string run() {
    open_training_file();
    if (!job_.test.path.empty()) open_test_file();
    caller_.begin();
    if (job_.validation) search_folds();
    if (!job_.validation || job_.tunes) fit_and_save();
    if (test_file_ || !job_.validation) assess();
    return results_for(caller_, findings_);
  }

 private:
  const MethodChoice& first() const { return job_.methods.front(); }
  std::optional<Grid> grid() const {
    return job_.tunes ? std::optional(first().grid) : std::nullopt;
  }
  bool is_loaded() const { return !file_.has_value(); }

  DataSource suited(DataSource source) const {
    source.options.suit(first().settings);
    return source;
  }

  /// What is loaded is no longer part of the budget.
  void set_aside(double bytes) {
    if (run_.memory > 0) run_.memory = std::max(1.0, static_cast<double>(run_.memory) - bytes);
  }

  void open_training_file() {
    const DataSource source = suited(job_.training);
    DataFile& file = file_.emplace(reading_, source.path, source.options);
    const double bytes = file.bytes_if_loaded();
    const bool loads = file.should_load([&] {
      if (job_.methods.size() > 1) throw OptionError("several methods need all rows at once");
      require_streamable(first().settings, grid(), job_.validation);
    });
    if (loads) data_ = file.load();
    findings_.data = summarize(source, file, loads ? outline_of(data_) : file.survey());
    caller_.describe(data_text(*findings_.data));
    tell(caller_, file.notes());
    if (!loads) {
      return caller_.note(fmt::format(
          "the file is read in passes: loaded, it would take {} of the {} of memory at hand",
          format_bytes(bytes), format_bytes(reading_.memory_budget())));
    }
    file_.reset();
    set_aside(bytes);
    require_trainable(data_, first().settings.task());
  }

  [[noreturn]] void refuse_unlabelled() const {
    const std::string& column = findings_.data->schema.label.name;
    throw DataError(fmt::format(
        "a test needs a {} in every row{}, which {} lacks; 'twinplane predict' needs none",
        findings_.data->task == Task::regress ? "target" : "label",
        column.empty() ? "" : " of a column named '" + column + "'", findings_.assessed_file));
  }

  void open_test_file() {
    findings_.assessed_file = shown_name(job_.test.path);
    test_file_.emplace(reading_, job_.test.path, suited(job_.test).options);
    test_file_->match(findings_.data->schema, findings_.data->features);
    if (!test_file_->fits_beside_training()) {
      return caller_.note("the test file is too large to look for its rows in the training data");
    }
    set_aside(test_file_->bytes_if_loaded());
    test_rows_ = test_file_->load();
    if (test_rows_->labels.codes.empty() && test_rows_->targets.empty()) refuse_unlabelled();
    shared_rows_.emplace(test_rows_->x);
    if (is_loaded()) shared_rows_->search(data_.x);
  }

  /// Visits all rows, whole or in batches, with the progress shown as `stage`.
  void pass(std::string_view stage, const std::function<void(const Dataset&)>& visit) {
    if (is_loaded()) return visit(data_);
    file_->for_each_batch(stage, [&](const Batch& batch) {
      if (passes_ == 0 && shared_rows_) shared_rows_->search(batch.data.x);
      visit(batch.data);
    });
    ++passes_;
  }

  RowStream row_stream() {
    const DataSummary& data = *findings_.data;
    return {data.schema, data.labels, data.groups, std::bind_front(&Learning::pass, this)};
  }

  Search find_best() {
    if (!is_loaded()) {
      auto [found, model] =
          search_stream(reading_, row_stream(), first().settings, grid(), *job_.validation);
      if (job_.tunes) findings_.model = model;
      return std::move(found);
    }
    const SearchSpace space =
        job_.tunes ? SearchSpace(job_.methods) : Candidates{.settings = {first().settings}};
    return search(data_, space, *job_.validation, run_);
  }

  void search_folds() {
    const Stopwatch clock;
    findings_.search = {find_best(), job_.validation->repeats, job_.tunes, clock.seconds()};
    const Search& found = *findings_.search;
    findings_.settings = found.settings;
    tell(caller_, found.notes, found.warnings);
    const Assessment folds = findings_.search->assessment(*findings_.data);
    warn_of_misses(caller_, folds, folds.classes.size(), found.settings);
    if (!job_.grid_file.empty()) write_grid(job_.grid_file, found);
  }

  void fit_and_save() {
    // A search in passes has the model already.
    if (!findings_.model) {
      const Stopwatch clock;
      findings_.model = is_loaded() ? fit(data_, *findings_.settings, run_)
                                    : fit(reading_, row_stream(), *findings_.settings);
      findings_.fit_seconds = clock.seconds();
    }
    const Model& model = *findings_.model;
    tell_of_fit(caller_, model);
    if (run_.interrupted && run_.interrupted()) throw Interrupted();
    if (!job_.model_file.empty()) save(model, job_.model_file);
    findings_.model_file = job_.model_file;
    if (is_hard_margin(model.settings())) findings_.planes = plane_details(model, run_);
  }

  /// On the test file, or else on the training rows.
  void assess() {
    const Model& model = *findings_.model;
    Assessor assessor(reading_, model);
    if (test_rows_) {
      assessor.add(*test_rows_);
    } else if (test_file_) {
      test_file_->for_each_batch("testing", [&](const Batch& batch) { assessor.add(batch.data); });
    } else {
      const auto count = [&](Index /*first*/, const Prediction& some) { findings_.count(some); };
      pass("assessing", [&](const Dataset& rows) { assessor.add(rows, count); });
    }
    findings_.assessment =
        assessor.result(findings_.search ? findings_.search->scoring : Metric::automatic);
    if (test_file_) tell_of_test_file();
    // A fit of loaded rows has made this check itself.
    if (test_file_ || !is_loaded()) {
      warn_of_misses(caller_, findings_.assessment, model.classes().size(), model.settings());
    }
  }

  void tell_of_test_file() {
    if (findings_.assessment.rows == 0) refuse_unlabelled();
    tell(caller_, test_file_->notes());
    if (const Index shared = shared_rows_ ? shared_rows_->count() : 0; shared > 0) {
      caller_.warn(fmt::format(
          "{} of the {} also occur{} in the training data, so the test may flatter the model",
          shared, counted(test_rows_->x.rows(), "test row"), shared == 1 ? "s" : ""));
    }
  }

  const LearningJob& job_;
  Caller& caller_;
  RunOptions run_ = caller_.run;
  Context reading_{run_};
  std::optional<DataFile> file_;  // Until it is loaded.
  Dataset data_;
  Index passes_ = 0;
  std::optional<DataFile> test_file_;
  std::optional<Dataset> test_rows_;  // Unless the test file is too large to load.
  std::optional<SharedRows> shared_rows_;
  Findings findings_{.settings = first().settings};
};

}  // namespace

std::string run_job(const LearningJob& job, Caller& caller) { return Learning(job, caller).run(); }

}  // namespace twinplane
