// Rows, from arrays, frames and files.
#include "arrays.hpp"
#include "call.hpp"
#include "twinplane/arrays.hpp"
#include "twinplane/data_file.hpp"

namespace twinplane::python {
namespace {

using Dense = nb::ndarray<nb::ro, nb::ndim<2>, nb::device::cpu>;
using Flat = nb::ndarray<nb::ro, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// `make(elements)`, for an array of either type.
template <class Narrow, class Wide>
auto with_elements(const auto& array, const char* refusal, const auto& make) {
  if (array.dtype() == nb::dtype<Narrow>()) return make(static_cast<const Narrow*>(array.data()));
  if (array.dtype() == nb::dtype<Wide>()) return make(static_cast<const Wide*>(array.data()));
  throw DataError(refusal);
}

MatrixView with_values(const auto& array, const auto& make) {
  return with_elements<float, double>(array, "X must hold float32 or float64 numbers", make);
}

IndexView index_view(const Flat& array) {
  return with_elements<std::int32_t, std::int64_t>(
      array, "the indices of a sparse X must be int32 or int64",
      [](IndexView view) { return view; });
}

Dataset view_dense(const Dense& array) {
  const auto make = [&]<class T>(const T* values) -> MatrixView {
    return DenseView<T>{values, static_cast<Index>(array.shape(0)),
                        static_cast<Index>(array.shape(1)), array.stride(0), array.stride(1)};
  };
  return {.x = with_values(array, make), .storage = std::make_shared<Dense>(array)};
}

Dataset view_csr(const Flat& values, const Flat& columns, const Flat& row_starts, Index width) {
  const Index rows = static_cast<Index>(row_starts.size()) - 1;
  const IndexView starts = index_view(row_starts);
  // SciPy does not check this, and a row outside the arrays would be a crash.
  bool sound = rows >= 0 && starts[0] >= 0 &&
               std::cmp_less_equal(starts[rows], std::min(values.size(), columns.size()));
  for (Index row = 0; sound && row < rows; ++row) sound = starts[row] <= starts[row + 1];
  if (!sound) throw DataError("the indptr of the sparse X does not fit its data and indices");
  const auto make = [&]<class T>(const T* elements) -> MatrixView {
    return CsrView<T>{elements, index_view(columns), starts, rows, width};
  };
  const std::array arrays{values, columns, row_starts};
  return {.x = with_values(values, make), .storage = std::make_shared<decltype(arrays)>(arrays)};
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
  dataset.def_static("dense", view_dense)
      .def_static("csr", view_csr)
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
