#include <fmt/format.h>

#include "commands/commands.hpp"

// The commands that learn from a file, and the one that shows how they would read it.
namespace twinplane::cli {
namespace {

Operand data_operand() { return {"DATA", "a file of rows to learn from, or - for standard input"}; }

FlagGroup model_flags() {
  return {"The model",
          {{"output", "MODEL", "Save the model in this file.", 'o'},
           {"test", "DATA", "Assess the model on this file of labelled rows."},
           {"test-x", "VARIABLES", "The test matrix of a MATLAB file: of --test, or else of DATA."},
           {"test-y", "VARIABLE", "The test labels of a MATLAB file."}}};
}

/// Gives `job` its files, checks the outputs, and runs it.
void learn(LearningJob job, const Arguments& arguments, Console& console) {
  if (job.validation) scoring_for(job.methods.front().settings.task(), job.validation->scoring);
  job.training = {arguments.text("DATA"), read_options(arguments)};
  job.test = {arguments.text("test"), job.training.options};
  if (arguments.has("test-x")) {
    job.test.options.x = arguments.list("test-x");
    job.test.options.y = arguments.text("test-y");
    if (job.test.path.empty()) job.test.path = job.training.path;
  } else if (arguments.has("test-y")) {
    throw OptionError("--test-y names the labels of --test-x; give that too");
  }
  if (job.training.path == "-" && job.test.path == "-") {
    throw OptionError("standard input can be the training data or the test data, but not both");
  }
  job.model_file = arguments.text("output");
  job.grid_file = arguments.text("grid-out");
  require_file("--output", job.model_file);
  require_file("--grid-out", job.grid_file);
  check_outputs({job.model_file, job.grid_file}, {job.training.path, job.test.path});
  check_model_output(job.model_file);
  check_csv_output(job.grid_file);
  console.print(run_job(job, console));
  if (job.model_file.empty() && (job.tunes || !job.validation)) {
    console.aside("The model was not saved; -o FILE would save it.\n");
  }
}

void run_train(const Arguments& arguments, Console& console) {
  learn({{choose_setting(arguments)}}, arguments, console);
}

void run_cv(const Arguments& arguments, Console& console) {
  learn({{choose_setting(arguments)}, cross_validation(arguments)}, arguments, console);
}

void run_tune(const Arguments& arguments, Console& console) {
  learn({choose_methods(arguments), cross_validation(arguments), true}, arguments, console);
}

void run_inspect(const Arguments& arguments, Console& console) {
  DataSource file{arguments.text("FILE"), read_options(arguments)};
  if (arguments.has("method")) file.options.suit(method_named(arguments.text("method")));
  console.print(inspect(file, console));
}

}  // namespace

Command train_command() {
  return {"train",
          "fit one setting, and save the model",
          "Fits a model to all rows of DATA, and assesses it on the test file or else on those "
          "rows. The model keeps the scaling and the encoding of the columns, so 'predict' takes "
          "raw files.",
          {data_operand()},
          {model_flags(), method_flag(), option_flags(), column_flags(), format_flags(),
           run_flags(true)},
          {"twinplane train wine.csv -o wine.model",
           "twinplane train train.csv --test test.csv --method svm --C 10 --calibrate -o svm.model",
           "twinplane train titanic.csv --label Survived --ignore Ticket --class-weight balanced",
           "twinplane train houses.csv --method svr --label price -o houses.model",
           "twinplane train readings.csv --method one-class --nu 0.02 -o usual.model"},
          run_train};
}

Command cv_command() {
  return {
      "cv",
      "cross-validate one setting",
      "Estimates how one setting does on rows that it has not seen. Scaling, encoding and "
      "landmarks are learnt inside each training fold.",
      {data_operand()},
      {fold_flags(false), method_flag(), option_flags(), column_flags(), format_flags(),
       run_flags(true)},
      {"twinplane cv wine.csv", "twinplane cv wine.csv --method twsvm --C 4 --folds 5 --repeats 3",
       "twinplane cv visits.csv --groups patient --scoring balanced_accuracy --json"},
      run_cv};
}

Command tune_command() {
  FlagGroup search = fold_flags(true);
  search.flags.push_back({"grid-out", "FILE", "Write every point's scores to this CSV file."});
  return {
      "tune",
      "search for the best setting, then fit it",
      fmt::format(
          "Finds the best setting by cross-validation, fits it to all rows, and says what score "
          "to expect on new ones. Any option may be a list (0.1,1,10) or a range of powers "
          "(2^-8..2^8, or 2^-8..2^8:2 for every second one); one value fixes it. Where left "
          "free, C and theta take {}, nu takes {}, and gamma its automatic value times {}.",
          kDefaultPenalties, kDefaultNus, kDefaultGammaFactors),
      {data_operand()},
      {model_flags(), search, method_flag(true), option_flags(), column_flags(), format_flags(),
       run_flags(true)},
      {"twinplane tune wine.csv -o wine.model",
       "twinplane tune wine.csv --method twin,svm,linear-svm --time-limit 1m -o wine.model",
       "twinplane tune houses.csv --method svr --label price --scoring mae",
       "twinplane tune wine.csv --method svm --kernel linear,rbf --C 1,10 --grid-out grid.csv",
       "twinplane tune fraud.csv --class-weight none,balanced --scoring g_mean"},
      run_tune};
}

Command inspect_command() {
  FlagGroup method{"Method", method_flag().flags};
  method.flags.front().help =
      "Read a data file as this method would: svr takes a number to predict, and one-class needs "
      "no label.";
  return {
      "inspect",
      "describe a model, or how a data file is read",
      "For a model, shows its method and options, the data that it learnt from, how its solvers "
      "ended and, if it is linear, its planes. For a data file, shows the format, the label "
      "column, the classes and each feature, as the other commands would read them.",
      {{"FILE", "a model or a data file, or - for data on standard input"}},
      {method, column_flags(), format_flags(), run_flags(false)},
      {"twinplane inspect wine.model", "twinplane inspect titanic.csv --label Survived",
       "twinplane inspect houses.csv --method svr"},
      run_inspect};
}

}  // namespace twinplane::cli
