#include "solvers/least_squares/least_squares.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "compute/parallel.hpp"
#include "compute/rows.hpp"
#include "solvers/certificate.hpp"
#include "solvers/cholesky.hpp"

namespace twinplane {
namespace {

// The relative size of what a few sums and products lose.
constexpr double kRounding = 1e-14;

using Alike = std::vector<Index>;

std::vector<double> matrix_key(const LeastSquares& problem) {
  std::vector<double> key = problem.factors;
  key.push_back(problem.ridge);
  return key;
}

/// What each group adds to the diagonal of a kernel matrix.
std::vector<double> group_ridges(const LeastSquares& problem) {
  std::vector<double> ridges = problem.factors;
  for (double& value : ridges) value = problem.ridge / value;
  return ridges;
}

std::vector<Alike> group_by(const LeastSquaresJob& job, std::span<const Index> chosen,
                            const auto& key) {
  std::map<std::vector<double>, Alike> by_key;
  for (const Index at : chosen) by_key[key(job.problems[at])].push_back(at);
  std::vector<Alike> alike;
  for (auto& entry : by_key) alike.push_back(std::move(entry.second));
  return alike;
}

/// Solves each list of `alike` by the system that `factor(problem, worker)` makes of its first.
void solve_each(Context& context, const LeastSquaresJob& job, std::span<const Alike> alike,
                double order, const auto& factor) {
  // Tiny matrices need no second thread, and large ones use all threads each.
  const bool side_by_side = order <= 1024 && order * order * (order + 100) * alike.size() > 1e7;
  const auto task = [&](Index matrix, int worker) {
    if (job.options.is_overdue(context)) return;
    const auto system = factor(job.problems[alike[matrix][0]], worker);
    for (const Index at : alike[matrix])
      job.planes[at] = system.solve(job.problems[at], job.options.certifies);
  };
  parallel_for(context, std::ssize(alike), task,
               side_by_side ? workers_that_fit(context, 8 * order * order) : 1);
}

std::vector<double> solved(const Matrix& factor, std::vector<double> side) {
  linalg::solve_cholesky(factor, {side.data(), 1, std::ssize(side)});
  return side;
}

// With the best b put in, the problem is (S + ridge·G + κ·μμᵀ)·w = r + κ·t·μ, where S is the pooled
// scatter about the mean μ, t the mean target, and κ = W·ridge / (W + ridge) for total weight W, or
// 0 for a free bias. The last term of the matrix can dwarf the others, so it stays out of the
// factorisation and enters by the Sherman–Morrison formula.
class MomentSystem {
 public:
  /// `pooled` is scratch space.
  MomentSystem(Context& context, const GroupMoments& groups, const Penalty& penalty,
               const LeastSquares& problem, Moments& pooled)
      : groups_(groups),
        pooled_(pooled),
        bias_ridge_(penalty.frees_bias ? 0 : problem.ridge),
        offsets_(groups.count(), groups.features()) {
    groups.pool(context, problem.factors, pooled);
    Matrix& matrix = pooled.scatter;
    scatters_ = diagonal_of(matrix);
    for (Index j = 0; j < matrix.rows() && penalty.metric != nullptr; ++j) {
      linalg::add_scaled(problem.ridge, penalty.metric->row(j).first(j + 1), matrix.row(j));
      matrix(j, j) *= 1 + kRounding;
    }
    const double ridge = penalty.metric != nullptr ? 0 : problem.ridge;
    diagonal_ = diagonal_of(matrix);
    for (double& value : diagonal_) value += ridge;
    raised_ = factor_with_retries(context, matrix, ridge) >
              (penalty.metric != nullptr ? kMetricJitter : 0);

    share_ = pooled.weight / (pooled.weight + bias_ridge_);
    along_mean_ = solved(matrix, pooled.mean);
    for (Index g = 0; g < groups.count(); ++g) {
      costs_.push_back(problem.factors[g] * groups[g].weight);
      std::ranges::transform(groups[g].mean, pooled.mean, offsets_.row(g).begin(), std::minus());
    }
  }

  SolvedPlane solve(const LeastSquares& problem, bool certifies) const {
    const std::vector<double>& targets = problem.targets;
    const std::vector<double>& mean = pooled_.mean;
    const double mean_target = linalg::dot(costs_, targets) / pooled_.weight;
    std::vector<double> pull(mean.size());
    double strength = 0;
    for (Index g = 0; g < groups_.count(); ++g) {
      linalg::add_scaled(costs_[g] * (targets[g] - mean_target), offsets_.row(g), pull);
      strength += costs_[g] * std::abs(targets[g] - mean_target);
    }
    const double kappa = share_ * bias_ridge_;
    SolvedPlane plane{
        std::vector<double>(mean.size()), share_ * mean_target, {.solver = "cholesky"}, raised_};
    if (!is_rounding(pull, kappa * mean_target, strength)) {
      plane.weights = solved(pooled_.scatter, pull);
      const double shortfall = (mean_target - linalg::dot(mean, plane.weights)) /
                               (1 + kappa * linalg::dot(mean, along_mean_));
      linalg::add_scaled(kappa * shortfall, along_mean_, plane.weights);
      plane.bias = share_ * shortfall;
    }
    if (certifies) measure(targets, std::move(pull), plane);
    return plane;
  }

 private:
  /// Whether pull + mean_pull·μ cannot be told from 0, as when all groups have one mean.
  bool is_rounding(std::span<const double> pull, double mean_pull, double strength) const {
    for (std::size_t j = 0; j < pull.size(); ++j) {
      const double mean = pooled_.mean[j];
      const double size = std::abs(mean) + std::sqrt(scatters_[j] / pooled_.weight);
      if (!(std::abs(pull[j] + mean_pull * mean) <= kRounding * strength * size)) return false;
    }
    return true;
  }

  void measure(std::span<const double> targets, std::vector<double> gradient,
               SolvedPlane& plane) const {
    const std::vector<double>& w = plane.weights;
    const std::vector<double> image = unfactored_product(pooled_.scatter, diagonal_, w);
    linalg::add_scaled(-1, image, gradient);
    linalg::add_scaled(bias_ridge_ * plane.bias, pooled_.mean, gradient);
    const double mean_value = linalg::dot(w, pooled_.mean) + plane.bias;
    std::vector<double> residuals;
    double within = linalg::dot(w, image);
    double scale = 0;
    for (Index g = 0; g < groups_.count(); ++g) {
      const double offset = linalg::dot(w, offsets_.row(g));
      residuals.push_back(targets[g] - mean_value - offset);
      within -= costs_[g] * offset * offset;
      scale += costs_[g] * targets[g] * targets[g] / 2;
    }
    const double rest = std::max(within, 0.0) + bias_ridge_ * plane.bias * plane.bias;
    const double excess = linalg::dot(gradient, solved(pooled_.scatter, gradient)) / 2;
    certify_squares({costs_, residuals, rest / 2, excess, scale}, plane);
  }

  const GroupMoments& groups_;
  const Moments& pooled_;  // Its scatter is the factor.
  double bias_ridge_;
  Matrix offsets_;  // Of each group's mean.
  std::vector<double> scatters_;
  std::vector<double> diagonal_;
  std::vector<double> along_mean_;
  std::vector<double> costs_;
  double share_ = 1;
  bool raised_ = false;
};

// With ρ the roots of the weights, (K + ridge/factor)·w + b·ρ = ρ∘t and ρ·w = 0.
class KernelSystem {
 public:
  KernelSystem(Context& context, Matrix kernel, const KernelRows& rows, const LeastSquares& problem)
      : rows_(rows),
        factor_(std::move(kernel)),
        diagonal_(diagonal_of(factor_)),
        ridges_(rows.spread(group_ridges(problem))),
        roots_(roots_of(rows.weights)) {
    for (Index i = 0; i < factor_.rows(); ++i) factor_(i, i) += ridges_[i];
    raised_ = factor_with_retries(context, factor_, 0) > 0;
    along_roots_ = solved(factor_, roots_);
  }

  SolvedPlane solve(const LeastSquares& problem, bool certifies) const {
    const std::vector<double> targets = rows_.spread(problem.targets);
    std::vector<double> side = targets;
    std::ranges::transform(side, roots_, side.begin(), std::multiplies());
    SolvedPlane plane{solved(factor_, std::move(side)), 0, {.solver = "cholesky"}, raised_};
    std::vector<double>& w = plane.weights;
    plane.bias = linalg::dot(roots_, w) / linalg::dot(roots_, along_roots_);
    linalg::add_scaled(-plane.bias, along_roots_, w);

    const std::vector<double> image = unfactored_product(factor_, diagonal_, w);
    const double square = std::max(linalg::dot(w, image), 0.0);
    plane.norm = std::sqrt(square);
    if (!certifies) return plane;
    std::vector<double> costs = rows_.spread(problem.factors);
    std::vector<double> residuals = targets;
    MeasuredSquares measured{costs, residuals, problem.ridge * square / 2};
    for (std::size_t i = 0; i < w.size(); ++i) {
      costs[i] *= rows_.weights[i];
      residuals[i] -= image[i] / roots_[i] + plane.bias;
      measured.excess += costs[i] * std::pow(residuals[i] - ridges_[i] * w[i] / roots_[i], 2) / 2;
      measured.scale += costs[i] * targets[i] * targets[i] / 2;
    }
    certify_squares(measured, plane);
    return plane;
  }

 private:
  const KernelRows& rows_;
  Matrix factor_;
  std::vector<double> diagonal_;
  std::vector<double> ridges_;
  std::vector<double> roots_;
  std::vector<double> along_roots_;
  bool raised_ = false;
};

}  // namespace

std::vector<double> KernelRows::spread(std::span<const double> by_group) const {
  std::vector<double> by_row;
  for (std::size_t g = 0; g < by_group.size(); ++g) by_row.resize(starts[g + 1], by_group[g]);
  return by_row;
}

std::vector<double> roots_of(std::vector<double> values) {
  for (double& value : values) value = std::sqrt(value);
  return values;
}

std::vector<Index> LeastSquaresJob::open() const {
  std::vector<Index> left = index_range(0, std::ssize(planes));
  std::erase_if(left, [&](Index at) { return planes[at].is_solved(); });
  return left;
}

Index LeastSquaresJob::factorisations(std::span<const Index> chosen) const {
  return std::ssize(group_by(*this, chosen, matrix_key));
}

void solve_by_moments(Context& context, const GroupMoments& groups, const Penalty& penalty,
                      const LeastSquaresJob& job) {
  std::vector<Moments> pooled(context.threads());
  solve_each(context, job, group_by(job, job.open(), matrix_key), groups.features(),
             [&](const LeastSquares& problem, int worker) {
               return MomentSystem(context, groups, penalty, problem, pooled[worker]);
             });
}

void solve_by_kernel(Context& context, const KernelRows& rows, const LeastSquaresJob& job) {
  const std::vector<Alike> alike = group_by(job, job.open(), group_ridges);
  if (alike.empty()) return;
  Matrix kernel(rows.count(), rows.count());
  rows.write(kernel);
  solve_each(context, job, alike, rows.count(), [&](const LeastSquares& problem, int /*worker*/) {
    return KernelSystem(context, alike.size() == 1 ? std::move(kernel) : Matrix(kernel), rows,
                        problem);
  });
}

void certify_squares(const MeasuredSquares& measured, SolvedPlane& plane) {
  // These solvers have no tolerance. A raised ridge has a warning of its own.
  constexpr double kLargestGap = 1e-4;
  const MeasuredRows rows{.loss = {}, .costs = measured.costs, .residuals = measured.residuals};
  const bool is_rounding = measured.excess <= kRounding * measured.scale;
  certify({.penalty = measured.rest, .penalty_gap = is_rounding ? 0 : measured.excess}, {&rows, 1})
      .sign_off(plane.report, Criterion::relative_gap, plane.ridge_raised ? 1e300 : kLargestGap);
}

}  // namespace twinplane
