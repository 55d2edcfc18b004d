#include <limits>
#include <utility>

#include "models/svm/hard_margin.hpp"
#include "models/svm/kernel_space.hpp"
#include "models/svm/solvers.hpp"
#include "solvers/dual/working_set.hpp"

namespace twinplane::svm {
namespace {

constexpr double kFloatEpsilon = std::numeric_limits<float>::epsilon();

double largest_limit(const Dual& dual) {
  double largest = 0;
  for (Index i = 0; i < dual.size(); ++i) {
    const double limit = std::max(dual.upper[i], -dual.lower[i]);
    if (std::isfinite(limit)) largest = std::max(largest, limit);
  }
  return largest;
}

// What the β of `last` are best multiplied by, as a start for `next`. Variables at their limits
// mostly stay there, so they grow with the limits. A point with few of them is nearer as it is.
double growth_between(const Dual& last, const Dual& next) {
  double ratio = INFINITY;
  double loss = 0;
  for (Index i = 0; i < last.size(); ++i) {
    const double width = last.upper[i] - last.lower[i];
    if (std::isfinite(width)) ratio = std::min(ratio, (next.upper[i] - next.lower[i]) / width);
    loss += last.betas[i] * last.rising(i);
  }
  if (std::isinf(ratio)) return 1;
  const bool follows = ratio < 1 || next.sum != 0 ||
                       (loss > kLeastLossToFollow * last.squared_norm() && ratio < kLargestGrowth);
  return follows ? ratio : 1;
}

// Solves the planes of a batch, each step from the last.
class SmoPaths {
 public:
  SmoPaths(const DualJob& job, const Plan& plan, KernelSpace& space, const Batch& batch)
      : job_(job),
        plan_(plan),
        space_(space),
        batch_(batch),
        memory_(space.lend_memory()),
        last_(batch.count),
        is_in_float_(plan.tries_float) {}

  Solution solve(Index plane, const DualProblem& problem, const SolveProgress& progress) {
    solution_ = {.report = {.problem = job_.planes[plane].name, .solver = "smo"}};
    start(plane, problem);
    options_.progress = progress;
    if (is_in_float_ && !solve_in_float(problem)) leave_float();
    if (!is_in_float_) run_smo<double>(options_.tol);
    finish(problem);
    last_[plane - batch_.first] = std::move(dual_);
    return std::move(solution_);
  }

 private:
  void start(Index plane, const DualProblem& problem) {
    dual_ = make_dual(problem);
    options_ = solver_options(job_, dual_.size());
    options_.exact_bytes = plan_.own_bytes;
    options_.hard_margin = is_hard_margin(problem);
    const double typical = space_.typical_value(dual_.rows);
    if (options_.hard_margin) {
      limit_for_hard_margin(dual_, kKernelResolution * std::sqrt(typical));
      is_in_float_ = false;
      return;
    }
    // Float serves up to some cost, and its answer there is a start for a larger one.
    float_error_ = kFloatEpsilon * typical * largest_limit(dual_);
    is_scaled_down_ = is_in_float_ && float_error_ > options_.tol;
    if (is_scaled_down_)
      dual_ = make_dual(problem, options_.tol / std::exchange(float_error_, options_.tol));

    const Index slot = plane - batch_.first;
    if (const double factor = job_.planes[plane].start_from_previous; factor != 0) {
      dual_.start_from(last_[slot - 1], factor);
    } else if (last_[slot].size() > 0) {
      dual_.start_from(last_[slot], growth_between(last_[slot], dual_));
    }
  }

  template <class T>
  void run_smo(double tol) {
    SmoOptions options = options_;
    options.tol = tol;
    SolveReport& report = solution_.report;
    if (std::is_same_v<T, float>)
      options.max_iterations = std::min(options.max_iterations, kMostFloatSteps * dual_.size());
    auto& batch_gram = std::get<BatchGram<T>>(grams_);
    if (!batch_gram.gram) batch_gram = space_.gram_of<T>(batch_, memory_->cache);
    std::vector<Index> rows = batch_gram.place_of ? dual_.rows : std::vector<Index>();
    std::ranges::transform(rows, dual_.rows.begin(), std::cref(batch_gram.place_of));
    const bool repeated_rows = dual_.repeats_rows;
    dual_.repeats_rows = repeated_rows || batch_gram.merges_copies;
    solve_by_smo(*batch_gram.gram, memory_->scratch, options, dual_, report);
    if (report.stop == Stop::iteration_limit && report.iterations < options_.max_iterations)
      report.stop = Stop::stalled;
    if (!rows.empty()) dual_.rows = std::move(rows);
    dual_.repeats_rows = repeated_rows;
  }

  // About how wrong rounding to T makes a residual, when the variables go from `start` to now.
  template <class T>
  double rounding_error(std::span<const double> start = {}) const {
    double sum = 0;
    for (Index i = 0; i < dual_.size(); ++i) {
      const double term =
          (dual_.betas[i] - (start.empty() ? 0 : start[i])) * space_.magnitude(dual_.rows[i]);
      sum += term * term;
    }
    return std::numeric_limits<T>::epsilon() / 2 * std::sqrt(sum);
  }

  void set_values(Indices variables, std::span<const double> values) {
    for (std::size_t k = 0; k < variables.size(); ++k)
      dual_.residuals[variables[k]] = dual_.residual_at(variables[k], values[k]);
  }

  // Computes all residuals as the model will: in double, and from w if it keeps that.
  void measure_afresh() {
    const Expansion expansion = dual_.expansion();
    if (plan_.keeps_weights)
      solution_.weights = space_.weights_of(expansion, dual_.has_sides ? 0 : dual_.sum);
    set_values(index_range(0, dual_.size()), plan_.keeps_weights
                                                 ? space_.products(dual_.rows, solution_.weights)
                                                 : space_.exact_sums(expansion, dual_.rows));
  }

  // Recomputes in double the residuals that are within `slack` of violating.
  void correct_near_margin(double slack) {
    if (plan_.keeps_weights) return measure_afresh();
    const std::vector<Index> variables =
        smo::find_candidates(dual_, dual_.align_sides(), slack).all();
    set_values(variables, space_.exact_sums(dual_.expansion(), pick(dual_.rows, variables)));
  }

  // Where rounding may matter, the residuals near the margin are corrected and the solve goes on
  // from them. Its further steps are small, so they add little error.
  bool converge_in_float() {
    const double tol = options_.tol;
    double goal =
        std::sqrt(dual_.size()) * float_error_ > tol / 2 ? kGoalBeforeCorrection * tol : tol;
    std::vector<double> corrected_at;
    for (int attempt = 0; attempt < kMostCorrections; ++attempt, goal = tol) {
      run_smo<float>(goal);
      if (solution_.report.stopped_short()) return solution_.report.stop != Stop::stalled;
      const double error = rounding_error<float>(corrected_at);
      if (error > kNegligibleError * tol) {
        correct_near_margin(kCorrectedErrors * (goal + error));
        corrected_at = dual_.betas;
      } else if (goal == tol) {
        return true;
      }
    }
    return false;
  }

  // The answer at a lower cost holds if no variable is at its limit, as with classes far apart.
  bool solve_in_float(const DualProblem& problem) {
    const bool is_solved = converge_in_float();
    if (!is_scaled_down_) return is_solved;
    const bool holds = is_solved && dual_.sum == 0 && !dual_.has_variable_at_limit();
    const Dual smaller = std::exchange(dual_, make_dual(problem));
    dual_.start_from(smaller, holds ? 1 : growth_between(smaller, dual_));
    return holds;
  }

  void leave_float() {
    is_in_float_ = false;
    std::get<BatchGram<float>>(grams_) = {};
    measure_afresh();
  }

  // Weights, huge variables and huge kernel values leave the model's values off from the solver's.
  // Then the solve goes on from the model's.
  void reconcile() {
    const SolveReport& report = solution_.report;
    const bool may_differ =
        options_.hard_margin || (!is_in_float_ && report.stop != Stop::time_limit &&
                                 !(rounding_error<double>() < kNegligibleError * options_.tol));
    if (!plan_.keeps_weights && !may_differ) return;
    measure_afresh();
    for (int attempt = 0; attempt < kMostCorrections && !report.stopped_short() &&
                          dual_.align_sides().violation() > options_.tol;
         ++attempt) {
      is_in_float_ ? run_smo<float>(options_.tol / 2) : run_smo<double>(options_.tol / 2);
      measure_afresh();
    }
  }

  void finish(const DualProblem& problem) {
    reconcile();
    dual_.align_sides();
    SolveReport& report = solution_.report;
    double& bias = solution_.bias = dual_.bias();
    if (options_.hard_margin) {
      require_separated(dual_, bias, dual_.squared_norm(), options_.tol, report);
    } else if (!certify(problem, dual_, bias)
                    .sign_off(report, Criterion::violation, options_.tol) &&
               dual_.sum == 0) {
      bias = retreat_to_constant(problem, dual_, bias);
      if (plan_.keeps_weights) measure_afresh();
      certify(problem, dual_, bias).sign_off(report, Criterion::violation, options_.tol);
    }
    solution_.expansion = dual_.expansion();
    solution_.squared_norm = dual_.squared_norm();
    solution_.margin = dual_.margin;
    solution_.single_precision = is_in_float_ && plan_.kernel.row().decays() &&
                                 (rounding_error<float>() <= kNegligibleError * options_.tol ||
                                  space_.float_error(solution_.expansion) <= options_.tol);
  }

  const DualJob& job_;
  const Plan& plan_;
  KernelSpace& space_;
  const Batch& batch_;
  std::shared_ptr<BatchMemory> memory_;
  std::tuple<BatchGram<float>, BatchGram<double>> grams_;
  std::vector<Dual> last_;  // Of each plane.
  bool is_in_float_;

  // Of the problem at hand.
  Dual dual_;
  SmoOptions options_;
  Solution solution_;
  double float_error_ = 0;  // Of one variable's share of a residual.
  bool is_scaled_down_ = false;
};

}  // namespace

JobSolver make_smo_solver(Context& context, const DualJob& job, Plan& plan) {
  return [&, space = std::make_shared<KernelSpace>(context, job, plan)](const Batch& batch) {
    return [paths = std::make_shared<SmoPaths>(job, plan, *space, batch)](
               Index plane, const DualProblem& problem, const SolveProgress& progress) {
      return paths->solve(plane, problem, progress);
    };
  };
}

}  // namespace twinplane::svm
