// LIBLINEAR's machines, with a bias that is penalised like a weight:
//
//   minimise  ½‖(w, b)‖² or ‖(w, b)‖₁  +  C·Σ weight_i·loss_i
//
// for a regression, for each class against the rest, or by Crammer and Singer for all at once.
#include <algorithm>
#include <cmath>
#include <utility>

#include "compute/message.hpp"
#include "compute/parallel.hpp"
#include "models/family.hpp"
#include "models/linear/linear_rows.hpp"
#include "models/linear/side_weights.hpp"
#include "solvers/linear/joint_task.hpp"
#include "solvers/linear/l1_solver.hpp"
#include "solvers/linear/lanes.hpp"
#include "solvers/plane/plane_solver.hpp"

namespace twinplane {
namespace {

/// Two classes are one plane even for Crammer and Singer.
bool solves_all_at_once(const TrainingSet& set, const Settings& settings) {
  return settings.word("multiclass") == "crammer_singer" && set.classes.count() > 2;
}

double bytes_of_problem(const TrainingSet& set, const Settings& settings) {
  return solves_all_at_once(set, settings)
             ? joint_bytes(set.rows(), set.x.cols(), set.classes.count())
             : plane_bytes(set.rows(), set.x.cols(), set.is_sparse());
}

double bytes_of_planes(const TrainingSet& set) {
  return 8.0 * list_contests(Multiclass::ova, set.classes.count()).size() * set.x.cols();
}

double linear_bytes(const TrainingSet& set, const Settings& settings) {
  return LinearRows::bytes(set.x, set.summary().density) + bytes_of_problem(set, settings) +
         bytes_of_planes(set);
}

/// The fits at each C in turn, which should rise.
class LinearPath {
 public:
  LinearPath(Context& context, const TrainingSet& set, const Settings& settings,
             std::span<const double> costs)
      : context_(context),
        set_(set),
        settings_(settings),
        costs_(costs),
        is_joint_(settings.word("multiclass") == "crammer_singer"),
        is_one_problem_(solves_all_at_once(set, settings)),
        is_l1_(!is_joint_ && settings.word("penalty") == "l1"),
        loss_(
            loss_named(is_joint_ ? "hinge" : settings.word("loss"),
                       {.dead_zone = set.task == Task::regress ? settings.number("epsilon") : 0})),
        contests_(list_contests(Multiclass::ova, set.classes.count())),
        problems_(is_one_problem_ ? 1 : std::ssize(contests_)),
        rows_(context, set.x, set.summary().density, !is_one_problem_),
        weights_(std::ssize(costs) * std::ssize(contests_), set.x.cols()),
        bias_(weights_.rows()),
        reports_(costs.size() * problems_),
        stage_(context, "training", static_cast<double>(reports_.size())) {
    if (is_l1_ && loss_.has_corners()) {
      throw OptionError(message("{} does not go with {}; leave one of them out",
                                option("penalty", "l1"),
                                option("loss", std::string(settings.word("loss")))));
    }
  }

  Fit solve() && {
    const Index passes = lane_passes();
    // Teams of problems start together. Their number is even, and the threads have no say in it.
    const Index full_teams = (problems_ - 1) / LanePlanes::kMost + 1;
    const Index teams = passes == 0 || full_teams == 1 ? 1 : full_teams + full_teams % 2;
    const double lane_bytes = passes > 0 ? 64.0 * (2 * set_.rows() + set_.x.cols()) : 0;
    const int workers = workers_that_fit(context_, bytes_of_problem(set_, settings_) + lane_bytes);
    const auto solve_team = [&](Index team, int /*worker*/) {
      const Index first = problems_ * team / teams;
      const Index count = problems_ * (team + 1) / teams - first;
      const LanePlanes lanes = passes > 0 ? start_in_lanes(first, count, passes) : LanePlanes();
      parallel_for(
          context_, count, [&](Index lane, int) { solve_problem(first + lane, lanes, lane); },
          workers);
    };
    parallel_for(context_, teams, solve_team, workers);

    Report report{.problems = std::move(reports_), .plan = rows_.plan()};
    report.plan.insert(report.plan.begin(), {"solver", report.problems[0].solver});
    if (passes > 0) report.plan.emplace_back("lanes", "all");
    report.plan.emplace_back("bytes", linear_bytes(set_, settings_));
    const Rule rule{.classes = set_.classes.count(), .multiclass = Multiclass::ova};
    return {make_linear_planes(std::move(weights_), std::move(bias_)),
            set_.task == Task::classify ? rule : Rule(),
            std::move(report),
            {}};
  }

 private:
  PlaneProblem make_problem(Index at) const {
    PlaneProblem problem{.x = rows_.view(),
                         .scaling = rows_.scaling(),
                         .far = rows_.places(),
                         .signs = std::vector<double>(set_.rows()),
                         .targets = set_.targets,
                         // Two planes that differ by u are ±u/2.
                         .ridge = is_joint_ ? 0.5 : 1,
                         .loss = loss_,
                         .bias = settings_.flag("fit_intercept") ? Bias::penalised : Bias::none,
                         .bias_scale = settings_.number("intercept_scaling")};
    problem.targets.resize(set_.rows(), 1);
    for (Index i = 0; i < set_.rows(); ++i)
      problem.signs[i] = 2 * static_cast<int>(set_.labels[i] == contests_[at].positive) - 1;
    return problem;
  }

  PlaneRequest make_request(Index at, double cost) const {
    PlaneRequest request{.costs = std::vector<double>(set_.rows()),
                         .tol = settings_.number("tol"),
                         .max_iterations = static_cast<Index>(settings_.number("max_iter")),
                         .keeps_alphas = false};
    // The table halves a square, and LIBLINEAR does not.
    if (!loss_.has_corners()) cost *= 2;
    const std::array sides = side_weights(contests_[at], set_.classes);
    for (Index i = 0; i < set_.rows(); ++i) {
      const double side = sides[static_cast<int>(set_.labels[i] == contests_[at].positive)];
      request.costs[i] = cost * (is_one_problem_ ? set_.weight(i) : set_.sample_weights[i] * side);
    }
    return request;
  }

  /// 0 if each problem is to be solved by itself.
  Index lane_passes() const {
    if (is_joint_ || is_l1_ || set_.task != Task::classify || costs_.size() > 1) return 0;
    const Design design(context_, rows_.view(), rows_.scaling());
    const Index passes = plan_lane_passes(context_, design, problems_);
    const auto allowed = static_cast<Index>(settings_.number("max_iter"));
    return allowed < 0 ? passes : std::min(passes, allowed / 2);
  }

  LanePlanes start_in_lanes(Index first, Index count, Index max_passes) const {
    LanePlanes lanes{{set_.rows(), LanePlanes::kMost, 0}};
    PlaneProblem problem;
    PlaneRequest request;
    for (Index lane = 0; lane < count; ++lane) {
      problem = make_problem(first + lane);
      request = make_request(first + lane, costs_[0]);
      for (Index i = 0; i < set_.rows(); ++i)
        lanes.signed_costs(i, lane) = static_cast<float>(problem.signs[i] * request.costs[i]);
    }
    const Design design(context_, problem);
    lanes.descend(far_task(context_, design, problem, request), max_passes);
    return lanes;
  }

  void solve_problem(Index at, const LanePlanes& lanes, Index lane) {
    PlaneProblem problem = make_problem(at);
    if (JointIterate iterate; is_one_problem_) {
      follow_path(at, 0, [&](const PlaneRequest& request) {
        return solve_crammer_singer(context_, problem, set_.labels, set_.classes.count(), request,
                                    iterate);
      });
    } else if (std::vector<double> u; is_l1_) {
      follow_path(at, 0, [&](const PlaneRequest& request) {
        return std::array{solve_l1(context_, problem, request, u)};
      });
    } else {
      const Index size = Design(context_, problem).size();
      PlaneSolver solver(context_, std::move(problem));
      if (lanes.passes > 0) solver.start_at(lanes.start_of(lane, size));
      follow_path(at, lanes.passes,
                  [&](const PlaneRequest& request) { return solver.solve_path({&request, 1}); });
    }
  }

  /// `solve` gives a request's plane or, under Crammer and Singer, one for each class. It has had
  /// `spent` iterations already.
  void follow_path(Index at, Index spent, const auto& solve) {
    for (Index step = 0; step < std::ssize(costs_); ++step) {
      PlaneRequest request = make_request(at, costs_[step]);
      if (request.max_iterations >= 0) request.max_iterations -= spent;
      // The gap falls from 1 to the tolerance at a roughly steady rate.
      double done = 0;
      request.on_gap = [&](double gap) {
        const double share = std::min(0.99, std::log(gap) / std::log(request.tol));
        if (share > done && context_.shows_progress())
          stage_.advance(share - std::exchange(done, share));
      };
      SolveReport& report = reports_[step * problems_ + at];
      Index plane = step * std::ssize(contests_) + at;
      for (PlaneSolution& solution : solve(request)) {
        std::ranges::copy(solution.weights, weights_.row(plane).begin());
        bias_[plane++] = solution.bias;
        report = std::move(solution.report);
      }
      report.iterations += spent;
      report.problem =
          is_one_problem_ ? "all classes" : describe(contests_[at], set_.classes.names);
      stage_.advance(1 - done);
    }
  }

  Context& context_;
  const TrainingSet& set_;
  const Settings& settings_;
  std::span<const double> costs_;
  bool is_joint_;
  bool is_one_problem_;
  bool is_l1_;
  Loss loss_;
  std::vector<Contest> contests_;
  Index problems_;
  LinearRows rows_;
  Matrix weights_;  // Of each plane at the first C, then at the second, and so on.
  std::vector<double> bias_;
  std::vector<SolveReport> reports_;
  Stage stage_;
};

Fit solve_along(Context& context, const TrainingSet& set, const Settings& settings,
                std::span<const double> costs) {
  context.require_memory(
      costs.size() * bytes_of_planes(set) +
          (solves_all_at_once(set, settings) ? bytes_of_problem(set, settings) : 0),
      "the model", "use fewer features or classes");
  return LinearPath(context, set, settings, costs).solve();
}

Fit fit_linear_svm(Context& context, const TrainingSet& set, const Settings& settings) {
  return solve_along(context, set, settings, std::array{settings.number("C")});
}

void sweep_linear_svm(Context& context, const Sweep& sweep) {
  std::vector<Index> order = index_range(0, std::ssize(sweep.candidates));
  std::ranges::stable_sort(order, {}, [&](Index at) { return sweep.candidates[at].number("C"); });
  // The planes of a stretch of the path are held twice, here and in the predictor, by each thread.
  const double bytes = 16.0 * sweep.train.classes.count() * sweep.train.x.cols();
  const double room = context.surely_fits(bytes * order.size())
                          ? order.size()
                          : context.memory_budget() / 8 / bytes;
  const auto stretch = static_cast<std::size_t>(std::clamp<double>(room, 1, order.size()));
  for (std::size_t first = 0; first < order.size(); first += stretch) {
    const auto own = std::span(order).subspan(first, std::min(stretch, order.size() - first));
    std::vector<double> costs;
    for (const Index at : own) costs.push_back(sweep.candidates[at].number("C"));
    const Fit fit = solve_along(context, sweep.train, sweep.candidates[0], costs);
    const std::size_t problems = fit.report.problems.size() / own.size();
    std::vector<Sweep::Solved> solved;
    for (const Index at : own) {
      const auto reports =
          std::span(fit.report.problems).subspan(solved.size() * problems, problems);
      solved.push_back({at, fit.rule, std::ranges::any_of(reports, &SolveReport::stopped_short)});
    }
    sweep.deliver(context, fit.planes, solved);
  }
}

}  // namespace

Trainer linear_svm_trainer() { return {fit_linear_svm, sweep_linear_svm, {"C"}, linear_bytes}; }

}  // namespace twinplane
