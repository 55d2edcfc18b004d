#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "twinplane/error.hpp"
#include "twinplane/files.hpp"
#include "twinplane/study.hpp"

// Whole jobs on files of any length, as the command line runs them. The path "-" is a standard
// stream, and an empty one is none. An output appears whole or not at all. Unless it is a study, a
// job returns its results, as text or as JSON.
namespace twinplane {

/// Whoever runs a job, and hears what it says as it goes.
class Caller {
 public:
  virtual ~Caller() = default;

  /// Lines that say what a training file holds.
  virtual void describe(std::string_view lines) = 0;
  /// All that there was to say of the input has been said, and the work begins.
  virtual void begin() = 0;
  /// Lines about a finished step.
  virtual void aside(std::string_view lines) = 0;
  /// Predictions that are meant for a terminal.
  virtual void print(std::string_view lines) = 0;
  /// These add to the lists below. A message may hold any text, be empty, or come more than once.
  virtual void note(const Message& message) = 0;
  virtual void warn(const Message& message) = 0;

  RunOptions run;
  bool wants_json = false;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
};

struct DataSource {
  std::string path{};
  ReadOptions options{};
};

/// Without `validation` it trains. With it, it cross-validates one setting or, if it `tunes`,
/// searches and then trains.
struct LearningJob {
  std::vector<MethodChoice> methods;  ///< One at least.
  std::optional<CrossValidation> validation{};
  bool tunes = false;
  DataSource training{};
  DataSource test{};
  std::string model_file{};
  std::string grid_file{};  ///< For every point's scores, as CSV.
};

std::string run_job(const LearningJob& job, Caller& caller);

struct PredictionJob {
  std::string model_file{};
  DataSource data{};
  std::string output{};             ///< CSV. Without it, the results hold the predictions.
  std::vector<std::string> keep{};  ///< Columns of the data to copy.
  std::string column = "prediction";
  bool scores = false;
  bool probabilities = false;
  bool raw = false;  ///< Leave text that a spreadsheet would run as it is.
};

std::string run_job(const PredictionJob& job, Caller& caller);

/// Describes a model file, or a data file as training would read it.
std::string inspect(const DataSource& file, Caller& caller);

/// The words of one of LIBSVM's two commands.
struct LibsvmJob {
  std::multimap<std::string, double> flags;  ///< Such as "c" or "w1", in the order given.
  bool quiet = false;
  std::string data;
  std::string model;
  std::string output;  ///< Of `svm_predict`.
};

std::string svm_train(const LibsvmJob& job, Caller& caller);
std::string svm_predict(const LibsvmJob& job, Caller& caller);

/// The methods that are ranked together, at one value of `StudyJob::by`.
struct PartChoice {
  std::string value;
  StudyPlan plan;
  std::vector<std::pair<std::string, MethodChoice>> methods{};  ///< By their names.
};

struct StudyJob {
  std::string command{};  ///< For the record.
  std::vector<std::string> files{};
  ReadOptions options{};
  std::string by{};
  std::vector<PartChoice> parts{};  ///< One at least. Their plans differ only in noise or rows.
  std::vector<std::string> result_files{};  ///< Scores of outside methods.
  std::string folds_file{};                 ///< For each row's fold, as CSV.
  std::string folder{};  ///< From `prepare_study_folder`, for the report and to resume from.
};

/// A file or a fit that fails is recorded, and the rest goes on.
Study run_job(const StudyJob& job, Caller& caller);

}  // namespace twinplane
