#include "arrays.hpp"
#include "call.hpp"
#include "twinplane/arrays.hpp"
#include "twinplane/exchange.hpp"
#include "twinplane/files.hpp"
#include "twinplane/libsvm.hpp"
#include "twinplane/model_file.hpp"
#include "twinplane/model_parts.hpp"

namespace twinplane::python {
namespace {

auto predicting(auto step) {
  return [step](const Model& model, const Dataset& data, const Run& run) {
    // A LIBSVM file does not say how wide its rows were.
    const bool is_narrow = data.x.cols() > model.features() && is_from_libsvm(model);
    return to_numpy(
        without_gil(run, step, is_narrow ? widen(model, data.x.cols()) : model, data.x));
  };
}

nb::dict describe_problem(const SolveReport& solved) {
  const auto describe_epoch = [](const Epoch& epoch) {
    return make_dict("updates"_a = epoch.updates, "error_rate"_a = epoch.error_rate);
  };
  return make_dict("problem"_a = solved.problem, "solver"_a = solved.solver,
                   "stop"_a = to_string(solved.stop), "iterations"_a = solved.iterations,
                   "objective"_a = solved.objective, "gap"_a = solved.gap,
                   "history"_a = make_list(solved.history, describe_epoch));
}

nb::dict describe_report(const Model& model) {
  const Report& report = model.report();
  return make_dict("problems"_a = make_list(report.problems, describe_problem),
                   "choices"_a = to_python(report.choices), "plan"_a = to_python(report.plan),
                   "notes"_a = report.notes, "warnings"_a = report.warnings);
}

nb::list duals_of(const Model& model) {
  return make_list(model.support().planes, [](const PlaneDuals& duals) {
    return std::pair(to_numpy(duals.support), to_numpy(duals.alphas));
  });
}

nb::dict describe_recipe(const Model& model) {
  const ModelRecipe recipe = recipe_of(model);
  const auto column = [](const EncodedColumn& one) { return std::pair(one.fill, one.has_feature); };
  return make_dict("columns"_a = make_list(recipe.columns, column),
                   "missing_words"_a = recipe.missing_words,
                   "single_precision"_a = recipe.single_precision, "distances"_a = recipe.distances,
                   "sigmoids"_a = recipe.sigmoids, "class_costs"_a = recipe.class_costs,
                   "decides_by_probability"_a = recipe.decides_by_probability);
}

nb::tuple expansion_of(const Model& model) {
  auto [shifts, factors, gamma, basis, coefficients] = kernel_expansion(model);
  return nb::make_tuple(to_numpy(std::move(shifts)), to_numpy(std::move(factors)), gamma,
                        to_numpy(std::move(basis)), to_numpy(std::move(coefficients)));
}

nb::bytes bytes_of(const Model& model) {
  nb::bytes bytes(static_cast<const void*>(nullptr), size_in_bytes(model));
  write_bytes(model, const_cast<char*>(bytes.c_str()));
  return bytes;
}

Model read_bytes(const nb::bytes& bytes, const std::optional<nb::callable>& kernel) {
  return from_bytes({bytes.c_str(), bytes.size()}, kernel ? to_kernel(*kernel) : nullptr);
}

/// `vectors` holds the support vectors, the classes and the columns' names.
Model import_parts(const Settings& settings, const Dataset& vectors, const Vector<double>& bias,
                   const Table& weights, const Vector<Index>& rows,
                   const std::vector<Index>& class_sizes, const Table& duals,
                   const std::vector<SigmoidTerms>& sigmoids) {
  return import_model({settings, vectors.labels, vectors.schema, vectors.x.cols(), to_vector(bias),
                       to_matrix(weights), copy_rows(vectors.x), to_vector(rows), class_sizes,
                       to_matrix(duals), sigmoids});
}

}  // namespace

void bind_model(nb::module_& module) {
  nb::class_<Model>(module, "Model")
      .def("evaluate", predicting(&Model::evaluate))
      .def("plane_values", predicting(&Model::plane_values))
      .def("answer", [](const Model& self,
                        const Table& values) { return to_numpy(self.answer(to_matrix(values))); })
      .def_prop_ro("classes", &Model::classes)
      .def_prop_ro("features", &Model::features)
      .def_prop_ro("settings", &Model::settings)
      .def_prop_ro("label_kind", &Model::label_kind)
      .def_prop_ro("trained_classes", &Model::trained_classes)
      .def_prop_ro("schema", &Model::schema)
      .def_prop_ro("shortfall", [](const Model& self) { return self.report().shortfall(spell); })
      .def_prop_ro("warnings", [](const Model& self) { return self.report().warnings; })
      .def_prop_ro("margins", [](const Model& self) { return self.support().margins; })
      .def_prop_ro("has_duals", [](const Model& self) { return !self.support().planes.empty(); })
      .def_prop_ro("is_from_libsvm", is_from_libsvm)
      .def("report", describe_report)
      .def("bias", as_numpy(&Model::bias))
      .def("linear_weights", as_numpy(&Model::sparse_linear_weights))
      .def("support_vectors", as_numpy(&Model::support_vectors))
      .def("support_rows", [](const Model& self) { return to_numpy(self.support().rows); })
      .def("support_classes", [](const Model& self) { return to_numpy(self.support().classes); })
      .def("duals", duals_of)
      .def("recipe", describe_recipe)
      .def("kernel_expansion", expansion_of)
      .def("export_libsvm", export_libsvm)
      .def("save", save, nb::call_guard<nb::gil_scoped_release>())
      .def("to_bytes", bytes_of);
  module.def("from_bytes", read_bytes);
  module.def("load", load, nb::call_guard<nb::gil_scoped_release>());
  module.def("import_model", import_parts);
  module.def("fit", released<Dataset, Settings>(fit));
}

}  // namespace twinplane::python
