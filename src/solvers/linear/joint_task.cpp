#include "solvers/linear/joint_task.hpp"

#include <algorithm>

#include "compute/parallel.hpp"

namespace twinplane {

Matrix JointTask::planes_of(const Matrix& shares) const {
  std::vector<std::vector<Index>> rows(groups);
  std::vector<std::vector<double>> scales(groups);
  for (Index i = 0; i < plane.size(); ++i) {
    for (Index k = 0; k < groups && shares(i, labels[i]) != 1; ++k) {
      const double scale = (k == labels[i] ? 1 : 0) - shares(i, k);
      if (scale == 0) continue;
      rows[k].push_back(plane.rows[i]);
      scales[k].push_back(plane.costs[i] * scale);
    }
  }
  Matrix planes(groups, plane.design->size());
  for (Index k = 0; k < groups; ++k)
    std::ranges::copy(plane.design->combine(rows[k], scales[k]), planes.row(k).begin());
  return planes;
}

void JointTask::find_leads(const Matrix& planes, Matrix& leads) const {
  // Sparse rows go through one plane after another, which should stay in the cache for long.
  const Index chunk = plane.design->is_sparse() ? 4096 : 1024;
  parallel_chunks(plane.context, plane.size(), chunk, [&](Index begin, Index end, int) {
    const Matrix values = plane.design->products(plane.rows.subspan(begin, end - begin), planes);
    for (Index i = begin; i < end; ++i) {
      const double own = values(labels[i], i - begin);
      for (Index k = 0; k < groups; ++k) leads(i, k) = values(k, i - begin) - own;
    }
  });
}

std::vector<double> JointTask::worst_residuals(const Matrix& leads) const {
  std::vector<double> residuals(plane.size());
  for (Index i = 0; i < plane.size(); ++i) {
    double worst = -kUnbounded;
    for (Index k = 0; k < groups; ++k)
      worst = std::max(worst, k != labels[i] ? leads(i, k) : worst);
    residuals[i] = 1 + worst;
  }
  return residuals;
}

GapEstimate JointTask::estimate(const Matrix& planes, const Matrix& leads, const Matrix& shares,
                                double other_gap) const {
  const std::vector<double> residuals = worst_residuals(leads);
  std::vector<double> slopes(plane.size());
  for (Index i = 0; i < plane.size(); ++i) {
    slopes[i] = 1 - shares(i, labels[i]);
    if (slopes[i] == 0) continue;
    // Shares on rivals other than the worst add to the gap.
    other_gap += plane.costs[i] *
                 (slopes[i] * (residuals[i] - 1) - linalg::dot(shares.row(i), leads.row(i)));
  }
  return plane.estimate(residuals, slopes, linalg::dot(entries(planes), entries(planes)) / 2,
                        other_gap);
}

// Michelot's method: the level at which the entries above it add up to 1 only ever rises.
void project_on_simplex(std::span<double> point) {
  const double top = std::ranges::max(point);
  double level = -1;
  for (std::size_t kept = point.size() + 1;;) {
    double sum = 0;
    std::size_t count = 0;
    for (const double entry : point) {
      const bool is_above = entry - top > level;
      sum += is_above ? entry - top : 0;
      count += static_cast<std::size_t>(is_above);
    }
    level = (sum - 1) / static_cast<double>(count);
    if (count >= kept || count <= 2) break;
    kept = count;
  }
  for (double& entry : point) entry = std::max(0.0, entry - top - level);
}

}  // namespace twinplane
