#include <fmt/format.h>

#include "commands/commands.hpp"
#include "twinplane/method_table.hpp"
#include "twinplane/option_table.hpp"

namespace twinplane::cli {
namespace {

constexpr std::string_view kReference = R"(# Methods and options

<!-- Written by `twinplane reference > docs/options.md`, from the tables in src/models. -->

An option has one name and meaning in every interface: `class_weight` in Python, C++ and Octave is
`--class-weight` on the command line. An option that the method does not have is an error. One that
is only inactive, such as `gamma` with a linear kernel, is not.

## Methods

A method is a family with some options preset. An option given beside it wins, and `tune` does not
search a preset option unless it is given a list.

| method | what it is | predicts | family | presets |
|---|---|---|---|---|
{}
## Options

A value per class is `label=value` on the command line, with the option repeated, and a dict in
Python. A true-or-false option is a switch: `--shuffle` or `--no-shuffle`.

| option | families | values | default | meaning |
|---|---|---|---|---|
{})";

std::string method_row(const MethodRow& method) {
  const auto preset = [](const auto& option) {
    return fmt::format("`{}={}`", option.first, option.second.to_string());
  };
  return fmt::format("| `{}` | {} | {} | {} | {} |\n", method.name, method.summary,
                     purpose_of(task_of(method.family)), family_names({method.family}),
                     joined(method.presets, ", ", preset));
}

std::string option_row(const OptionRow& row) {
  return fmt::format("| `{}` | {} | {} | {} | {} |\n", row.name, family_names(row.families),
                     row.describe_values(),
                     row.default_value.empty() ? "" : '`' + row.default_value.to_string() + '`',
                     replaced(row.help, '|', "\\|"));
}

void run_reference(const Arguments& /*arguments*/, Console& console) {
  console.print(fmt::format(kReference, joined(method_table(), "", method_row),
                            joined(option_table(), "", option_row)));
}

}  // namespace

Command reference_command() {
  return {"reference",
          "list every method and option",
          "Prints the methods with their presets, and the options with their values and defaults, "
          "as Markdown.",
          {},
          {},
          {"twinplane reference | grep twsvm"},
          run_reference};
}

}  // namespace twinplane::cli
