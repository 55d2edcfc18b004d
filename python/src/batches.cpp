#include "twinplane/batches.hpp"

#include "arrays.hpp"
#include "call.hpp"

namespace twinplane::python {

// Summaries and sums cross as packed numbers, which Dask can send between machines.
void bind_batches(nb::module_& module) {
  using Packed = Vector<double>;
  module.def("require_streamable", require_streamable);
  module.def("require_same_sums", require_same_sums);
  module.def("summarise", [](const Dataset& batch, const Settings& settings, const Run& run) {
    auto [packed, class_rows] = without_gil(run, summarise, batch, settings);
    return std::pair(to_numpy(std::move(packed)), to_numpy(std::move(class_rows)));
  });
  module.def("merge_summaries", [](const std::vector<Packed>& parts) {
    std::vector<std::span<const double>> spans;
    std::ranges::transform(parts, std::back_inserter(spans), span_of<double>);
    return to_numpy(merge_summaries(spans));
  });
  module.def("pick_landmarks", [](const Dataset& batch, const Settings& settings,
                                  const Packed& summary, const std::vector<Index>& rows_before) {
    return to_numpy(pick_landmarks(batch, settings, span_of(summary), rows_before));
  });
  const auto start = [](const Settings& settings, const Packed& summary, const Dataset& landmarks,
                        const RunOptions& run) {
    return Accumulator(settings, span_of(summary), landmarks, run);
  };
  const auto add = [](Accumulator& self, const Dataset& batch, const Run& run) {
    Call call(run);
    call.release([&] { self.add(batch, call); });
  };
  nb::class_<Accumulator>(module, "Accumulator")
      .def_static("start", released<Settings, Packed, Dataset>(start))
      .def("add", add)
      .def("pack", as_numpy(&Accumulator::pack))
      .def("merge", [](Accumulator& self, const Packed& packed) { self.merge(span_of(packed)); })
      .def("model", released<Accumulator, Settings>(&Accumulator::model));
  module.def("continue_perceptron", [](const Dataset& batch, const Settings& settings,
                                       const std::optional<Model>& previous, const Run& run) {
    return without_gil(run, continue_perceptron, batch, settings, previous ? &*previous : nullptr);
  });
}

}  // namespace twinplane::python
