#include "solvers/dual/gram.hpp"

#include <array>
#include <mutex>

#include "compute/parallel.hpp"
#include "compute/random.hpp"
#include "kernels/device_rows.hpp"
#include "kernels/tiles.hpp"
#include "solvers/dual/plan.hpp"

namespace twinplane {
namespace {

template <class T>
class ComputedGram : public Gram<T> {
 public:
  ComputedGram(Context& call, const PackedRows<T>& rows) : Gram<T>(call), rows_(rows) {}

  typename Gram<T>::Reader reader(Indices columns) override {
    const auto basis = std::make_shared<PackedBasis<T>>(this->context, rows_, columns);
    return [this, basis](Indices rows, std::span<T* const> out) {
      if (rows.size() == 1) return kernel_values<T>(rows_, rows, *basis, out);
      parallel_chunks(this->context, std::ssize(rows), rows_per_task(rows_.layout(), basis->size()),
                      [&](Index begin, Index end, int) {
                        kernel_values<T>(rows_, rows.subspan(begin, end - begin), *basis,
                                         out.subspan(begin));
                      });
    };
  }

  void add_products(Indices from, std::span<const double> weights, Indices to,
                    std::span<double> out) override {
    constexpr int kColumn = 0;
    const Index parts = (std::ssize(from) + smo::kLargestBasis - 1) / smo::kLargestBasis;
    // Weights of one sign come in runs. Mixed, their partial sums stay small and round less.
    std::vector<Index> mixed = index_range(0, std::ssize(from));
    Random(0).shuffle(mixed);
    for (Index part = 0; part < parts; ++part) {
      const Index size = (std::ssize(from) - part + parts - 1) / parts;
      std::vector<Index> chosen(size);
      Buffer<T> padded_weights(PackedBasis<T>::in_panels(size), T{});
      for (Index j = 0; j < size; ++j) {
        const Index at = mixed[part + parts * j];
        chosen[j] = from[at];
        padded_weights[j] = static_cast<T>(weights[at]);
      }
      const PackedBasis<T> basis(this->context, rows_, chosen);
      const WeightBlock<T> block{
          0, {padded_weights.data(), 1, std::ssize(padded_weights)}, &kColumn};
      parallel_chunks(this->context, std::ssize(to), rows_per_task(rows_.layout(), size),
                      [&](Index begin, Index end, int) {
                        add_kernel_sums<T>(rows_, to.subspan(begin, end - begin), basis,
                                           {&block, 1}, {&out[begin], end - begin, 1});
                      });
    }
  }

  double cost(Index /*targets*/) const override { return rows_.layout().cost / (2 * kLanes<T>); }
  Index rows_at_once(Index columns) const override {
    return smo::rows_at_once(rows_.layout(), columns, sizeof(T));
  }
  double diagonal(Index row) const override {
    const Kernel& kernel = rows_.layout().kernel;
    if (kernel.row().is_function()) return 0;
    return kernel.row().decays() ? 1 : kernel.magnitude(rows_.squared_norm(row));
  }

 private:
  const PackedRows<T>& rows_;
};

template <class T>
class DeviceGram final : public ComputedGram<T> {
 public:
  using Host = ComputedGram<T>;

  DeviceGram(Context& call, const PackedRows<T>& rows)
      : Host(call, rows), device_(copy_to_device(call, rows)), value_cycles_(Host::cost(1)) {}

  typename Gram<T>::Reader reader(Indices columns) override {
    struct HostReader {
      std::once_flag is_made;
      typename Gram<T>::Reader read;
    };
    return [this, host = std::make_shared<HostReader>(),
            kept = std::vector(columns.begin(), columns.end())](Indices rows,
                                                                std::span<T* const> out) {
      const double saved = (value_cycles_ - smo::kGpuTransferCycles) * rows.size() * kept.size();
      if (pays_to_offload(this->context, saved, smo::kGpuCallCycles)) {
        return device_->values(this->context, rows, *device_, kept, out);
      }
      std::call_once(host->is_made, [&] { host->read = Host::reader(kept); });
      host->read(rows, out);
    };
  }

  void add_products(Indices from, std::span<const double> weights, Indices to,
                    std::span<double> out) override {
    // The CPU takes at least a vector of them.
    const double values = static_cast<double>(padded<T>(std::ssize(from))) * to.size();
    if (!pays_to_offload(this->context, value_cycles_ * values, smo::kGpuCallCycles)) {
      return Host::add_products(from, weights, to, out);
    }
    device_->add_sums(this->context, to, *device_, from, {weights.data(), 1, std::ssize(from)},
                      {out.data(), std::ssize(to), 1});
  }

  double cost(Index targets) const override {
    return smo::gpu_value_cycles(value_cycles_, targets);
  }
  Index rows_at_once(Index columns) const override {
    return Host::rows_at_once(columns) == 1 ? 1 : columns;
  }

 private:
  std::unique_ptr<DeviceRows<T>> device_;
  double value_cycles_;
};

template <class Stored>
class StoredGram final : public Gram<double> {
 public:
  StoredGram(Context& call, DenseView<Stored> matrix, std::vector<Index> places)
      : Gram(call), matrix_(matrix), places_(std::move(places)) {}

  Reader reader(Indices columns) override {
    return [this, places = pick(places_, columns)](Indices rows, std::span<double* const> out) {
      context.checkpoint();
      for (std::size_t i = 0; i < rows.size(); ++i) {
        std::ranges::transform(places, out[i],
                               [&](Index place) { return matrix_(places_[rows[i]], place); });
      }
    };
  }

  void add_products(Indices from, std::span<const double> weights, Indices to,
                    std::span<double> out) override {
    parallel_chunks(context, std::ssize(to), smo::kShortestRun, [&](Index begin, Index end, int) {
      const Reader read = reader(to.subspan(begin, end - begin));
      std::vector<double> row(end - begin);
      for (std::size_t j = 0; j < from.size(); ++j) {
        read(from.subspan(j, 1), std::array{row.data()});
        linalg::add_scaled(weights[j], row, out.subspan(begin, end - begin));
      }
    });
  }

  double cost(Index /*targets*/) const override { return smo::kStoredValueCycles; }
  Index rows_at_once(Index columns) const override {
    return columns <= smo::kFewColumns ? columns : 1;
  }
  double diagonal(Index row) const override { return matrix_(places_[row], places_[row]); }

 private:
  DenseView<Stored> matrix_;
  std::vector<Index> places_;
};

}  // namespace

template <class T>
std::shared_ptr<Gram<T>> make_computed_gram(Context& context, const PackedRows<T>& rows) {
  const double size = rows.size();
  if (runs_on_device(context, rows.layout(), size * size / 10)) {
    return std::make_shared<DeviceGram<T>>(context, rows);
  }
  return std::make_shared<ComputedGram<T>>(context, rows);
}

std::shared_ptr<Gram<double>> make_stored_gram(Context& context, const MatrixView& matrix,
                                               std::vector<Index> places) {
  if (const auto* floats = std::get_if<DenseView<float>>(&matrix.layout()))
    return std::make_shared<StoredGram<float>>(context, *floats, std::move(places));
  return std::make_shared<StoredGram<double>>(context, std::get<DenseView<double>>(matrix.layout()),
                                              std::move(places));
}

template std::shared_ptr<Gram<float>> make_computed_gram(Context&, const PackedRows<float>&);
template std::shared_ptr<Gram<double>> make_computed_gram(Context&, const PackedRows<double>&);

}  // namespace twinplane
