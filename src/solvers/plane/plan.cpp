#include "solvers/plane/plan.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "solvers/plane/plane_task.hpp"

namespace twinplane {
namespace {

// As `kLargestSparseOrder`, for dense rows. Least squares needs many digits, so there it holds for
// both.
constexpr Index kLargestDenseOrder = 5000;
// Up to this order a factorisation takes a few hundredths of a second, however few the rows.
constexpr Index kQuickToFactor = 2000;
// Up to this many features Newton's steps are so cheap that no other solver gains on them.
constexpr Index kNarrow = 128;
// A step by rows has more to look up, so it needs clearly fewer rows than features.
constexpr double kShareWorthRows = 0.8;
// Pivots keep up with the other solvers even where nearly all rows are free, and under a tiny ridge
// are ten times as quick. This many keep their factor within 72 MB.
constexpr Index kMostFreeRows = 3000;

// A coordinate's own upkeep, in the time of one value of its row.
constexpr double kRowUpkeep = 20;
// Among many wide rows Newton's method has only conjugate gradients, which are no quicker.
constexpr Index kPassesOnManyRows = 2000;
// Among few it can factor their products, in about the time of this many passes.
constexpr Index kPassesOnFewRows = 300;
// Fewer passes than these seldom finish: an easy hinge, and each digit of a gap in least squares.
constexpr Index kFewestPasses = 10;
constexpr double kPassesPerDigit = 4;
// In the time of one scattered value, BLAS gets through this much of order³ when it factors.
constexpr double kFactorSpeed = 180;
// Finding the product of two sparse rows takes as long as this many scattered values.
constexpr double kSparsePairCost = 10;
// All the factorisations of a fit take about as long as order³ over this many dense values.
constexpr double kAllFactorsSpeed = 8;
// Among wide rows no Newton step can leave many out, so that the steps' own passes count too.
constexpr double kPassesOfWideSteps = 40;
// Crammer and Singer's Newton steps factor one matrix over all classes, some fifty times. Beyond
// this many weights, that beats coordinate descent only on dense rows.
constexpr Index kLargestJointOrder = 3000;
// They are slow until a row has few rival classes, which this many passes bring about.
constexpr Index kJointWarmingPasses = 4;
// Among more weights the matrix has the order of the rivals, about one a row. At least these passes
// come first, as they cost only a few steps.
constexpr Index kJointPassesOnManyWeights = 60;
// Coordinate descent with nothing to follow it gets about a minute.
constexpr double kMostSorProducts = 2e11;

// A damped column adds as much to all the coordinates' second derivatives as this many of them have
// in all. With less, the proximal steps fall behind once most rows have settled.
constexpr float kUnitsPerColumn = 50;
// Every so many rows suffice to find the common columns.
constexpr Index kDampingStride = 8;

// A pass in lanes takes as long as two over one plane, which can also set most rows aside.
constexpr Index kFewestLanes = 6;
// By then each plane has so few rows in play that it is as quick by itself.
constexpr Index kMostLanePasses = 40;

// Lanes save adding up a vector for each plane, which takes as long as this many dense columns.
constexpr Index kColumnsPerLane = 16;
// On more sparse columns than this, lanes that are half empty crowd the cache.
constexpr Index kLaneColumnsInCache = 4096;

constexpr std::array<std::string_view, 4> kFormWords{"variables", "factored", "whitened", "gram"};
constexpr std::array<std::string_view, 3> kStepWords{"columns", "rows", "iterative"};

template <class Kind>
std::optional<Kind> forced_kind(const Context& context, std::string_view part, const auto& words) {
  const auto found = std::ranges::find(words, context.forced(part));
  return found != words.end() ? std::optional(static_cast<Kind>(found - words.begin()))
                              : std::nullopt;
}

Index all_rows(const PlaneProblem& problem) {
  return std::ssize(problem.near) + std::ssize(problem.far);
}

bool suits_columns(const Design& design) {
  return design.size() <= (design.is_sparse() ? kLargestSparseOrder : kLargestDenseOrder);
}

bool is_wide_and_sparse(const Design& design) {
  return design.is_sparse() && !suits_columns(design);
}

bool allows_gram(const PlaneProblem& problem) {
  return problem.has_quadratic_near_rows() && problem.near_targets.empty();
}

/// Whether the rows' products with one another are worth their time and memory.
bool has_few_rows(const Context& context, const PlaneProblem& problem) {
  const double bytes = 32.0 * all_rows(problem) * all_rows(problem);
  return all_rows(problem) <= kFewRows &&
         (context.surely_fits(bytes) || bytes < context.memory_budget());
}

bool takes_coordinates(const PlaneTask& task) {
  // A free bias that no quadratic near rows hold makes the dual variables add up to 0.
  return task.factor == nullptr && (!task.free_bias || task.has_quadratic_near_rows()) &&
         !task.design->is_deflated() && !task.design->has_factors() &&
         !(task.runs.size() > 1 && task.runs[1].loss.is_rounded());
}

}  // namespace

bool is_wide(const Design& design, const PlaneProblem& problem) {
  return is_wide_and_sparse(design) || design.has_gram() ||
         design.size() > std::max(kQuickToFactor, 2 * all_rows(problem));
}

NearForm plan_form(const Context& context, const Design& design, const PlaneProblem& problem,
                   bool by_sor) {
  if (!problem.has_quadratic_near_rows()) return NearForm::variables;
  const auto forced = forced_kind<NearForm>(context, "near_rows", kFormWords);
  if (forced && (forced != NearForm::gram || allows_gram(problem))) return *forced;
  if (is_wide_and_sparse(design)) {
    return by_sor && allows_gram(problem) && has_few_rows(context, problem) ? NearForm::gram
                                                                            : NearForm::variables;
  }
  // Least squares is one Newton step, which no preparation could shorten.
  const bool is_one_step = problem.loss.is_quadratic();
  if (is_wide(design, problem)) {
    return !is_one_step && allows_gram(problem) ? NearForm::gram : NearForm::variables;
  }
  const bool is_narrow = design.is_sparse() || design.size() <= kNarrow;
  return by_sor || !(is_one_step || is_narrow) ? NearForm::whitened : NearForm::factored;
}

bool plans_gram_after_failure(const Context& context, const Design& design,
                              const PlaneProblem& problem) {
  return context.forced("near_rows").empty() && is_wide(design, problem) && allows_gram(problem) &&
         !problem.loss.is_quadratic() && has_few_rows(context, problem);
}

bool plans_whitening_after_failure(const Context& context, const Design& design,
                                   const PlaneProblem& problem) {
  return context.forced("near_rows").empty() && !is_wide_and_sparse(design) &&
         design.size() <= std::max(kQuickToFactor, 2 * all_rows(problem));
}

Index plan_pivots(const Context& context, const PlaneProblem& problem) {
  if (!problem.loss.has_corners()) return 0;
  const Index rows = std::ssize(problem.far);
  const std::string_view forced = context.forced("solver");
  if (!forced.empty()) return forced == "pivoting" ? rows : 0;
  return std::min(rows, kMostFreeRows);
}

Index plan_passes(const PlaneTask& task) {
  const Design& design = *task.design;
  const std::string_view forced = task.context.forced("solver");
  if (!takes_coordinates(task) || forced == "newton") return 0;
  if (forced == "coordinate descent") return plan_sor_passes(task);
  const double rows = task.size();
  const double row_cost = values_per_row(design.stored()) + kRowUpkeep;
  // Half the time that Newton's method would take, if that is worth starting on.
  const auto share_of = [](double passes, double fewest) {
    return passes / 2 < fewest ? 0 : static_cast<Index>(passes / 2);
  };
  if (is_wide_and_sparse(design)) {
    if (rows > kFewRows) return kPassesOnManyRows;
    if (!task.is_quadratic()) return kPassesOnFewRows;
    return share_of(rows * (rows / kFactorSpeed + kSparsePairCost) / row_cost,
                    kPassesPerDigit * -std::log10(task.tol));
  }
  if (task.is_quadratic()) return 0;
  const double order = std::min<double>(rows, design.size());
  const double first_matrix = design.outer_product_cost() * order / design.size();
  const double factors = order * order * order / kAllFactorsSpeed / (rows * row_cost);
  const bool is_wide = design.size() > std::max<double>(2 * rows, 2 * kNarrow);
  return share_of(first_matrix + factors + (is_wide ? kPassesOfWideSteps : 0), kFewestPasses);
}

Index plan_sor_passes(const PlaneTask& task) {
  if (!takes_coordinates(task)) return 0;
  const double pass = task.size() * (values_per_row(task.design->stored()) + 5 * kRowUpkeep);
  return static_cast<Index>(std::clamp(kMostSorProducts / pass, 1e3, 1e6));
}

std::vector<float> plan_damping(const PlaneTask& task) {
  const Design& design = *task.design;
  const SparseRows* x = as_sparse(design.stored());
  if (x == nullptr || task.context.forced("damping") == "none") return {};
  std::vector<Index> sample;
  const Index stride = std::min(kDampingStride, task.size() / 128 + 1);
  for (Index i = 0; i < task.size(); i += stride) sample.push_back(task.rows[i]);
  const auto mean = [](const auto& values) {
    return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
  };
  // A typical coordinate's second derivative, times the ridge. Common columns make about half of
  // it.
  const double bias_square = std::pow(design.bias_feature(), 2);
  const double unit =
      task.ridge / mean(task.costs) + (mean(design.squared_norms(sample)) - bias_square) / 2;
  // Each value counts for a unit at most, so that a few large ones do not make their column common.
  const auto weight_of = [inverse = 1 / unit](double value) {
    return static_cast<float>(std::min(1.0, value * value * inverse));
  };
  const std::span<const double> centre = design.centre();
  std::vector<float> shares(design.size());
  for (const Index row : sample) {
    for (Index at = x->row_starts[row]; at < x->row_starts[row + 1]; ++at) {
      const Index j = x->columns[at];
      shares[j] += centre.empty() ? weight_of(x->values[at])
                                  : weight_of(x->values[at] - centre[j]) - weight_of(centre[j]);
    }
  }
  const auto count = static_cast<float>(sample.size());
  for (Index j = 0; j < std::ssize(centre); ++j) shares[j] += count * weight_of(centre[j]);
  if (bias_square != 0) shares.back() = count * static_cast<float>(bias_square / unit);
  const float most = kUnitsPerColumn / static_cast<float>(stride);
  for (float& share : shares) share = share > most ? most / share : 1;
  return shares;
}

NewtonStep plan_step(const PlaneTask& task, Index curved_rows) {
  const Design& design = *task.design;
  if (task.factor != nullptr || task.bounds_violation) return NewtonStep::columns;
  if (const auto forced = forced_kind<NewtonStep>(task.context, "newton_step", kStepWords)) {
    return *forced;
  }
  const bool prefers_rows = design.has_gram() || (design.size() > kNarrow &&
                                                  curved_rows < kShareWorthRows * design.size());
  if (suits_columns(design) && !prefers_rows) return NewtonStep::columns;
  const Index most =
      design.is_sparse() && !task.is_quadratic() ? kLargestSparseOrder : kLargestDenseOrder;
  return curved_rows <= most ? NewtonStep::rows : NewtonStep::iterative;
}

bool plans_l1_by_pivots(const Context& context, const Design& design, Index rows) {
  const std::string_view forced = context.forced("solver");
  if (design.has_factors() || !forced.empty())
    return forced != "newton by coordinates" || design.has_factors();
  return design.size() <= (design.is_sparse() ? kLargestSparseOrder : kQuickToFactor) &&
         design.size() <= std::max(kNarrow + 1, 2 * rows);
}

JointPlan plan_joint(const Context& context, const Design& design, Index rows, Index groups) {
  const std::string_view forced = context.forced("solver");
  const double order = groups * design.size();
  const double pass = rows * (values_per_row(design.stored()) + kRowUpkeep) * groups / 4;
  const auto endless = static_cast<Index>(std::clamp(kMostSorProducts / pass, 1e3, 1e6));
  if (forced == "newton") return {true, 0, endless};
  if (forced == "coordinate descent" || (is_wide_and_sparse(design) && order > kLargestJointOrder))
    return {false, 0, endless};
  const bool by_rows = order > kLargestJointOrder;
  const double size = by_rows ? std::min<double>(order, rows) : order;
  const auto passes = static_cast<Index>(size * size * size / kAllFactorsSpeed / pass / 2);
  return {true, std::max(by_rows ? kJointPassesOnManyWeights : 0, kJointWarmingPasses + passes),
          endless};
}

std::optional<NewtonStep> plan_joint_step(const Context& context, Index weights, Index contrasts) {
  const auto forced = forced_kind<NewtonStep>(context, "newton_step", kStepWords);
  const bool by_rows = forced ? forced == NewtonStep::rows
                              : weights > kNarrow && contrasts < kShareWorthRows * weights;
  const double order = by_rows ? contrasts : weights;
  const double bytes = 16 * order * order;
  if (order > kLargestJointOrder && (order > kFewRows || bytes > context.memory_budget()))
    return std::nullopt;
  return by_rows ? NewtonStep::rows : NewtonStep::columns;
}

Index plan_lane_passes(const Context& context, const Design& design, Index planes) {
  const std::string_view forced = context.forced("lanes");
  const bool pays =
      forced.empty() ? planes >= kFewestLanes && !suits_columns(design) : forced == "all";
  return pays && design.is_sparse() && design.centre().empty() ? kMostLanePasses : 0;
}

bool plans_lanes(const RowsView& x, Index rows, Index planes) {
  // The threads share the planes, and a vector holds 8 at most.
  const Index together = std::min<Index>(planes / 2, 8);
  const Index columns = feature_count(x);
  if (as_sparse(x) == nullptr) return columns <= kColumnsPerLane * (together - 1);
  // Laying the weights out for each block must cost less than reading its rows.
  return together > (columns <= kLaneColumnsInCache ? 1 : 4) &&
         rows * values_per_row(x) > 4 * columns;
}

// Rows of text use a column some five times, and narrowing costs about two passes.
bool plans_narrowing(Index values, Index columns) {
  return columns > 4 * kLargestSparseOrder && values < 4 * columns;
}

// Coordinate descent takes no factors, and Newton's method is left alone only on narrow rows.
bool plans_factors(Index features) { return features <= kNarrow; }

double joint_bytes(Index rows, Index features, Index groups) {
  const double order = groups * (features + 1.0);
  const bool has_newton = order <= kLargestJointOrder;
  return 40.0 * rows * (groups + 4) + 16 * order + (has_newton ? 8 * order * order : 0);
}

double plane_bytes(Index rows, Index features, bool is_sparse) {
  const double order =
      std::min({rows, features, is_sparse ? kLargestSparseOrder : kLargestDenseOrder});
  return 200.0 * rows + 100.0 * features + 32 * order * order;
}

}  // namespace twinplane
