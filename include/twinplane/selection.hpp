#pragma once

#include <array>
#include <cstdint>
#include <exception>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "twinplane/metrics.hpp"
#include "twinplane/model.hpp"

namespace twinplane {

inline constexpr double kNoScore = std::numeric_limits<double>::quiet_NaN();

// Folds

struct Split {
  std::vector<Index> train;
  std::vector<Index> test;
};

enum class SearchKind : std::uint8_t {
  automatic,  ///< Races a default grid whose whole would be slow.
  grid,       ///< Every point on every fold.
  race        ///< Rows and folds go only to the points that may still win.
};

inline constexpr std::array<std::string_view, 3> kSearchKindNames{"auto", "grid", "race"};
/// Throws `OptionError`.
SearchKind parse_search_kind(std::string_view name);

/// Folds are stratified, and split neither `Dataset::groups` nor the copies of a row.
struct CrossValidation {
  int folds = 10;
  int repeats = 1;
  std::uint64_t seed = 0;
  Metric scoring = Metric::automatic;
  bool split_copies = false;  ///< Deal copies like any rows, as papers do.
  SearchKind search = SearchKind::automatic;
  std::vector<Split> splits{};  ///< The caller's own, in place of folds.
};

/// Throws `OptionError` unless there are two folds or more, and one repeat or more.
void require_valid(const CrossValidation& validation);

/// All folds of the first repeat, then of the second. Rows of weight 0 are in none. With fewer rows
/// or groups than folds, each is a fold. Throws `DataError` if there is only one.
std::vector<Split> make_splits(const Dataset& data, const CrossValidation& validation,
                               Task task = Task::classify);

/// The training rows and the test rows, encoded and scaled as a fit on that split would have them.
std::array<std::variant<Matrix, SparseMatrix>, 2> prepared_rows(const Dataset& data,
                                                                const Split& split,
                                                                std::string_view scale);

// Grids

/// The values that one option takes in a search.
struct Axis {
  std::string option;  ///< `C[a]` is the C of class `a` alone.
  std::vector<Value> values;
};
using Grid = std::vector<Axis>;

/// A method, and what to search of it.
struct MethodChoice {
  Settings settings;  ///< With the options that have one value.
  Grid grid{};        ///< Those that have several.
  /// Whether to search the default values of each of C, theta, nu and gamma that is left free.
  bool adds_defaults = true;
};

/// The default values of C and theta, of nu, and of the multiples of the automatic gamma.
inline constexpr std::string_view kDefaultPenalties = "2^-8..2^8";
inline constexpr std::string_view kDefaultNus = "2^-7..2^-1";
inline constexpr std::string_view kDefaultGammaFactors = "2^-4..2^4:2";

/// Fixes the axes that have one value, and leaves the others to be searched.
MethodChoice split_axes(std::string_view method, Grid axes);

/// Throws `OptionError` at a bad axis or value, or at more than `kMaxGridPoints`.
void require_valid(const Settings& settings, const Grid& grid);

// Fitting and scoring

/// What one fit made of one split's test rows.
struct Tested {
  Prediction prediction{};
  bool stopped_short = false;
  std::vector<std::string> warnings{};  ///< Fits that share their work give none.
  double fit_seconds = 0;               ///< These are 0 too where work is shared.
  double predict_seconds = 0;
  std::exception_ptr error{};  ///< If the fit failed, and made nothing.
};

/// Settings to try, one by one.
struct Candidates {
  std::vector<Options> points{};     ///< How each is shown. May be empty where `settings` is not.
  std::vector<Settings> settings{};  ///< One a point, unless the estimator is foreign.
  /// Fits a point of an estimator that is not the library's, always on the calling thread. It
  /// throws `Error` if that fails.
  std::function<Tested(Index point, const Dataset&, const Split&)> foreign{};
  Task foreign_task = Task::classify;

  Index size() const { return foreign ? std::ssize(points) : std::ssize(settings); }
  Task task() const { return foreign ? foreign_task : settings.front().task(); }
};

struct ScoreRequest {
  std::vector<Metric> metrics{};
  std::span<const double> test_weights{};  ///< One for each row of the data. Empty means all 1.
  bool keep_failures = false;              ///< Off: the first failure is thrown.
  bool shares_work = true;                 ///< Off: each fit is made as `fit` makes it.
  /// Whether training rows of one class predict that class. Otherwise they fail, as in `fit`.
  bool allows_one_class = false;
  /// Also gets each candidate, split and result, from several threads and in any order.
  std::function<void(Index, Index, Tested)> tested{};
};

struct Failure {
  Index candidate = 0;
  Index split = 0;
  std::exception_ptr error;

  std::string message(const Message::Spelling& spelling = {}) const;
};

struct Scores {
  /// For each metric, candidates × splits. NaN where the fit failed or the metric is undefined.
  std::vector<Matrix> values{};
  Index stopped_short = 0;          ///< How many fits did.
  std::vector<Failure> failures{};  ///< By candidate, then split.
};

/// Fits every candidate on every split and scores it, sharing all the work that its method can.
Scores evaluate(const Dataset& data, const Candidates& candidates, std::span<const Split> splits,
                const ScoreRequest& request, const RunOptions& run = {});

// Searches

/// How one setting did. In a race, that is in the last round that it ran in.
struct Trial {
  Options point;  ///< Its value on each axis, after "method" if the search has several.
  std::vector<double> fold_scores;
  double mean = 0;  ///< NaN if a fit failed.
  double deviation = 0;
  Index choice = 0;  ///< Which `MethodChoice` it is of.
  Index round = 0;   ///< Among `Search::rounds`. Only means of one round can be compared.
};

struct Round {
  Index rows = 0;  ///< That a fit is trained on.
  Index folds = 0;
  Index points = 0;
};

/// A score with its 95% interval.
struct Estimate {
  double score = kNoScore;
  double low = kNoScore;
  double high = kNoScore;
};

/// One metric of one setting, over the folds.
struct FoldScores {
  Metric metric = Metric::accuracy;
  Spread spread;
};

/// What a search found. Cross-validating one setting is a search of one point.
struct Search {
  std::vector<Trial> trials{};
  Index best = 0;
  Settings settings{};  ///< Of the best point, ready for `fit`.
  Metric scoring = Metric::accuracy;
  /// The scoring on new rows. Unlike the best mean, it is not flattered by having been chosen.
  Estimate expected{};
  std::vector<FoldScores> metrics{};  ///< Of the best point.
  Matrix confusion{};                 ///< Of the best point, over its folds. Empty in a regression.
  bool raced = false;
  std::vector<Round> rounds{};          ///< A whole grid has one.
  Index folds = 0;                      ///< As dealt, over all repeats. A race may test fewer.
  std::vector<std::string> notes{};     ///< Such as that the best point lies on the grid's edge.
  std::vector<std::string> warnings{};  ///< Such as that some points could not be fitted.
};

/// Methods of one task with their grids, or exactly some points, which are never raced.
using SearchSpace = std::variant<std::vector<MethodChoice>, Candidates>;

/// Finds the best point. At the time limit it stops, and chooses among the points that it has
/// tried, which are the most promising.
Search search(const Dataset& data, const SearchSpace& space, const CrossValidation& validation = {},
              const RunOptions& run = {});

struct Tuned : Search {
  Model model;  ///< The best setting, fitted on all rows.
};

/// `search`, then `fit`, which gets the time limit anew.
Tuned tune(const Dataset& data, const std::vector<MethodChoice>& methods,
           const CrossValidation& validation = {}, const RunOptions& run = {});
/// Searches `grid`, and the default values of each of C, theta, nu and gamma that is left free.
Tuned tune(const Dataset& data, const Settings& settings = {}, const Grid& grid = {},
           const CrossValidation& validation = {}, const RunOptions& run = {});

/// The one trial of `search(data, Candidates{.settings = {settings}})`.
Trial cross_validate(const Dataset& data, const Settings& settings = {},
                     const CrossValidation& validation = {}, const RunOptions& run = {});

}  // namespace twinplane
