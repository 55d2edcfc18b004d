#include "solvers/plane/newton_system.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "solvers/cholesky.hpp"

namespace twinplane {
namespace {

// A free bias that no curved row holds gets this share of the curvature that it could have. The
// step then moves little but the bias, and the line search finds how far.
constexpr double kLooseCurvature = 1e-9;
// Unless it pulls by no more than this share of the costs, which is rounding.
constexpr double kBalanced = 1e-12;

}  // namespace

void NewtonSystem::update(const RowList& gains, const RowList& losses, Index curved) {
  const Index count = gains.count + losses.count;
  if (count == 0) return;
  curved_ = curved;
  factored_steepness_ = 0;

  // Removing a row leaves its rounding error behind, so the sum is made afresh now and then.
  updates_ += count;
  if (count >= curved_ || updates_ > 8 * curved_) outer_products_ = {};
  if (outer_products_.rows() == 0) return;
  task_.design->add_outer_products(gains.rows(), gains.weights(), 1, outer_products_);
  task_.design->add_outer_products(losses.rows(), losses.weights(), -1, outer_products_);
}

void NewtonSystem::remember() {
  remembered_.assign(weights_.begin(), weights_.end());
  remembered_count_ = curved_;
  remembered_products_ = outer_products_;
  for (const LossRun& run : task_.runs) {
    if (run.loss.has_corners()) continue;
    std::ranges::fill(run.of(remembered_), 0.0);
    remembered_products_ = {};
  }
  factored_steepness_ = 0;
}

RowList NewtonSystem::weighted_rows(double steepness, double damping) const {
  RowList list(curved_ + (damping > 0 ? remembered_count_ : 0));
  Index count = 0;
  for (Index i = 0; i < task_.size(); ++i) {
    const double weight = steepness * weights_[i] + (damping > 0 ? damping * remembered_[i] : 0);
    list.row_room[count] = task_.rows[i];
    list.weight_room[count] = weight;
    count += static_cast<Index>(weight > 0);
  }
  list.count = count;
  return list;
}

Matrix NewtonSystem::sum_outer_products(double steepness, double damping) const {
  const Index order = task_.design->size();
  task_.context.require_memory(3.0 * sizeof(double) * order * order, "Newton's method",
                               "use fewer features or landmarks");
  Matrix sum(order, order, 0.0);
  const RowList system = weighted_rows(steepness, damping);
  task_.design->add_outer_products(system.rows(), system.weights(), 1, sum);
  return sum;
}

const Matrix& NewtonSystem::outer_products() {
  if (outer_products_.rows() == 0) {
    outer_products_ = sum_outer_products(1, 0);
    updates_ = 0;
  }
  return outer_products_;
}

void NewtonSystem::factor_by_columns(double steepness, double damping) {
  const Index order = task_.design->size();
  if (damping > 0 && remembered_products_.rows() == 0)
    remembered_products_ = sum_outer_products(0, 1);
  if (matrix_.rows() != order) matrix_ = Matrix(order, order);
  for (Index j = 0; j < order; ++j) {
    const auto lower = matrix_.row(j).first(j + 1);
    if (task_.factor != nullptr) {
      std::copy_n(task_.factor->matrix.row(j).begin(), j + 1, lower.begin());
    } else {
      std::ranges::fill(lower, 0.0);
      if (!task_.free_bias || j + 1 < order) lower[j] = task_.ridge;
    }
    linalg::add_scaled(steepness, outer_products().row(j).first(j + 1), lower);
    if (damping > 0) linalg::add_scaled(damping, remembered_products_.row(j).first(j + 1), lower);
  }
  if (task_.free_bias && curved_ == 0) {
    matrix_(order - 1, order - 1) += kLooseCurvature * std::min(steepness, 1.0) * total_cost();
  }
  factor_with_retries(task_.context, matrix_, 0, task_.ridge);
}

std::vector<Index> NewtonSystem::update_gram(std::span<const Index> rows) {
  std::unordered_map<Index, Index> known;
  for (const Index row : gram_rows_) known.emplace(row, std::ssize(known));
  const Index missing =
      std::ranges::count_if(rows, [&](Index row) { return !known.contains(row); });
  if (std::ssize(known) + missing > gram_.rows()) {
    const Index room = std::min<Index>(task_.size(), 1.5 * rows.size() + 64);
    task_.context.require_memory(2.0 * sizeof(double) * room * room, "Newton's method",
                                 "use fewer rows");
    gram_ = Matrix(room, room);
    gram_rows_.clear();
    known.clear();
  }
  const Index first = std::ssize(gram_rows_);
  std::vector<Index> places;
  for (const Index row : rows) {
    const auto [entry, is_new] = known.emplace(row, std::ssize(known));
    if (is_new) gram_rows_.push_back(row);
    places.push_back(entry->second);
  }
  task_.design->extend_gram(gram_rows_, first, gram_);
  return places;
}

void NewtonSystem::factor_by_rows(const RowList& system) {
  const std::vector<Index> places = update_gram(system.rows());
  const Index order = std::ssize(places);
  matrix_ = Matrix(order, order);
  for (Index i = 0; i < order; ++i) {
    for (Index j = 0; j <= i; ++j) {
      matrix_(i, j) = gram_(std::max(places[i], places[j]), std::min(places[i], places[j]));
    }
    matrix_(i, i) += task_.ridge / system.weight_room[i];
  }
  factor_with_retries(task_.context, matrix_, 0, task_.ridge);
}

// Woodbury's identity, for a ridge on every coefficient.
std::vector<double> NewtonSystem::solve_by_rows(const RowList& system,
                                                std::vector<double> b) const {
  if (system.count > 0) {
    std::vector<double> values(system.count);
    task_.design->products(system.rows(), b, values);
    linalg::solve_cholesky(matrix_, {values.data(), 1, std::ssize(values)});
    linalg::add_scaled(-1, task_.design->combine(system.rows(), values), b);
  }
  for (double& value : b) value /= task_.ridge;
  return b;
}

std::vector<double> NewtonSystem::conjugate_gradients(const RowList& system,
                                                      std::vector<double> b) const {
  const Design& design = *task_.design;
  std::vector<double>& residual = b;
  std::vector<double> solution(b.size());
  std::vector<double> direction = residual;
  std::vector<double> values(system.count);
  double norm = linalg::dot(residual, residual);
  double gain = 0;
  const double least_share = task_.is_quadratic() ? 1e-16 : 0.1;
  for (Index step = 1; step <= 2000 && norm > 0; ++step) {
    design.products(system.rows(), direction, values, system.weights());
    std::vector<double> image = design.combine(system.rows(), values);
    linalg::add_scaled(task_.ridge, direction, image);
    if (task_.free_bias) image.back() -= (1 - kLooseCurvature) * task_.ridge * direction.back();
    const double length = norm / linalg::dot(direction, image);
    linalg::add_scaled(length, direction, solution);
    linalg::add_scaled(-length, image, residual);
    // Nash's rule: stop when a step adds little to what the steps before it gained.
    gain += length * norm;
    if (step * length * norm <= least_share * gain || task_.context.out_of_time()) break;
    const double next_norm = linalg::dot(residual, residual);
    image = residual;
    linalg::add_scaled(next_norm / norm, direction, image);
    direction = std::move(image);
    norm = next_norm;
  }
  return solution;
}

std::vector<double> NewtonSystem::solve(double steepness, double damping, std::vector<double> b) {
  const bool is_factored = steepness == factored_steepness_ && damping == factored_damping_;
  factored_steepness_ = steepness;
  factored_damping_ = damping;
  if (task_.free_bias && curved_ == 0 && std::abs(b.back()) < kBalanced * total_cost())
    b.back() = 0;
  const NewtonStep step = plan_step(task_, std::max(curved_, damping > 0 ? remembered_count_ : 0));
  if (step == NewtonStep::columns) {
    if (!is_factored) factor_by_columns(steepness, damping);
    linalg::solve_cholesky(matrix_, {b.data(), 1, std::ssize(b)});
    return b;
  }
  outer_products_ = {};
  const RowList system = weighted_rows(steepness, damping);
  if (step == NewtonStep::iterative) return conjugate_gradients(system, std::move(b));
  if (!is_factored) factor_by_rows(system);
  b = solve_by_rows(system, std::move(b));
  if (!task_.free_bias) return b;
  // Sherman and Morrison's formula takes the ridge off the bias.
  std::vector<double> column(b.size());
  column.back() = task_.ridge;
  column = solve_by_rows(system, std::move(column));
  linalg::add_scaled(b.back() / std::max(1 - column.back(), kLooseCurvature), column, b);
  return b;
}

}  // namespace twinplane
