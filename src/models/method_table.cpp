#include "twinplane/method_table.hpp"

#include <fmt/core.h>

#include <limits>

#include "twinplane/error.hpp"
#include "twinplane/text.hpp"

namespace twinplane {
namespace {

enum class Theta : bool { tiny, free };

/// A twin method as published: its ridge is on the coefficients, and is free or only a safeguard.
/// It decides by distance, unless `more` says otherwise.
MethodRow paper(const char* name, const char* loss, const char* multiclass, Theta theta,
                const char* summary, const Options& more = {}) {
  Options presets{{"loss", loss},
                  {"ridge", "coefficients"},
                  {"multiclass", multiclass},
                  {"decision", "distance"}};
  if (theta == Theta::tiny) presets.emplace_back("theta", 1e-6);
  for (const auto& option : more) {
    std::erase_if(presets, [&](const auto& preset) { return preset.first == option.first; });
    presets.push_back(option);
  }
  return {name, Family::twin, std::move(presets), summary, {{"theta", 1}}, true};
}

}  // namespace

std::span<const MethodRow> method_table() {
  using enum Family;
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  static const Options unscaled{{"gamma", "scale"}, {"scale", "none"}};
  // clang-format off
  static const std::vector<MethodRow> table{
      {"twin", twin, {}, "twin SVM with the defaults that measured best"},
      paper("twsvm", "hinge", "ovo", Theta::tiny, "twin SVM"),
      paper("tbsvm", "hinge", "ovo", Theta::free, "twin bounded SVM"),
      paper("lstsvm", "squared", "ovo", Theta::tiny, "least-squares twin SVM"),
      paper("chks-twsvm", "chks", "ovo", Theta::tiny, "CHKS smooth twin SVM"),
      paper("ovo-mtwsvm", "hinge", "ovo", Theta::tiny, "one-versus-one twin SVM"),
      paper("ova-mtwsvm", "hinge", "ova", Theta::tiny, "one-versus-all twin SVM"),
      paper("dag-mtwsvm", "hinge", "dag", Theta::tiny, "twin SVM on a decision graph"),
      paper("mbsvm", "hinge", "avo", Theta::tiny, "multiple birth SVM"),
      paper("avo-mtwsvm", "hinge", "avo", Theta::tiny, "all-versus-one twin SVM"),
      paper("twin-ksvc", "hinge", "ksvc", Theta::tiny, "one-versus-one-versus-rest twin SVM"),
      paper("lst-ksvc", "squared", "ksvc", Theta::tiny, "least-squares Twin-KSVC"),
      paper("ova-mlstsvm", "squared", "ova", Theta::tiny, "one-versus-all least-squares twin SVM"),
      paper("avo-mlstsvm", "squared", "avo", Theta::tiny, "all-versus-one least-squares twin SVM"),
      paper("im-avo-mlstsvm", "squared", "avo", Theta::free, "improved all-versus-one least-squares twin SVM"),
      paper("pin-gtsvm", "pinball", "ovo", Theta::tiny, "general twin SVM with the pinball loss", {{"decision", "absolute"}}),
      paper("ftsvm", "hinge", "ovo", Theta::free, "fuzzy twin SVM", {{"membership", "fuzzy"}}),
      paper("iftwsvm", "hinge", "ovo", Theta::free, "intuitionistic fuzzy twin SVM", {{"membership", "intuitionistic"}}),
      paper("rels-tsvm", "squared", "ovo", Theta::free, "robust energy-based least-squares twin SVM", {{"decision", "absolute"}}),
      {"npsvm", twin, {{"loss", "hinge"}, {"near_loss", "tube"}, {"ridge", "kernel"}, {"decision", "absolute"}},
       "nonparallel SVM", {{"multiclass", "ovo"}}, true},
      {"ptsvm", projection, {}, "projection twin SVM", {}, true},
      {"gepsvm", gep, {}, "generalised eigenvalue proximal SVM", {}, true},
      {"svm", svm, {}, "support vector machine, one-versus-one"},
      {"ova-svm", svm, {{"multiclass", "ova"}}, "support vector machine, one-versus-all"},
      {"hard-svm", svm, {{"C", kInfinity}, {"kernel", "linear"}, {"scale", "none"}},
       "hard-margin SVM"},
      {"linear-svm", linear_svm, {}, "linear SVM with a penalised bias, as in LIBLINEAR"},
      {"perceptron", perceptron, {{"scale", "none"}}, "perceptron"},
      {"nu-svm", nu_svm, {}, "support vector machine with nu in place of C"},
      {"svr", svr, {}, "support vector regression"},
      {"nu-svr", nu_svr, {}, "support vector regression with nu in place of epsilon"},
      {"linear-svr", linear_svr, {}, "linear support vector regression, as in LIBLINEAR"},
      {"twin-svr", twin_svr, {}, "twin support vector regression"},
      {"one-class", one_class, {}, "one-class SVM, which tells normal rows from outliers"},
      {"sklearn-svc", svm, unscaled, "svm with the defaults of Python's SVC"},
      {"sklearn-linear-svc", linear_svm, {{"scale", "none"}},
       "linear-svm with the defaults of Python's LinearSVC"},
      {"sklearn-nu-svc", nu_svm, unscaled, "nu-svm with the defaults of Python's NuSVC"},
      {"sklearn-svr", svr, unscaled, "svr with the defaults of Python's SVR"},
      {"sklearn-nu-svr", nu_svr, unscaled, "nu-svr with the defaults of Python's NuSVR"},
      {"sklearn-linear-svr", linear_svr, {{"scale", "none"}},
       "linear-svr with the defaults of Python's LinearSVR"},
      {"sklearn-one-class", one_class, unscaled, "one-class with the defaults of Python's OneClassSVM"},
  };
  // clang-format on
  return table;
}

const MethodRow& find_method(std::string_view name) {
  for (const MethodRow& method : method_table()) {
    if (method.name == name) return method;
  }
  std::vector<std::string> names;
  for (const MethodRow& method : method_table()) names.emplace_back(method.name);
  throw OptionError(
      fmt::format("there is no method '{}'; choose {}", name, join_words(names, "or")));
}

Settings with_automatic_losses(const Settings& settings, bool tube) {
  Settings settled = settings;
  // Successive over-relaxation is for the hinge with squared near rows.
  const bool by_sor = settings.word("solver") == "sor";
  if (settings.word("loss") == "auto")
    settled.set_default("loss", tube || by_sor ? "hinge" : "squared");
  if (settings.word("near_loss") == "auto")
    settled.set_default("near_loss", tube && !by_sor ? "tube" : "squared");
  return settled;
}

Settings as_least_squares(const Settings& settings) {
  Settings changed = settings;
  for (const auto& [name, value] :
       Options{{"loss", "squared"}, {"near_loss", "squared"}, {"membership", "none"}}) {
    if (settings.has(name)) changed.set_default(name, value);
  }
  return changed;
}

}  // namespace twinplane
