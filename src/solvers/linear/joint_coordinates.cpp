#include <algorithm>
#include <cmath>
#include <utility>

#include "compute/random.hpp"
#include "compute/row_loops.hpp"
#include "solvers/linear/joint_task.hpp"

namespace twinplane {
namespace {
// A rival is set aside when it trails by this share of the largest violation. That is the largest
// of many more than for one plane, so the share is smaller.
constexpr double kSettledRivalShare = kSettledShare / 4;

/// A row in play. Only some groups may get a share of it, and they lie together with their shares.
struct JointRow {
  Index row;
  Index first;
  int count;
  int label;
  double cost;
  double step;       // 1 / (cost·‖z‖²).
  double on_centre;  // The stored row times the centre.
};

class JointDescent {
 public:
  JointDescent(const JointTask& task, JointIterate& iterate)
      : task_(task),
        design_(*task.plane.design),
        iterate_(iterate),
        norms_(design_.squared_norms(task.plane.rows)),
        on_centre_(design_.stored_products(task.plane.rows, design_.centre())),
        constant_(linalg::dot(design_.centre(), design_.centre()) +
                  std::pow(design_.bias_feature(), 2)),
        residuals_(task.groups) {
    iterate.planes = task.planes_of(iterate.shares);
  }

  SolveReport run(Index max_passes) {
    const PlaneTask& plane = task_.plane;
    const double pass_visits = 1.0 * plane.size() * task_.groups;
    Random random(1);
    double visits = 0;
    SolveReport report{.solver = "coordinate descent", .stop = Stop::stalled};
    while (true) {
      const GapEstimate estimate = check();
      if (plane.stops(report, estimate.gap, visits >= max_passes * pass_visits) || rows_.empty())
        break;
      const double next_check =
          std::min(visits + std::max(pass_visits, visits / 4), max_passes * pass_visits);
      const double enough = std::max(0.1 * estimate.gap, 0.5 * plane.tol) * estimate.lower_bound();
      while (visits < next_check && !rows_.empty() && !plane.context.out_of_time()) {
        random.shuffle(rows_);
        plane.context.checkpoint();
        for (const JointRow& row : rows_) visits += row.count;
        if (pass() <= enough) break;
      }
      keep_shares();
    }
    report.iterations = std::min(max_passes, static_cast<Index>(std::ceil(visits / pass_visits)));
    return report;
  }

 private:
  /// Returns the rows' shares of the gap, as they were met.
  double pass() {
    double slack = 0;
    double largest = 0;
    std::size_t kept = 0;
    for (std::size_t at = 0; at < rows_.size(); ++at) {
      JointRow row = rows_[at];
      const JointRow& next = rows_[std::min(at + 3, rows_.size() - 1)];
      __builtin_prefetch(&groups_[next.first]);
      __builtin_prefetch(&shares_[next.first]);
      int* groups = &groups_[row.first];
      double* shares = &shares_[row.first];
      row_loops::products_of_row(design_.stored(), row.row, next.row, iterate_.planes,
                                 {groups, static_cast<std::size_t>(row.count)}, residuals_.data());
      double highest = -kUnbounded;
      double lowest = kUnbounded;  // Of those with a share.
      double mean = 0;
      for (int k = 0; k < row.count; ++k) {
        const double r = residuals_[k] += offsets_[groups[k]] - totals_[groups[k]] * row.on_centre -
                                          static_cast<double>(groups[k] == row.label);
        highest = std::max(highest, r);
        lowest = std::min(lowest, shares[k] > 0 ? r : kUnbounded);
        mean += shares[k] * r;
      }
      for (int k = row.count - 1; k >= 0; --k) {
        if (residuals_[k] >= lowest - threshold_) continue;
        --row.count;
        std::swap(groups[k], groups[row.count]);
        std::swap(shares[k], shares[row.count]);
        residuals_[k] = residuals_[row.count];
      }
      if (row.count > 1) rows_[kept++] = row;
      if (highest == lowest) continue;
      slack += row.cost * (highest - mean);
      largest = std::max(largest, highest - lowest);
      update(row, highest);
    }
    rows_.resize(kept);
    threshold_ = kSettledRivalShare * largest;
    return slack;
  }

  void update(const JointRow& row, double highest) {
    const auto moved = std::span(residuals_).first(row.count);
    double* shares = &shares_[row.first];
    for (int k = 0; k < row.count; ++k) moved[k] = shares[k] + row.step * (moved[k] - highest);
    project_on_simplex(moved);
    for (int k = 0; k < row.count; ++k) {
      const double scale = row.cost * (std::exchange(shares[k], moved[k]) - moved[k]);
      if (scale == 0) continue;
      const int group = groups_[row.first + k];
      row_loops::accumulate(design_.stored(), {&row.row, 1}, &scale, &iterate_.planes(group, 0));
      totals_[group] += scale;
      offsets_[group] += scale * (constant_ - row.on_centre);
    }
  }

  /// Writes the shares and the planes as the iterate holds them.
  void keep_shares() {
    for (std::size_t at = 0; at < shares_.size(); ++at)
      iterate_.shares(owners_[at], groups_[at]) = shares_[at];
    for (Index k = 0; k < task_.groups; ++k) {
      linalg::add_scaled(-totals_[k], design_.centre(), iterate_.planes.row(k));
      if (design_.bias_feature() != 0)
        iterate_.planes.row(k).back() += totals_[k] * design_.bias_feature();
    }
  }

  /// Measures the gap over all rows, and puts in play all that has not settled.
  GapEstimate check() {
    Matrix leads = task_.leads_of(iterate_.planes);
    const GapEstimate estimate = task_.estimate(iterate_.planes, leads, iterate_.shares);
    iterate_.stretch = estimate.stretch;
    iterate_.lower_bound = estimate.lower_bound();

    std::vector<double> lowest(task_.plane.size(), kUnbounded);
    double largest = 0;
    for (Index i = 0; i < task_.plane.size(); ++i) {
      leads(i, task_.labels[i]) = -1;
      for (Index k = 0; k < task_.groups; ++k) {
        lowest[i] = std::min(lowest[i], iterate_.shares(i, k) > 0 ? leads(i, k) : kUnbounded);
      }
      largest = std::max(largest, std::ranges::max(leads.row(i)) - lowest[i]);
    }
    threshold_ = kSettledRivalShare * largest;
    rows_.clear();
    groups_.clear();
    shares_.clear();
    owners_.clear();
    for (Index i = 0; i < task_.plane.size() && largest > 1e-14; ++i) {
      const Index first = std::ssize(groups_);
      for (int k = 0; k < task_.groups; ++k) {
        if (leads(i, k) < lowest[i] - threshold_) continue;
        groups_.push_back(k);
        shares_.push_back(iterate_.shares(i, k));
        owners_.push_back(i);
      }
      const auto count = static_cast<int>(std::ssize(groups_) - first);
      if (count == 1) continue;
      const double cost = task_.plane.costs[i];
      rows_.push_back({task_.plane.rows[i], first, count, task_.labels[i], cost,
                       std::min(1e30, 1 / (cost * norms_[i])), on_centre_[i]});
    }
    totals_.assign(task_.groups, 0);
    offsets_.clear();
    for (Index k = 0; k < task_.groups; ++k)
      offsets_.push_back(design_.offset_of(iterate_.planes.row(k)));
    return estimate;
  }

  const JointTask& task_;
  const Design& design_;
  // Between checks its planes gain the stored rows alone, without the centre and the bias.
  JointIterate& iterate_;
  std::vector<double> norms_;
  std::vector<double> on_centre_;
  double constant_;  // ‖centre‖² + the bias's feature².

  std::vector<JointRow> rows_;
  std::vector<int> groups_;
  std::vector<double> shares_;
  std::vector<Index> owners_;   // The row of each share.
  std::vector<double> totals_;  // For each group, the sum of the multiples of rows since the check.
  std::vector<double> offsets_;  // And f at a stored row of zeros.
  double threshold_ = 0;
  std::vector<double> residuals_;
};

}  // namespace

SolveReport solve_joint_by_coordinates(const JointTask& task, Index max_passes,
                                       JointIterate& iterate) {
  return JointDescent(task, iterate).run(max_passes);
}

}  // namespace twinplane
