#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "format/libsvm_file.hpp"
#include "platform/input_file.hpp"
#include "platform/output_file.hpp"
#include "tasks/classify/strategy.hpp"
#include "twinplane/data_file.hpp"
#include "twinplane/jobs.hpp"
#include "twinplane/selection.hpp"
#include "twinplane/text.hpp"

// LIBSVM's two commands: its defaults, its files and its lines of results.
namespace twinplane {
namespace {

// The last that was given.
double flag(const LibsvmJob& job, const std::string& letter, double otherwise) {
  return job.flags.contains(letter) ? std::prev(job.flags.upper_bound(letter))->second : otherwise;
}

int whole_flag(const LibsvmJob& job, const std::string& letter, int least, int most,
               int otherwise = 0) {
  if (!job.flags.contains(letter)) return otherwise;
  const double value = flag(job, letter, otherwise);
  if (value >= least && value <= most && value == std::floor(value)) return static_cast<int>(value);
  throw OptionError(fmt::format("-{} must be a whole number from {} to {}", letter, least, most));
}

// From the flags -wLABEL. Any other must be one of svm-train's letters.
PerClass weight_flags(const LibsvmJob& job) {
  PerClass weights;
  for (const auto& [name, value] : job.flags) {
    if (const auto label = name.starts_with('w') ? parse_number(name.substr(1)) : std::nullopt) {
      weights.try_emplace(fmt::format("{}", *label + 0.0), 1).first->second *= value;
    } else if (name.size() > 1 || name.find_first_of("stdgrcnpebvmh") != 0) {
      throw OptionError(
          fmt::format("svm-train has no flag -{}; 'twinplane help svm-train' lists them", name));
    }
  }
  return weights;
}

// As in LIBSVM, every label is first a number, in `targets`.
Dataset read_libsvm_rows(const std::filesystem::path& path, ReadOptions options,
                         const RunOptions& run) {
  options.task = Task::regress;
  DataFile file(path, options, run);
  if (file.format() != "LIBSVM") {
    throw DataError(
        fmt::format("{} holds {}, not rows of 'label index:value …'; 'twinplane train' reads it",
                    path.string(), file.format()));
  }
  return file.load();
}

// In the order in which they occur, which decides tied votes.
Labels classes_as_met(std::span<const double> targets, Caller& caller) {
  Labels labels{{}, LabelKind::integer, {}};
  std::map<double, int> codes;
  for (const double target : targets) {
    const auto [entry, is_new] =
        codes.try_emplace(std::trunc(target), static_cast<int>(codes.size()));
    if (is_new) labels.classes.push_back(fmt::format("{}", entry->first + 0.0));
    labels.codes.push_back(entry->second);
  }
  if (std::ranges::any_of(targets, [](double target) { return target != std::trunc(target); })) {
    caller.warn("labels lose their fractions, as in LIBSVM; -s 3 (svr) predicts numbers");
  }
  return labels;
}

Settings libsvm_settings(const LibsvmJob& job) {
  Settings settings(kLibsvmTypes[whole_flag(job, "s", 0, kLibsvmTypes.size() - 1)].method);
  const Kernel kernel{kLibsvmKernels[whole_flag(job, "t", 0, kLibsvmKernels.size() - 1, 2)]};
  const bool calibrates = whole_flag(job, "b", 0, 1) == 1;
  const Options options{{"kernel", std::string(kernel.row().word)},
                        {"scale", "none"},
                        {"degree", flag(job, "d", 3)},
                        {"gamma", flag(job, "g", 0)},
                        {"coef0", flag(job, "r", 0)},
                        {"C", flag(job, "c", 1)},
                        {"nu", flag(job, "n", 0.5)},
                        {"epsilon", flag(job, "p", 0.1)},
                        {"tol", flag(job, "e", 1e-3)},
                        {"break_ties", false},
                        {"calibrate", calibrates}};
  for (const auto& [name, value] : options) {
    if (settings.has(name)) settings = settings.with(name, value);
  }
  if (calibrates && settings.task() == Task::novelty)
    throw OptionError("a one-class SVM gives no probabilities");
  return settings;
}

Settings with_weights(const Settings& settings, PerClass weights, const Labels& labels,
                      Caller& caller) {
  std::erase_if(weights, [&](const auto& weight) {
    if (std::ranges::count(labels.classes, weight.first) > 0) return false;
    caller.warn(fmt::format("class label {} specified in weight is not found", weight.first));
    return true;
  });
  return weights.empty() ? settings : settings.with("class_weight", weights);
}

// Each row's label or value, as LIBSVM writes it.
std::vector<double> numbers_of(Prediction prediction, Task task,
                               std::span<const std::string> classes) {
  for (const int k : prediction.classes) {
    prediction.values.push_back(task == Task::novelty ? 2 * k - 1
                                                      : parse_number(classes[k]).value_or(0));
  }
  return std::move(prediction.values);
}

std::vector<double> predict_out_of_fold(const Dataset& data, const Settings& settings, int folds,
                                        const RunOptions& run) {
  const std::vector<Split> splits =
      make_splits(data, {.folds = folds, .split_copies = true}, settings.task());
  std::vector<double> predicted(data.x.rows());
  const auto take = [&](Index /*candidate*/, Index split, Tested tested) {
    auto row = splits[split].test.begin();
    for (const double number :
         numbers_of(std::move(tested.prediction), settings.task(), data.labels.classes))
      predicted[*row++] = number;
  };
  evaluate(data, {.settings = {settings}}, splits, {.tested = take}, run);
  return predicted;
}

std::string agreement(std::span<const double> predicted, std::span<const double> truth, Task task,
                      bool of_folds) {
  const auto rows = static_cast<double>(truth.size());
  const double predicted_mean = std::reduce(predicted.begin(), predicted.end()) / rows;
  const double true_mean = std::reduce(truth.begin(), truth.end()) / rows;
  Index equal = 0;
  double error = 0;
  std::array<double, 3> moments{};
  for (std::size_t row = 0; row < truth.size(); ++row) {
    equal += predicted[row] == truth[row] ? 1 : 0;
    error += std::pow(predicted[row] - truth[row], 2) / rows;
    const double a = predicted[row] - predicted_mean;
    const double b = truth[row] - true_mean;
    moments = {moments[0] + a * b, moments[1] + a * a, moments[2] + b * b};
  }
  const double percent = 100.0 * equal / rows;
  if (task == Task::regress) {
    return fmt::format(
        "{0}Mean squared error = {1:g}{3}\n{0}Squared correlation coefficient = {2:g}{3}\n",
        of_folds ? "Cross Validation " : "", error,
        moments[0] * moments[0] / (moments[1] * moments[2]), of_folds ? "" : " (regression)");
  }
  if (of_folds) return fmt::format("Cross Validation Accuracy = {:g}%\n", percent);
  return fmt::format("Accuracy = {:g}% ({}/{}) (classification)\n", percent, equal, truth.size());
}

// Of the errors out of fold, apart from those beyond five standard deviations.
double laplace_scale(std::vector<double> errors, std::span<const double> truth) {
  for (std::size_t row = 0; row < truth.size(); ++row)
    errors[row] = std::abs(errors[row] - truth[row]);
  const auto mean = [&] { return std::reduce(errors.begin(), errors.end()) / errors.size(); };
  std::erase_if(errors,
                [limit = 5 * std::sqrt(2) * mean()](double error) { return error > limit; });
  return mean();
}

std::string laplace_lines(double scale) {
  return fmt::format(
      "Prob. model for test data: target value = predicted value + z,\n"
      "z: Laplace distribution e^(-|z|/sigma)/(2sigma),sigma={:g}\n",
      scale);
}

std::string training_lines(const Model& model, const LibsvmFile& file, double cost,
                           const PerClass& weights) {
  const Family family = model.settings().family();
  const Support& support = model.support();
  const auto pairs = class_pairs(static_cast<int>(file.labels.size()));
  std::string text;
  for (std::size_t plane = 0; plane < file.rho.size(); ++plane) {
    const SolveReport& problem = model.report().problems.at(plane);
    const auto& [vectors, alphas] = support.planes[plane];
    double largest = 0;
    double sum = 0;
    for (const double alpha : alphas) {
      largest = std::max(largest, std::abs(alpha));
      sum += std::abs(alpha);
    }
    // A nu-SVC finds its own bound, which some variable nearly always meets.
    const double bound = family == Family::nu_svm      ? largest
                         : family == Family::one_class ? 1
                                                       : cost;
    Index bounded = 0;
    for (std::size_t at = 0; at < alphas.size(); ++at) {
      const auto own = weights.empty()
                           ? weights.end()
                           : weights.find(model.classes()[support.classes[vectors[at]]]);
      const double weight = own == weights.end() ? 1 : own->second;
      bounded += std::abs(alphas[at]) >= bound * weight * (1 - 1e-9) ? 1 : 0;
    }
    text += fmt::format("*\noptimization finished, #iter = {}\n", problem.iterations);
    const std::vector<Index>& sizes = model.class_rows();
    const Index rows =
        pairs.empty() ? sizes[0] : sizes[pairs[plane].first] + sizes[pairs[plane].second];
    if (family == Family::svr || (family == Family::svm && weights.empty())) {
      text += fmt::format("nu = {:f}\n", sum / (cost * rows));
    }
    if (family == Family::nu_svm) text += fmt::format("C = {:f}\n", largest);
    // LIBSVM states the dual's objective, and that of a nu-SVC as ‖w‖²/2.
    const double objective =
        family == Family::nu_svm ? 2 / std::pow(support.margins[plane], 2) : -problem.objective;
    text += fmt::format("obj = {:f}, rho = {:f}\nnSV = {}, nBSV = {}\n", objective, file.rho[plane],
                        alphas.size(), bounded);
  }
  return file.labels.empty() ? text : text + fmt::format("Total nSV = {}\n", file.vectors.rows());
}

}  // namespace

std::string svm_train(const LibsvmJob& job, Caller& caller) {
  const RunOptions& run = caller.run;
  PerClass weights = weight_flags(job);
  const int folds = whole_flag(job, "v", 2, INT32_MAX);
  Settings settings = libsvm_settings(job);
  const Task task = settings.task();
  if (settings.family() != Family::svm) weights.clear();  // Only C-SVC heeds them.
  Dataset data =
      read_libsvm_rows(job.data, {.precomputed = settings.word("kernel") == "precomputed"}, run);
  const std::vector<double> truth = data.targets;
  if (task != Task::regress) data.targets.clear();
  if (task == Task::classify) data.labels = classes_as_met(truth, caller);
  settings = with_weights(settings, weights, data.labels, caller);
  const Index last_index = std::max<Index>(1, data.x.cols() - 1 + data.schema.first_index);
  if (flag(job, "g", 0) == 0) settings = settings.with("gamma", 1.0 / last_index);
  if (folds > 0)
    return agreement(predict_out_of_fold(data, settings, folds, run), truth, task, true);
  const Model model = fit(data, settings, run);
  LibsvmFile file = from_model(model, true);
  std::string lines;
  if (flag(job, "b", 0) == 1 && task == Task::regress) {
    constexpr int kFolds = 5;
    file.prob_a = {laplace_scale(predict_out_of_fold(data, settings, kFolds, run), truth)};
    lines = laplace_lines(file.prob_a[0]);
  }
  write_file(job.model, libsvm_text(file));
  caller.warn(model.report().shortfall());
  return job.quiet ? "" : lines + training_lines(model, file, flag(job, "c", 1), weights);
}

std::string svm_predict(const LibsvmJob& job, Caller& caller) {
  for (const auto& [name, value] : job.flags) {
    if (name != "b") throw OptionError("svm-predict has no flag -" + name + "; it has -b and -q");
  }
  const bool wants_probabilities = whole_flag(job, "b", 0, 1) == 1;
  const InputFile input(job.model, [] {});
  const std::string text = input.first_bytes(input.size());
  if (!starts_as_libsvm(text)) {
    throw DataError(fmt::format("{} is no LIBSVM model; 'twinplane predict' takes twinplane's own",
                                input.name()));
  }
  LibsvmFile file = parse_libsvm(text, input.name());
  const Task task = file.task();
  const bool has_probabilities = task != Task::novelty && !file.prob_a.empty();
  if (wants_probabilities && !has_probabilities)
    throw DataError("the model has no probabilities; train it with -b 1");
  std::string lines;
  if (wants_probabilities && task == Task::regress) lines = laplace_lines(file.prob_a[0]);
  if (!wants_probabilities && has_probabilities) {
    lines = "Model supports probability estimates, but disabled in prediction.\n";
    file.prob_b.clear();
  }

  // From index 0 on, so that a column is an index, whatever either file uses.
  const Dataset data = read_libsvm_rows(job.data, {.first_index = 0}, caller.run);
  const std::vector<double> labels = file.labels;
  const Model model = to_model(std::move(file), data.x.cols(), 0);
  auto x = std::get<CsrView<double>>(data.x.layout());
  x.cols = model.features();
  Prediction prediction = model.evaluate(x, caller.run);
  const Matrix probabilities = std::move(prediction.probabilities);
  std::vector<double> predicted = numbers_of(std::move(prediction), task, model.classes());

  const std::vector<int> columns =
      probabilities.size() > 0 ? make_labels(labels).codes : std::vector<int>();
  OutputFile output(job.output);
  if (!columns.empty()) output.write(fmt::format("labels {}\n", fmt::join(labels, " ")));
  for (Index row = 0; row < x.rows; ++row) {
    const auto likeliest =
        std::ranges::max_element(columns, {}, [&](int k) { return probabilities(row, k); });
    if (!columns.empty()) predicted[row] = labels[likeliest - columns.begin()];
    std::string line = fmt::format("{:.17g}", predicted[row]);
    for (const int column : columns) line += fmt::format(" {:g}", probabilities(row, column));
    output.write(line += '\n');
  }
  output.commit();
  return job.quiet ? "" : lines + agreement(predicted, data.targets, task, false);
}

}  // namespace twinplane
