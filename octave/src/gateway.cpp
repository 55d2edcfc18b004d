// The one MEX function, behind every function of +twinplane. Errors and Ctrl-C cross here.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <tuple>

#include "data.hpp"
#include "options.hpp"
#include "results.hpp"
#include "twinplane/files.hpp"
#include "twinplane/method_table.hpp"
#include "twinplane/option_table.hpp"
#include "twinplane/terminal_text.hpp"
#include "twinplane/text.hpp"

#ifdef TWINPLANE_OCTAVE
#include <octave-config.h>
#include <quit.h>
#endif

namespace twinplane::mex {
namespace {

#ifdef TWINPLANE_OCTAVE
bool is_interrupted() { return octave_interrupt_state > 0; }
#else
bool is_interrupted() { return false; }  // MATLAB documents no way to see Ctrl-C.
#endif

/// What the host is to be told, by an identifier such as `twinplane:data`.
struct HostMessage {
  std::string identifier;
  std::string text;
};

/// One call of a function in +twinplane.
struct Call {
  Arguments arguments;  ///< After the function's name. A model stands there as its `bytes`.
  int wanted_outputs = 0;
  std::vector<mxArray*> outputs{};
  std::vector<HostMessage> warnings{};
};

/// X, y and options. A one-class model needs no y, so the options may start in its place.
struct Training {
  Training(const Call& call, bool has_folds)
      : y(starts_options(call.arguments[1]) ? nullptr : call.arguments[1]),
        options(call.arguments.subspan(y != nullptr ? 2 : 1)),
        run(options.take_run(true, is_interrupted)),
        data(to_rows(call.arguments[0], run)) {
    if (y == nullptr) y = make_empty();
    if (const mxArray* weights = options.take("weights")) {
      if (!is_real(weights) || !is_vector(weights) || size_of(weights) != data.x.rows()) {
        throw DataError(fmt::format("weights must be a vector of {} numbers, one a row, not {}",
                                    data.x.rows(), describe(weights)));
      }
      data.weights = to_numbers(weights);
    }
    if (const mxArray* groups = has_folds ? options.take("groups") : nullptr) {
      data.groups = to_labels(groups, data.x.rows(), "groups").codes;
    }
  }

  static bool starts_options(const mxArray* argument) {
    return mxIsStruct(argument) ||
           (is_text(argument) && lower_case(to_text(argument, "y")) == "method");
  }

  /// A classifier's are in the type of y.
  mxArray* classes(Task task) const {
    if (task == Task::classify) return make_classes(y, data.labels);
    return task == Task::novelty ? make_cells(std::array{"outlier", "normal"}) : make_empty();
  }

  const mxArray* y;
  CallOptions options;
  RunOptions run;
  Dataset data;
};

void warn_of(Call& call, std::span<const std::string> warnings) {
  for (const std::string& text : warnings) call.warnings.push_back({"twinplane:fit", text});
}

/// The caller fills in the support vectors, since it has them as they were given.
mxArray* fit_model(Call& call, const Training& training, const Settings& settings) {
  const Model model = fit(training.data, settings, training.run);
  warn_of(call, model.report().warnings);
  if (std::string shortfall = model.report().shortfall(as_argument); !shortfall.empty()) {
    call.warnings.push_back({"twinplane:convergence", std::move(shortfall)});
  }
  return make_model(model, training.classes(settings.task()), make_empty());
}

void train_command(Call& call) {
  Training training(call, false);
  const Settings settings = training.options.take_settings();
  add_answers(training.y, settings.task(), training.data);
  call.outputs = {fit_model(call, training, settings)};
}

void search_command(Call& call, bool tunes) {
  Training training(call, true);
  CrossValidation validation = training.options.take_validation(tunes);
  const std::vector<MethodChoice> methods =
      tunes ? training.options.take_methods()
            : std::vector<MethodChoice>{{training.options.take_settings()}};
  const Settings& first = methods.front().settings;
  validation.seed = static_cast<std::uint64_t>(first.number("seed"));
  add_answers(training.y, first.task(), training.data);
  const Search found =
      search(training.data, tunes ? SearchSpace(methods) : Candidates{.settings = {first}},
             validation, training.run);
  warn_of(call, found.warnings);
  mxArray* model = tunes ? fit_model(call, training, found.settings) : nullptr;
  call.outputs = {make_search(found, training.classes(first.task()), model)};
}

Model to_model(const mxArray* bytes) {
  if (!mxIsUint8(bytes) || mxIsEmpty(bytes)) {
    throw DataError("the field bytes of the model was changed; train or load the model again");
  }
  return from_bytes({static_cast<const char*>(mxGetData(bytes)), mxGetNumberOfElements(bytes)});
}

/// A model, X, and options.
std::tuple<Model, Dataset, RunOptions> read_query(const Call& call) {
  CallOptions options(call.arguments.subspan(2));
  const RunOptions run = options.take_run(false, is_interrupted);
  options.require_all_taken();
  const Model model = to_model(call.arguments[0]);
  return {model, to_rows_for(model, call.arguments[1], run), run};
}

void predict_command(Call& call) {
  const auto [model, rows, run] = read_query(call);
  if (call.wanted_outputs > 1 && model.task() == Task::regress) {
    throw OptionError("a regression has one output, the predicted values");
  }
  if (call.wanted_outputs > 2 && !model.is_calibrated()) {
    throw OptionError(
        fmt::format("this model has no probabilities{}",
                    model.settings().has("calibrate") ? "; train it with 'calibrate', true" : ""));
  }
  const Prediction prediction = model.evaluate(rows.x, run);
  call.outputs = {model.task() == Task::regress ? make_columns(prediction.values, std::identity())
                                                : make_indices(prediction.classes)};
  if (call.wanted_outputs > 1) call.outputs.push_back(make(prediction.scores));
  if (call.wanted_outputs > 2) call.outputs.push_back(make(prediction.probabilities));
}

void plane_values_command(Call& call) {
  const auto [model, rows, run] = read_query(call);
  call.outputs = {make(model.plane_values(rows.x, run))};
}

void save_command(Call& call) { save(to_model(call.arguments[0]), to_path(call.arguments[1])); }

void load_command(Call& call) {
  const Model model = load(to_path(call.arguments[0]));
  call.outputs = {make_model(model, make_classes(model), make(model.support_vectors()))};
}

std::vector<std::string> to_columns(const mxArray* columns) {
  if (!(is_real(columns) || mxIsCell(columns))) {
    throw OptionError(
        fmt::format("columns must be numbers, or names in a cell, not {}", describe(columns)));
  }
  if (!mxIsCell(columns)) columns = call_host("num2cell", {columns});
  std::vector<std::string> names;
  for (Index at = 0; at < size_of(columns); ++at)
    names.push_back(to_label(cell_at(columns, at), "columns"));
  return names;
}

void plot_command(Call& call) {
  CallOptions options(call.arguments.subspan(3));
  const RunOptions run = options.take_run(false, is_interrupted);
  PlotOptions plot;
  if (const mxArray* columns = options.take("columns")) plot.columns = to_columns(columns);
  options.require_all_taken();
  const Model model = to_model(call.arguments[0]);
  const bool has_rows = !mxIsEmpty(call.arguments[1]);
  Dataset data = has_rows ? to_rows_for(model, call.arguments[1], run) : Dataset();
  if (!mxIsEmpty(call.arguments[2])) add_answers(call.arguments[2], model.task(), data);
  call.outputs = {make_geometry(plot_geometry(model, has_rows ? &data : nullptr, plot, run))};
}

void methods_command(Call& call) {
  call.outputs = {make_structs(method_table(), [](const MethodRow& row) {
    return Fields{{"name", row.name}, {"summary", row.summary}};
  })};
}

void options_command(Call& call) {
  const Settings settings = CallOptions(call.arguments).take_settings();
  call.outputs = {make_structs(settings.options(), [&](const auto& option) {
    const OptionRow& row = *find_option(settings.family(), option.first);
    return Fields{{"name", row.name},
                  {"default", option.second},
                  {"values", row.describe_values()},
                  {"help", row.help}};
  })};
}

struct Command {
  std::string_view name;
  std::size_t least_arguments;
  void (*run)(Call&);
};

constexpr std::array<Command, 10> kCommands{{
    {"train", 2, train_command},
    {"cv", 2, [](Call& call) { search_command(call, false); }},
    {"tune", 2, [](Call& call) { search_command(call, true); }},
    {"predict", 2, predict_command},
    {"plane_values", 2, plane_values_command},
    {"save_model", 2, save_command},
    {"load_model", 1, load_command},
    {"plot", 3, plot_command},
    {"methods", 0, methods_command},
    {"options", 0, options_command},
}};

void run_command(std::string_view name, Call& call) {
  const auto command = std::ranges::find(kCommands, name, &Command::name);
  if (command == kCommands.end() || call.arguments.size() < command->least_arguments) {
    throw OptionError("call the functions of the package, such as twinplane.train");
  }
  command->run(call);
}

/// Calls the host's `error` or `warning`. `mexErrMsgIdAndTxt` would put this file's name first.
void tell_host(const char* function, std::string_view command, const HostMessage& message) {
  std::array arguments{
      make_text(message.identifier), make_text("%s"),
      make_text(fmt::format("twinplane.{}: {}", command, printable(message.text)))};
  mexCallMATLAB(0, nullptr, arguments.size(), arguments.data(), function);
}

/// The error, if there was one.
std::optional<HostMessage> attempt(std::string_view command, Call& call) {
  try {
    run_command(command, call);
    return std::nullopt;
  } catch (const DataError& error) {
    return HostMessage{"twinplane:data", error.message().text(as_argument)};
  } catch (const OptionError& error) {
    return HostMessage{"twinplane:option", error.message().text(as_argument)};
  } catch (const FileError& error) {
    return HostMessage{"twinplane:file", error.message().text(as_argument)};
  } catch (const MemoryError& error) {
    return HostMessage{"twinplane:memory", error.message().text(as_argument)};
  } catch (const std::bad_alloc&) {
    return HostMessage{"twinplane:memory",
                       "out of memory; use fewer rows, or clear some variables"};
#ifdef TWINPLANE_OCTAVE
  } catch (const octave::interrupt_exception&) {
    throw;
#endif
  } catch (const std::exception& error) {
    return HostMessage{"twinplane:failed", error.what()};
  }
}

void serve(std::span<mxArray*> outputs, int wanted_outputs, Arguments given) {
  // The library has threads and fork handlers, so `clear all` must not unload it.
  if (!mexIsLocked()) mexLock();
  // Name=value arrives as "Name", value.
  std::vector<const mxArray*> arguments(given.size());
  std::ranges::transform(given, arguments.begin(), plain);
  const bool is_named = !arguments.empty() && is_text(arguments[0]);
  const std::string command = is_named ? to_text(arguments[0], "the command") : "gateway";
  Call call{Arguments(arguments).subspan(is_named ? 1 : 0), wanted_outputs};
  const std::optional<HostMessage> error = attempt(command, call);
#ifdef TWINPLANE_OCTAVE
  octave_quit();  // It throws Octave's own exception, which must not pass through the library.
#endif
  if (error) tell_host("error", command, *error);
  for (const HostMessage& warning : call.warnings) tell_host("warning", command, warning);
  std::copy_n(call.outputs.begin(), std::min(outputs.size(), call.outputs.size()), outputs.begin());
}

}  // namespace
}  // namespace twinplane::mex

void mexFunction(int nlhs, mxArray* plhs[], int nrhs, const mxArray* prhs[]) {
  // There is room for one output even if none is asked for.
  twinplane::mex::serve(std::span(plhs, std::max(nlhs, 1)), nlhs, std::span(prhs, nrhs));
}

#ifdef TWINPLANE_OCTAVE_MEX_VERSION
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): Octave's name.
extern "C" const int __octave_mex_soversion__ = TWINPLANE_OCTAVE_MEX_VERSION;
#endif
