#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "twinplane/selection.hpp"

// A study of several methods on several data sets.
namespace twinplane {

enum class Protocol : std::uint8_t {
  nested,  ///< Each fold chooses its setting on its training rows alone.
  best     ///< The setting with the best mean over the very folds that are reported.
};

inline constexpr std::array<std::string_view, 2> kProtocolNames{"nested", "best"};
/// Throws `OptionError`.
Protocol parse_protocol(std::string_view name);

/// A study by kernel has a part for each of these, unless others are given.
inline constexpr std::array kDefaultPartKernels{"linear", "rbf"};

struct StudyPlan {
  CrossValidation validation{};
  Protocol protocol = Protocol::nested;
  int inner_folds = 5;
  Task task = Task::classify;  ///< Of every method.
  std::string scale = "auto";  ///< That every method gets, unless it is given one of its own.
  double noise = 0;            ///< The share of training labels to flip, alike for every method.
  Index rows = 0;              ///< The most training rows of a fold; 0 for all.

  /// Settles an automatic scoring. Throws `OptionError` at a value that cannot be used.
  void check();
  /// Those that each fold gets.
  std::vector<Metric> metrics() const;
};

/// The median seconds of several fits, and of predicting that fold's test rows.
struct Timing {
  double fit = 0;
  double predict = 0;
  int threads = 0;
  double fit_spread = 0;  ///< Half the distance from the quickest run to the slowest.
  double predict_spread = 0;
};

/// How one method did on one data set.
struct Evaluation {
  std::map<Metric, std::vector<double>> scores{};  ///< Of each fold.
  std::vector<Options> chosen{};                   ///< The point that each fold used.
  Index usual_fold = 0;                            ///< One that used the point chosen most often.
  Index usual_count = 0;                           ///< How many did.
  bool is_on_edge = false;                         ///< Whether that point lies on the grid's edge.
  bool raced = false;
  std::vector<Trial> grid{};  ///< Each point with its mean tuning score; empty if it raced.
  std::optional<Timing> timing{};
  std::string failure{};
  /// Each kind of warning that the tuning or the reported fits gave, once.
  std::vector<std::string> warnings{};

  /// Empty where there is no result.
  const std::vector<double>& of(Metric metric) const;
  double mean(Metric metric) const { return spread_of(of(metric)).mean; }
};

struct StudyData {
  std::string name{};
  std::string file{};
  std::string file_sha256{};  ///< Empty for a pipe or an array.
  std::string rows_sha256{};  ///< Of the values, labels, weights and groups, as they were read.
  Index rows = 0;
  Index features = 0;
  Index folds = 0;  ///< Over all repeats.
  std::vector<std::string> classes{};
  std::vector<Index> class_rows{};
  std::vector<std::string> notes{};  ///< Of the reader, and of the folds: that copies share one.
  std::string failure{};             ///< Why it could not be used.

  /// The rows of the largest class over those of the smallest; NaN without classes.
  double imbalance_ratio() const;
};

struct StudyMethod {
  std::string name{};
  std::string description{};  ///< What it is, with the options that were fixed.
  /// Its scores were read from a file, so nothing is known of its folds but their number.
  bool is_outside = false;
  std::vector<Evaluation> results{};  ///< One a data set.
};

/// The methods that are ranked together.
struct StudyPart {
  std::string value{};  ///< Of `Study::by`.
  std::vector<StudyMethod> methods{};
};

struct Study {
  std::string command{};
  StudyPlan plan{};
  std::string by{};  ///< What has a part for each value; empty for one part.
  std::vector<StudyData> data{};
  std::vector<StudyPart> parts{};
  std::vector<std::string> notes{};

  /// Also takes over its notes.
  void add_data(StudyData one);
  /// To the last part, with room for a result on each data set.
  void add_method(std::string name, std::string description);
  Metric scoring() const { return plan.validation.scoring; }
  /// The positions of the data sets that did not fail.
  std::vector<Index> usable_data() const;
  /// Such as "svm on wine, kernel rbf".
  std::string title_of(const StudyPart& part, const StudyMethod& method, Index data_set) const;
  /// The data sets and the fits that failed, each with its cause.
  std::vector<std::string> failures() const;
  std::vector<std::string> warnings() const;
};

/// Each file's name without its extension or, where two would be the same, its whole path. Throws
/// `OptionError` if a path is given twice.
std::vector<std::string> data_names(std::span<const std::string> paths);

/// The size, classes and checksums of rows that were read from `file`, which may be empty. Throws
/// `DataError` if they cannot be studied.
StudyData describe_study_data(std::string name, const std::string& file, const Dataset& data,
                              const StudyPlan& plan, const RunOptions& run = {});

/// The folds of a study. Throws `DataError` if the rows cannot be studied.
std::vector<Split> study_splits(const Dataset& data, const StudyPlan& plan);

/// The folder, inside a study's, that holds its finished folds.
inline constexpr std::string_view kJournalFolder = "finished-folds";

/// One method on one data set. The folds depend on the data and the plan alone. None needs
/// another, so each can be kept, or done on another machine.
class Experiment {
 public:
  /// `data` must outlive this.
  Experiment(const Dataset& data, StudyPlan plan, SearchSpace space);

  /// Takes up the folds that an earlier run left in a study's `folder`, and keeps new ones there.
  /// Their file's name is a hash of all that they depend on. `identity` stands for whatever of that
  /// the library cannot see, such as a foreign estimator.
  void resume(const std::filesystem::path& folder, const StudyData& data, double time_limit,
              std::string_view identity = {});

  std::vector<Index> missing_folds() const;
  /// A fold's record, for `add`. A failure is recorded, not thrown. The time limit is its own.
  std::string run_fold(const RunOptions& run, Index fold) const;
  void add(Index fold, std::string record);
  /// Runs the folds that are missing, with its progress shown as `title`.
  Evaluation complete(const RunOptions& run, std::string_view title);

 private:
  Evaluation conclude(const RunOptions& run, std::string_view title);
  void save() const;

  const Dataset& data_;
  StudyPlan plan_;
  SearchSpace space_;
  std::vector<Split> splits_;
  std::vector<std::string> records_;  // As JSON. Empty where a fold is yet to be done.
  std::filesystem::path journal_;
};

}  // namespace twinplane
