#include "solvers/perceptron/perceptron.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "compute/linalg.hpp"
#include "compute/parallel.hpp"
#include "compute/random.hpp"
#include "solvers/perceptron/perceptron_pass.hpp"
#include "solvers/plane/plan.hpp"

namespace twinplane {
namespace {

/// The training of one plane. An epoch's error rate is known only a pass later, so an early stop
/// discards the epoch that was trained meanwhile.
class Training {
 public:
  Training(const PerceptronRows& rows, const PerceptronRule& rule, Index offset,
           PerceptronPlane& plane)
      : origin_(rows.origin),
        rule_(&rule),
        plane_(&plane),
        rates_{-rule.rate * plane.side_weights[0], rule.rate * plane.side_weights[1]},
        u_(plane.u.begin(), plane.u.end() - 1),
        lagged_(rule.keep == Keep::average ? offset + 2 : 0),
        first_bias_(plane.u.back()),
        rows_(std::ssize(rows.rows)) {
    u_.resize(offset, 0);
    u_.insert(u_.end(), {first_bias_ + linalg::dot(origin_, plane.u), 0});
    total_weight_ = std::transform_reduce(
        rows.weights.begin(), rows.weights.end(), rows.groups.begin(), 0.0, std::plus(),
        [&](double weight, int group) { return weight * std::abs(rates_[group == plane.group]); });
    plane.report = {.solver = "perceptron", .stop = Stop::iteration_limit};
  }

  PerceptronPass begin_pass(bool is_out_of_time) {
    SolveReport& report = plane_->report;
    if (is_out_of_time && report.iterations > 0) report.stop = Stop::time_limit;
    const bool trains = report.iterations < rule_->max_epochs && report.stop != Stop::time_limit;
    return {.group = static_cast<double>(plane_->group),
            .rates = rates_,
            .trained = trains ? u_.data() : nullptr,
            .scored = scored_.empty() ? nullptr : scored_.data(),
            .lagged = lagged_.empty() ? nullptr : lagged_.data(),
            .rows_seen = report.iterations * rows_};
  }

  /// Whether another pass is needed.
  bool end_pass(const PerceptronPass& pass) {
    SolveReport& report = plane_->report;
    if (pass.scored != nullptr) take_score(pass.wrong_weight / total_weight_);
    if (pass.trained == nullptr) return false;
    if (pass.updates > 0 && rule_->least_progress && idle_epochs_ >= rule_->patience) {
      report.stop = Stop::no_improvement;
      return false;
    }
    report.history.push_back({.updates = pass.updates});
    ++report.iterations;
    scored_ = u_;
    if (rule_->keep != Keep::best) {
      Buffer<double> kept = u_;
      linalg::add_scaled(-1.0 / (report.iterations * rows_), lagged_, kept);
      keep(kept);
    }
    if (pass.updates > 0) return true;
    take_score(0);
    report.stop = Stop::converged;
    return false;
  }

 private:
  void keep(std::span<const double> u) {
    std::copy_n(u.begin(), plane_->u.size() - 1, plane_->u.begin());
    linalg::add_scaled(u.back(), origin_, plane_->u);
    plane_->u.back() = first_bias_ + (rule_->has_bias ? u.back() : 0);
  }

  void take_score(double error_rate) {
    SolveReport& report = plane_->report;
    report.history.back().error_rate = error_rate;
    const bool is_progress = error_rate < least_error_ - rule_->least_progress.value_or(0);
    idle_epochs_ = is_progress ? 0 : idle_epochs_ + 1;
    if (error_rate < least_error_ && rule_->keep == Keep::best) keep(scored_);
    least_error_ = std::min(least_error_, error_rate);
    report.objective = rule_->keep == Keep::best ? least_error_ : error_rate;
    report.gap = report.objective;
  }

  std::span<const double> origin_;
  const PerceptronRule* rule_;
  PerceptronPlane* plane_;
  std::array<double, 2> rates_;
  Buffer<double> u_;
  Buffer<double> scored_;  // u as the last epoch ended.
  std::vector<double> lagged_;
  double first_bias_;
  Index rows_;
  double total_weight_ = 0;  // Times the rate.
  double least_error_ = INFINITY;
  Index idle_epochs_ = 0;
};

/// What a row needs lies together, since a shuffled row is a cache miss for each array.
struct PerceptronEntry {
  Index row;
  double group;
  double weight;
  double on_origin;
};

void arrange(std::span<const PerceptronEntry> entries, PerceptronEpoch& epoch) {
  const std::size_t size = entries.size() + PerceptronEpoch::kPadding;
  epoch.rows.resize(size, entries[0].row);
  for (Buffer<double>* values : {&epoch.groups, &epoch.weights, &epoch.on_origin})
    values->resize(size, 0);
  for (std::size_t k = 0; k < entries.size(); ++k) {
    epoch.rows[k] = entries[k].row;
    epoch.groups[k] = entries[k].group;
    epoch.weights[k] = entries[k].weight;
    epoch.on_origin[k] = entries[k].on_origin;
  }
}

void train_together(Context& context, const PerceptronRows& rows, const PerceptronRule& rule,
                    std::span<PerceptronPlane> planes, Index all_planes) {
  // Zeros pad the weights to whole vectors, since a load must wait long for a partial store.
  const auto whole = [](Index count) { return (count + 7) / 8 * 8; };
  PerceptronEpoch order{rows.x, linalg::dot(rows.origin, rows.origin) + (rule.has_bias ? 1 : 0),
                        whole(feature_count(rows.x))};
  const Index count = std::ssize(rows.rows);
  const std::vector<double> on_origin =
      Design(context, rows.x).stored_products(rows.rows, rows.origin);
  Buffer<PerceptronEntry> entries(count);
  for (Index i = 0; i < count; ++i)
    entries[i] = {rows.rows[i], static_cast<double>(rows.groups[i]), rows.weights[i], on_origin[i]};
  // Dense rows stay in cache while the planes take turns.
  const Index block_values = as_sparse(rows.x) != nullptr ? 4'000'000 : 32'768;
  const Index block = std::max<Index>(32, block_values / (values_per_row(rows.x) + 16));
  const bool in_lanes =
      rule.keep != Keep::average && plans_lanes(rows.x, std::min(block, count), all_planes);
  // A stream of its own, apart from that of the folds with the same seed.
  Random random(Random(rule.shuffle_seed.value_or(0)).next());

  std::vector<Training> running;
  for (PerceptronPlane& plane : planes) running.emplace_back(rows, rule, order.offset, plane);
  for (Index epoch = 1; !running.empty(); ++epoch) {
    if (rule.shuffle_seed) random.shuffle(entries);
    if (rule.shuffle_seed || epoch == 1) arrange(entries, order);
    if (context.shows_progress()) context.describe(fmt::format("epoch {}", epoch));
    std::vector<PerceptronPass> passes;
    passes.reserve(running.size());
    for (Training& training : running) passes.push_back(training.begin_pass(context.out_of_time()));
    for (Index begin = 0; begin < count; begin += whole(block)) {
      context.checkpoint();
      advance_passes(order, begin, std::min(count, begin + whole(block)), in_lanes, passes);
    }
    std::vector<Training> still_running;
    for (std::size_t at = 0; at < running.size(); ++at) {
      if (running[at].end_pass(passes[at])) still_running.push_back(std::move(running[at]));
    }
    running = std::move(still_running);
  }
}

}  // namespace

void train_perceptrons(Context& context, const PerceptronRows& rows, const PerceptronRule& rule,
                       std::span<PerceptronPlane> planes) {
  const Index count = std::ssize(planes);
  const Index teams = std::min<Index>(context.threads(), count);
  Stage stage(context, "training", static_cast<double>(teams));
  parallel_for(context, teams, [&](Index team, int) {
    const Index first = count * team / teams;
    train_together(context, rows, rule, planes.subspan(first, count * (team + 1) / teams - first),
                   count);
    stage.advance();
  });
}

}  // namespace twinplane
