#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "compute/parallel.hpp"
#include "models/predictor.hpp"
#include "models/support.hpp"
#include "models/twin/accumulator.hpp"
#include "models/twin/job.hpp"
#include "models/twin/plan.hpp"
#include "models/twin/solved_planes.hpp"
#include "twinplane/method_table.hpp"

namespace twinplane {
namespace {

struct Basis {
  std::vector<Index> rows;  ///< Of the training set; none for the linear kernel.
  FeatureMap map;
};

/// Solves the twin problems of one training set over a feature map, for any values of C and theta.
class TwinFitter {
 public:
  /// Prepares what all problems share.
  TwinFitter(Context& context, const TwinSetup& setup, const TwinPlan& plan, SolveOptions options)
      : context_(context),
        setup_(setup),
        plan_(plan),
        options_(options),
        kernel_(resolve_kernel(setup.settings, setup.set.summary())) {
    if (plan.basis == TwinBasis::own_rows) return;
    shared_ = plan.basis == TwinBasis::features ? Basis{{}, FeatureMap(plan.size)}
                                                : make_basis(landmark_rows());
    if (plan.solver == TwinSolver::moments)
      moments_ = shared_->map.measure(context, setup.set, setup.set.class_rows, options);
  }

  /// `visit` takes each basis while it exists, with the planes over it. Several threads may call
  /// it.
  void solve(PlaneList& list,
             const std::function<void(const Basis&, std::span<SolvedPlane>)>& visit) const {
    const auto finish = [&](const Basis& basis, std::span<SolvedPlane> planes) {
      list.finish(context_, basis.map, planes);
      visit(basis, planes);
    };
    const Index problems = std::ssize(list.specs);
    // One problem shows its own progress.
    std::optional<Stage> stage;
    if (problems > 1) stage.emplace(context_, "fitting", static_cast<double>(problems));
    const auto solve_problem = [&](Index at, int /*worker*/) {
      if (options_.is_overdue(context_)) return;
      const TwinProblem& problem = list.layout.problems[at];
      std::optional<Basis> own;
      const Basis& basis =
          shared_ ? *shared_ : own.emplace(make_basis(setup_.set.rows_of(problem.classes).rows));
      run({setup_, problem, basis.map, list.specs[at], list.planes_of(at), options_, moments_});
      if (own) finish(basis, list.planes_of(at));
      if (stage) stage->advance();
    };
    const bool is_serial = is_tiny(plan_, std::ssize(list.planes));
    parallel_for(context_, problems, solve_problem,
                 is_serial ? 1 : workers_that_fit(context_, plan_.bytes));
    if (shared_) finish(*shared_, list.planes);
  }

 private:
  std::vector<Index> landmark_rows() const {
    const auto chosen = choose_landmarks(setup_.sizes, plan_.size, setup_.settings);
    std::vector<Index> rows;
    for (std::size_t k = 0; k < chosen.size(); ++k) {
      for (const Index position : chosen[k]) rows.push_back(setup_.set.class_rows[k][position]);
    }
    return rows;
  }

  Basis make_basis(const std::vector<Index>& rows) const {
    const TrainingSet& set = setup_.set;
    return {rows,
            {context_, kernel_, set.x.gather(context_, rows, set.is_sparse()),
             pick(set.sample_weights, rows),
             has_kernel_ridge(setup_.settings) && plan_.solver != TwinSolver::kernel}};
  }

  void run(const TwinJob& job) const {
    if (plan_.solver == TwinSolver::kernel) return solve_squared_by_kernel(context_, job);
    if (plan_.solver != TwinSolver::moments) return solve_from_rows(context_, job);
    if (setup_.settings.family() == Family::twin) return solve_squared(context_, job);
    solve_from_moments(context_, job);
  }

  Context& context_;
  const TwinSetup& setup_;
  TwinPlan plan_;
  SolveOptions options_;
  Kernel kernel_;
  std::optional<Basis> shared_;
  std::vector<Moments> moments_;
};

Fit describe_with_support(const TrainingSet& set, PlaneList& list) {
  Fit fit = list.describe();
  std::vector<PlaneDuals> duals;
  for (Index at = 0; at < std::ssize(list.planes); at += list.directions)
    duals.push_back(std::move(list.planes[at].duals));
  if (!std::ranges::all_of(duals, [](const PlaneDuals& plane) { return plane.support.empty(); }))
    fit.support = collect_support(set, std::move(duals));
  return fit;
}

Fit fit_over_features(Context& context, const TwinSetup& setup, const TwinPlan& plan) {
  PlaneList list(setup.layout, setup.set.classes, {&setup.settings, 1});
  Planes stacked;
  TwinFitter(context, setup, plan, {.certifies = true})
      .solve(list, [&](const Basis& basis, std::span<SolvedPlane> planes) {
        stacked = stack_planes(context, basis.map, planes);
      });
  Fit fit = describe_with_support(setup.set, list);
  fit.planes = std::move(stacked);
  return fit;
}

/// Solves the list, and gives each plane as coefficients of training rows; none if it was left.
std::vector<PlaneDuals> expand(const TwinFitter& fitter, PlaneList& list) {
  std::vector<PlaneDuals> sums(list.planes.size());
  fitter.solve(list, [&](const Basis& basis, std::span<SolvedPlane> planes) {
    for (SolvedPlane& plane : planes) {
      if (plane.is_solved())
        sums[&plane - list.planes.data()] = {basis.rows, std::move(plane.weights)};
    }
  });
  return sums;
}

/// A factorisation has no answer before its end, so a small least-squares fit stands in for the
/// planes that the time limit left unsolved. Returns how many those are.
Index stand_in(Context& context, const TwinSetup& setup, Index landmarks, PlaneList& list,
               std::span<PlaneDuals> sums) {
  std::vector<Index> late = index_range(0, std::ssize(sums));
  std::erase_if(late, [&](Index at) { return !sums[at].support.empty(); });
  if (late.empty()) return 0;
  TrainingSet plain = setup.set;
  plain.source = nullptr;  // Far values would need the rows, and so the time that is gone.
  const TwinSetup quick(plain, as_least_squares(setup.settings).with("landmarks", landmarks));
  PlaneList spare(quick.layout, plain.classes, {&quick.settings, 1});
  std::vector<PlaneDuals> spare_sums =
      expand({context, quick, plan_twin(&context, quick, false), {.certifies = true}}, spare);
  for (const Index at : late) {
    sums[at] = std::move(spare_sums[at]);
    list.planes[at] = std::move(spare.planes[at]);
    list.planes[at].report.stop = Stop::time_limit;
    list.planes[at].report.gap = 1;
  }
  return std::ssize(late) / list.directions;
}

Fit fit_over_kernel(Context& context, const TwinSetup& setup, const TwinPlan& plan) {
  const Index spare_landmarks = stand_in_landmarks(setup, plan);
  PlaneList list(setup.layout, setup.set.classes, {&setup.settings, 1});
  std::vector<PlaneDuals> sums = expand({context, setup, plan, {true, spare_landmarks > 0}}, list);
  const Index late = stand_in(context, setup, spare_landmarks, list, sums);
  Fit fit = describe_with_support(setup.set, list);
  if (late > 0) {
    fit.report.notes.push_back(fmt::format(
        "the time limit left {} of {} planes unsolved; a quick least-squares fit over {} landmarks "
        "stands in for them",
        late, setup.layout.planes, spare_landmarks));
  }
  std::vector<double> bias;
  for (const SolvedPlane& plane : list.planes) bias.push_back(plane.bias);
  fit.planes =
      kernel_planes(context, setup.set, resolve_kernel(setup.settings, setup.set.summary()),
                    collect_support(setup.set, std::move(sums)), std::move(bias));
  return fit;
}

Fit fit_twin(Context& context, const TrainingSet& set, const Settings& settings) {
  TwinSetup setup(set, settle(context, set, settings));
  const TwinPlan plan = plan_twin(&context, setup, false);
  setup.weigh_far_rows(context);
  Fit fit = plan.solver == TwinSolver::dual     ? fit_twin_duals(context, setup)
            : plan.basis == TwinBasis::features ? fit_over_features(context, setup, plan)
                                                : fit_over_kernel(context, setup, plan);
  for (const char* name : {"loss", "near_loss", "multiclass"}) {
    if (settings.word(name) != setup.settings.word(name))
      fit.report.choices.emplace_back(name, setup.settings.get(name));
  }
  plan.describe(set, fit.report);
  return fit;
}

void sweep_batch(Context& context, const Sweep& sweep, const TwinLayout& layout,
                 const TwinFitter& fitter, std::span<const Index> chosen) {
  std::vector<Settings> candidates;
  for (const Index at : chosen) candidates.push_back(sweep.candidates[at]);
  PlaneList list(layout, sweep.train.classes, candidates);
  const std::vector<Index> test_rows = index_range(0, sweep.test.rows());
  Matrix values(sweep.test.rows(), std::ssize(list.planes));
  fitter.solve(list, [&](const Basis& basis, std::span<SolvedPlane> planes) {
    const Planes stacked = stack_planes(context, basis.map, planes);
    const Matrix part = Predictor(context, stacked).plane_values(context, sweep.test, test_rows);
    for (Index row = 0; row < part.rows(); ++row)
      std::ranges::copy(part.row(row), &values(row, planes.data() - list.planes.data()));
  });
  const auto is_short = [&](Index plane) { return list.planes[plane].report.stopped_short(); };
  for (Index at = 0; at < std::ssize(candidates); ++at) {
    sweep.deliver(chosen[at], list.rule_of(at), pick_columns(values, list.chosen[at]),
                  std::ranges::any_of(list.chosen[at], is_short));
    context.checkpoint();
  }
}

void sweep_twin(Context& context, const Sweep& sweep) {
  const auto least_theta = [&](Index at) {
    return std::ranges::min(read_class_options(sweep.candidates[at], sweep.train.classes).thetas);
  };
  TwinSetup setup(sweep.train, settle(context, sweep.train, sweep.candidates[0]));
  const TwinPlan plan = plan_twin(&context, setup, true);
  std::vector<Index> order = index_range(0, std::ssize(sweep.candidates));
  // Without a ridge there is no dual problem, so such a candidate may have another plan.
  const bool lacks_ridge = has_kernel_ridge(setup.settings) &&
                           !(setup.losses.are_quadratic() && setup.are_rows_alike()) &&
                           std::ranges::count(order, 0, least_theta) > 0;
  if (lacks_ridge) return sweep_one_by_one(context, sweep);
  setup.weigh_far_rows(context);
  if (plan.solver == TwinSolver::dual) return sweep_twin_duals(context, setup, sweep);

  const TwinFitter fitter(context, setup, plan, {});
  const Index batch = sweep_batch_size(context, setup, plan, sweep.test.rows());
  // Most work is shared between candidates of one theta, so keep those together.
  if (batch < std::ssize(order)) std::ranges::stable_sort(order, {}, least_theta);
  for (Index begin = 0; begin < std::ssize(order); begin += batch) {
    sweep_batch(context, sweep, setup.layout, fitter,
                std::span(order).subspan(begin, std::min(batch, std::ssize(order) - begin)));
  }
}

double twin_bytes(const TrainingSet& set, const Settings& settings) {
  return plan_twin(nullptr, TwinSetup(set, settings), true).bytes;
}

}  // namespace

Trainer twin_trainer() { return {fit_twin, sweep_twin, TwinAccumulator::kSolvedLater, twin_bytes}; }

}  // namespace twinplane
