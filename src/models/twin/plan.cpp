#include "models/twin/plan.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "compute/message.hpp"
#include "models/svm/dual_job.hpp"
#include "models/twin/job.hpp"
#include "solvers/plane/plan.hpp"
#include "twinplane/method_table.hpp"

namespace twinplane {
namespace {

// Up to here one factorisation takes some 40 ms, and a whole grid of C and theta a few dozen.
constexpr Index kMostSquaredRows = 2000;
// Up to here a tube is taken unseen: even two noisy classes take it under half a minute.
constexpr Index kMostTubeRows = 200'000;
// Work is counted in the operations of a matrix product. This is a minute and a half on two cores.
constexpr double kMostTubeOperations = 9e12;
// What SMO takes for each pair of noisy rows.
constexpr double kOperationsPerPair = 70;
// The same for each value of a row and a support vector; an exponential is worth some more values.
constexpr double kOperationsPerValue = 3;
constexpr double kValuesPerKernel = 16;
// Fits of a tenth of a second, to so many rows and to a quarter of them, show how the share of
// support vectors falls with the rows. It falls no faster than this power, even without noise.
constexpr Index kProbedRows = 16'000;
constexpr double kSteepestFall = 1.0 / 3;

// A dense problem of this order takes about a second, and 130 MB a matrix.
constexpr Index kMostExactRows = 4096;
// With squared near rows SMO has them all as support vectors. It still beats iterating over
// landmarks up to about 25,000 rows of 8 features.
constexpr double kMostDenseDual = 5e10;
// A million rows are summed over this many in under a minute.
constexpr Index kAutomaticLandmarks = 2048;
// Many classes get this many each, until that is as dear as the largest exact problem.
constexpr Index kLandmarksPerClass = 32;
// Fewer are no longer a kernel model, so an error is better than a further cut.
constexpr Index kFewestLandmarks = 64;

// The moments of this many features factor in milliseconds, however few or sparse the rows are.
constexpr Index kMostNarrowFeatures = 1024;
// Up to this many they still beat iteration, if the rows outnumber them and are not very sparse.
constexpr Index kMostMomentFeatures = 4096;
constexpr double kLeastMomentDensity = 0.05;

// Pairs of classes share too few words to learn from, so TF-IDF is up to ten points more accurate
// with a plane a class. Denser rows gain nothing or lose, and longer ones take ten times the time.
constexpr double kDensestText = 0.01;
constexpr double kLongestText = 1.01;

// Fifty passes over this many sparse values take a few milliseconds.
constexpr double kFewValues = 40'000;

// A quarter of a second on two cores.
constexpr double kStandInOperations = 2e10;

constexpr std::array kSolverNames{"moments", "kernel", "dual", "rows"};

const char* name_of(TwinSolver solver) { return kSolverNames.at(static_cast<std::size_t>(solver)); }

double operations_per_kernel(const TrainingSet& set) {
  const double values = set.x.cols() * (set.is_sparse() ? set.summary().density : 1);
  return kOperationsPerValue * (values + kValuesPerKernel);
}

/// The operations of least squares over shared landmarks.
double landmark_operations(const TwinLayout& layout, double rows, double landmarks) {
  return landmarks * landmarks * (rows + layout.planes * landmarks / 6);
}

bool prefers_tube(const Settings& settings, std::vector<Index> sizes,
                  const std::function<double()>& probe) {
  std::erase(sizes, 0);
  const Index rows = std::reduce(sizes.begin(), sizes.end());
  if (!may_choose_tube(settings) || rows <= kMostSquaredRows) return false;
  // Landmarks would not make a tube's problem a sum over rows.
  if (rows <= kMostTubeRows || settings.word("landmarks") == "all" ||
      !is_least_squares(with_automatic_losses(settings, false))) {
    return true;
  }
  // Among very many classes the pairs stay small, while their factorisations grow in number.
  const TwinLayout layout = make_layout(settings, static_cast<int>(sizes.size()));
  double pairs = 0;
  for (const TwinProblem& problem : layout.problems)
    pairs += std::pow(problem.rows(sizes), 2) * std::ssize(problem.planes) / 2;
  const double by_landmarks = landmark_operations(layout, rows, landmark_count(settings, sizes));
  // Rows that are easy to tell apart lose the most to landmarks, and cost the tube the least.
  return kOperationsPerPair * pairs < by_landmarks ||
         (probe && probe() * pairs < std::max(by_landmarks, kMostTubeOperations));
}

bool looks_like_normalised_text(Context& context, const TrainingSet& set) {
  constexpr Index kBlock = 1024;
  if (set.summary().density * set.x.cols() >= kDensestText * set.x.source().cols()) return false;
  for (Index first = 0; first < set.rows(); first += kBlock) {
    const SparseMatrix rows =
        set.x.sparse(context, index_range(first, std::min(set.rows(), first + kBlock)));
    for (Index i = 0; i < rows.rows(); ++i) {
      const std::span row(rows.values.data() + rows.row_starts[i],
                          rows.values.data() + rows.row_starts[i + 1]);
      if (linalg::dot(row, row) > kLongestText * kLongestText) return false;
    }
  }
  return true;
}

/// Whether the moments of the features are quicker than iterating over the rows.
bool are_narrow(const TrainingSet& set) {
  const Index features = set.x.cols();
  return features <= kMostNarrowFeatures ||
         (features <= kMostMomentFeatures && set.rows() >= features &&
          set.summary().density >= kLeastMomentDensity);
}

bool has_dual_problem(const TwinSetup& setup) {
  const Settings& settings = setup.settings;
  const bool by_sor = settings.word("solver") == "sor" && setup.losses.far.has_corners();
  return has_kernel_ridge(settings) && !setup.losses.far.is_rounded() && !by_sor &&
         std::ranges::min(read_class_options(settings, setup.set.classes).thetas) > 0;
}

bool applies(TwinSolver solver, const TwinSetup& setup, const TwinPlan& plan) {
  switch (solver) {
    case TwinSolver::moments:
      return setup.losses.are_quadratic() && setup.are_rows_alike();
    case TwinSolver::kernel:
      return setup.losses.are_quadratic() && has_kernel_ridge(setup.settings) &&
             plan.basis == TwinBasis::own_rows &&
             (setup.are_rows_alike() || plan.rows <= kMostExactRows);
    case TwinSolver::dual:
      return plan.basis != TwinBasis::landmarks && has_dual_problem(setup);
    case TwinSolver::rows:
      break;
  }
  return true;
}

TwinPlan choose_basis(const TwinSetup& setup) {
  Index rows = 0;
  for (const TwinProblem& problem : setup.layout.problems)
    rows = std::max(rows, problem.rows(setup.sizes));
  if (kernel_row(setup.settings).is_linear())
    return {TwinBasis::features, rows, setup.set.x.cols()};
  // A tube leaves most rows out of the planes, so its exact problem is the quicker at any size.
  const bool suits_smo = !setup.losses.near.is_quadratic() ||
                         (!applies(TwinSolver::moments, setup, {}) &&
                          std::pow(rows, 2) * operations_per_kernel(setup.set) <= kMostDenseDual);
  const bool stays_exact = rows <= kMostExactRows || (suits_smo && has_dual_problem(setup));
  const std::string_view asked = setup.settings.word("landmarks");
  if (asked == "all" || (asked == "auto" && stays_exact)) return {TwinBasis::own_rows, rows, rows};
  return {TwinBasis::landmarks, rows, landmark_count(setup.settings, setup.sizes)};
}

TwinSolver choose_solver(const TwinSetup& setup, const TwinPlan& plan, std::string_view forced) {
  using enum TwinSolver;
  const auto can = [&](TwinSolver solver) { return applies(solver, setup, plan); };
  for (const TwinSolver solver : {moments, kernel, dual, rows}) {
    if (forced == name_of(solver) && can(solver)) return solver;
  }
  if (plan.basis != TwinBasis::features)
    return can(kernel) ? kernel : can(moments) ? moments : can(dual) ? dual : rows;
  return can(moments) && are_narrow(setup.set) ? moments : rows;
}

double bytes_of(const TwinSetup& setup, const TwinPlan& plan, bool is_sweep) {
  const double size = plan.size;
  const double square = 8 * size * size;
  const bool is_linear = plan.basis == TwinBasis::features;
  double shared =
      (is_linear ? 16 : 32) * size * setup.layout.planes * directions_of(setup.settings);
  if (plan.basis == TwinBasis::landmarks && has_kernel_ridge(setup.settings)) shared += square;
  switch (plan.solver) {
    case TwinSolver::moments:
      if (plan.basis == TwinBasis::own_rows) return shared + 4 * square;
      for (const Index rows : setup.sizes)
        shared += keeps_rows(setup.layout.classes, rows, plan.size) ? 8 * size * rows : square;
      [[fallthrough]];
    case TwinSolver::kernel:
      return shared + (is_sweep ? 4 : 2) * square;
    case TwinSolver::dual:
      // Its cache shrinks to what the budget leaves.
      return dual_job_bytes(setup.set, setup.settings, setup.layout.planes, 1);
    case TwinSolver::rows:
      break;
  }
  return shared + (is_linear ? plan.rows * (200 + 8 * size * setup.set.summary().density)
                             : plan.rows * (200 + 16 * size) + 3 * square);
}

/// Of a tube twin on every `step`th row of each class. Infinite if SMO does not solve it.
double support_share(Context& context, const TrainingSet& set, const Settings& settings,
                     Index step) {
  TrainingSet sample{set.preprocessing, set.x, {}, {}, set.classes, {}};
  std::vector<Index> sources;
  for (const std::vector<Index>& rows : set.class_rows) {
    std::vector<Index>& taken = sample.class_rows.emplace_back();
    for (Index at = 0; at < std::ssize(rows); at += step) {
      taken.push_back(std::ssize(sources));
      sources.push_back(set.x.source_rows()[rows[at]]);
      sample.labels.push_back(set.labels[rows[at]]);
      sample.sample_weights.push_back(set.sample_weights[rows[at]]);
    }
  }
  sample.x = ScaledRows(set.x.source(), std::move(sources), set.x.preprocessor());
  const TwinSetup setup(sample, with_automatic_losses(settings, true));
  if (plan_twin(nullptr, setup, false).solver != TwinSolver::dual) return INFINITY;
  const Fit fit = fit_twin_duals(context, setup);
  if (!fit.report.shortfall().empty()) return INFINITY;
  double support = 0;
  double rows = 0;
  for (const PlaneDuals& plane : fit.support.planes) support += std::ssize(plane.support);
  for (const TwinProblem& problem : setup.layout.problems)
    rows += problem.rows(setup.sizes) * std::ssize(problem.planes);
  return support / rows;
}

double forced_price(const Context& context, double price) {
  const std::string_view forced = context.forced("factorisation");
  return forced.empty() ? price : forced == "band" ? 0 : INFINITY;
}

}  // namespace

Settings settle(const Settings& settings, std::span<const Index> class_sizes,
                const std::function<double()>& probe) {
  if (!settings.has("near_loss")) return settings;
  Settings settled = with_automatic_losses(
      settings, prefers_tube(settings, {class_sizes.begin(), class_sizes.end()}, probe));
  if (!has_kernel_ridge(settled) && !losses_of(settled).near.is_quadratic()) {
    throw OptionError(message("{} needs {}",
                              option("near_loss", settled.get("near_loss").to_string()),
                              option("ridge", "kernel")));
  }
  return settled;
}

Settings settle(Context& context, const TrainingSet& set, const Settings& settings) {
  Settings settled =
      settle(settings, set.class_sizes(), [&] { return probe_tube(context, set, settings); });
  if (settled.word("multiclass") != "auto" || set.classes.count() <= 2) return settled;
  const bool is_text = kernel_row(settled).is_linear() && is_least_squares(settled) &&
                       looks_like_normalised_text(context, set);
  settled.set_default("multiclass", is_text ? "avo" : "ovo");
  return settled;
}

double probe_tube(Context& context, const TrainingSet& set, const Settings& settings) {
  if (has_far_values(set, settings)) return 0;  // Landmarks could not sum such rows either.
  const Index step = set.rows() / kProbedRows + 1;
  const double coarse = support_share(context, set, settings, 4 * step);
  const double fine = support_share(context, set, settings, step);
  if (!std::isfinite(coarse + fine) || fine == 0) return INFINITY;
  const double fall = std::clamp(std::log2(coarse / fine) / 2, 0.0, kSteepestFall);
  return operations_per_kernel(set) * fine * std::pow(step, -fall);
}

Index landmark_count(const Settings& settings, std::span<const Index> class_sizes) {
  const auto* count = settings.get("landmarks").as<double>();
  const Index present = std::ssize(class_sizes) - std::ranges::count(class_sizes, 0);
  const Index automatic =
      std::clamp(kLandmarksPerClass * present, kAutomaticLandmarks, kMostExactRows);
  return std::min(std::reduce(class_sizes.begin(), class_sizes.end()),
                  count != nullptr ? static_cast<Index>(*count) : automatic);
}

void TwinPlan::describe(const TrainingSet& set, Report& report) const {
  if (basis != TwinBasis::features)
    report.choices.emplace_back("landmarks", basis == TwinBasis::own_rows ? Value("all") : size);
  if (landmarks_were_cut) {
    report.notes.push_back(
        fmt::format("the automatic landmarks were cut to {} to fit the memory budget", size));
  }
  if (solver == TwinSolver::dual) return;
  const bool is_sparse =
      set.is_sparse() && (basis != TwinBasis::features || solver == TwinSolver::rows);
  report.plan = {{"solver", name_of(solver)},
                 {"storage", is_sparse ? "sparse" : "dense"},
                 {"precision", "double"},
                 {"bytes", std::round(bytes)}};
}

TwinPlan plan_twin(const Context* context, const TwinSetup& setup, bool is_sweep) {
  TwinPlan plan = choose_basis(setup);
  plan.solver = choose_solver(setup, plan, context != nullptr ? context->forced("solver") : "");
  const auto fits = [&] {
    plan.bytes = bytes_of(setup, plan, is_sweep);
    return context == nullptr || context->surely_fits(plan.bytes) ||
           plan.bytes <= context->memory_budget();
  };
  if (fits()) return plan;
  if (plan.solver == TwinSolver::kernel && applies(TwinSolver::dual, setup, plan))
    plan.solver = TwinSolver::dual;
  while (!fits() && plan.basis == TwinBasis::landmarks && plan.size > kFewestLandmarks &&
         setup.settings.word("landmarks") == "auto") {
    plan.size = std::max(kFewestLandmarks, plan.size * 7 / 8);
    plan.landmarks_were_cut = true;
  }
  if (plan.solver == TwinSolver::dual) return plan;
  const bool is_linear = plan.basis == TwinBasis::features;
  context->require_memory(
      plan.bytes,
      fmt::format("a fit of {} planes over {} {}", setup.layout.planes, plan.size,
                  is_linear                           ? "features"
                  : plan.basis == TwinBasis::own_rows ? "rows"
                                                      : "landmarks"),
      is_linear ? message("use fewer columns, or {}", option("multiclass", "ova"))
                : message("set {} to a smaller number, or use {}", option("landmarks"),
                          option("kernel", "linear")));
  return plan;
}

Index stand_in_landmarks(const TwinSetup& setup, const TwinPlan& plan) {
  if (plan.basis == TwinBasis::features || setup.set.task != Task::classify) return 0;
  Index count = plan.size;
  while (count > kFewestLandmarks &&
         landmark_operations(setup.layout, setup.set.rows(), count) > kStandInOperations) {
    count = count * 3 / 4;
  }
  return count < plan.size ? count : 0;
}

bool solves_exactly(const TwinSetup& setup, Index rows) {
  // On sparse rows the last digits take four times as long as `tol`, which only a small set can
  // spare.
  const TrainingSet& set = setup.set;
  const bool iterates = set.is_sparse() && kernel_row(setup.settings).is_linear() &&
                        set.x.cols() >= kLargestSparseOrder;
  const bool is_small = set.rows() <= kMostSquaredRows ||
                        set.summary().density * set.rows() * set.x.cols() <= kFewValues;
  return setup.losses.are_quadratic() && rows <= kFewRows && (!iterates || is_small);
}

double dual_tolerance(const TwinSetup& setup) {
  // The SVM's. A tenth of it would cost a quarter more time, and often single precision too.
  constexpr double kTubeTolerance = 1e-3;
  const bool is_given = setup.settings.is_fixed("tol") || setup.losses.near.is_quadratic();
  return is_given ? setup.settings.number("tol") : kTubeTolerance;
}

bool keeps_rows(Index classes, Index rows, Index size) {
  // A square matrix for each of many classes would take many times the memory of their rows. A
  // product of so few rows costs no more than the factorisation that follows it.
  constexpr Index kSmallestSquare = 128;
  return classes > 3 && 3 * rows < size && size > kSmallestSquare;
}

bool are_wide(Index rows, Index size) {
  // Below this either matrix costs nothing, and that of the features is the more accurate.
  constexpr Index kLeastWide = 64;
  return size >= std::max(rows, kLeastWide);
}

bool is_tiny(const TwinPlan& plan, Index planes) {
  // Some 20 µs, which is what waking a thread takes.
  constexpr double kLeastSharedWork = 2e4;
  const double rows = plan.solver == TwinSolver::rows ? plan.rows : plan.size;
  return rows * plan.size * planes < kLeastSharedWork;
}

double band_price(const Context& context, Index size, Index scatter_matrices) {
  // A smaller matrix factors in less time than the iterations on its band take.
  constexpr Index kFewestFeatures = 48;
  // The rotation is half products with vectors; a scatter matrix must have its root rotated too.
  constexpr double kRotation = 22;
  constexpr double kRoot = 8;
  return forced_price(context,
                      size < kFewestFeatures ? INFINITY : kRotation + kRoot * scatter_matrices);
}

double proximal_band_price(const Context& context, Index size) {
  // Only the near rows are rotated, and each factorisation saved also saves its triangular solves.
  constexpr Index kFewestRows = 48;
  return forced_price(context, size < kFewestRows ? INFINITY : 3);
}

Index sweep_batch_size(const Context& context, const TwinSetup& setup, const TwinPlan& plan,
                       Index test_rows) {
  // Over few features a batch repeats no work, so there it stays within the processor's cache.
  constexpr double kCachedBytes = 3e7;
  constexpr double kMostBytes = 2e9;
  const bool repeats_work =
      plan.solver != TwinSolver::moments || std::isfinite(band_price(context, plan.size, 0));
  const double allowed =
      std::min(repeats_work ? kMostBytes : kCachedBytes, context.memory_budget() / 8);
  const TwinLayout& layout = setup.layout;
  const double maps = plan.basis == TwinBasis::own_rows ? std::ssize(layout.problems) : 1;
  const double numbers = test_rows + (test_rows + 3.0 * plan.size) / maps;
  const double bytes_each = layout.planes * (8 * numbers * directions_of(setup.settings) +
                                             24.0 * layout.problems[0].classes.size() + 300);
  return static_cast<Index>(std::max(1.0, allowed / bytes_each));
}

}  // namespace twinplane
