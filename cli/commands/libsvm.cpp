#include "twinplane/libsvm.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "commands/commands.hpp"
#include "twinplane/files.hpp"
#include "twinplane/text.hpp"

namespace twinplane::cli {
namespace {

// LIBSVM's flags are one letter and a number each, apart from -q, and stand before the files.
LibsvmJob libsvm_job(std::span<const std::string> words, std::size_t fewest_files,
                     std::size_t most_files, std::string_view command) {
  LibsvmJob job;
  for (; !words.empty() && words[0].size() > 1 && words[0][0] == '-'; words = words.subspan(1)) {
    if (words[0] == "-q") {
      job.quiet = true;
    } else if (const auto value = words.size() > 1 ? parse_number(words[1]) : std::nullopt) {
      job.flags.emplace(words[0].substr(1), *value);
      words = words.subspan(1);
    } else {
      throw OptionError(
          fmt::format("{} needs a number; 'twinplane help {}' lists the flags", words[0], command));
    }
  }
  if (words.size() < fewest_files || words.size() > most_files) {
    throw OptionError(
        fmt::format("give the flags first, and then the files; see 'twinplane help {}'", command));
  }
  job.data = words[0];
  job.model =
      words.size() > 1 ? words[1] : std::filesystem::path(job.data).filename().string() + ".model";
  if (words.size() > 2) job.output = words[2];
  return job;
}

void run_svm_train(const Arguments& arguments, Console& console) {
  const LibsvmJob job = libsvm_job(arguments.words, 1, 2, "svm-train");
  if (!job.flags.contains("v")) check_outputs({job.model}, {job.data});
  console.print(svm_train(job, console));
}

void run_svm_predict(const Arguments& arguments, Console& console) {
  const LibsvmJob job = libsvm_job(arguments.words, 3, 3, "svm-predict");
  check_outputs({job.output}, {job.data, job.model});
  console.print(svm_predict(job, console));
}

void run_export(const Arguments& arguments, Console& console) {
  const std::string output = arguments.text("output");
  if (output.empty()) throw OptionError("name the file to write with --output");
  if (arguments.has("format") && arguments.text("format") != "libsvm") {
    throw OptionError("--format must be libsvm; for ONNX, use twinplane.to_onnx in Python");
  }
  check_outputs({output}, {arguments.text("MODEL")});
  check_model_output(output);
  for (const std::string& note : export_libsvm(load(arguments.text("MODEL")), output))
    console.note(note);
}

}  // namespace

Command export_command() {
  return {"export",
          "write a model for LIBSVM",
          "Writes an SVM, a regression or a one-class model as a LIBSVM model file. If the model "
          "scales its features, FILE.range holds that for 'svm-scale -r'. What the format cannot "
          "hold, such as a twin classifier or text, is an error.",
          {{"MODEL", "a model that 'train' or 'tune' saved"}},
          {{"The file",
            {{"output", "FILE", "Write it here.", 'o'},
             {"format", "NAME", "libsvm, which is the default.", 0, "libsvm"}}}},
          {"twinplane export svm.model -o model.txt --format libsvm"},
          run_export};
}

Command svm_train_command() {
  return {"svm-train",
          "train as LIBSVM's command does",
          "Takes LIBSVM's flags before the files, and writes its model file. -s is the type: 0 "
          "C-SVC (the default), 1 nu-SVC, 2 one-class, 3 epsilon-SVR or 4 nu-SVR. -t is the "
          "kernel: 0 linear, 1 polynomial, 2 RBF (the default), 3 sigmoid or 4 precomputed. "
          "Others, with their defaults: -d degree (3), -g gamma (1 / features), -r coef0 (0), -c "
          "cost (1), -n nu (0.5), -p epsilon of the SVR (0.1), -e tolerance (0.001), -b 1 for "
          "probabilities, -wLABEL weight of a class (1), -v folds to cross-validate, and -q for "
          "quiet. -m and -h are accepted, and change nothing.",
          {{"DATA", "a LIBSVM file"}, {"MODEL", "by default, DATA's name and .model", true}},
          {},
          {"twinplane svm-train -c 8 -g 0.5 -b 1 heart_scale heart.model",
           "twinplane svm-train -s 3 -v 5 housing"},
          run_svm_train,
          true};
}

Command svm_predict_command() {
  return {"svm-predict",
          "predict as LIBSVM's command does",
          "Takes LIBSVM's flags before the files: -b 1 for probabilities, and -q for quiet.",
          {{"DATA", "a LIBSVM file"},
           {"MODEL", "a LIBSVM model"},
           {"OUTPUT", "the file for the predictions"}},
          {},
          {"twinplane svm-predict -b 1 heart_scale heart.model answers.txt"},
          run_svm_predict,
          true};
}

}  // namespace twinplane::cli
