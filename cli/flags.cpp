#include "flags.hpp"

#include <fmt/format.h>

#include "twinplane/terminal_text.hpp"
#include "twinplane/text.hpp"
#include "twinplane/value_list.hpp"

namespace twinplane::cli {

FlagGroup run_flags(bool fits) {
  FlagGroup group{
      "Running",
      {{"json", "", "Print the results as one JSON object."},
       {"quiet", "", "Print no progress and no notes; warnings and errors still appear.", 'q'},
       {"threads", "N", "The threads to use. By default, all cores."},
       {"memory", "SIZE",
        "The memory to stay within, such as 500M or 2G. By default, what is free."},
       {"device", "NAME", "Where kernel values are computed: cpu, the default, or cuda.", 0,
        "cpu cuda"}}};
  if (fits) {
    group.flags.push_back({"time-limit", "SECONDS",
                           "Make solvers stop and keep what they have after this long; 90, 10m and "
                           "2h all serve. A search and its final fit each get this much."});
  }
  return group;
}

FlagGroup column_flags() {
  return {"Columns, by name or by number from 1",
          {{"label", "COLUMN",
            "The column of classes, or of numbers to predict. By default, the last."},
           {"ignore", "COLUMNS", "Columns to leave out."},
           {"use", "COLUMNS", "Columns to keep although they look like ids or labels."},
           {"categorical", "COLUMNS", "Columns whose cells are categories, even if numbers."},
           {"weight", "COLUMN", "The column of sample weights. A weight counts rows."},
           {"groups", "COLUMN", "A column whose groups no fold splits, such as a patient's id."}}};
}

FlagGroup format_flags() {
  return {
      "Reading files",
      {{"header", "", "Whether the first row holds names. By default, as it looks.", 0, "", true},
       {"delimiter", "CHAR", "One character, tab or space. By default, as the file looks.", 0,
        "tab space"},
       {"decimal", "CHAR", "The decimal mark, . or , and by default as the numbers look."},
       {"missing", "TEXTS", "More spellings of a missing value, such as -999."},
       {"encoding", "NAME", "The text encoding, such as latin1 or GBK. By default, UTF-8."},
       {"first-index", "0|1",
        "Where a LIBSVM file counts its features from. By default, as it shows.", 0, "0 1"},
       {"sheet", "NAME", "The sheet of a workbook. By default, the first."},
       {"x", "VARIABLES",
        "The matrix of a MATLAB file. Several, with no --y, are the classes 1, 2 and so on."},
       {"y", "VARIABLE", "The labels of a MATLAB file."},
       {"transpose", "", "The samples of a MATLAB file are its columns."}}};
}

ReadOptions read_options(const Arguments& arguments) {
  return {.label = arguments.text("label"),
          .weight = arguments.text("weight"),
          .groups = arguments.text("groups"),
          .ignore = arguments.list("ignore"),
          .use = arguments.list("use"),
          .categorical = arguments.list("categorical"),
          .missing = arguments.list("missing"),
          .header = arguments.toggle("header"),
          .delimiter = arguments.text("delimiter"),
          .decimal = arguments.text("decimal"),
          .encoding = arguments.text("encoding"),
          .sheet = arguments.text("sheet"),
          .x = arguments.list("x"),
          .y = arguments.text("y"),
          .transpose = arguments.is_on("transpose"),
          .first_index = arguments.whole_number("first-index")};
}

FlagGroup fold_flags(bool searches) {
  const CrossValidation defaults;
  std::map<Task, std::vector<std::string>> metrics;
  for (const MetricRow& row : metric_table()) {
    for (const Task task : row.tasks) metrics[task].emplace_back(row.name);
  }
  std::string scoring = "The score of a fold.";
  for (const auto& [task, names] : metrics) {
    scoring += fmt::format("\nFor {}: {}; default {}.", purpose_of(task), join_words(names, "or"),
                           metric_name(scoring_for(task)));
  }
  FlagGroup group{
      "Cross-validation",
      {{"folds", "N", fmt::format("The stratified folds. Default: {}.", defaults.folds)},
       {"repeats", "N",
        fmt::format("How often the folds are drawn anew. Default: {}.", defaults.repeats)},
       {"scoring", "METRIC", scoring, 0, joined(metric_table(), " ", &MetricRow::name)},
       {"split-copies", "",
        "Deal the copies of a row like any rows, as papers do. By default they share a fold, so "
        "that no row is tested on a model that saw it."}}};
  if (searches) {
    group.flags.push_back(
        {"search", "KIND",
         "grid tries every point on every fold. race gives rows and folds only to the points that "
         "may still win. auto, the default, races a default grid that would be slow.",
         0, joined(kSearchKindNames, " ")});
  }
  return group;
}

CrossValidation cross_validation(const Arguments& arguments) {
  const Value seed =
      arguments.has("seed") ? parse_values("--seed", arguments.text("seed")).front() : Value();
  CrossValidation validation;
  validation.seed = static_cast<std::uint64_t>(Settings("twin", {{"seed", seed}}).number("seed"));
  validation.folds = arguments.whole_number("folds").value_or(validation.folds);
  validation.repeats = arguments.whole_number("repeats").value_or(validation.repeats);
  validation.split_copies = arguments.is_on("split-copies");
  if (arguments.has("scoring")) validation.scoring = parse_metric(arguments.text("scoring"));
  if (arguments.has("search")) validation.search = parse_search_kind(arguments.text("search"));
  require_valid(validation);
  return validation;
}

}  // namespace twinplane::cli
