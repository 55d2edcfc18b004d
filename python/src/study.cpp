#include "arrays.hpp"
#include "call.hpp"
#include "twinplane/study_report.hpp"

namespace twinplane::python {
namespace {

namespace fs = std::filesystem;
using Texts = std::vector<std::string>;

void make_plan(StudyPlan* place, const nb::dict& given) {
  StudyPlan plan;
  std::string protocol, search, scoring;
  const auto get = reader_of(given);
  get("cv", plan.validation.folds);
  get("repeats", plan.validation.repeats);
  get("random_state", plan.validation.seed);
  get("split_copies", plan.validation.split_copies);
  get("inner_cv", plan.inner_folds);
  get("task", plan.task);
  get("scale", plan.scale);
  get("noise", plan.noise);
  get("rows", plan.rows);
  get("protocol", protocol);
  get("search", search);
  get("scoring", scoring);
  plan.protocol = parse_protocol(protocol);
  plan.validation.search = parse_search_kind(search);
  if (!scoring.empty()) plan.validation.scoring = parse_metric(scoring);
  plan.check();
  new (place) StudyPlan(plan);
}

/// `fit(point, train, test, codes)` returns a failure's message, or else the classes, the scores,
/// the probabilities, the values, the warnings, and the seconds of fitting and of predicting.
Tested fit_in_python(const std::shared_ptr<const nb::callable>& fit, Index point,
                     const Dataset& data, const Split& split) {
  const nb::gil_scoped_acquire acquire;
  const nb::object result =
      (*fit)(point, to_numpy(split.train), to_numpy(split.test), to_numpy(data.labels.codes));
  if (nb::isinstance<nb::str>(result)) throw DataError(nb::cast<std::string>(result));
  return {
      .prediction = {to_vector(nb::cast<Vector<int>>(result[0])),
                     to_matrix(nb::cast<Table>(result[1])), to_matrix(nb::cast<Table>(result[2])),
                     to_vector(nb::cast<Vector<double>>(result[3]))},
      .warnings = nb::cast<Texts>(result[4]),
      .fit_seconds = nb::cast<double>(result[5]),
      .predict_seconds = nb::cast<double>(result[6])};
}

/// `shown` has a dict for each point. They have `settings`, or else a function that fits them.
void make_points(Experiment* place, const Dataset& data, const StudyPlan& plan,
                 const std::vector<nb::dict>& shown, const std::vector<Settings>& settings,
                 const std::optional<nb::callable>& fit) {
  Candidates candidates{.settings = settings, .foreign_task = plan.task};
  for (const nb::dict& given : shown) {
    Options& point = candidates.points.emplace_back();
    for (const auto [name, value] : given)
      point.emplace_back(nb::cast<std::string>(name), to_value(value));
  }
  if (fit) candidates.foreign = std::bind_front(fit_in_python, share(*fit));
  new (place) Experiment(data, plan, candidates);
}

/// The page, the tables as a name, a header and rows, and the figures with their names.
nb::tuple render_to_python(const Study& study) {
  const RenderedStudy rendered = render_study(study);
  const auto cells = [](const auto& row) { return make_list(row, std::mem_fn(&Value::content)); };
  const auto table = [&](const auto& named) {
    return std::tuple(named.first, named.second.header, make_list(named.second.rows, cells));
  };
  const auto drawn = [](const ReportFigure& one) { return std::pair(one.name, one.drawing); };
  return nb::make_tuple(rendered.html, make_list(rendered.tables, table),
                        make_list(rendered.figures, drawn));
}

/// `place` is the part, the method and the data set. `outcome` is an experiment, or why there is
/// none.
void complete(Study& study, const std::array<std::size_t, 3>& place, nb::handle outcome,
              const Run& run) {
  Evaluation& result = study.parts.at(place[0]).methods.at(place[1]).results.at(place[2]);
  if (nb::try_cast(outcome, result.failure)) return;
  auto& experiment = nb::cast<Experiment&>(outcome);
  result = without_gil(run, [&](Call& call) { return experiment.complete(call, "tuning"); });
}

}  // namespace

void bind_study(nb::module_& module) {
  nb::class_<StudyPlan>(module, "StudyPlan").def("__init__", make_plan);
  nb::class_<StudyData>(module, "StudyData")
      .def(nb::init<std::string, std::string>())
      .def_rw("notes", &StudyData::notes)
      .def_rw("failure", &StudyData::failure)
      .def_rw("features", &StudyData::features)
      .def_rw("rows_sha256", &StudyData::rows_sha256);
  nb::class_<Experiment>(module, "Experiment")
      .def(nb::init<const Dataset&, StudyPlan, std::vector<MethodChoice>>(), nb::keep_alive<1, 2>())
      .def("__init__", make_points, nb::keep_alive<1, 2>())
      .def("resume", &Experiment::resume)
      .def("missing_folds", &Experiment::missing_folds)
      .def("add", &Experiment::add)
      .def("run_fold", [](const Experiment& self, Index fold, const Run& run) {
        return without_gil(run, [&](Call& call) { return self.run_fold(call, fold); });
      });
  nb::class_<Study>(module, "Study")
      .def(nb::init<std::string, StudyPlan, std::string>())
      .def_ro("data", &Study::data, nb::rv_policy::copy)
      .def("add_data", &Study::add_data)
      .def("add_part", [](Study& self, const std::string& value) { self.parts.push_back({value}); })
      .def("add_method", &Study::add_method)
      .def("complete", complete)
      .def("failures", &Study::failures)
      .def("warnings", &Study::warnings)
      .def("text", study_text)
      .def("render", render_to_python);
  module.def("describe_method", describe_method);
  module.def("describe_study_data",
             released<std::string, std::string, Dataset, StudyPlan>(describe_study_data));
  module.def("study_splits", [](const Dataset& data, const StudyPlan& plan) {
    return make_list(study_splits(data, plan), [](const Split& split) {
      return std::pair(to_numpy(split.train), to_numpy(split.test));
    });
  });
  module.def("prepared_rows", [](const Dataset& data, const Vector<Index>& train,
                                 const Vector<Index>& test, std::string_view scale) {
    auto [first, second] = prepared_rows(data, {to_vector(train), to_vector(test)}, scale);
    return std::pair(to_numpy(std::move(first)), to_numpy(std::move(second)));
  });
  module.def("data_names", [](const Texts& paths) { return data_names(paths); });
  module.def("add_outside_results", add_outside_results);
  module.def("export_folds",
             [](const fs::path& path, const Study& study, const std::vector<Dataset>& data) {
               export_folds(path, study, data);
             });
  module.def("prepare_study_folder", [](const fs::path& folder, const Texts& inputs) {
    prepare_study_folder(folder, inputs);
  });
  module.def("write_study", write_study);
}

}  // namespace twinplane::python
