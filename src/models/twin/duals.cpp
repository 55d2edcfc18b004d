// Twin planes in the kernel's own norm, each as the one dual problem with costs divided by theta.
#include <algorithm>
#include <map>

#include "models/svm/dual_job.hpp"
#include "models/twin/job.hpp"
#include "models/twin/plan.hpp"

namespace twinplane {
namespace {

/// Whether a pair's planes swap their near and far rows at the same costs. Each is then the other's
/// mirror image but for the few rows that leave the tube on its far side.
bool are_mirrored(const TwinProblem& problem, std::span<const ClassOptions> steps) {
  return problem.classes.size() == 2 && std::ranges::all_of(steps, [&](const ClassOptions& step) {
           const auto [i, j] = std::pair(problem.classes[0], problem.classes[1]);
           return step.costs[i] == 1 && step.costs[j] == 1 && step.thetas[i] == step.thetas[j];
         });
}

/// `setup` and `steps` must outlive the job.
DualJob make_job(const TwinSetup& setup, std::span<const ClassOptions> steps) {
  const TwinLayout& layout = setup.layout;
  std::vector<DualPlane> planes;
  std::vector<const TwinProblem*> problem_of;
  for (const TwinProblem& problem : layout.problems) {
    for (const TwinPlane& plane : problem.planes) {
      planes.push_back({describe_plane(layout, plane, setup.set.classes),
                        layout.problems.size() > 1 ? problem.classes : std::vector<int>()});
      problem_of.push_back(&problem);
    }
    if (are_mirrored(problem, steps)) planes.back().start_from_previous = -1;
  }
  const auto make_problem = [&setup, steps, problem_of](Index plane, Index step) {
    const TwinProblem& problem = *problem_of[plane];
    const PlaneSpec spec =
        specify_plane(setup.layout, problem, static_cast<int>(plane - problem.planes[0].index),
                      setup.set.classes, steps[step]);
    const ClassRows rows = setup.set.rows_of(problem.classes);
    DualProblem dual;
    // Both planes of a pair list its rows in one order.
    const bool starts_near = setup.layout.classes > 1 && spec.is_near(0);
    for (const bool near : {starts_near, !starts_near}) {
      DualTerm& term = dual.terms.emplace_back(setup.term(rows, spec, near));
      term.rows = pick(rows.rows, term.rows);
      for (double& cost : term.costs) cost /= spec.theta;
    }
    return dual;
  };
  return {setup.set,    setup.settings,    std::move(planes),
          make_problem, std::ssize(steps), dual_tolerance(setup)};
}

}  // namespace

Fit fit_twin_duals(Context& context, const TwinSetup& setup) {
  const ClassOptions options = read_class_options(setup.settings, setup.set.classes);
  Fit fit = fit_duals(context, make_job(setup, {&options, 1}));
  std::vector<double> norms;
  for (const double margin : std::exchange(fit.support.margins, {})) norms.push_back(2 / margin);
  for (const TwinProblem& problem : setup.layout.problems) {
    for (const TwinPlane& plane : problem.planes)
      fit.report.problems[plane.index].objective *= options.thetas[plane.contest.positive];
  }
  if (dual_tolerance(setup) != setup.settings.number("tol"))
    fit.report.choices.emplace_back("tol", dual_tolerance(setup));
  fit.rule = make_rule(setup.layout, setup.settings, norms, &fit.report);
  return fit;
}

void sweep_twin_duals(Context& context, const TwinSetup& setup, const Sweep& sweep) {
  // A warm start gets further within a limit on iterations than the fit that it stands for.
  if (setup.settings.number("max_iter") >= 0) return sweep_one_by_one(context, sweep);
  std::vector<ClassOptions> options;
  for (const Settings& candidate : sweep.candidates)
    options.push_back(read_class_options(candidate, setup.set.classes));
  // Costs rise along a path: by falling theta at each C or, if there is only one theta, by C.
  const bool has_one_theta =
      std::ranges::count(options, options[0].thetas, &ClassOptions::thetas) == std::ssize(options);
  std::map<std::vector<double>, std::vector<Index>> paths;
  for (Index at = 0; at < std::ssize(options); ++at)
    paths[has_one_theta ? std::vector<double>() : options[at].costs].push_back(at);
  for (auto& entry : paths) {
    std::vector<Index>& path = entry.second;
    std::ranges::stable_sort(path, [&](Index a, Index b) {
      return std::tie(options[b].thetas, options[a].costs) <
             std::tie(options[a].thetas, options[b].costs);
    });
    const std::vector<ClassOptions> steps = pick(options, path);
    sweep_duals(context, make_job(setup, steps), sweep, path,
                [&](Index step, std::span<const double> norms) {
                  return make_rule(setup.layout, sweep.candidates[path[step]], norms);
                });
  }
}

}  // namespace twinplane
