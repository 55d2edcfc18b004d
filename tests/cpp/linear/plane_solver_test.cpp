// Every plan of the plane solver on the same problems, against the problem's plain formula.
#include "solvers/plane/plane_solver.hpp"

#include <gtest/gtest.h>

#include <array>
#include <set>

#include "support/data.hpp"
#include "support/simd.hpp"

namespace twinplane::testing {
namespace {

constexpr LossShape kShape{.smoothing = 0.1, .tau = 0.4, .dead_zone = 0.15};

double plain_loss(std::string_view word, double r) {
  const double outside = std::max(0.0, std::abs(r) - 0.15);
  if (word == "hinge") return std::max(0.0, r);
  if (word == "pinball") return std::max({0.0, r - 0.15, -0.4 * r - 0.15});
  if (word == "tube") return outside;
  if (word == "squared_epsilon_insensitive") r = outside;
  if (word == "squared_hinge") r = std::max(0.0, r);
  if (word == "chks") r = (r + std::hypot(r, 0.2)) / 2;
  return r * r / 2;
}

struct PlaneCase {
  Matrix x;
  std::string_view loss;
  std::string_view near_loss;
  PlaneProblem problem;

  PlaneCase(Index rows, Index features, std::string_view far, std::string_view near, Bias bias)
      : x(normal_matrix(rows, features, 1)), loss(far), near_loss(near) {
    const Index near_rows = near.empty() ? 0 : rows / 3;
    problem = {.x = rows_view(x),
               .far = index_range(near_rows, rows),
               .near = index_range(0, near_rows),
               .ridge = 0.5,
               .loss = loss_named(far, kShape),
               .near_loss = loss_named(near.empty() ? "squared" : near, kShape),
               .bias = bias};
    for (Index i = 0; i < rows; ++i) {
      const double sign = i % 5 == 0 ? -1 : 1;
      x(i, 0) += i < near_rows ? 0.5 : 0.5 + sign;
      if (i < near_rows) problem.near_weights.push_back(1 + i % 2);
      if (i >= near_rows) problem.signs.push_back(sign);
    }
  }

  PlaneRequest request(double cost, double tol = 1e-8) const {
    return {std::vector(problem.far.size(), cost), tol};
  }

  double objective(double cost, const PlaneSolution& plane) const {
    const auto f = [&](Index row) { return linalg::dot(x.row(row), plane.weights) + plane.bias; };
    const double bias = problem.bias == Bias::free ? 0 : plane.bias;
    double sum = problem.ridge * (linalg::dot(plane.weights, plane.weights) + bias * bias) / 2;
    for (const Index row : problem.near) {
      const double target = problem.near_targets.empty() ? 0 : problem.near_targets[row];
      sum += problem.near_weights[row] * plain_loss(near_loss, target - f(row));
    }
    for (std::size_t i = 0; i < problem.far.size(); ++i) {
      sum += cost * plain_loss(loss, 1 - problem.signs[i] * f(problem.far[i]));
    }
    return sum;
  }

  void expect_minimum(double cost, const PlaneSolution& plane) const {
    const double found = objective(cost, plane);
    EXPECT_EQ(plane.report.stop, Stop::converged);
    EXPECT_NEAR(plane.report.objective, found, 1e-10 * found);
    for (std::uint64_t seed = 0; seed < 12; ++seed) {
      const Matrix nudge = normal_matrix(1, x.cols() + 1, seed);
      PlaneSolution nudged = plane;
      if (seed > 3) linalg::add_scaled(1e-3, nudge.row(0).first(x.cols()), nudged.weights);
      nudged.bias += 1e-3 * nudge(0, x.cols());
      EXPECT_GT(objective(cost, nudged), found * (1 - 2e-8));
    }
  }
};

using Forced = decltype(RunOptions::plan);

/// Solves a path by each plan, and adds the parts of the plans that ran to `seen`.
void compare_plans(const PlaneCase& given, std::set<std::string>& seen) {
  const std::vector<Forced> plans{
      {},
      {{"near_rows", "factored"}},
      {{"near_rows", "whitened"}, {"solver", "coordinate descent"}},
      {{"near_rows", "whitened"}, {"solver", "newton"}},
      {{"near_rows", "gram"}, {"solver", "pivoting"}},
      {{"near_rows", "gram"}, {"solver", "newton"}},
      {{"near_rows", "variables"}, {"solver", "coordinate descent"}},
      {{"near_rows", "variables"}, {"solver", "newton"}, {"newton_step", "columns"}},
      {{"near_rows", "variables"}, {"solver", "newton"}, {"newton_step", "rows"}},
      {{"near_rows", "variables"}, {"solver", "newton"}, {"newton_step", "iterative"}}};
  const std::vector<double> costs{1e-3, 0.05, 1, 4};
  std::vector<PlaneRequest> path;
  for (const double cost : costs) path.push_back(given.request(cost));
  std::vector<PlaneSolution> first;
  for (std::size_t at = 0; at < plans.size(); ++at) {
    SCOPED_TRACE("plan " + std::to_string(at));
    Context context({.threads = 1, .plan = plans[at]});
    PlaneSolver solver(context, given.problem);
    const std::vector<PlaneSolution> planes = solver.solve_path(path);
    if (at == 0) first = planes;
    for (std::size_t k = 0; k < costs.size(); ++k) {
      given.expect_minimum(costs[k], planes[k]);
      EXPECT_NEAR(planes[k].report.objective / first[k].report.objective, 1, 1e-7);
    }
    const Design design(context, given.problem);
    const NewtonStep step = plan_step({context, &design, {}, {}, {}, {}, {{}}}, 1);
    seen.insert(planes.back().report.solver);
    seen.insert(
        std::array{"variables", "factored", "whitened", "gram"}[static_cast<int>(solver.form())]);
    seen.insert(std::array{"columns", "rows", "iterative"}[static_cast<int>(step)]);
  }
}

TEST(PlaneSolver, EveryPlanReachesTheSameMinimum) {
  std::set<std::string> seen;
  for (const auto* loss : {"squared", "hinge", "squared_hinge", "chks", "pinball", "tube",
                           "squared_epsilon_insensitive"}) {
    for (const auto* near_loss : {"", "squared", "tube"}) {
      for (const Bias bias : {Bias::penalised, Bias::free}) {
        for (const Index features : {5, 70}) {
          SCOPED_TRACE(std::string(loss) + ", near " + near_loss + ", " + std::to_string(features) +
                       (bias == Bias::free ? ", free" : ""));
          compare_plans(PlaneCase(61, features, loss, near_loss, bias), seen);
        }
      }
    }
  }
  for (const auto* word : {"variables", "factored", "whitened", "gram", "pivoting",
                           "coordinate descent", "newton", "columns", "rows", "iterative"}) {
    EXPECT_TRUE(seen.contains(word)) << word;
  }
}

TEST(PlaneSolver, NearRowsMayHaveTargets) {
  std::set<std::string> seen;
  for (const Bias bias : {Bias::penalised, Bias::free}) {
    PlaneCase given(61, 5, "hinge", "squared", bias);
    for (const Index row : given.problem.near)
      given.problem.near_targets.push_back(0.3 * (row % 4));
    compare_plans(given, seen);
  }
}

TEST(PlaneSolver, EveryInstructionSetReachesTheMinimum) {
  for (const auto* loss : {"hinge", "squared_hinge", "chks", "pinball"}) {
    const PlaneCase given(301, 11, loss, "squared", Bias::penalised);
    for (const std::optional<double> omega : {std::optional<double>(), std::optional(1.2)}) {
      for_each_simd_target([&] {
        Context context;
        PlaneSolver solver(context, given.problem, omega);
        for (const double cost : {0.01, 1.0}) {
          given.expect_minimum(cost, solver.solve(given.request(cost)));
        }
      });
    }
  }
}

TEST(PlaneSolver, AFitThatStopsShortIsNoWorseThanAConstant) {
  for (const Bias bias : {Bias::penalised, Bias::free}) {
    const PlaneCase given(301, 150, "hinge", "", bias);
    for (const Index iterations : {0, 1, 2}) {
      Context context;
      PlaneRequest request = given.request(1e4);
      request.max_iterations = iterations;
      const PlaneSolution plane = PlaneSolver(context, given.problem).solve(request);
      const double constant = given.objective(1e4, {std::vector<double>(150), 1, {}, {}});
      EXPECT_EQ(plane.report.stop, Stop::iteration_limit);
      EXPECT_NEAR(plane.report.objective / given.objective(1e4, plane), 1, 1e-12);
      EXPECT_LE(plane.report.objective, constant * (1 + 1e-9));
    }
  }
}

}  // namespace
}  // namespace twinplane::testing
