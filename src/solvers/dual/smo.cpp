#include "solvers/dual/smo.hpp"

#include <fmt/core.h>

#include <array>
#include <limits>
#include <optional>
#include <utility>

#include "solvers/dual/active_set.hpp"
#include "solvers/dual/plan.hpp"
#include "solvers/dual/smo_steps.hpp"
#include "solvers/dual/working_set.hpp"

namespace twinplane {
namespace {

using smo::Candidates;

// What a round did.
struct Advance {
  Stop stop = Stop::converged;  // Anything else ends the solve.
  Index moved = 0;
};

// Whether the residuals of a part have followed its β.
enum class Residuals : bool { stale, fresh };

// A problem, or a smaller one within it.
template <class T>
struct Level {
  Gram<T>& gram;
  Dual& dual;
  smo::Standing standing{};
  Bracket bracket{};
  std::optional<WorkingRows<T>> kernel{};  // Of all variables, from one round of steps to the next.
  std::vector<Index> firsts{};             // `Dual::first_of_rows`, from the first pass on.
  std::vector<Index> last_choice{};        // Of an ordinary round.
  int local_rounds_due = 0;
  Dual mark{};  // The point from which momentum is measured.
  Index rows_used_at_mark = 0;
  bool has_momentum = true;

  // Gives some variables the β of `part`, and brings all residuals up to date in one pass over the
  // rows that moved. A long pass is given up with its round when the time runs out, unless that is
  // the first.
  Advance take_over(Indices variables, const Dual& part, Residuals residuals) {
    const bool may_give_up = !firsts.empty();
    if (firsts.empty()) firsts = dual.first_of_rows();
    // Of each row, at its first variable: how far its β fall, and its residuals rise.
    std::vector<double> falls(dual.size());
    std::vector<double> rises(dual.size(), NAN);
    Index moved = 0;
    for (Index k = 0; k < part.size(); ++k) {
      const Index i = variables[k];
      const double fall = dual.betas[i] - part.betas[k];
      moved += static_cast<int>(fall != 0);
      falls[firsts[i]] += fall;
      if (residuals == Residuals::stale) continue;
      rises[firsts[i]] = part.residuals[k] - part.sign(k) * part.margin -
                         (dual.residuals[i] + part.softness(k) * fall);
    }
    const Expansion moves = dual.expansion_of(falls);
    const std::vector<Index> unknown = indices_where(
        dual.size(), [&](Index i) { return int{firsts[i] == i} & int{std::isnan(rises[i])}; });
    const std::size_t slice = smo::pass_slice(gram.cost(dual.size()) * std::ssize(moves.rows));
    for (std::size_t first = 0; first < unknown.size(); first += slice) {
      if (first > 0 && may_give_up && gram.context.out_of_time()) return {Stop::time_limit};
      const auto some = Indices(unknown).subspan(first, std::min(slice, unknown.size() - first));
      std::vector<double> sums(some.size());
      if (!moves.rows.empty())
        gram.add_products(moves.rows, moves.coefficients, pick(dual.rows, some), sums);
      for (std::size_t k = 0; k < some.size(); ++k) rises[some[k]] = sums[k];
    }
    for (Index k = 0; k < part.size(); ++k) {
      const Index i = variables[k];
      dual.residuals[i] += part.softness(k) * (dual.betas[i] - part.betas[k]);
      dual.betas[i] = part.betas[k];
    }
    for (Index i = 0; i < dual.size(); ++i) dual.residuals[i] += rises[firsts[i]];
    return {Stop::converged, moved};
  }

  Advance move_to(std::vector<double> betas) {
    Dual next = dual;
    next.betas = std::move(betas);
    return take_over(index_range(0, dual.size()), next, Residuals::stale);
  }
};

// Moves `dual` away from `earlier`, to the lowest point for its free variables, whatever the
// bounds. Residuals are linear in β, so it needs no kernel value. False if that is too near to be
// worth it.
bool go_beyond(const Dual& earlier, Dual& dual) {
  const double bias = dual.bias();
  double slope = 0;
  double curvature = 0;
  for (Index i = 0; i < dual.size(); ++i) {
    const double step = dual.betas[i] - earlier.betas[i];
    if (dual.is_free(i)) slope += step * (dual.rising(i) - bias);
    curvature += step * (earlier.residuals[i] - dual.residuals[i]);
  }
  if (!(curvature > 0 && slope > smo::kShortestExtrapolation * curvature)) return false;
  const double ratio = std::min(smo::kLongestExtrapolation, slope / curvature);
  for (Index i = 0; i < dual.size(); ++i) {
    dual.betas[i] += ratio * (dual.betas[i] - earlier.betas[i]);
    dual.residuals[i] += ratio * (dual.residuals[i] - earlier.residuals[i]);
  }
  dual.margin += ratio * (dual.margin - earlier.margin);
  return true;
}

// Brings `betas` back between the bounds and kinks that enclose the free variables of `start`, and
// the others to where they were, keeping the sums.
std::vector<double> keep_to_pieces(const Dual& start, std::vector<double> betas) {
  const auto nearest = [&](Index i, double beta) {
    return start.is_free(i) ? std::clamp(beta, start.floor(i), start.ceiling(i)) : start.betas[i];
  };
  std::array<double, 2> lacking{};
  for (Index i = 0; i < start.size(); ++i) {
    betas[i] = nearest(i, betas[i]);
    lacking[start.side(i)] += start.betas[i] - betas[i];
  }
  for (Index i = 0; i < start.size(); ++i) {
    double& left = lacking[start.side(i)];
    const double wanted = betas[i] + left;
    betas[i] = nearest(i, wanted);
    left = wanted - betas[i];
  }
  return betas;
}

// How much lower the objective is at `end`, if no variable has crossed a kink.
double gain_between(const Dual& start, const Dual& end) {
  const double bias = start.bias();
  double gain = 0;
  for (Index i = 0; i < start.size(); ++i) {
    const double first = end.betas[i] > start.betas[i] ? start.rising(i) : start.falling(i);
    const double mean_residual = first + (end.residuals[i] - start.residuals[i]) / 2;
    gain += (end.betas[i] - start.betas[i]) * (mean_residual - bias);
  }
  return gain;
}

template <class T>
class Decomposition {
 public:
  Decomposition(Context& context, Buffer<std::byte>& scratch, const SmoOptions& options,
                SolveReport& report)
      : context_(context), scratch_(scratch), options_(options), report_(report) {}

  Stop solve(Gram<T>& gram, Dual& dual, double goal) {
    Level<T> level{gram, dual, {.size = dual.size(), .goal = goal}};
    crawl_.start_solve();
    for (;;) {
      level.bracket = dual.align_sides();
      level.standing.violation = level.bracket.violation();
      if (const std::optional<Stop> stop = reason_to_stop(level)) return *stop;
      const Advance advance = take_best_round(level);
      if (advance.stop != Stop::converged) return advance.stop;
      level.standing.rows_used += advance.moved;
    }
  }

 private:
  Advance take_best_round(Level<T>& level) {
    smo::Standing& standing = level.standing;
    const bool is_whole = smo::is_whole(standing.size);
    // Most small problems need one round, and no choice.
    if (is_whole && standing.rows_used == 0) return take_whole_round(level);
    Candidates candidates = smo::find_candidates(level.dual, level.bracket);
    standing.free = std::ssize(candidates.free);
    standing.bounded = candidates.bounded();
    if (const auto smaller = smo::plan_smaller_problem(standing); smaller && options_.shrinking)
      return solve_smaller_problem(level, *smaller, std::move(candidates));
    if (crawl_.exact_round_is_due(standing, options_.exact_bytes))
      return take_exact_round(level, std::move(candidates));
    if (level.has_momentum &&
        smo::momentum_is_due(standing, standing.rows_used - level.rows_used_at_mark))
      return extrapolate(level);
    return is_whole ? take_whole_round(level) : take_round(level, std::move(candidates));
  }

  // The violation hardly falls until most support vectors are found, and then does so steadily.
  double share_done(const smo::Standing& now) {
    worst_violation_ = std::max(worst_violation_, now.violation);
    const double digits_left =
        std::log(now.violation / now.goal) / std::log(worst_violation_ / now.goal);
    return 1 - digits_left / (1 + 2.0 * now.rows_used / now.size);
  }

  std::optional<Stop> reason_to_stop(const Level<T>& level) {
    const double violation = level.standing.violation;
    if (violation <= level.standing.goal) return Stop::converged;
    if (context_.shows_progress()) {
      context_.describe(fmt::format("{}: violation {:.2g} after {} iterations", report_.problem,
                                    violation, report_.iterations));
      const bool is_outermost = !level.dual.targets.empty();
      if (options_.progress && is_outermost) options_.progress(share_done(level.standing));
    }
    context_.checkpoint();
    if (options_.hard_margin && level.dual.has_variable_at_limit()) return Stop::stalled;
    if (report_.iterations >= options_.max_iterations) return Stop::iteration_limit;
    if (report_.iterations > 0 && context_.out_of_time()) return Stop::time_limit;
    if (!std::isfinite(violation)) return Stop::stalled;
    return std::nullopt;
  }

  Advance solve_smaller_problem(Level<T>& level, const smo::SmallerProblem& smaller,
                                Candidates candidates) {
    const Dual& dual = level.dual;
    level.kernel.reset();
    const std::vector<Index> variables =
        smaller.slack == 0
            ? smo::free_and_sample(dual, level.bracket, std::move(candidates), smaller.others,
                                   random_)
            : smo::free_and_worst(dual, smo::find_candidates(dual, level.bracket, smaller.slack),
                                  smaller.others);
    Dual part = dual.part(variables);
    const Stop stop = solve(level.gram, part, smaller.goal);
    const Advance advance = level.take_over(variables, part, Residuals::fresh);
    if (advance.stop != Stop::converged) return advance;
    return {stop == Stop::converged && advance.moved == 0 ? Stop::stalled : stop, advance.moved};
  }

  // Rounds creep along flat valleys. Each time they have been through the free variables, the point
  // goes on the way it came, which needs kernel values only for those that meet a bound.
  static Advance extrapolate(Level<T>& level) {
    Dual& dual = level.dual;
    level.rows_used_at_mark = level.standing.rows_used;
    const Dual earlier = std::exchange(level.mark, dual);
    if (earlier.size() == 0) return {};
    // The bounds may leave a step uphill. That is fine so long as the rounds more than win it back.
    level.has_momentum = gain_between(earlier, dual) > 0;
    if (!level.has_momentum || !go_beyond(earlier, dual)) return {};
    const Stop stop = level.move_to(keep_to_pieces(level.mark, dual.betas)).stop;
    if (stop != Stop::converged) dual = level.mark;
    return {stop};
  }

  Advance take_whole_round(Level<T>& level) {
    if (!level.kernel || level.kernel->is_full())
      level.kernel.emplace(level.gram, level.dual, scratch_);
    const auto [steps, moved] = take_steps(level, level.dual, *level.kernel);
    return {steps > 0 ? Stop::converged : Stop::stalled, std::max<Index>(1, moved)};
  }

  // Rounds among the worst violators remove the broad errors. Where many variables are free, local
  // rounds among one row's neighbours find the flat directions between rows that are alike.
  Advance take_round(Level<T>& level, Candidates candidates) {
    const Dual& dual = level.dual;
    const Index size = smo::working_set_size(level.standing);
    const bool is_local = level.local_rounds_due > 0 && smo::has_flat_directions(level.standing);
    std::vector<Index> variables;
    if (is_local) {
      std::vector<double> closeness(dual.size());
      const Index centre = smo::very_worst(dual, candidates, level.bracket.middle());
      level.gram.add_products(std::array{dual.rows[centre]}, std::array{1.0}, dual.rows, closeness);
      variables = candidates.all();
      smo::keep_highest(variables, size, [&](Index i) { return closeness[i]; });
    } else {
      variables = level.last_choice =
          smo::recent_and_worst(dual, std::move(candidates), size, level.last_choice);
    }
    Dual part = dual.part(variables);
    WorkingRows<T> kernel(level.gram, part, scratch_);
    take_steps(level, part, kernel);
    Advance advance = level.take_over(variables, part, Residuals::fresh);
    crawl_.add_values(advance.moved * (size + dual.size() / 2.0) * level.gram.cost(dual.size()));
    level.local_rounds_due = !is_local ? smo::kLocalRoundsInARow
                             : advance.moved < smo::kLeastLocalShare * size
                                 ? 0
                                 : level.local_rounds_due - 1;
    if (advance.moved == 0 && advance.stop == Stop::converged && !is_local)
      advance.stop = Stop::stalled;
    return advance;
  }

  StepCounts take_steps(const Level<T>& level, Dual& part, WorkingRows<T>& kernel) {
    Index free = 0;
    for (Index i = 0; i < part.size(); ++i) free += static_cast<int>(part.is_free(i));
    smo::StepLimits limits = smo::limit_steps(level.standing, part.size(), free);
    limits.spare_steps = options_.spare_steps - report_.iterations;
    limits.steps = std::min(limits.steps, options_.max_iterations - report_.iterations);
    if (context_.out_of_time()) limits.steps = std::min(limits.steps, smo::kStepsOutOfTime);
    const StepCounts counts = take_smo_steps(part, kernel, limits);
    report_.iterations += counts.steps;
    crawl_.add_steps(counts.steps, part.size(), sizeof(T),
                     std::min(1.0, free / (counts.moved + 1.0)));
    return counts;
  }

  Advance take_exact_round(Level<T>& level, Candidates candidates) {
    const std::vector<Index> variables = smo::free_and_worst(
        level.dual, std::move(candidates), smo::exact_round_violators(level.standing));
    Dual part = level.dual.part(variables);
    const Index size = part.size();
    BasicMatrix<T> kernel = level.gram.among(part.rows);
    double largest_term = 0;
    for (Index i = 0; i < size; ++i) {
      kernel(i, i) += static_cast<T>(part.softness(i));
      if (!part.is_free(i)) continue;
      largest_term = std::max(largest_term, std::abs(part.betas[i] * kernel(i, i)));
    }
    if (level.standing.violation < 4 * std::numeric_limits<double>::epsilon() * largest_term)
      return {Stop::stalled};

    const ActiveSetResult result =
        solve_by_active_set(context_, kernel,
                            {.tol = smo::kExactGoalShare * level.standing.goal,
                             .max_steps = std::min(options_.max_iterations - report_.iterations,
                                                   smo::kExactStepsPerVariable * size),
                             .hard_margin = options_.hard_margin,
                             .most_work = crawl_.most_exact_work()},
                            part);
    report_.iterations += result.steps;
    crawl_.end_exact_round(result.work);
    if (!std::isfinite(part.total())) return {};
    return level.take_over(variables, part, Residuals::stale);
  }

  Context& context_;
  Buffer<std::byte>& scratch_;
  const SmoOptions& options_;
  SolveReport& report_;
  smo::CrawlMeter crawl_;
  Random random_{0};
  double worst_violation_ = 0;
};

}  // namespace

template <class T>
void solve_by_smo(Gram<T>& gram, Buffer<std::byte>& scratch, const SmoOptions& options, Dual& dual,
                  SolveReport& report) {
  if (!dual.is_feasible()) Level<T>{gram, dual}.move_to(dual.feasible_betas());
  report.stop =
      Decomposition<T>(gram.context, scratch, options, report).solve(gram, dual, options.tol);
}

template void solve_by_smo(Gram<float>&, Buffer<std::byte>&, const SmoOptions&, Dual&,
                           SolveReport&);
template void solve_by_smo(Gram<double>&, Buffer<std::byte>&, const SmoOptions&, Dual&,
                           SolveReport&);

}  // namespace twinplane
