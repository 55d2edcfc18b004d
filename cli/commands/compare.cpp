#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "commands/commands.hpp"
#include "twinplane/study_report.hpp"
#include "twinplane/text.hpp"
#include "twinplane/value_list.hpp"

namespace twinplane::cli {
namespace {

struct Entry {
  std::string name;
  Settings defaults;
  TypedOptions own{};
};

std::string option_name(std::string_view typed) {
  return replaced(typed.substr(std::min(typed.find_first_not_of('-'), typed.size())), '-', "_");
}

std::vector<Entry> listed_methods(const Arguments& arguments) {
  std::vector<Entry> entries;
  for (const std::string& item : arguments.list("methods")) {
    const std::size_t equals = item.rfind('=');
    const std::string name = item.substr(0, equals);
    if (name.empty() || std::ranges::count(entries, name, &Entry::name) > 0) {
      throw OptionError(fmt::format(
          "--methods: '{}' needs a name of its own, as in --methods svm,mine=svm", item));
    }
    entries.push_back({name, method_named(item.substr(equals + 1))});
  }
  return entries;
}

void add_own_option(const std::string& text, std::vector<Entry>& entries) {
  for (Entry& entry : entries) {
    const std::size_t start = entry.name.size() + 1;
    const std::size_t equals = text.find('=', start);
    if (!text.starts_with(entry.name + ':') || equals == std::string::npos) continue;
    entry.own[option_name(text.substr(start, equals - start))].push_back(text.substr(equals + 1));
    return;
  }
  throw OptionError(fmt::format(
      "--set takes METHOD:OPTION=VALUE, such as svm:C=1,10, not '{}'; the methods here are {}",
      text, entries.empty() ? "none" : join_words(texts_of(entries, &Entry::name), "and")));
}

MethodChoice choose(const Entry& entry, const TypedOptions& shared) {
  try {
    return choose_method(entry.defaults, entry.own, shared);
  } catch (const OptionError& error) {
    throw OptionError("for " + entry.name + ", " + error.message());
  }
}

std::vector<Value> part_values(const std::string& by, const TypedOptions& shared) {
  if (by == "seed") throw OptionError("--by seed would change the folds; use --repeats");
  if (const auto given = shared.find(by); given != shared.end() && given->second.size() == 1) {
    return parse_values(flag_of(by), given->second.front());
  }
  if (by == "kernel") return parse_values("--kernel", joined(kDefaultPartKernels, ","));
  throw OptionError(fmt::format("--by {} needs one list of values, as in {} A,B", by, flag_of(by)));
}

FlagGroup study_flags() {
  return {
      "The study",
      {{"methods", "A,B",
        "The methods to compare. NAME=METHOD gives one another name, so that it can take part "
        "twice.",
        'm', method_flag().flags.front().choices},
       {"set", "SETTING",
        "An option or grid for one method, such as svm:C=1,10. It may be repeated."},
       {"by", "OPTION",
        fmt::format("Make tables for each value of this option, in place of searching over them. "
                    "For kernel, the values are {} unless given.",
                    joined(kDefaultPartKernels, " and ")),
        0, "kernel scale"},
       {"protocol", "NAME",
        "nested, the default, tunes inside each training fold. best reports the best point of each "
        "grid, as many papers do, which is optimistic.",
        0, joined(kProtocolNames, " ")},
       {"inner-folds", "N",
        fmt::format("The folds of nested tuning. Default: {}.", StudyPlan().inner_folds)},
       {"noise", "SHARES",
        "Flip these shares of the training labels, such as 0,0.1,0.2, alike for every method, and "
        "draw the score against them."},
       {"rows", "COUNTS",
        "Train on at most these numbers of rows, such as 500,2000,8000, and draw the time and the "
        "score against them."}},
      method_flag().remark};
}

StudyPlan study_plan(const Arguments& arguments, std::span<const Settings> methods) {
  StudyPlan plan{cross_validation(arguments)};
  // Outside scores alone leave the task to the metric.
  if (arguments.has("scoring")) plan.task = metric_row(plan.validation.scoring).tasks.front();
  if (!methods.empty()) plan.task = methods.front().task();
  if (arguments.has("protocol")) plan.protocol = parse_protocol(arguments.text("protocol"));
  plan.inner_folds = arguments.whole_number("inner-folds").value_or(plan.inner_folds);
  return plan;
}

/// Sets the noise or the rows of `plan`.
void set_level(const std::string& flag, const Value& value, StudyPlan& plan) {
  const double number = value.as<double>() != nullptr ? *value.as<double>() : -1;
  if (flag == "noise" && number >= 0) {
    plan.noise = number;
  } else if (flag == "rows" && number >= 1 && number < 1e15 && number == std::floor(number)) {
    plan.rows = static_cast<Index>(number);
  } else {
    throw OptionError(fmt::format("--{} takes {}, not '{}'", flag,
                                  flag == "noise" ? "shares from 0" : "whole numbers from 1",
                                  value.to_string()));
  }
}

void choose_parts(const Arguments& arguments, StudyJob& job) {
  std::vector<Entry> entries = listed_methods(arguments);
  for (const std::string& text : arguments.all("set")) add_own_option(text, entries);
  std::vector<Settings> methods;
  for (const Entry& entry : entries) methods.push_back(entry.defaults);
  if (arguments.has("by") + arguments.has("noise") + arguments.has("rows") > 1) {
    throw OptionError("give one of --by, --noise and --rows; each makes a study of its own");
  }
  const std::string by = option_name(arguments.text("by"));
  const std::string level = arguments.has("noise") ? "noise" : arguments.has("rows") ? "rows" : "";
  job.by = by + level;
  TypedOptions shared = typed_options(arguments);
  require_together(methods, shared);
  if (!by.empty()) require_together(methods, {{by, {}}});
  const std::vector<Value> values = !level.empty()
                                        ? parse_values("--" + level, arguments.text(level))
                                    : !by.empty() ? part_values(by, shared)
                                                  : std::vector<Value>(1);
  StudyPlan plan = study_plan(arguments, methods);
  const std::string& scale = shared.try_emplace("scale", std::vector{plan.scale}).first->second[0];
  if (const auto scales = parse_values("--scale", scale); scales.size() == 1)
    plan.scale = scales[0].to_string();
  for (const Value& value : values) {
    PartChoice& part = job.parts.emplace_back(PartChoice{value.to_string(), plan});
    if (!by.empty()) shared[by] = {part.value};
    if (!level.empty()) set_level(level, value, part.plan);
    part.plan.check();
    for (const Entry& entry : entries) part.methods.emplace_back(entry.name, choose(entry, shared));
  }
}

void run_compare(const Arguments& arguments, Console& console) {
  StudyJob job{.command = "twinplane compare " + joined(arguments.words, " ", shell_word),
               .files = arguments.all("DATA"),
               .options = read_options(arguments),
               .result_files = arguments.all("results"),
               .folds_file = arguments.text("export-folds")};
  const bool compares = !arguments.list("methods").empty() || arguments.has("results");
  if (!compares && job.folds_file.empty()) {
    throw OptionError("name the methods to compare, as in --methods svm,twin");
  }
  choose_parts(arguments, job);
  require_file("-o", arguments.text("output"));
  if (compares) {
    require_file("--export-folds", job.folds_file);
    job.folder = arguments.text("output");
  }
  std::vector<std::string> inputs = job.files;
  std::ranges::copy(job.result_files, std::back_inserter(inputs));
  if (!job.folder.empty()) prepare_study_folder(job.folder, inputs);
  check_outputs({job.folds_file}, inputs);
  check_csv_output(job.folds_file);

  const Study study = run_job(job, console);
  if (compares) {
    console.print(console.wants_json ? study_json(study) : study_text(study));
    const std::filesystem::path folder = job.folder;
    console.note(folder.empty() ? "-o DIR also writes the report, all tables and the figures"
                                : "the report is " + (folder / "report.html").string());
  }
  if (const Index failures = std::ssize(study.failures()); failures > 0) {
    throw DataError(
        fmt::format("the study is incomplete: see the {} above", counted(failures, "failure")));
  }
}

}  // namespace

Command compare_command() {
  const FlagGroup files{"Files",
                        {{"output", "DIR",
                          "Write the HTML report, the tables as CSV and LaTeX, and the figures as "
                          "SVG and PDF to this folder. "
                          "An interrupted study resumes from it.",
                          'o'},
                         {"export-folds", "FILE",
                          "Write each row's fold to this CSV file. Without --methods, do no more."},
                         {"results", "FILE",
                          "Add the methods in this CSV file, which has the columns dataset, "
                          "method, fold and score."}}};
  FlagGroup running = run_flags(true);
  running.flags.back().help =
      "Make solvers stop and keep what they have after this long in one fold.";
  return {
      "compare",
      "compare methods on data sets: tables, tests and figures",
      "Tunes and tests every method on the same folds of every data set, then ranks the methods "
      "and tests their differences. Options and grids are those of 'twinplane tune', and each "
      "method takes the ones that it has. A file or a fit that fails is reported, the rest goes "
      "on, and the exit status is 1.",
      {{.name = "DATA", .help = "files of labelled rows", .repeated = true}},
      {files, study_flags(), fold_flags(true), option_flags(), column_flags(), format_flags(),
       running},
      {"twinplane compare wine.csv glass.csv --methods svm,lstsvm,twsvm -o study",
       "twinplane compare wine.csv glass.csv --methods svm,twin --set svm:C=1,10 --by kernel",
       "twinplane compare wine.csv glass.csv --methods svm,twin --noise 0,0.1,0.2 -o noisy",
       "twinplane compare wine.csv glass.csv --export-folds folds.csv"},
      run_compare};
}

}  // namespace twinplane::cli
