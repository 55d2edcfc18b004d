#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "twinplane/error.hpp"
#include "twinplane/settings.hpp"

namespace twinplane::python {

namespace nb = nanobind;
using nb::literals::operator""_a;

void bind_settings(nb::module_& module);
void bind_dataset(nb::module_& module);
void bind_model(nb::module_& module);
void bind_batches(nb::module_& module);
void bind_figures(nb::module_& module);
void bind_search(nb::module_& module);
void bind_study(nb::module_& module);

/// An option that a message names, as a keyword argument.
std::string spell(const OptionMention& mention);
KernelFunction to_kernel(const nb::callable& function);
/// Of a flag, text, a number, or a dict of numbers. Empty for anything else.
Value to_value(nb::handle object);
nb::dict to_python(const Options& options);

/// From arguments such as `"name"_a = value`.
nb::dict make_dict(auto... items) {
  return nb::borrow<nb::dict>(nb::builtins()["dict"](std::move(items)...));
}

/// A list of `convert(item)`.
nb::list make_list(const auto& items, const auto& convert) {
  nb::list list;
  for (const auto& item : items) list.append(convert(item));
  return list;
}

/// A function of a name and a field, which sets the field if `given` has that name.
inline auto reader_of(const nb::dict& given) {
  return [&given](const char* name, auto& field) {
    if (given.contains(name) && !nb::try_cast(given[name], field))
      throw OptionError(std::string(name) + " cannot be " + nb::repr(given[name]).c_str());
  };
}

/// Keeps `function` for the library, which copies and drops it on threads that lack the GIL.
inline std::shared_ptr<const nb::callable> share(const nb::callable& function) {
  return {new nb::callable(function), [](const nb::callable* shared) {
            const nb::gil_scoped_acquire acquire;
            delete shared;
          }};
}

}  // namespace twinplane::python
