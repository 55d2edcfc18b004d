#include "models/svm/plan.hpp"

#include <array>
#include <limits>

#include "compute/message.hpp"
#include "compute/parallel.hpp"
#include "kernels/device_rows.hpp"
#include "models/svm/hard_margin.hpp"
#include "solvers/dual/plan.hpp"

namespace twinplane {
namespace svm {
namespace {

// Beyond these a matrix of features × features costs more than SMO does.
constexpr Index kMostNewtonFeatures = 1000;
constexpr Index kMostActiveSetFeatures = 256;
// Fewer rows are quick enough in double.
constexpr Index kFewestFloatRows = 500;
// Weights predict faster than support vectors, so they may take this many times the rows' bytes,
constexpr double kWeightsAllowance = 4;
// and always this many.
constexpr double kSmallWeightsBytes = 1e6;
// Products of rows lose a column that is this far from 0, such as a time. Weights do not.
constexpr double kFarCentre = 1e3;
// The cycles of a kernel value from which keeping it pays. A path asks for the same rows many times
// over, and a single fit for few.
constexpr double kDearOnPath = 1.2;
constexpr double kDearInFit = 4;
// Only rows that become support vectors are asked for, so a part of the matrix is room enough.
constexpr double kShareAskedFor = 0.3;
// A solve computes at least about this share of it.
constexpr double kShareComputed = 0.1;
// So small a problem needs nearly all its values, and its groups would leave most SIMD lanes empty.
constexpr Index kTinyBatchRows = 48;
// Several batches each get this share of the cache, whatever the threads.
constexpr double kOwnShare = 0.25;
// In squared rows: less work starts no thread, and a smaller batch is not split among threads.
constexpr double kLeastThreadedWork = 1e5;
constexpr double kLeastSplitWork = 1e7;
// The shares of the memory budget that the cache, and the solutions of a path, may take.
constexpr double kCacheShare = 0.25;
constexpr double kSolutionsShare = 0.25;
// The solver's arrays for a variable, with the parts that it copies.
constexpr double kBytesPerVariable = 250;
// A solution's report and vectors, and for each row: its β, its coefficient and the packed copy.
constexpr double kBytesPerSolution = 400;
constexpr double kBytesPerCoefficient = 30;
// No problem that SMO can solve has been seen to need more steps.
constexpr Index kLeastIterationLimit = 20'000'000;
constexpr Index kIterationsPerVariable = 1000;
// In steps × rows. So little takes less time than a job needs to start, and settles an example that
// is checked by hand to more digits than `tol` asks for.
constexpr Index kSpareWork = 5000;

constexpr std::array kSolverWords{"smo", "newton", "active set"};
constexpr std::array kCacheWords{"local", "shared", "whole", "serial"};

// The choice, unless the caller forces one word or the other.
bool unless_forced(const Context& context, std::string_view part, std::string_view yes,
                   bool choice) {
  return context.forced(part).empty() ? choice : context.forced(part) == yes;
}

double square(Index count) { return static_cast<double>(count) * count; }

double cache_option(const Settings& settings) {
  return 1e6 * (settings.has("cache_size") ? settings : Settings("svm")).number("cache_size");
}

double stored_bytes(const TrainingSet& set) {
  const double values = static_cast<double>(set.rows()) * set.x.cols();
  return set.is_sparse() ? 12 * values * set.summary().density : 8 * values;
}

double step_bytes(const TrainingSet& set, Index planes) {
  // A row is in each plane, or in those of its pairs.
  const double planes_of_row = std::min<double>(planes, 2.0 * planes / set.classes.count());
  return planes * kBytesPerSolution + kBytesPerCoefficient * planes_of_row * set.rows();
}

std::vector<Batch> list_batches(const DualJob& job) {
  std::vector<Batch> batches;
  for (Index p = 0; p < std::ssize(job.planes); ++p) {
    const DualPlane& plane = job.planes[p];
    const bool is_pair =
        !plane.groups.empty() && std::ssize(plane.groups) < job.set.classes.count();
    if (p == 0 || (plane.start_from_previous == 0 &&
                   !(is_pair && plane.groups == job.planes[p - 1].groups))) {
      batches.push_back({p, 0, plane.groups.empty() ? job.set.rows() : 0});
      for (const int k : plane.groups) batches.back().rows += std::ssize(job.set.class_rows[k]);
    }
    ++batches.back().count;
  }
  std::ranges::stable_sort(batches, std::greater{}, &Batch::rows);
  return batches;
}

Solver choose_solver(const Context& context, const DualProblem& problem, Index rows,
                     Index features) {
  if (is_hard_margin(problem)) {
    return unless_forced(context, "solver", "active set", features <= kMostActiveSetFeatures)
               ? Solver::active_set
               : Solver::smo;
  }
  const bool can = problem.sum == 0 && !problem.side_sum &&
                   std::ranges::all_of(problem.terms, [&](const DualTerm& term) {
                     return term.loss.has_corners() && term.loss == problem.terms[0].loss;
                   });
  // A Newton step costs the square of the features, and SMO's time grows faster with the rows.
  const bool pays =
      features <= kMostNewtonFeatures && rows >= features * std::max<Index>(4, features / 16);
  return can && unless_forced(context, "solver", "newton", pays) ? Solver::newton : Solver::smo;
}

void plan_kernel_values(Context& context, const DualJob& job, const DualProblem& problem,
                        Plan& plan) {
  const TrainingSet& set = job.set;
  const Rows sample = set.x.gather(context, FeatureLayout::sample_of(set.rows()), plan.is_sparse);
  // Where Σ β = 0, moving the origin under the linear kernel changes only the bias.
  plan.layout.emplace(plan.kernel, sample, plan.keeps_weights && problem.sum == 0);
  if (plan.keeps_weights) {
    const double bytes = 8.0 * set.x.cols() * std::ssize(job.planes);
    const bool is_far = std::ranges::any_of(
        plan.layout->centres, [](double centre) { return std::abs(centre) > kFarCentre; });
    plan.keeps_weights = unless_forced(
        context, "planes", "weights",
        is_far || bytes <= std::max(kSmallWeightsBytes, kWeightsAllowance * stored_bytes(set)));
    if (!plan.keeps_weights) plan.layout.emplace(plan.kernel, sample);
  }
  // Copies save passes, which a whole problem does not make.
  plan.seeks_copies =
      unless_forced(context, "copies", "merged", !smo::is_whole(plan.batches[0].rows));
  plan.is_on_gpu = runs_on_device(context, *plan.layout, kShareComputed * square(set.rows()));
  plan.tries_float = (plan.kernel.row().is_linear() || plan.kernel.row().decays()) &&
                     unless_forced(context, "precision", "single", set.rows() >= kFewestFloatRows);
}

void plan_cache(const Context& context, const DualJob& job, Plan& plan) {
  const TrainingSet& set = job.set;
  const Index largest = plan.batches[0].rows;
  const double value_bytes = plan.tries_float ? sizeof(float) : sizeof(double);
  double bytes = std::min(cache_option(job.settings), 16 * sizeof(double) * square(set.rows()));
  if (!context.surely_fits(std::min(bytes, sizeof(double) * square(set.rows()))))
    bytes = std::min(bytes, kCacheShare * context.memory_budget());
  // Cached rows are computed against a second copy of the rows, which counts as part of the cache.
  if (plan.layout) bytes -= std::min(bytes / 2, value_bytes * set.rows() * plan.layout->panel);

  double within_groups = square(set.rows());
  if (largest < set.rows()) {
    within_groups = 0;
    for (const auto& rows : set.class_rows)
      within_groups += std::ssize(rows) * padded<float>(std::ssize(rows));
  }
  const double cycles = plan.layout ? plan.layout->cost * value_bytes / 128 : kDearInFit;
  const bool pays = !plan.is_on_gpu && cycles > (job.steps > 1 ? kDearOnPath : kDearInFit) &&
                    kShareAskedFor * square(largest) * value_bytes < bytes;
  const bool is_alone = plan.batches.size() == 1;
  const bool is_tiny = largest <= kTinyBatchRows && sizeof(double) * square(set.rows()) < bytes;
  const bool fits = within_groups * value_bytes < (1 - 2 * kOwnShare) * bytes;
  plan.own_bytes = is_alone ? bytes : kOwnShare * bytes;
  if (plan.layout && unless_forced(context, "cache", "whole", pays && !is_alone && is_tiny)) {
    plan.cache = Cache::whole;
    plan.tries_float = plan.seeks_copies = false;
  } else if (unless_forced(context, "cache", "local", !pays)) {
    plan.cache = Cache::local;
  } else if (unless_forced(context, "cache", "shared", !is_alone && fits)) {
    plan.cache = Cache::shared;
    // It must never fill. Pages that are not used cost nothing.
    plan.shared_bytes = 2 * sizeof(double) * (within_groups + 16.0 * set.rows());
  } else {
    plan.cache = Cache::serial;
    plan.shared_bytes = bytes - plan.own_bytes;
  }
}

// Batches run side by side. One that would leave threads idle gets them all.
void plan_threads(const Context& context, Plan& plan) {
  double left = 0;
  for (const Batch& batch : plan.batches) left += square(batch.rows);
  for (const Batch& batch : plan.batches) {
    const double work = square(batch.rows);
    if (plan.cache != Cache::serial &&
        work <= std::max(kLeastSplitWork, 0.6 * left / context.threads()))
      break;
    ++plan.lone_batches;
    left -= work;
  }
  const Index rows = plan.batches[0].rows;
  const double each =
      kBytesPerVariable * rows + std::min(plan.own_bytes + smo::kStepRowBytes, 8 * square(rows));
  plan.most_workers = left < kLeastThreadedWork || plan.batches.size() == 1
                          ? 1
                          : workers_that_fit(context, 2 * each);
}

}  // namespace

Plan make_plan(Context& context, const DualJob& job) {
  const TrainingSet& set = job.set;
  Plan plan{.kernel = resolve_kernel(job.settings, set.summary()),
            .is_sparse = unless_forced(context, "storage", "sparse", set.is_sparse()),
            .batches = list_batches(job)};
  const DualProblem problem = job.problem(plan.batches[0].first, 0);
  plan.keeps_weights = plan.kernel.row().is_linear();
  if (plan.keeps_weights)
    plan.solver = choose_solver(context, problem, plan.batches[0].rows, set.x.cols());
  if (plan.solver == Solver::smo) {
    if (!plan.kernel.row().is_precomputed()) plan_kernel_values(context, job, problem, plan);
    plan_cache(context, job, plan);
  }
  plan_threads(context, plan);

  const Index planes = std::ssize(job.planes);
  const double weights = plan.keeps_weights ? 8.0 * set.x.cols() * planes : 0;
  context.require_memory(weights, "the planes' weights",
                         message("{} has fewer planes", option("multiclass", "ova")));
  const double step = step_bytes(set, planes) + 3 * weights;
  plan.steps_at_once = job.steps;
  if (!context.surely_fits(step * job.steps / kSolutionsShare)) {
    plan.steps_at_once = static_cast<Index>(
        std::clamp<double>(kSolutionsShare * context.memory_budget() / step, 1, job.steps));
  }
  plan.bytes = dual_job_bytes(set, job.settings, planes, plan.steps_at_once) + weights;
  return plan;
}

Options Plan::describe() const {
  Options parts{{"solver", kSolverWords.at(static_cast<int>(solver))},
                {"storage", is_sparse ? "sparse" : "dense"},
                {"planes", keeps_weights ? "weights" : "support"},
                {"precision", !tries_float     ? "double"
                              : ends_in_double ? "single, then double"
                                               : "single"},
                {"device", is_on_gpu ? "cuda" : "cpu"},
                {"bytes", std::round(bytes)}};
  if (solver != Solver::smo) return parts;
  parts.emplace_back("cache", kCacheWords.at(static_cast<int>(cache)));
  parts.emplace_back("copies", seeks_copies ? "merged" : "apart");
  return parts;
}

bool float_resolves(const Kernel& kernel, double largest_magnitude) {
  constexpr double kEpsilon = std::numeric_limits<float>::epsilon();
  // A kernel that decays needs two digits left. The linear one needs its squares in range.
  if (kernel.row().decays()) return largest_magnitude < 1e-2 / kEpsilon;
  return largest_magnitude > kEpsilon && largest_magnitude < 1 / kEpsilon;
}

SmoOptions solver_options(const DualJob& job, Index variables) {
  const Settings& settings = job.settings;
  const auto max_iter = static_cast<Index>(settings.number("max_iter"));
  return {.tol = job.tol ? *job.tol : settings.number("tol"),
          .max_iterations =
              max_iter >= 0 ? max_iter
                            : std::max(kLeastIterationLimit, kIterationsPerVariable * variables),
          .shrinking = !settings.has("shrinking") || settings.flag("shrinking"),
          .spare_steps = kSpareWork / (job.set.rows() * job.steps * std::ssize(job.planes))};
}

}  // namespace svm

double dual_job_bytes(const TrainingSet& set, const Settings& settings, Index planes, Index steps) {
  return 2 * svm::stored_bytes(set) + svm::kBytesPerVariable * set.rows() +
         std::min(svm::cache_option(settings), sizeof(double) * svm::square(set.rows())) +
         steps * svm::step_bytes(set, planes);
}

}  // namespace twinplane
