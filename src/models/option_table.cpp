#include "twinplane/option_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "kernels/kernel.hpp"
#include "twinplane/text.hpp"

namespace twinplane {
namespace {

constexpr double kLargest = std::numeric_limits<double>::max();
constexpr NumberRange kAnyNumber{.low = -kLargest};
constexpr NumberRange kNonNegative{};
constexpr NumberRange kPositive{.open_low = true};
constexpr NumberRange kPositiveOrInfinite{.high = std::numeric_limits<double>::infinity(),
                                          .open_low = true};

constexpr NumberRange whole(double low, double high = 0x1p53) {
  return {.low = low, .high = high, .whole = true};
}

Domain words(std::vector<std::string> choices) { return {.words = std::move(choices)}; }
Domain number(NumberRange range, std::vector<std::string> choices = {}) {
  return {.words = std::move(choices), .numbers = range};
}
Domain per_class(NumberRange range, std::vector<std::string> choices = {}) {
  return {.words = std::move(choices), .numbers = range, .per_class = true};
}
Domain flag() { return {.flag = true}; }

/// A twin takes norms in the kernel's space and rows as landmarks, which not `all` kernels have.
Domain kernels(bool all) {
  Domain domain;
  for (const KernelRow& row : kKernelTable) {
    const bool suits_twins = !row.is_precomputed() && row.transform != Transform::tanh;
    if (!row.is_function() && (all || suits_twins)) domain.words.emplace_back(row.word);
  }
  return domain;
}

std::vector<OptionRow> make_table() {
  using enum Family;
  const auto both = [](std::vector<Family> some, const std::vector<Family>& more) {
    some.insert(some.end(), more.begin(), more.end());
    return some;
  };
  const std::vector classifiers{twin, projection, gep, svm, nu_svm, linear_svm, perceptron};
  const std::vector all = both(classifiers, {svr, nu_svr, linear_svr, twin_svr, one_class});
  const std::vector twins{twin, projection, gep};
  const std::vector with_loss{twin, projection};
  const std::vector machines{svm, nu_svm, svr, nu_svr, one_class};
  const std::vector with_kernel = both(both(twins, {twin_svr}), machines);
  const std::vector with_gap{twin, projection, twin_svr, linear_svm, linear_svr};
  const Domain decisions = words({"value", "absolute", "distance"});
  constexpr std::string_view kLossHelp = "The price of a row that falls short of its target.";
  constexpr std::string_view kMulticlassHelp = "How planes are made for several classes.";
  constexpr std::string_view kKernelHelp = "The kernel.";
  constexpr std::string_view kCHelp = "The weight of the loss: larger fits the rows more closely.";
  constexpr std::string_view kThetaHelp = "The ridge: larger gives smoother planes.";
  constexpr std::string_view kDecisionHelp = "How far a row is from a plane: f, |f| or |f|/‖w‖.";
  constexpr std::string_view kTubeHelp =
      "The error that costs nothing, in deviations of the target unless scale is 'none'.";
  // clang-format off
  return {
      {"loss", {twin}, "auto", words({"auto", "squared", "hinge", "squared_hinge", "chks", "pinball"}),
       "The price of a far row that falls short of its target. 'auto' is the hinge where a tube is quicker, and else squared."},
      {"loss", {projection}, "hinge", words({"squared", "hinge", "squared_hinge", "chks"}), kLossHelp},
      {"loss", {twin_svr}, "hinge", words({"hinge", "squared_hinge"}), kLossHelp},
      {"loss", {linear_svm}, "squared_hinge", words({"hinge", "squared_hinge"}), kLossHelp},
      {"loss", {linear_svr}, "epsilon_insensitive", words({"epsilon_insensitive", "squared_epsilon_insensitive"}), kLossHelp},
      {"near_loss", {twin}, "auto", words({"auto", "squared", "tube"}),
       "The price of a near row that is off its plane. 'auto' is the tube where loss 'auto' is the hinge."},
      {"ridge", {twin, twin_svr}, "kernel", words({"kernel", "coefficients"}),
       "What theta keeps small: the plane's norm in the kernel's space, or its coefficients and bias, as in the twin papers."},
      {"penalty", {linear_svm}, "l2", words({"l2", "l1"}), "The norm of the weights that is kept small. 'l1' sets many to zero."},
      {"multiclass", {twin}, "auto", words({"auto", "ova", "avo", "ovo", "dag", "ksvc"}),
       "How planes are made for several classes. 'auto' is ovo, but avo for linear least squares on very sparse rows of unit length, such as TF-IDF."},
      {"multiclass", {projection}, "ovo", words({"ova", "avo", "ovo", "dag", "ksvc"}), kMulticlassHelp},
      {"multiclass", {gep}, "ovo", words({"ova", "avo", "ovo", "dag"}), kMulticlassHelp},
      {"multiclass", {svm, nu_svm}, "ovo", words({"ova", "ovo", "dag"}), kMulticlassHelp},
      {"multiclass", {linear_svm}, "ova", words({"ova", "crammer_singer"}), kMulticlassHelp},
      {"kernel", both(twins, {twin_svr}), "rbf", kernels(false), kKernelHelp},
      {"kernel", machines, "rbf", kernels(true), kKernelHelp},
      {"gamma", with_kernel, "variance", number(kNonNegative, {"variance", "scale", "auto"}),
       "The kernel's scale. 'variance' is 1 over the sum of the features' variances."},
      {"sigma", with_kernel, {}, number(kPositive), "The RBF width, in place of gamma = 1/(2 sigma²)."},
      {"degree", with_kernel, 3, number(whole(0, 1000)), "The degree of the polynomial kernel."},
      {"coef0", with_kernel, 0, number(kAnyNumber), "The constant in the polynomial and sigmoid kernels."},
      {"C", with_loss, 1, per_class(kPositive), kCHelp},
      {"C", {svm, svr, nu_svr}, 1, number(kPositiveOrInfinite), kCHelp},
      {"C", {linear_svm, linear_svr, twin_svr}, 1, number(kPositive), kCHelp},
      {"nu", {nu_svm, nu_svr, one_class}, 0.5, number({.high = 1, .open_low = true}),
       "The largest share of rows on the wrong side, and the least share of support vectors."},
      {"theta", {twin}, 0.25, per_class(kNonNegative), kThetaHelp},
      {"theta", {projection, gep}, 1, per_class(kNonNegative), kThetaHelp},
      {"theta", {twin_svr}, 0.25, number(kNonNegative), kThetaHelp},
      {"tube", {twin}, 0.4, number({.high = 1, .open_high = true}), "How far a near row may lie from its plane at no price."},
      {"energy", {twin}, 1, per_class(kPositive), "The target of a plane's far rows."},
      {"membership", {twin}, "none", words({"none", "fuzzy", "intuitionistic"}),
       "Lowers the price of far rows that lie far from their class's mean or, if intuitionistic, also among other classes."},
      {"tau", {twin}, 0.5, number(kNonNegative), "Under the pinball loss, the price of passing the target, beside 1 for falling short."},
      {"dead_zone", {twin}, 0, number(kNonNegative), "What the pinball loss forgives of each row's price."},
      {"C_rest", with_loss, {}, number(kPositive), "Under ksvc, the C of the classes outside the pair; by default C."},
      {"epsilon", with_loss, 0.2, number({.high = 1, .open_high = true}),
       "Under ksvc, how much nearer the classes outside the pair may lie."},
      {"epsilon", {svr, twin_svr}, 0.1, number(kNonNegative), kTubeHelp},
      {"epsilon", {linear_svr}, 0, number(kNonNegative), kTubeHelp},
      {"smoothing", with_loss, 0.01, number(kPositive), "The width of the rounded corner of the chks loss."},
      {"decision", {twin}, "value", decisions, kDecisionHelp},
      {"decision", {projection}, "distance", decisions, kDecisionHelp},
      {"directions", {projection}, 1, number(whole(1, 1000)), "The projection axes of each class."},
      {"landmarks", both(twins, {twin_svr}), "auto", number(whole(1), {"auto", "all"}),
       "A sample of rows that a kernel model is built from, in place of all. 'auto' takes all while that is quick."},
      {"solver", with_loss, "auto", words({"auto", "sor"}),
       "For the hinge and pinball losses: the fastest solver, or successive over-relaxation, under which loss 'auto' is the hinge."},
      {"omega", with_loss, 1, number({.high = 2, .open_low = true, .open_high = true}),
       "The relaxation factor of sor."},
      {"break_ties", {svm, nu_svm}, true, flag(), "Settle a tied vote by confidence, not by class order."},
      {"fit_intercept", {linear_svm, linear_svr, perceptron}, true, flag(), "Give the planes a bias."},
      {"intercept_scaling", {linear_svm, linear_svr}, 1, number(kPositive),
       "The constant feature that carries the bias: larger penalises the bias less."},
      {"eta0", {perceptron}, 1, number(kPositive), "The size of an update."},
      {"keep", {perceptron}, "best", words({"best", "last", "average"}), "The weights to keep."},
      {"shuffle", {perceptron}, true, flag(), "Shuffle the rows in each epoch."},
      {"tol", with_gap, 1e-4, number(kPositive), "Stop at this relative duality gap; a twin that SMO solves, at this KKT violation, which with a tube is 0.001 unless given."},
      {"tol", machines, 1e-3, number(kPositive), "Stop at this KKT violation."},
      {"tol", {perceptron}, 1e-3, number(kNonNegative, {"none"}),
       "The fall in the error rate that counts as progress; 'none' never stops early."},
      {"max_iter", both(with_gap, machines), -1, number(whole(-1)),
       "The most iterations for a subproblem; -1 leaves it to the solver."},
      {"max_iter", {perceptron}, 1000, number(whole(1)), "The most epochs."},
      {"n_iter_no_change", {perceptron}, "auto", number(whole(1), {"auto"}),
       "Stop after this many epochs without progress. 'auto' is more patient with small data."},
      {"shrinking", machines, true, flag(), "Set aside the rows that have settled."},
      {"cache_size", machines, 200, number(kPositive), "Megabytes for cached kernel values."},
      {"class_weight", classifiers, "none", per_class(kNonNegative, {"none", "balanced"}),
       "The weight of each class. 'balanced' makes all classes count alike."},
      {"scale", all, "auto", words({"auto", "standard", "minmax", "none"}),
       "How columns are scaled. 'auto' standardises, but keeps zeros in sparse and 0/1 columns, and leaves rows of one length alone."},
      {"calibrate", classifiers, false, flag(), "Also learn probabilities, from out-of-fold scores."},
      {"seed", all, 0, number(whole(0)), "The seed of folds, landmarks and shuffling."},
  };
  // clang-format on
}

bool contains(const NumberRange& range, double value) {
  return (range.open_low ? value > range.low : value >= range.low) &&
         (range.open_high ? value < range.high : value <= range.high) &&
         (!range.whole || value == std::floor(value));
}

std::string describe(const NumberRange& range) {
  std::string text = range.whole ? "a whole number" : "a number";
  if (range.low > -kLargest) {
    text += fmt::format(" {} {}", range.open_low ? "above" : "from", range.low);
  }
  if (range.high < 0x1p53) {
    text += fmt::format(" {} {}", range.open_high ? "and below" : "to", range.high);
  }
  return text;
}

}  // namespace

bool OptionRow::belongs_to(Family family) const {
  return std::ranges::find(families, family) != families.end();
}

std::string OptionRow::describe_values() const {
  if (domain.flag) return "true or false";
  std::vector<std::string> choices = domain.words;
  if (domain.numbers) {
    choices.push_back(describe(*domain.numbers));
    if (std::isinf(domain.numbers->high)) choices.emplace_back("inf");
  }
  if (domain.per_class) choices.emplace_back("one such number per class");
  return join_words(choices, "or");
}

bool OptionRow::accepts(const Value& value) const {
  const auto in_range = [&](double candidate) {
    return domain.numbers && contains(*domain.numbers, candidate);
  };
  if (const auto* single = value.as<double>()) return in_range(*single);
  if (const auto* word = value.as<std::string>()) {
    return std::ranges::find(domain.words, *word) != domain.words.end();
  }
  if (const auto* numbers = value.as<PerClass>()) {
    return domain.per_class &&
           std::ranges::all_of(*numbers, [&](const auto& entry) { return in_range(entry.second); });
  }
  return value.empty() ? default_value.empty() : domain.flag;
}

std::span<const OptionRow> option_table() {
  static const std::vector<OptionRow> table = make_table();
  return table;
}

LabelledOption split_label(std::string_view name) {
  const std::size_t open = name.find('[');
  if (open == std::string_view::npos || !name.ends_with(']')) return {name, std::nullopt};
  return {name.substr(0, open), std::string(name.substr(open + 1, name.size() - open - 2))};
}

Value parse_value(std::string_view text) {
  if (const auto plain = parse_number(text)) return *plain;
  if (const auto caret = text.find('^'); caret != std::string_view::npos) {
    const auto base = parse_number(text.substr(0, caret));
    const auto exponent = parse_number(text.substr(caret + 1));
    if (base && exponent) return std::pow(*base, *exponent);
  }
  std::string word = lower_case(text);
  if (word == "true" || word == "false") return word == "true";
  return word;
}

}  // namespace twinplane
