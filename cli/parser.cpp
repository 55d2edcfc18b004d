#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <numeric>
#include <utility>

#include "command.hpp"
#include "twinplane/error.hpp"
#include "twinplane/terminal_text.hpp"
#include "twinplane/text.hpp"

namespace twinplane::cli {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t changed = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({changed, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

/// In CLI11's notation. `--max_iter` serves for `--max-iter`.
std::string cli11_names(const Flag& flag) {
  std::vector<std::string> names = flag.spellings();
  if (flag.negatable) names[1] += "{false}";
  if (flag.name.find('-') != std::string::npos)
    names.push_back("--" + replaced(flag.name, '-', "_"));
  return joined(names, ",");
}

/// Hands the words that no flag took to the operands, in order.
void assign_operands(const Command& command, std::vector<std::string> words, Arguments& arguments) {
  const auto end_of_flags = std::ranges::find(words, "--");
  for (const std::string& word : std::span(words.begin(), end_of_flags)) {
    if (word.size() < 2 || word.front() != '-') continue;
    const std::string name = word.substr(0, word.find('='));
    const auto known = texts_of(command.flags(), [](const Flag& one) { return "--" + one.name; });
    throw OptionError(command.name + " has no option " + name + suggestion(name, known));
  }
  if (end_of_flags != words.end()) words.erase(end_of_flags);
  auto next = words.begin();
  for (const Operand& operand : command.operands) {
    if (next == words.end() && operand.optional) break;
    if (next == words.end()) throw OptionError(operand.name + " is missing: " + operand.help);
    const auto end = operand.repeated ? words.end() : next + 1;
    arguments.values[operand.name].assign(std::exchange(next, end), end);
  }
  if (next == words.end()) return;
  if (*next == "true" || *next == "false") {
    throw OptionError(fmt::format("a switch takes no '{}'; write --NAME or --no-NAME", *next));
  }
  throw OptionError(fmt::format(
      "'{}' is one argument too many; put commas, not spaces, in a list, and quotes around a "
      "name with spaces",
      *next));
}

}  // namespace

Arguments Command::parse(std::span<const std::string> words) const {
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  for (const Flag& flag : flags()) {
    const std::string names = cli11_names(flag);
    (flag.value.empty() ? app.add_flag(names) : app.add_option(names))->take_all();
  }
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::ArgumentMismatch&) {
    throw OptionError(words.back() + " needs a value");
  } catch (const CLI::ParseError& error) {
    throw OptionError(error.what());
  }
  Arguments arguments{words};
  for (const CLI::Option* option : app.parse_order()) {
    arguments.values[option->get_lnames().front()] = option->results();
  }
  assign_operands(*this, app.remaining(), arguments);
  return arguments;
}

std::string suggestion(std::string_view typed, std::span<const std::string> known) {
  const auto distance = [&](const std::string& word) {
    return edit_distance(lower_case(typed), lower_case(word));
  };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  const std::size_t slips = typed.size() > 4 ? 2 : 1;
  if (nearest == known.end() || distance(*nearest) > slips) return {};
  return fmt::format("; did you mean {}?", *nearest);
}

}  // namespace twinplane::cli
