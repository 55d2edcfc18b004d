#include "commands/commands.hpp"

namespace twinplane::cli {
namespace {

void run_predict(const Arguments& arguments, Console& console) {
  PredictionJob job{.model_file = arguments.text("MODEL"),
                    .data = {arguments.text("DATA"), read_options(arguments)},
                    .output = arguments.has("output") ? arguments.text("output") : "-",
                    .keep = arguments.list("keep"),
                    .scores = arguments.is_on("scores"),
                    .probabilities = arguments.is_on("proba"),
                    .raw = arguments.is_on("raw")};
  if (arguments.has("as")) job.column = arguments.text("as");
  check_outputs({job.output}, {job.model_file, job.data.path});
  check_csv_output(job.output);
  if (console.wants_json && job.output == "-") job.output.clear();
  if (job.output.empty() && arguments.has("keep")) {
    throw OptionError("with --json, the columns of --keep need a file to go to; add --output");
  }
  const std::string results = run_job(job, console);
  console.wants_json ? console.print(results) : console.aside(results);
}

}  // namespace

Command predict_command() {
  const FlagGroup output{
      "The predictions",
      {{"output", "FILE", "Write them to this file, not to standard output.", 'o'},
       {"keep", "COLUMNS", "Copy these columns of DATA, by name or by number from 1."},
       {"as", "NAME", "The name of the predictions' column. Default: prediction."},
       {"scores", "",
        "Add each class's score; with two classes, one that is positive for the second; of a "
        "one-class model, one that is positive for a normal row."},
       {"proba", "", "Add each class's probability. The model must be calibrated."},
       {"raw", "", "Put no ' before text that a spreadsheet would run as a formula."}}};
  const FlagGroup columns{
      "Assessing",
      {{"label", "COLUMN",
        "The column of true classes or targets, if it is not the one of training."},
       {"weight", "COLUMN", "The column of weights for the metrics."}}};
  return {
      "predict",
      "predict the rows of a file",
      "Writes CSV: a header, then for each row of DATA its class, its number, or normal or "
      "outlier. Columns are matched by name "
      "where both files have names, and the label column may be there or not. If it is, the "
      "metrics go to standard error. The file is read in pieces, so it may have any length.",
      {{"MODEL", "a model that 'train' or 'tune' saved"},
       {"DATA", "a file of rows, or - for standard input"}},
      {output, columns, format_flags(), run_flags(false)},
      {"twinplane predict wine.model new.csv",
       "twinplane predict titanic.model test.csv --keep PassengerId --as Survived -o answers.csv",
       "twinplane predict svm.model new.csv --proba"},
      run_predict};
}

}  // namespace twinplane::cli
