#include "tasks/classify/rule.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compute/linalg.hpp"

namespace twinplane {
namespace {

std::span<double> cells(Matrix& matrix) { return std::span(matrix.data(), matrix.size()); }

/// Rows × planes: each value or, with several directions, their Euclidean norm.
Matrix merge_directions(const Rule& rule, const Matrix& values) {
  Matrix lengths(values.rows(), values.cols() / rule.directions);
  const double* parts = values.data();
  if (rule.directions == 1) {
    std::copy_n(parts, values.size(), lengths.data());
    return lengths;
  }
  for (double& length : cells(lengths)) {
    length = std::sqrt(std::inner_product(parts, parts + rule.directions, parts, 0.0));
    parts += rule.directions;
  }
  return lengths;
}

Matrix twin_contests(const Rule& rule, const Matrix& values) {
  Matrix far = merge_directions(rule, values);
  const auto changes = [](const PlaneDistance& how) { return how.absolute || how.divisor != 1; };
  if (rule.directions == 1 && std::ranges::any_of(rule.distances, changes)) {
    for (Index row = 0; row < far.rows(); ++row) {
      std::ranges::transform(far.row(row), rule.distances, far.row(row).begin(),
                             [](double value, const PlaneDistance& how) {
                               return (how.absolute ? std::abs(value) : value) / how.divisor;
                             });
    }
  }
  const double nearer_wins = rule.multiclass == Multiclass::avo ? -1 : 1;
  if (rule.classes > 2 && !rule.is_pairwise()) {
    for (double& value : cells(far)) value *= -nearer_wins;
    return far;
  }
  // Of two classes the second leads, and of a pair among more the first.
  const double sign = rule.classes == 2 ? -nearer_wins : nearer_wins;
  Matrix leads(far.rows(), far.cols() / 2);
  for (Index at = 0; at < leads.size(); ++at)
    leads.data()[at] = sign * far.data()[2 * at + 1] - sign * far.data()[2 * at];
  return leads;
}

/// A sole claimant takes the vote that went to the nearer plane. With none, both lose one.
void heed_claims(const Rule& rule, const double* planes, const double* lead, double* votes) {
  for (int a = 0; a < rule.classes; ++a) {
    for (int b = a + 1; b < rule.classes; ++b, planes += 2, ++lead) {
      const int by_first = static_cast<int>(planes[0] < 1 - rule.epsilon);
      const int by_second = static_cast<int>(planes[1] < 1 - rule.epsilon);
      const int nearer = static_cast<int>(*lead >= 0);
      const int by_none = (1 - by_first) * (1 - by_second);
      const int counted = 1 - by_first * by_second;
      votes[a] += counted * (by_first - by_none - nearer);
      votes[b] += counted * (by_second - by_none - (1 - nearer));
    }
  }
}

/// Each class's votes, and a confidence of less than a third of a vote.
Matrix count_votes(const Rule& rule, const Matrix& values, const Matrix& leads) {
  Matrix scores(leads.rows(), rule.classes, 0);
  Matrix total_leads(leads.rows(), rule.classes, 0);
  const Matrix planes =
      rule.multiclass == Multiclass::ksvc ? merge_directions(rule, values) : Matrix();
  for (Index row = 0; row < leads.rows(); ++row) {
    double* const votes = &scores(row, 0);
    double* const totals = &total_leads(row, 0);
    const double* lead = &leads(row, 0);
    for (Index a = 0; a + 1 < rule.classes; ++a) {
      double won = votes[a];
      double total = totals[a];
#pragma omp simd reduction(+ : won, total)
      for (Index b = a + 1; b < rule.classes; ++b) {
        // 1 or 0, by arithmetic that compilers vectorise, as they do not a comparison.
        const double wins = 0.5 + std::copysign(0.5, lead[b - a - 1] + 0.0);
        won += wins;
        total += lead[b - a - 1];
        votes[b] += 1 - wins;
        totals[b] -= lead[b - a - 1];
      }
      lead += rule.classes - a - 1;
      votes[a] = won;
      totals[a] = total;
    }
    if (planes.size() > 0) heed_claims(rule, &planes(row, 0), &leads(row, 0), votes);
  }
  std::ranges::transform(
      cells(scores), cells(total_leads), scores.data(),
      [](double votes, double total) { return votes + total / (3 * (std::abs(total) + 1)); });
  return scores;
}

/// The round in which each class fell.
Matrix play_knockout(const Rule& rule, const Matrix& leads) {
  Matrix scores(leads.rows(), rule.classes, rule.classes);
  for (Index row = 0; row < leads.rows(); ++row) {
    for (int round = 1, first = 0, last = rule.classes - 1; first < last; ++round)
      scores(row, leads(row, pair_position(first, last, rule.classes)) >= 0 ? last-- : first++) =
          round;
  }
  return scores;
}

/// Rows × the rule's own classes.
Matrix class_scores(const Rule& rule, const Matrix& values) {
  if (rule.classes == 1) return {values.rows(), 1, 1.0};
  Matrix contests = contest_values(rule, values);
  if (rule.classes == 2) {
    Matrix scores(values.rows(), 2);
    for (Index row = 0; row < values.rows(); ++row)
      scores(row, 0) = -(scores(row, 1) = contests(row, 0));
    return scores;
  }
  if (!rule.is_pairwise()) return contests;
  return rule.multiclass == Multiclass::dag ? play_knockout(rule, contests)
                                            : count_votes(rule, values, contests);
}

/// The first class of the largest score or, `by_votes`, of the most votes.
int winner_of(std::span<const double> scores, bool by_votes) {
  double top = std::reduce(scores.begin(), scores.end(), scores[0],
                           [](double a, double b) { return a > b ? a : b; });
  if (by_votes) top = std::round(top) - 0.5;
  return static_cast<int>(std::ranges::find_if(scores, [&](double score) { return score >= top; }) -
                          scores.begin());
}

}  // namespace

Index Rule::plane_columns() const {
  const Index count = classes;
  const Index pairs = count * (count - 1) / 2;
  if (!is_twin()) return is_pairwise() || count <= 2 ? pairs : count;
  return (is_pairwise() ? 2 * pairs : count) * directions;
}

Matrix contest_values(const Rule& rule, const Matrix& plane_values) {
  Matrix contests =
      rule.is_twin() ? twin_contests(rule, plane_values) : merge_directions(rule, plane_values);
  // A polynomial kernel can overflow on a wild row, and scores are always finite.
  constexpr double kLargestScore = 1e300;
  if (std::isfinite(linalg::dot(cells(contests), cells(contests)))) return contests;
  for (double& lead : cells(contests))
    lead = std::isnan(lead) ? 0 : std::clamp(lead, -kLargestScore, kLargestScore);
  return contests;
}

Prediction decide(const Rule& rule, const Matrix& plane_values,
                  std::span<const int> trained_classes, int class_count) {
  const Index rows = plane_values.rows();
  std::vector<int> classes(rows);
  if (class_count == 2) {
    Matrix scores = rule.classes == 2 ? contest_values(rule, plane_values)
                                      : Matrix(rows, 1, trained_classes[0] == 1 ? 1 : -1);
    for (Index row = 0; row < rows; ++row) classes[row] = scores.data()[row] > 0 ? 1 : 0;
    return {std::move(classes), std::move(scores)};
  }
  Matrix scores = class_scores(rule, plane_values);
  const bool by_votes = !rule.break_ties && rule.is_pairwise() && rule.classes > 2;
  for (Index row = 0; row < rows; ++row)
    classes[row] = trained_classes[winner_of(scores.row(row), by_votes)];
  if (rule.classes == class_count) return {std::move(classes), std::move(scores)};
  Matrix all(rows, class_count);
  for (Index row = 0; row < rows; ++row) {
    const double lowest = std::ranges::min(scores.row(row));
    std::ranges::fill(all.row(row), lowest - std::max(1.0, std::abs(lowest)));
    for (int k = 0; k < rule.classes; ++k) all(row, trained_classes[k]) = scores(row, k);
  }
  return {std::move(classes), std::move(all)};
}

}  // namespace twinplane
