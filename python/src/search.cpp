
#include "arrays.hpp"
#include "call.hpp"
#include "twinplane/selection.hpp"

namespace twinplane::python {
namespace {

using SplitArrays = std::vector<std::pair<Vector<Index>, Vector<Index>>>;

std::vector<Split> to_splits(const SplitArrays& arrays, const Dataset& data) {
  const auto checked = [&](const Vector<Index>& array) {
    const auto is_absent = [&](Index row) { return row < 0 || row >= data.x.rows(); };
    if (std::ranges::none_of(span_of(array), is_absent)) return to_vector(array);
    throw DataError("a split names a row that X does not have");
  };
  std::vector<Split> splits;
  for (const auto& [train, test] : arrays) splits.push_back({checked(train), checked(test)});
  return splits;
}

/// Metrics × candidates × splits, how many fits stopped short, and those that failed. `tested`, if
/// given, gets each candidate, split and prediction.
nb::tuple evaluate_grid(const Dataset& data, const std::vector<Settings>& candidates,
                        const SplitArrays& arrays, const std::vector<std::string>& metrics,
                        const std::optional<Vector<double>>& test_weights,
                        const std::optional<nb::callable>& tested, bool keep_failures,
                        const Run& run) {
  const std::vector<Split> splits = to_splits(arrays, data);
  ScoreRequest request{.keep_failures = keep_failures};
  for (const std::string& name : metrics) request.metrics.push_back(parse_metric(name));
  if (test_weights) request.test_weights = span_of(*test_weights);
  const Scores scores = without_gil(run, [&](Call& call) {
    const auto tell = [&](Index candidate, Index split, Tested result) {
      call.in_python([&] { (*tested)(candidate, split, to_numpy(std::move(result.prediction))); });
    };
    if (tested) request.tested = tell;
    return evaluate(data, {.settings = candidates}, splits, request, call);
  });
  return nb::make_tuple(make_list(scores.values, [](const Matrix& one) { return to_numpy(one); }),
                        scores.stopped_short, make_list(scores.failures, [](const Failure& one) {
                          return std::tuple(one.candidate, one.split, one.message());
                        }));
}

nb::dict race(const Dataset& data, const std::vector<MethodChoice>& methods,
              const std::variant<int, SplitArrays>& folds, std::uint64_t seed,
              const std::string& scoring, const Run& run) {
  CrossValidation validation{.seed = seed, .search = SearchKind::race};
  if (!scoring.empty()) validation.scoring = parse_metric(scoring);
  if (const int* count = std::get_if<int>(&folds)) {
    validation.folds = *count;
  } else {
    validation.splits = to_splits(std::get<SplitArrays>(folds), data);
  }
  const Search found = without_gil(run, search, data, methods, validation);
  const nb::list trials = make_list(found.trials, [&](Trial trial) {
    std::erase_if(trial.point, [](const auto& option) { return option.first == "method"; });
    return std::tuple(to_python(trial.point), trial.mean, trial.deviation, trial.round,
                      found.rounds.at(trial.round).rows, trial.fold_scores.size());
  });
  const auto& [score, low, high] = found.expected;
  return make_dict("trials"_a = trials, "best"_a = found.best,
                   "scoring"_a = metric_name(found.scoring),
                   "expected"_a = std::tuple(score, low, high), "notes"_a = found.notes,
                   "warnings"_a = found.warnings);
}

}  // namespace

void bind_search(nb::module_& module) {
  module.def("evaluate", evaluate_grid);
  module.def("race", race);
}

}  // namespace twinplane::python
