#include "models/support.hpp"

#include <algorithm>

#include "compute/parallel.hpp"

namespace twinplane {

std::vector<CoefficientBlock> make_blocks(Context& context, const Support& support, int classes) {
  std::vector<std::vector<int>> planes_of(classes);
  for (int p = 0; p < std::ssize(support.planes); ++p) {
    const std::vector<Index>& own = support.planes[p].support;
    for (auto at = own.begin(); at != own.end();) {
      const int k = support.classes[*at];
      planes_of[k].push_back(p);
      at = std::ranges::upper_bound(at, own.end(), k, {},
                                    [&](Index j) { return support.classes[j]; });
    }
  }
  std::vector<CoefficientBlock> blocks;
  const Index size = std::ssize(support.rows);
  for (Index j = 0; j < size; ++j) {
    if (j > 0 && support.classes[j] == support.classes[j - 1]) continue;
    const std::vector<int>& used = planes_of[support.classes[j]];
    if (blocks.empty() || blocks.back().planes != used) blocks.push_back({j, used, {}});
  }
  constexpr Index kTaskBlocks = 16;
  parallel_chunks(context, std::ssize(blocks), kTaskBlocks, [&](Index begin, Index end, int) {
    for (Index b = begin; b < end; ++b) {
      auto& [first, planes, coefficients] = blocks[b];
      const Index last = b + 1 < std::ssize(blocks) ? blocks[b + 1].first : size;
      coefficients = Matrix(std::ssize(planes), last - first, 0.0);
      for (Index row = 0; row < coefficients.rows(); ++row) {
        const auto& [own, alphas] = support.planes[planes[row]];
        for (auto at = std::ranges::lower_bound(own, first); at != own.end() && *at < last; ++at)
          coefficients(row, *at - first) = alphas[at - own.begin()];
      }
    }
  });
  return blocks;
}

Support collect_support(const TrainingSet& set, std::vector<PlaneDuals> planes) {
  constexpr Index kUnused = -1;
  std::vector<Index> positions(set.rows(), kUnused);
  for (const PlaneDuals& duals : planes) {
    for (const Index row : duals.support) positions[row] = 0;
  }
  Support support;
  for (int k = 0; k < set.classes.count(); ++k) {
    for (const Index row : set.class_rows[k]) {
      if (positions[row] == kUnused) continue;
      positions[row] = std::ssize(support.rows);
      support.rows.push_back(row);
      support.classes.push_back(k);
    }
  }
  for (PlaneDuals& duals : planes) {
    for (Index& row : duals.support) row = positions[row];
    if (std::ranges::is_sorted(duals.support)) continue;
    std::vector<Index> order = index_range(0, std::ssize(duals.support));
    std::ranges::sort(order, {}, [&](Index at) { return duals.support[at]; });
    duals = {pick(duals.support, order), pick(duals.alphas, order)};
  }
  support.planes = std::move(planes);
  return support;
}

Planes kernel_planes(Context& context, const TrainingSet& set, const Kernel& kernel,
                     const Support& support, std::vector<double> bias) {
  // With no basis, linear planes would be read as weights.
  if (kernel.row().is_linear() && support.rows.empty()) {
    Matrix weights(std::ssize(bias), set.x.cols(), 0.0);
    return make_linear_planes(std::move(weights), std::move(bias));
  }
  Planes planes;
  planes.kernel = kernel;
  planes.bias = std::move(bias);
  planes.blocks = make_blocks(context, support, set.classes.count());
  if (kernel.row().is_precomputed()) {
    planes.precomputed_columns = pick(set.x.source_rows(), support.rows);
  } else {
    planes.basis = set.x.gather(context, support.rows, set.is_sparse());
  }
  return planes;
}

}  // namespace twinplane
