#include "call.hpp"
#include "twinplane/twinplane.hpp"

namespace twinplane::python {
namespace {

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  const auto raise = [](PyObject* type, const Error& error) {
    // A message may quote bytes of a file that are not UTF-8.
    PyErr_Format(type, "%s", error.message().text(spell).c_str());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const MemoryError& error) {
    raise(PyExc_MemoryError, error);
  } catch (const FileError& error) {
    raise(PyExc_OSError, error);
  } catch (const Error& error) {
    raise(PyExc_ValueError, error);
  }
}

}  // namespace
}  // namespace twinplane::python

NB_MODULE(_core, module) {
  using namespace twinplane::python;
  // Daemon threads and test runners keep objects alive at exit, which is no leak of ours.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("version") = twinplane::version();
  nb::class_<Run>(module, "Run")
      .def(nb::init<int, double, std::string, std::size_t, std::optional<nb::callable>>(),
           "threads"_a, "time_limit"_a = 0.0, "device"_a = "cpu", "memory"_a = 0,
           "progress"_a = nb::none());
  for (const auto bind : {bind_settings, bind_dataset, bind_model, bind_batches, bind_figures,
                          bind_search, bind_study}) {
    bind(module);
  }
  Py_AtExit(stop_calls);
}
