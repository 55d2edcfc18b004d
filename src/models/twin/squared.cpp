// Twin planes with squared losses: in bulk where that pays, and one by one for the rest.
#include <algorithm>

#include "models/twin/job.hpp"
#include "models/twin/plan.hpp"
#include "solvers/least_squares/grid.hpp"

namespace twinplane {
namespace {

/// Solves on the band that `reduce` gives, if that saves more than `price` factorisations.
void try_band(Context& context, const LeastSquaresJob& job, double price,
              std::span<const double> factors, double eigenvalue, const auto& reduce) {
  if (job.options.certifies || std::ssize(job.problems) <= price ||
      grid_savings(job, factors, eigenvalue) <= price) {
    return;
  }
  if (const std::optional<ReducedGram> reduced = reduce()) solve_by_grid(context, *reduced, job);
}

/// Of a job whose basis is its `own` rows.
KernelRows kernel_rows(Context& context, const TwinJob& job, const ClassRows& own) {
  return {pick(job.setup.set.sample_weights, own.rows), own.starts,
          [&](linalg::Block out) { job.map.write_metric(context, out); }};
}

}  // namespace

LeastSquaresJob least_squares_job(std::span<const PlaneSpec> specs, std::span<SolvedPlane> planes,
                                  const SolveOptions& options) {
  LeastSquaresJob job{{}, planes, options};
  for (const PlaneSpec& spec : specs)
    job.problems.push_back({spec.factors, spec.targets, spec.theta});
  return job;
}

void solve_squared(Context& context, const GroupMoments& groups,
                   std::span<const double> class_weights, const Penalty& penalty,
                   const LeastSquaresJob& job) {
  // The squared length of the mean row is a cheap lower bound on the largest eigenvalue.
  double eigenvalue = 0;
  Index scatters = 0;
  for (Index g = 0; g < groups.count(); ++g) {
    const double length =
        penalty.metric != nullptr ? 0 : linalg::dot(groups[g].mean, groups[g].mean);
    eigenvalue = std::max(eigenvalue, class_weights[g] * groups[g].weight * (1 + length));
    scatters += groups[g].scatter.size() > 0 ? 1 : 0;
  }
  try_band(context, job, band_price(context, groups.features(), scatters), class_weights,
           eigenvalue, [&] { return reduce_moments(context, groups, penalty, class_weights); });
  solve_by_moments(context, groups, penalty, job);
}

void solve_squared(Context& context, const TwinJob& job) {
  const LeastSquaresJob work = least_squares_job(job.specs, job.planes, job.options);
  const Penalty penalty = job.map.penalty(job.setup.settings);
  if (job.shared_moments.empty() && !penalty.frees_bias) {
    const KernelRows rows = kernel_rows(context, job, job.setup.set.rows_of(job.problem.classes));
    try_band(context, work, band_price(context, rows.count(), 0),
             std::vector<double>(job.problem.classes.size(), 1), rows.count(),
             [&] { return reduce_squared_kernel(context, rows); });
    const std::string_view forced = context.forced("factorisation");
    const bool iterates =
        forced.empty() ? job.map.kernel().row().decays() && conjugate_gradients_pay(rows, work)
                       : forced == "conjugate gradients";
    if (iterates && !work.open().empty()) solve_by_conjugate_gradients(context, rows, work);
    if (work.open().empty()) return;
  }
  std::vector<Moments> own;
  const GroupMoments groups = job.moments(context, own);
  if (job.options.is_overdue(context)) return;
  solve_squared(context, groups, job.problem.pick(job.setup.set.classes.weights), penalty, work);
}

void solve_squared_by_kernel(Context& context, const TwinJob& job) {
  const ClassRows own = job.setup.set.rows_of(job.problem.classes);
  KernelRows rows = kernel_rows(context, job, own);
  LeastSquaresJob work = least_squares_job(job.specs, job.planes, job.options);
  if (job.setup.are_rows_alike()) {
    const std::vector<double> factors = job.problem.pick(job.setup.set.classes.weights);
    try_band(context, work, band_price(context, rows.count(), 0), factors, rows.count(),
             [&] { return reduce_kernel(context, rows, factors); });
    return solve_by_kernel(context, rows, work);
  }
  // Where far rows differ within a class, each row is a group of its own.
  for (std::size_t at = 0; at < job.specs.size(); ++at) {
    LeastSquares& problem = work.problems[at];
    problem = {rows.spread(problem.factors), rows.spread(problem.targets), problem.ridge};
    const DualTerm far = job.setup.term(own, job.specs[at], false);
    for (std::size_t i = 0; i < far.rows.size(); ++i) {
      problem.factors[far.rows[i]] = far.costs[i] / rows.weights[far.rows[i]];
      problem.targets[far.rows[i]] = far.targets[i];
    }
  }
  rows.starts = index_range(0, rows.count() + 1);
  solve_by_kernel(context, rows, work);
}

}  // namespace twinplane
