#include <fmt/format.h>

#include "command.hpp"
#include "twinplane/terminal_text.hpp"

namespace twinplane::cli {
namespace {

constexpr Index kHelpColumn = 28;

std::string flag_help(const Flag& flag) {
  return help_entry((flag.letter != 0 ? fmt::format("-{}, ", flag.letter) : "") +
                        (flag.negatable ? "--[no-]" : "--") + flag.name +
                        (flag.value.empty() ? "" : " ") + flag.value,
                    flag.help);
}

}  // namespace

std::string help_entry(std::string_view term, std::string_view meaning) {
  const std::string new_line = '\n' + std::string(kHelpColumn, ' ');
  const Index gap = kHelpColumn - 2 - std::ssize(term);
  const auto wrapped = [](std::string_view line) { return wrap(line, kHelpColumn); };
  return fmt::format("  {}{}{}\n", term, gap >= 2 ? std::string(gap, ' ') : new_line,
                     joined(pieces_of(meaning, '\n'), new_line, wrapped));
}

std::string program_help(std::span<const Command> commands) {
  Cells table;
  for (const Command& command : commands) table.push_back({command.name, command.summary});
  return fmt::format(
      R"(twinplane trains twin SVMs, SVMs and perceptrons: to classify, to regress and to find outliers.

Usage: twinplane COMMAND [arguments] [options]

Commands:
{}
Examples:
  twinplane tune wine.csv -o wine.model
  twinplane predict wine.model new.csv -o predictions.csv
  twinplane tune houses.csv --method svr -o houses.model

'twinplane COMMAND --help' describes a command, and 'twinplane --version' this build.
)",
      table_text(table, 2));
}

std::string Command::help() const {
  std::string text = "Usage: twinplane " + name;
  std::string meanings;
  for (const Operand& operand : operands) {
    const std::string shown = operand.name + (operand.repeated ? "..." : "");
    text += operand.optional ? " [" + shown + "]" : " " + shown;
    meanings += help_entry(shown, operand.help);
  }
  text += fmt::format("{}\n\n{}\n\nExamples:\n  {}\n", groups.empty() ? "" : " [options]",
                      wrap(description, 0), joined(examples, "\n  "));
  if (!operands.empty()) text += "\nArguments:\n" + meanings;
  for (const auto& [title, flags, remark] : groups) {
    text += fmt::format("\n{}:\n{}{}", title, joined(flags, "", flag_help), remark);
  }
  return text;
}

}  // namespace twinplane::cli
