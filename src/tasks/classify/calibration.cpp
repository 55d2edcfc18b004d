#include "tasks/classify/calibration.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "solvers/cholesky.hpp"

namespace twinplane {
namespace {

// Certainty in one pair would cut the others off from each other.
constexpr double kLeastPairProbability = 1e-7;

double logit_of(const Sigmoid& sigmoid, double value) {
  constexpr double kLargest = 700;  // exp overflows a little further on.
  return std::clamp(sigmoid.slope * value + sigmoid.offset, -kLargest, kLargest);
}

double logistic(double logit) { return 1 / (1 + std::exp(-logit)); }

/// Wu, Lin and Weng's second method. With r_ij the probability of i given i or j, it minimises
/// pᵀQp = Σ_{i<j} (r_ji p_i - r_ij p_j)² over Σp = 1. That p is a multiple of (Q + 11ᵀ)⁻¹1.
void couple_pairs(Context& context, std::span<const Sigmoid> sigmoids,
                  std::span<const double> contests, std::span<double> p) {
  const Index classes = std::ssize(p);
  Matrix q(classes, classes, 1.0);
  for (Index i = 0, pair = 0; i < classes; ++i) {
    for (Index j = i + 1; j < classes; ++j, ++pair) {
      const double wins = std::clamp(logistic(logit_of(sigmoids[pair], contests[pair])),
                                     kLeastPairProbability, 1 - kLeastPairProbability);
      const double loses = 1 - wins;
      q(i, i) += loses * loses;
      q(j, j) += wins * wins;
      q(j, i) -= wins * loses;
    }
  }
  factor_with_retries(context, q, 0);
  std::ranges::fill(p, 1);
  linalg::solve_cholesky(q, {p.data(), 1, classes});
  for (double& share : p) share = std::max(share, 0.0);
}

}  // namespace

Matrix class_probabilities(const Rule& rule, std::span<const Sigmoid> sigmoids,
                           const Matrix& contests, std::span<const int> trained_classes,
                           int class_count) {
  Matrix probabilities(contests.rows(), class_count, 0);
  std::vector<double> p(rule.classes, 1);
  Context context({.threads = 1});
  for (Index row = 0; row < contests.rows(); ++row) {
    if (rule.classes == 2) {
      const double logit = logit_of(sigmoids[0], contests(row, 0));
      p = {logistic(-logit), logistic(logit)};
    } else if (rule.classes > 2 && rule.is_pairwise()) {
      couple_pairs(context, sigmoids, contests.row(row), p);
    } else if (rule.classes > 2) {
      for (int k = 0; k < rule.classes; ++k)
        p[k] = logistic(logit_of(sigmoids[k], contests(row, k)));
    }
    const double sum = std::reduce(p.begin(), p.end());
    for (int k = 0; k < rule.classes; ++k) probabilities(row, trained_classes[k]) = p[k] / sum;
  }
  return probabilities;
}

}  // namespace twinplane
