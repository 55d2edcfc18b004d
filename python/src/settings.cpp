#include <algorithm>

#include "arrays.hpp"
#include "twinplane/arrays.hpp"
#include "twinplane/method_table.hpp"
#include "twinplane/option_table.hpp"
#include "twinplane/selection.hpp"
#include "twinplane/text.hpp"

namespace twinplane::python {
namespace {

Value to_option(const Settings& settings, std::string_view name, nb::handle object) {
  const OptionRow& row = *find_option(settings.family(), name);
  if (object.is_none()) return row.default_value.empty() ? Value() : Value("none");
  if (Value value = to_value(object); !value.empty()) return value;
  throw OptionError(Message(option(row.name)) + " must be " + row.describe_values() + ", not " +
                    nb::repr(object).c_str());
}

/// Numbers of options that take whole ones become `int`, and the word "none" becomes `None`.
nb::object from_option(std::string_view name, const Value& value) {
  if (value == Value("none")) return nb::none();
  const bool is_whole = std::ranges::any_of(option_table(), [&](const OptionRow& row) {
    return row.name == name && row.domain.numbers && row.domain.numbers->whole;
  });
  const auto* number = value.as<double>();
  if (number != nullptr && is_whole) return nb::int_(static_cast<std::int64_t>(*number));
  return nb::cast(value.content());
}

/// An estimator gives every option, so only those that differ from the method's count as chosen.
void make_settings(Settings* place, std::string_view method, const nb::dict& values) {
  const Settings defaults(method);
  Options chosen;
  for (const auto [key, object] : values) {
    const auto name = nb::cast<std::string_view>(key);
    const Value& preset = defaults.get(name);
    Value value = to_option(defaults, name, object);
    if (value != preset) chosen.emplace_back(name, std::move(value));
  }
  new (place) Settings(method, chosen);
}

/// `axes` has each option's values. Beside the default grid, a single value fixes its option, as on
/// the command line.
void make_choice(MethodChoice* place, Settings settings, const nb::dict& axes, bool adds_defaults) {
  Grid grid;
  for (const auto [key, values] : axes) {
    Axis axis{nb::cast<std::string>(key), {}};
    for (const nb::handle one : values)
      axis.values.push_back(to_option(settings, axis.option, one));
    if (adds_defaults && axis.values.size() == 1) {
      settings = settings.with(axis.option, axis.values[0]);
    } else {
      grid.push_back(std::move(axis));
    }
  }
  require_valid(settings, grid);
  new (place) MethodChoice{settings, grid, adds_defaults};
}

nb::dict describe_options(const Settings& settings) {
  nb::dict described;
  for (const auto& [name, value] : settings.options()) {
    const OptionRow& row = *find_option(settings.family(), name);
    described[name.c_str()] = nb::make_tuple(row.describe_values(), row.help);
  }
  return described;
}

/// scikit-learn has its own names for two options.
std::string parameter_name(const std::string& option) {
  return option == "calibrate" ? "probability" : option == "seed" ? "random_state" : option;
}

}  // namespace

std::string spell(const OptionMention& mention) {
  std::string name = parameter_name(mention.name);
  const std::string& value = mention.value;
  if (value.empty()) return name;
  if (value == "none") return name + "=None";
  if (value == "true" || value == "false") return name + (value == "true" ? "=True" : "=False");
  return parse_number(value) ? name + "=" + value : name + "='" + value + "'";
}

Value to_value(nb::handle object) {
  if (nb::isinstance<nb::bool_>(object)) return nb::cast<bool>(object);
  if (nb::isinstance<nb::str>(object)) return nb::cast<std::string>(object);
  if (double number = 0; nb::try_cast(object, number)) return number;
  PerClass numbers;
  return nb::isinstance<nb::dict>(object) && nb::try_cast(object, numbers) ? numbers : Value();
}

KernelFunction to_kernel(const nb::callable& function) {
  return [call = share(function)](const MatrixView& a, const MatrixView& b) {
    Rows left = copy_rows(a, {.threads = 1});
    Rows right = copy_rows(b, {.threads = 1});
    const nb::gil_scoped_acquire acquire;
    return to_matrix(
        nb::cast<Table>((*call)(to_numpy(std::move(left)), to_numpy(std::move(right)))));
  };
}

nb::dict to_python(const Options& options) {
  nb::dict values;
  for (const auto& [name, value] : options) values[name.c_str()] = from_option(name, value);
  return values;
}

void bind_settings(nb::module_& module) {
  nb::enum_<Task>(module, "Task")
      .value("classify", Task::classify)
      .value("regress", Task::regress)
      .value("novelty", Task::novelty);
  nb::class_<Settings>(module, "Settings")
      .def("__init__", make_settings)
      .def("__reduce__",
           [](const Settings& self) {
             return nb::make_tuple(nb::type<Settings>(),
                                   nb::make_tuple(self.method(), to_python(self.options())));
           })
      .def_prop_ro("method", &Settings::method)
      .def_prop_ro("family", [](const Settings& self) { return static_cast<int>(self.family()); })
      .def("options", [](const Settings& self) { return to_python(self.options()); })
      .def("with_kernel",
           [](const Settings& self, const nb::callable& function) {
             return self.with_kernel(to_kernel(function));
           })
      .def("describe_options", describe_options);
  nb::class_<MethodChoice>(module, "MethodChoice")
      .def("__init__", make_choice, "settings"_a, "axes"_a, "adds_defaults"_a)
      .def_ro("settings", &MethodChoice::settings);
  module.def("parameter_name", parameter_name);
  module.def("methods", [] {
    nb::dict summaries;
    for (const MethodRow& row : method_table()) summaries[nb::cast(row.name)] = row.summary;
    return summaries;
  });
}

}  // namespace twinplane::python
