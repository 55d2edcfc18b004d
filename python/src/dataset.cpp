// Rows, from arrays, frames and files.
#include <any>

#include "arrays.hpp"
#include "call.hpp"
#include "twinplane/arrays.hpp"
#include "twinplane/data_file.hpp"

namespace twinplane::python {
namespace {

template <class T>
Dataset view_dense(const nb::ndarray<const T, nb::ndim<2>, nb::device::cpu>& array) {
  const DenseView<T> view{array.data(), static_cast<Index>(array.shape(0)),
                          static_cast<Index>(array.shape(1)), array.stride(0), array.stride(1)};
  return {.x = view, .storage = std::make_shared<std::any>(array)};
}

template <class T, class Position>
Dataset view_csr(const Vector<T>& values, const Vector<Position>& columns,
                 const Vector<Position>& row_starts, Index width) {
  const std::span starts = span_of(row_starts);
  // SciPy does not check this, and a row outside the arrays would be a crash.
  if (starts.empty() || starts.front() < 0 || !std::ranges::is_sorted(starts) ||
      std::cmp_greater(starts.back(), std::min(values.size(), columns.size()))) {
    throw DataError("the indptr of the sparse X does not fit its data and indices");
  }
  return {
      .x = CsrView<T>{values.data(), columns.data(), starts.data(), std::ssize(starts) - 1, width},
      .storage = std::make_shared<std::any>(std::tuple(values, columns, row_starts))};
}

/// `function(rows, codes)` returns their memberships, or a failure's message.
void set_membership(Dataset& self, const nb::callable& function) {
  self.membership = [call = share(function)](const Dataset& data, std::span<const Index> rows) {
    const nb::gil_scoped_acquire acquire;
    const nb::object found =
        (*call)(to_numpy(std::vector(rows.begin(), rows.end())), to_numpy(data.labels.codes));
    if (nb::isinstance<nb::str>(found)) throw DataError(nb::cast<std::string>(found));
    return to_vector(nb::cast<Vector<double>>(found));
  };
}

template <class T>
void bind_per_row(nb::class_<Dataset>& dataset, const char* name, std::vector<T> Dataset::* field) {
  dataset.def_prop_rw(name, as_numpy(field), [field](Dataset& self, const Vector<T>& values) {
    self.*field = to_vector(values);
  });
}

/// A name, the categories of a text column, and a position in the source.
using Columns = std::vector<std::tuple<std::string, std::vector<std::string>, Index>>;

void make_schema(Schema* place, const Columns& columns, const std::string& label,
                 bool allows_missing) {
  new (place) Schema{
      .label = {label}, .source_columns = std::ssize(columns), .allows_missing = allows_missing};
  for (const auto& [name, categories, at] : columns)
    place->columns.push_back({name, categories, at});
}

nb::list columns_in(const Schema& schema) {
  return make_list(schema.columns, [](const Column& one) {
    return std::tuple(one.name, one.categories, one.position);
  });
}

/// It keeps what a fit needs, but not how a file wrote its numbers.
nb::tuple pickle_schema(const Schema& self) {
  return nb::make_tuple(nb::type<Schema>(),
                        nb::make_tuple(columns_in(self), self.label.name, self.allows_missing));
}

Dataset read_file(const std::filesystem::path& path, const nb::dict& given) {
  ReadOptions reading;
  const auto get = reader_of(given);
  get("task", reading.task);
  get("label", reading.label);
  get("weight", reading.weight);
  get("groups", reading.groups);
  get("ignore", reading.ignore);
  get("use", reading.use);
  get("categorical", reading.categorical);
  get("missing", reading.missing);
  get("header", reading.header);
  get("delimiter", reading.delimiter);
  get("decimal", reading.decimal);
  get("encoding", reading.encoding);
  get("sheet", reading.sheet);
  get("x", reading.x);
  get("y", reading.y);
  get("transpose", reading.transpose);
  get("first_index", reading.first_index);
  return without_gil({}, [&](const RunOptions& run) { return read(path, reading, run); });
}

/// What stands in a frame for the options that read a file.
std::string spell_for_frame(const OptionMention& option) {
  return option.name == "categorical" ? "astype('category')"
         : option.name == "ignore"    ? "drop(columns=...)"
         : option.name == "missing"   ? "na_values when reading"
                                      : spell(option);
}

using Frame = std::vector<
    std::tuple<std::string, FrameColumn::Kind, Vector<double>, decltype(FrameColumn::cells)>>;

/// The rows for `model`, or else for training.
Dataset read_frame(Frame frame, const std::optional<Model>& model) {
  std::vector<FrameColumn> columns;
  for (auto& [name, kind, values, cells] : frame) {
    columns.push_back({name, kind, span_of(values), std::move(cells)});
  }
  try {
    DataFile table(columns, {});
    if (model) table.match(*model);
    return table.load();
  } catch (const DataError& error) {
    throw DataError(error.message().text(spell_for_frame));
  }
}

}  // namespace

void bind_dataset(nb::module_& module) {
  nb::enum_<LabelKind>(module, "LabelKind")
      .value("integer", LabelKind::integer)
      .value("real", LabelKind::real)
      .value("boolean", LabelKind::boolean)
      .value("text", LabelKind::text);
  nb::enum_<FrameColumn::Kind>(module, "ColumnKind")
      .value("unknown", FrameColumn::Kind::unknown)
      .value("whole", FrameColumn::Kind::whole)
      .value("measured", FrameColumn::Kind::measured)
      .value("categorical", FrameColumn::Kind::categorical);
  nb::class_<Schema>(module, "Schema")
      .def("__init__", make_schema, "columns"_a, "label"_a, "allows_missing"_a)
      .def("__reduce__", pickle_schema)
      .def_prop_ro("columns", columns_in)
      .def_ro("allows_missing", &Schema::allows_missing)
      .def_ro("missing_values", &Schema::missing_values)
      .def("with_label", [](Schema copy, const std::string& name) {
        copy.label = {name};
        return copy;
      });
  nb::class_<Dataset> dataset(module, "Dataset");
  // An array that suits no overload is converted for the first, which loses nothing.
  dataset.def_static("dense", view_dense<double>)
      .def_static("dense", view_dense<float>)
      .def_static("csr", view_csr<double, std::int64_t>)
      .def_static("csr", view_csr<double, std::int32_t>)
      .def_static("csr", view_csr<float, std::int64_t>)
      .def_static("csr", view_csr<float, std::int32_t>)
      .def_prop_ro("rows", [](const Dataset& self) { return self.x.rows(); })
      .def_prop_ro("is_sparse", [](const Dataset& self) { return self.x.is_sparse(); })
      .def_rw("schema", &Dataset::schema)
      .def_ro("notes", &Dataset::notes)
      .def("copy_rows", [](const Dataset& self) { return to_numpy(copy_rows(self.x)); })
      .def("labels",
           [](const Dataset& self) {
             return std::tuple(self.labels.classes, self.labels.kind, to_numpy(self.labels.codes));
           })
      .def("set_labels",
           [](Dataset& self, std::vector<std::string> classes, LabelKind kind,
              const Vector<int>& codes) {
             self.labels = {std::move(classes), kind, to_vector(codes)};
           })
      .def("set_membership", set_membership);
  bind_per_row(dataset, "targets", &Dataset::targets);
  bind_per_row(dataset, "sample_weight", &Dataset::weights);
  bind_per_row(dataset, "groups", &Dataset::groups);
  bind_per_row(dataset, "far_weight", &Dataset::far_weights);
  bind_per_row(dataset, "far_target", &Dataset::far_targets);
  module.def("read_file", read_file);
  module.def("read_frame", read_frame);
  module.def("require_plausible_classes", require_plausible_classes);
  module.def("match_columns", [](const Model& model, const std::vector<std::string>& names) {
    return match_columns(model, names, "X");
  });
}

}  // namespace twinplane::python
