#include "solvers/dual/gram.hpp"

#include "compute/parallel.hpp"
#include "compute/random.hpp"
#include "kernels/tiles.hpp"

namespace twinplane {

template <class T>
typename Gram<T>::Reader ComputedGram<T>::reader(Indices columns) {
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

template <class T>
void ComputedGram<T>::add_products(Indices from, std::span<const double> weights, Indices to,
                                   std::span<double> out) {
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
    const WeightBlock<T> block{0, {padded_weights.data(), 1, std::ssize(padded_weights)}, &kColumn};
    parallel_chunks(this->context, std::ssize(to), rows_per_task(rows_.layout(), size),
                    [&](Index begin, Index end, int) {
                      add_kernel_sums<T>(rows_, to.subspan(begin, end - begin), basis, {&block, 1},
                                         {&out[begin], end - begin, 1});
                    });
  }
}

template <class T>
double ComputedGram<T>::cost(Index /*targets*/) const {
  return rows_.layout().cost / (2 * kLanes<T>);
}

template <class T>
double ComputedGram<T>::diagonal(Index row) const {
  const Kernel& kernel = rows_.layout().kernel;
  if (kernel.row().is_function()) return 0;
  return kernel.row().decays() ? 1 : kernel.magnitude(rows_.squared_norm(row));
}

template class ComputedGram<float>;
template class ComputedGram<double>;

Gram<double>::Reader StoredGram::reader(Indices columns) {
  return [this, places = pick(places_, columns)](Indices rows, std::span<double* const> out) {
    context.checkpoint();
    std::visit(
        [&](const auto& matrix) {
          for (std::size_t i = 0; i < rows.size(); ++i) {
            std::ranges::transform(places, out[i],
                                   [&](Index place) { return matrix(places_[rows[i]], place); });
          }
        },
        matrix_);
  };
}

double StoredGram::diagonal(Index row) const {
  return std::visit(
      [&](const auto& matrix) -> double { return matrix(places_[row], places_[row]); }, matrix_);
}

void StoredGram::add_products(Indices from, std::span<const double> weights, Indices to,
                              std::span<double> out) {
  parallel_chunks(this->context, std::ssize(to), smo::kShortestRun,
                  [&](Index begin, Index end, int) {
                    const Reader read = reader(to.subspan(begin, end - begin));
                    std::vector<double> row(end - begin);
                    for (std::size_t j = 0; j < from.size(); ++j) {
                      read(from.subspan(j, 1), std::array{row.data()});
                      linalg::add_scaled(weights[j], row, out.subspan(begin, end - begin));
                    }
                  });
}

}  // namespace twinplane
