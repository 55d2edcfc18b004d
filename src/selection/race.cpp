#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "compute/rows.hpp"
#include "selection/fit.hpp"
#include "selection/plan.hpp"
#include "selection/search.hpp"
#include "twinplane/text.hpp"

namespace twinplane {
namespace {

// Neighbours are tried around so many of the best points.
constexpr std::size_t kClimbers = 3;
// The luck that a point had in the last round but one comes back in part, since the rows are the
// same. On random labels this share of it does.
constexpr double kLuckCarried = 0.5;
// A step away from the untuned model must gain this share of the score.
constexpr double kLeastGainOfAStep = 1e-4;
// Scores are flat along a ridge of rising penalty and widening kernel, and luck alone would lead to
// its dear end. So k steps of penalty must gain k² times this share of a standard error.
constexpr double kPriceOfPenalty = 0.08;
// With so small a share of rows still wrong, larger rounds have nothing left to find. Such data
// also fits far more quickly than it is tested.
constexpr double kNothingToGain = 0.002;

class Race {
 public:
  Race(const SearchJob& job, std::span<const MethodChoice> methods, std::vector<Split> splits)
      : job_(job), methods_(methods), splits_(std::move(splits)), dealt_(std::ssize(splits_)) {
    for (const MethodChoice& method : methods) {
      lattices_.emplace_back(method, job.automatic_gamma(), true);
    }
  }

  Search run() {
    std::vector<Index> field = starting_field();
    const std::vector<RoundPlan> plans = plan_race(job_, methods_, std::ssize(field), dealt_);
    double work = 0;
    for (const RoundPlan& plan : plans) work += plan.points * plan.point_work;
    Tester tester(job_, "tuning", work, true);
    for (std::size_t r = 0; r < plans.size() && !tester.is_out_of_time(); ++r) {
      const RoundPlan& plan = plans[r];
      const bool is_last = r + 1 == plans.size();
      if (r > 0 && !is_last && is_settled()) {
        tester.skip(plan.points * plan.point_work);
        continue;
      }
      if (r > 0) field = is_last ? finalists(plan.points) : survivors(plan.points / 2);
      rounds_.push_back(is_last ? begin_last_round(tester, plan, std::ssize(field))
                                : tester.begin_round(halves(plan), 1, plan.points));
      fields_.emplace_back();
      // The best point moves as rows are added, so the leader's next steps start with it.
      if (r > 0 && !is_last) add_neighbours(field.front(), true, plan.points - 1, field);
      while (std::ssize(field) > std::ssize(fields_.back()) && !tester.is_out_of_time()) {
        test(tester, std::span(field).subspan(fields_.back().size()), plan.point_work);
        if (!is_last && !tester.is_out_of_time()) climb(plan.points, field);
      }
      tester.skip(plan.point_work * std::max<Index>(0, plan.points - std::ssize(field)));
    }
    return conclude(tester);
  }

 private:
  struct Entry {
    Index choice;
    Lattice::Position position;
    Options shown;
    Settings settings;
    bool is_beaten = false;
  };

  /// The entry of a point; none if an option does not take its value.
  std::optional<Index> enter(Index choice, const Lattice::Position& position) {
    std::optional<Lattice::Point> point;
    const std::exception_ptr failure = failure_of([&] { point = lattices_[choice].at(position); });
    if (failure && lattices_[choice].options_past_edge(position).empty()) {
      std::rethrow_exception(failure);
    }
    if (failure) return std::nullopt;
    std::string key = std::to_string(choice);
    for (const auto& [name, value] : point->shown) key += ' ' + name + '=' + value.to_string();
    const auto [known, is_new] = known_.try_emplace(key, std::ssize(entries_));
    if (is_new) {
      entries_.push_back(
          {choice, position, with_method(point->shown, methods_, choice), point->settings});
    }
    return known->second;
  }

  int distance(Index entry) const {
    return lattices_[entries_[entry].choice].distance_from_centre(entries_[entry].position);
  }

  /// Entry 0 is the first method untuned, and the nearer a point is to it, the earlier it runs.
  std::vector<Index> starting_field() {
    for (Index choice = 0; choice < std::ssize(lattices_); ++choice) {
      enter(choice, lattices_[choice].centre());
      for (const Lattice::Position& position : lattices_[choice].starts()) enter(choice, position);
    }
    std::vector<Index> field = index_range(0, std::ssize(entries_));
    std::ranges::stable_sort(field, {}, [&](Index entry) { return distance(entry); });
    return field;
  }

  /// Each half trains for the other, so that two cheap fits test every row. A caller's own splits
  /// may respect an order or groups that are not known here, so those are thinned instead.
  std::vector<Split> halves(const RoundPlan& plan) {
    CrossValidation validation{.folds = 2, .seed = random_.next()};
    std::vector<Split> splits =
        job_.validation.splits.empty()
            ? job_.splitter.splits(Context(), job_.rows, validation)
            : std::vector(splits_.end() - std::min<Index>(2, dealt_), splits_.end());
    for (Split& split : splits) {
      split.train = job_.splitter.thin(split.train, plan.train_rows, random_);
      split.test = job_.splitter.thin(split.test, plan.test_rows, random_);
    }
    return splits;
  }

  RoundScores begin_last_round(Tester& tester, const RoundPlan& plan, Index points) {
    const Index per_repeat =
        job_.validation.splits.empty() ? dealt_ / job_.validation.repeats : dealt_;
    const Index repeats = std::max<Index>(1, plan.folds / per_repeat);
    splits_.resize(std::min(plan.folds, repeats * per_repeat));
    return tester.begin_round(std::move(splits_), repeats, points);
  }

  void test(Tester& tester, std::span<const Index> entries, double work_each) {
    Candidates candidates;
    for (const Index entry : entries) {
      candidates.settings.push_back(job_.competing(entries_[entry].settings));
      fields_.back().push_back(entry);
    }
    tester.test(std::move(candidates), work_each, rounds_.back());
  }

  /// What a point must gain over the untuned model to be preferred to it.
  double handicap(Index entry, const RoundScores& round, double merit) const {
    const double variance =
        metric_row(round.scoring).is_loss ? merit * merit / 4 : std::clamp(1 - merit, 0.0, 1.0);
    const int steps = lattices_[entries_[entry].choice].dear_steps(entries_[entry].position);
    return kLeastGainOfAStep * std::abs(merit) * distance(entry) +
           kPriceOfPenalty * steps * steps * std::sqrt(variance / round.test_rows);
  }

  /// The points of a round that have a score, the best first, after that share of their handicaps.
  std::vector<Index> ranking(std::size_t round, double share = 1) const {
    std::vector<double> merits = rounds_[round].merits();
    std::vector<Index> order = index_range(0, std::ssize(merits));
    std::erase_if(order, [&](Index point) { return std::isnan(merits[point]); });
    for (const Index point : order)
      merits[point] -= share * handicap(fields_[round][point], rounds_[round], merits[point]);
    std::ranges::stable_sort(order, std::greater{}, [&](Index point) { return merits[point]; });
    return order;
  }

  bool is_settled() const {
    constexpr double kUnseenErrors = 3;  // As many as a faultless test may hide.
    const RoundScores& round = rounds_.back();
    const double best = round.merits()[require_best(round)];
    return metric_row(round.scoring).is_share &&
           1 - best + kUnseenErrors / round.test_rows < kNothingToGain;
  }

  /// The entries of the latest round, the best first, with those that are beaten marked so.
  std::vector<Index> judge() {
    const RoundScores& round = rounds_.back();
    require_best(round);
    const std::vector<Index> order = ranking(rounds_.size() - 1);
    for (const Index entry : fields_.back()) entries_[entry].is_beaten = true;
    for (const Index point : order) {
      entries_[fields_.back()[point]].is_beaten = round.is_beaten(point, order.front());
    }
    return pick(fields_.back(), order);
  }

  /// A point that lost on fewer rows gets another try only if more rows favour it.
  void add_neighbours(Index entry, bool only_closer, Index most, std::vector<Index>& field) {
    const Index choice = entries_[entry].choice;
    for (const auto& [position, fits_closer] :
         lattices_[choice].neighbours(entries_[entry].position)) {
      if (std::ssize(field) >= most || (only_closer && !fits_closer)) return;
      const std::optional<Index> next = enter(choice, position);
      if (!next || std::ranges::count(field, *next) > 0) continue;
      if (fits_closer || !entries_[*next].is_beaten) field.push_back(*next);
    }
  }

  /// Adds the untried neighbours of the best point that has any.
  void climb(Index most, std::vector<Index>& field) {
    const std::size_t tried = field.size();
    const std::vector<Index> order = judge();
    for (std::size_t at = 0; at < std::min(kClimbers, order.size()) && field.size() == tried;
         ++at) {
      if (!entries_[order[at]].is_beaten) add_neighbours(order[at], false, most, field);
    }
  }

  /// Few rows favour simple models, and may show nothing of a fine pattern. So the best of each
  /// method goes on even if it is beaten, and the best of each kernel width before second bests.
  std::vector<Index> survivors(Index most) {
    const std::vector<Index> order = judge();
    std::vector<Index> kept;
    const auto is_novel = [&](Index entry, bool kernel_too) {
      const Entry& one = entries_[entry];
      return std::ranges::none_of(kept, [&](Index other) {
        return entries_[other].choice == one.choice &&
               lattices_[one.choice].are_akin(one.position, entries_[other].position, kernel_too);
      });
    };
    const auto keep = [&](Index limit, const auto& is_wanted) {
      for (const Index entry : order) {
        const bool is_open = std::ssize(kept) < limit && std::ranges::count(kept, entry) == 0;
        if (is_open && is_wanted(entry)) kept.push_back(entry);
      }
    };
    const auto may_win = [&](Index entry) { return !entries_[entry].is_beaten; };
    keep(std::max(most, std::ssize(methods_)), [&](Index entry) { return is_novel(entry, false); });
    keep(std::max<Index>(2, most / 2), may_win);
    keep(most, [&](Index entry) { return may_win(entry) && is_novel(entry, true); });
    keep(most, may_win);
    return kept;
  }

  std::vector<Index> finalists(Index most) {
    std::vector<Index> order = judge();
    std::erase_if(order, [&](Index entry) { return entries_[entry].is_beaten; });
    order.resize(std::min(most, std::ssize(order)));
    return order;
  }

  /// The part of a round's optimism that resampling the next round's points cannot see.
  double optimism_before(std::size_t round) const {
    if (round == 0) return 0;
    const std::vector<Index> all = ranking(round - 1);
    std::vector<Index> gone_on = all;
    std::erase_if(gone_on, [&](Index point) {
      return std::ranges::count(fields_[round], fields_[round - 1][point]) == 0;
    });
    const RoundScores& before = rounds_[round - 1];
    return kLuckCarried *
           std::max(0.0, before.optimism(all, all[0]) - before.optimism(gone_on, all[0]));
  }

  /// At the time limit, a round counts if it got through its first point, the leader so far. The
  /// untuned model then stands unless it is beaten, since few rows may mislead.
  Index choose_early() {
    while (rounds_.size() > 1 && rounds_.back().points[0].tested < rounds_.back().folds) {
      rounds_.pop_back();
      fields_.pop_back();
    }
    const std::vector<Index> order = ranking(rounds_.size() - 1);
    if (order.empty()) return 0;
    const Index untuned = std::ranges::find(fields_.back(), 0) - fields_.back().begin();
    const bool stands =
        std::ranges::count(order, untuned) > 0 && !rounds_.back().is_beaten(untuned, order[0]);
    return stands ? untuned : order[0];
  }

  Search conclude(Tester& tester) {
    constexpr double kOnlyTies = 1e-8;
    if (!tester.is_out_of_time()) require_best(rounds_.back());
    const Index best =
        tester.is_out_of_time() ? choose_early() : ranking(rounds_.size() - 1, kOnlyTies)[0];
    const Index winner = fields_.back()[best];
    const Entry& entry = entries_[winner];
    Search search =
        tester.describe(rounds_.back(), best, {.settings = {job_.competing(entry.settings)}},
                        optimism_before(rounds_.size() - 1));
    std::map<Index, Trial> latest;
    for (Index r = 0; r < std::ssize(rounds_); ++r) {
      search.rounds.push_back({rounds_[r].train_rows, rounds_[r].folds, std::ssize(fields_[r])});
      for (Index point = 0; const Index id : fields_[r]) {
        Trial& trial = latest[id] = trial_of(rounds_[r], point++, entries_[id].shown);
        trial.choice = entries_[id].choice;
        trial.round = r;
      }
    }
    for (auto& [id, trial] : latest) {
      if (id == winner) search.best = std::ssize(search.trials);
      search.trials.push_back(std::move(trial));
    }
    search.settings = entry.settings;
    search.raced = true;
    warn_of_fits(rounds_, job_.run.spelling, search);
    if (const auto past = lattices_[entry.choice].options_past_edge(entry.position);
        !past.empty()) {
      search.notes.push_back(
          fmt::format("the best {} lies past the edge of the grid", join_words(past, "and")));
    }
    if (tester.is_out_of_time()) {
      search.warnings.push_back(fmt::format(
          "the time limit ended the search in a round that trained on {} of the {}, so the model "
          "may score better than is shown, and more time may find a better point",
          rounds_.back().train_rows, counted(std::ssize(job_.rows), "row")));
    }
    return search;
  }

  const SearchJob& job_;
  std::span<const MethodChoice> methods_;
  std::vector<Split> splits_;
  Index dealt_;
  Random random_{job_.validation.seed + 1};
  std::vector<Lattice> lattices_;
  std::vector<Entry> entries_;
  std::map<std::string, Index> known_;  // Entries by their active values.
  std::vector<RoundScores> rounds_;
  std::vector<std::vector<Index>> fields_;  // The entry of each point of each round.
};

}  // namespace

Search race(const SearchJob& job, std::span<const MethodChoice> methods,
            std::vector<Split> splits) {
  return Race(job, methods, std::move(splits)).run();
}

}  // namespace twinplane
