// GEPSVM, and projection twins with the squared loss.
#include <algorithm>
#include <cmath>

#include "compute/parallel.hpp"
#include "models/twin/job.hpp"
#include "models/twin/plan.hpp"
#include "solvers/eigen/proximal.hpp"

namespace twinplane {
namespace {

Moments pool_side(Context& context, const GroupMoments& groups, const PlaneSpec& spec, bool near) {
  std::vector<double> factors = spec.factors;
  for (Index k = 0; k < groups.count(); ++k) factors[k] *= spec.is_near(k) == near ? 1 : 0;
  Moments pooled;
  groups.pool(context, factors, pooled);
  return pooled;
}

/// √cost·[φ 1] of the rows on one side of a plane.
Matrix weighted_side(Context& context, const TwinJob& job, const PlaneSpec& spec, bool near) {
  const ClassRows own = job.setup.set.rows_of(job.problem.classes);
  const DualTerm term = job.setup.term(own, spec, near);
  Matrix side(std::ssize(term.rows), job.map.size() + 1);
  job.map.compute(context, job.setup.set.x, pick(own.rows, term.rows),
                  linalg::Block(side).col_range(0, job.map.size()));
  for (Index i = 0; i < side.rows(); ++i) {
    side(i, job.map.size()) = 1;
    const double root = std::sqrt(term.costs[i]);
    for (double& value : side.row(i)) value *= root;
  }
  return side;
}

/// Solves each plane of an exact GEPSVM at all its values of theta at once, where they are many.
void solve_proximal_in_bulk(Context& context, const TwinJob& job) {
  const auto solve_plane = [&](Index plane, int /*worker*/) {
    const auto specs = std::ranges::equal_range(job.specs, plane, {}, &PlaneSpec::plane);
    if (std::ssize(specs) <= proximal_band_price(context, job.map.size())) return;
    std::vector<double> thetas;
    for (const PlaneSpec& spec : specs) thetas.push_back(spec.theta);
    std::ranges::move(solve_proximal(context, weighted_side(context, job, specs[0], true),
                                     weighted_side(context, job, specs[0], false), thetas),
                      job.planes.begin() + (specs.begin() - job.specs.begin()));
  };
  parallel_for(context, std::ssize(job.problem.planes), solve_plane,
               workers_that_fit(context, 32.0 * job.map.size() * job.map.size()));
}

}  // namespace

GroupMoments TwinJob::moments(Context& context, std::vector<Moments>& storage) const {
  if (!shared_moments.empty()) return {context, shared_moments, problem.classes};
  storage = map.measure(context, setup.set, problem.pick(setup.set.class_rows), options);
  return {context, storage};
}

void TwinJob::find_directions(
    Context& context, Index spec,
    const std::function<SolvedPlane(const std::vector<Deflation>&)>& solve) const {
  constexpr double kVanished = 1e-8;
  const std::size_t count = planes.size() / specs.size();
  const std::span<SolvedPlane> directions = planes.subspan(spec * count, count);
  SolvedPlane& first = directions[0] = solve({});
  if (count == 1) return;
  const Index size = std::ssize(first.weights);
  std::ranges::fill(directions.subspan(1),
                    SolvedPlane{.weights = std::vector<double>(size), .columns = first.columns});
  std::vector<Deflation> found;
  double first_length = 0;
  for (SolvedPlane& plane : directions.first(std::min<std::size_t>(count, size))) {
    if (!found.empty()) {
      plane = solve(found);
      first.report.iterations += plane.report.iterations;
      first.report.stop = std::max(first.report.stop, plane.report.stop);
      first.report.gap = std::max(first.report.gap, plane.report.gap);
      first.ridge_raised = first.ridge_raised || plane.ridge_raised;
    }
    std::vector<double> image = plane.weights;
    map.apply_metric(context, {image.data(), 1, size});
    const double length = std::sqrt(linalg::dot(plane.weights, image));
    if (found.empty()) first_length = length;
    const double factor = length > kVanished * first_length ? 1 / length : 0;
    for (double& value : plane.weights) value *= factor;
    for (double& value : image) value *= factor;
    plane.bias *= factor;
    if (factor == 0) return;
    found.push_back({plane.weights, std::move(image)});
  }
}

void solve_from_moments(Context& context, const TwinJob& job) {
  const bool is_proximal = job.setup.settings.family() == Family::gep;
  if (is_proximal && job.shared_moments.empty()) solve_proximal_in_bulk(context, job);
  if (std::ranges::all_of(job.planes, &SolvedPlane::is_solved)) return;

  std::vector<Moments> own;
  const GroupMoments groups = job.moments(context, own);
  Stage stage(context, "fitting", static_cast<double>(job.specs.size()));
  const auto solve = [&](Index at, int /*worker*/) {
    const PlaneSpec& spec = job.specs[at];
    if (job.options.is_overdue(context)) return;
    if (!is_proximal) {
      job.find_directions(context, at, [&](const std::vector<Deflation>& deflations) {
        return solve_projection(context, groups, {spec.factors, spec.targets, spec.theta},
                                deflations);
      });
    } else if (!job.planes[at].is_solved()) {
      job.planes[at] = solve_proximal(context, pool_side(context, groups, spec, true),
                                      pool_side(context, groups, spec, false), spec.theta);
    }
    stage.advance();
  };
  const double bytes = 24.0 * job.map.size() * job.map.size();
  parallel_for(context, std::ssize(job.specs), solve, workers_that_fit(context, bytes));
}

}  // namespace twinplane
