#include "twinplane/twinplane.h"

#include <algorithm>
#include <array>
#include <functional>
#include <new>

#include "compute/message.hpp"
#include "twinplane/option_table.hpp"
#include "twinplane/text.hpp"
#include "twinplane/twinplane.hpp"

// Each handle starts with a mark, so that one of another kind is refused.
struct twinplane_options {
  static constexpr std::uint64_t kMark = 0x7477'696e'6f70'7473;
  std::uint64_t mark = kMark;
  twinplane::Settings settings;
  twinplane::RunOptions run{};
};

struct twinplane_model {
  static constexpr std::uint64_t kMark = 0x7477'696e'6d6f'646c;
  std::uint64_t mark = kMark;
  twinplane::Model model;
  twinplane::RunOptions run;
  std::string warnings;
};

namespace twinplane {
namespace {

struct ArgumentError : Error {
  using Error::Error;
};

thread_local std::array<char, 2048> last_error{};

twinplane_status fail(twinplane_status status, std::string_view text) noexcept {
  last_error[text.copy(last_error.data(), last_error.size() - 1)] = '\0';
  return status;
}

/// The one place where exceptions become statuses.
twinplane_status guarded(const auto& work) noexcept {
  try {
    work();
    return TWINPLANE_OK;
  } catch (const ArgumentError& error) {
    return fail(TWINPLANE_BAD_ARGUMENT, error.what());
  } catch (const DataError& error) {
    return fail(TWINPLANE_BAD_DATA, error.what());
  } catch (const OptionError& error) {
    return fail(TWINPLANE_BAD_OPTION, error.what());
  } catch (const FileError& error) {
    return fail(TWINPLANE_FILE_ERROR, error.what());
  } catch (const MemoryError& error) {
    return fail(TWINPLANE_OUT_OF_MEMORY, error.what());
  } catch (const std::bad_alloc&) {
    return fail(TWINPLANE_OUT_OF_MEMORY, "the system has no more memory; use fewer rows");
  } catch (const std::exception& error) {
    return fail(TWINPLANE_FAILED, error.what());
  } catch (...) {
    return fail(TWINPLANE_FAILED, "an unknown error");
  }
}

template <class T>
T* given(T* pointer, std::string_view name) {
  if (pointer == nullptr) throw ArgumentError(message("the argument {} is null", name));
  if constexpr (requires { T::kMark; }) {
    if (pointer->mark != T::kMark)
      throw ArgumentError(message("the argument {} is no such handle", name));
  }
  return pointer;
}

MatrixView rows_of(const twinplane_rows* rows) {
  const twinplane_rows& x = *given(rows, "x");
  constexpr Index kMostColumns = std::numeric_limits<std::int32_t>::max();
  constexpr double kMostValues = 0x1p48;
  const double values = static_cast<double>(x.rows) * (x.row_starts != nullptr ? 1 : x.columns);
  if (x.rows < 0 || x.columns < 0 || x.columns > kMostColumns || values > kMostValues) {
    throw ArgumentError(message("x cannot have {} rows of {} columns", x.rows, x.columns));
  }
  if (x.row_starts == nullptr) {
    return DenseView<double>{values > 0 ? given(x.values, "x->values") : x.values, x.rows,
                             x.columns};
  }
  if (x.row_starts[0] != 0 || !std::is_sorted(x.row_starts, x.row_starts + x.rows + 1)) {
    throw ArgumentError("x->row_starts must start at 0 and never fall");
  }
  if (x.row_starts[x.rows] > 0) {
    given(x.values, "x->values");
    given(x.column_indices, "x->column_indices");
  }
  return CsrView<double>{x.values, x.column_indices, x.row_starts, x.rows, x.columns};
}

std::filesystem::path path_of(const char* utf8) {
  const std::string_view text = given(utf8, "path");
  return std::u8string(text.begin(), text.end());
}

twinplane_model* handle_of(Model model, RunOptions run) {
  std::string warnings = model.report().shortfall();
  for (const std::string& warning : model.report().warnings)
    warnings += (warnings.empty() ? "" : "\n") + warning;
  run.time_limit = 0;
  return new twinplane_model{
      .model = std::move(model), .run = std::move(run), .warnings = std::move(warnings)};
}

void set_option(twinplane_options& options, std::string_view name, const Value& value) {
  if (name != "threads" && name != "memory" && name != "time_limit") {
    options.settings = options.settings.with(name, value);
    return;
  }
  constexpr double kLargest = 0x1p53;
  const double* number = value.as<double>();
  if (number == nullptr || !(*number >= 0 && *number <= kLargest)) {
    throw OptionError(
        message("{} must be a number from 0, not '{}'", option(name), value.to_string()));
  }
  if (name == "threads") options.run.threads = static_cast<int>(std::min(*number, 1e6));
  if (name == "memory") options.run.memory = static_cast<std::size_t>(*number);
  if (name == "time_limit") options.run.time_limit = *number;
}

/// The number that stands for each class.
std::vector<double> class_numbers(const Model& model) {
  if (model.task() == Task::novelty) return {-1, 1};
  std::vector<double> numbers;
  for (const std::string& label : model.classes()) {
    const std::optional<double> number = parse_number(label);
    if (!number) {
      throw ArgumentError(
          message("the label '{}' is no number; call twinplane_predict_classes", label));
    }
    numbers.push_back(*number);
  }
  return numbers;
}

/// Writes `part(prediction)` of the rows to `out`.
template <class T>
twinplane_status answer(const twinplane_model* handle, const twinplane_rows* x, T* out, Index room,
                        const auto& part) {
  return guarded([&] {
    const Model& model = given(handle, "model")->model;
    const MatrixView rows = rows_of(x);
    if (rows.rows() == 0) return;
    const auto values = std::invoke(part, model.evaluate(rows, handle->run));
    const auto size = static_cast<Index>(values.size());
    if (size == 0) {
      throw ArgumentError(model.task() == Task::regress
                              ? "a regression has no classes; call twinplane_predict"
                              : "the model has no probabilities; fit it with calibrate");
    }
    if (room < size)
      throw ArgumentError(message("out needs room for {} values, and has {}", size, room));
    std::copy_n(values.data(), size, given(out, "out"));
  });
}

}  // namespace
}  // namespace twinplane

using namespace twinplane;

const char* twinplane_version() { return std::data(version()); }

const char* twinplane_last_error() { return last_error.data(); }

twinplane_status twinplane_options_create(const char* method, twinplane_options** options) {
  return guarded([&] {
    given(options, "options");
    *options = new twinplane_options{.settings = Settings(given(method, "method"))};
  });
}

twinplane_status twinplane_options_set(twinplane_options* options, const char* name,
                                       const char* value) {
  return guarded([&] {
    set_option(*given(options, "options"), given(name, "name"), parse_value(given(value, "value")));
  });
}

twinplane_status twinplane_options_set_number(twinplane_options* options, const char* name,
                                              double value) {
  return guarded([&] { set_option(*given(options, "options"), given(name, "name"), value); });
}

void twinplane_options_free(twinplane_options* options) {
  if (options != nullptr && options->mark == twinplane_options::kMark) delete options;
}

twinplane_status twinplane_fit(const twinplane_options* options, const twinplane_rows* x,
                               const double* y, const double* weights, twinplane_model** model) {
  return guarded([&] {
    given(model, "model");
    const Task task = given(options, "options")->settings.task();
    Dataset data{.x = rows_of(x)};
    const Index rows = data.x.rows();
    if (task != Task::novelty) given(y, "y");
    if (task == Task::classify) data.labels = make_labels(std::span(y, rows));
    if (task == Task::regress) data.targets.assign(y, y + rows);
    if (weights != nullptr) data.weights.assign(weights, weights + rows);
    *model = handle_of(fit(data, options->settings, options->run), options->run);
  });
}

twinplane_status twinplane_predict(const twinplane_model* model, const twinplane_rows* x,
                                   double* out, int64_t room) {
  return answer(model, x, out, room, [&](Prediction prediction) {
    const std::vector<double> numbers = class_numbers(model->model);
    for (const int position : prediction.classes) prediction.values.push_back(numbers[position]);
    return std::move(prediction.values);
  });
}

twinplane_status twinplane_predict_classes(const twinplane_model* model, const twinplane_rows* x,
                                           int32_t* out, int64_t room) {
  return answer(model, x, out, room, &Prediction::classes);
}

twinplane_status twinplane_scores(const twinplane_model* model, const twinplane_rows* x,
                                  double* out, int64_t room) {
  return answer(model, x, out, room, &Prediction::scores);
}

twinplane_status twinplane_probabilities(const twinplane_model* model, const twinplane_rows* x,
                                         double* out, int64_t room) {
  return answer(model, x, out, room, &Prediction::probabilities);
}

twinplane_status twinplane_model_shape(const twinplane_model* model, int64_t* columns,
                                       int32_t* classes) {
  return guarded([&] {
    given(columns, "columns");
    given(classes, "classes");
    *columns = given(model, "model")->model.features();
    *classes = static_cast<std::int32_t>(model->model.classes().size());
  });
}

twinplane_status twinplane_class_name(const twinplane_model* model, int32_t position,
                                      const char** name) {
  return guarded([&] {
    const std::vector<std::string>& classes = given(model, "model")->model.classes();
    if (position < 0 || position >= std::ssize(classes)) {
      throw ArgumentError(message("there is no class {} among {}", position, classes.size()));
    }
    *given(name, "name") = classes[position].c_str();
  });
}

twinplane_status twinplane_warnings(const twinplane_model* model, const char** text) {
  return guarded([&] { *given(text, "text") = given(model, "model")->warnings.c_str(); });
}

twinplane_status twinplane_save(const twinplane_model* model, const char* path) {
  return guarded([&] { save(given(model, "model")->model, path_of(path)); });
}

twinplane_status twinplane_load(const char* path, twinplane_model** model) {
  return guarded([&] {
    given(model, "model");
    *model = handle_of(load(path_of(path)), {});
  });
}

void twinplane_model_free(twinplane_model* model) {
  if (model != nullptr && model->mark == twinplane_model::kMark) delete model;
}
