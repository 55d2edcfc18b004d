#include "command.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <limits>

#include "twinplane/error.hpp"
#include "twinplane/option_table.hpp"
#include "twinplane/terminal_text.hpp"
#include "twinplane/text.hpp"
#include "twinplane/value_list.hpp"

namespace twinplane::cli {

std::vector<std::string> Flag::spellings() const {
  std::vector<std::string> names{"--" + name};
  if (negatable) names.push_back("--no-" + name);
  if (letter != 0) names.push_back({'-', letter});
  return names;
}

std::vector<std::string> Arguments::all(const std::string& name) const {
  return has(name) ? values.at(name) : std::vector<std::string>();
}

std::vector<std::string> Arguments::list(const std::string& name) const {
  std::vector<std::string> items;
  for (const std::string& value : all(name)) {
    for (const std::string_view item : split_list(value)) {
      if (!item.empty()) items.emplace_back(item);
    }
  }
  return items;
}

std::string Arguments::text(const std::string& name) const {
  if (!has(name)) return {};
  const std::string spelling = std::isupper(name.front()) != 0 ? name : "--" + name;
  if (all(name).size() > 1) throw OptionError(spelling + " is given more than once");
  if (all(name).front().empty()) throw OptionError(spelling + " is empty; give it a value");
  return all(name).front();
}

std::optional<int> Arguments::whole_number(const std::string& name) const {
  if (!has(name)) return std::nullopt;
  const auto number = parse_number(text(name));
  if (!number || *number != std::floor(*number) || *number < 0) {
    throw OptionError(
        fmt::format("--{} must be a whole number from 0, not '{}'", name, text(name)));
  }
  return static_cast<int>(std::min<double>(*number, std::numeric_limits<int>::max()));
}

std::optional<double> Arguments::quantity(const std::string& name,
                                          const std::map<std::string, double>& units,
                                          std::string_view examples) const {
  if (!has(name)) return std::nullopt;
  const std::string typed = replaced(lower_case(text(name)), ' ', "");
  const std::size_t digits = typed.find_last_of("0123456789.") + 1;
  const auto number = parse_number(typed.substr(0, digits));
  const auto unit = units.find(typed.substr(digits));
  if (!(number > 0) || unit == units.end()) {
    throw OptionError(
        fmt::format("--{} must be above 0 and look like {}, not '{}'", name, examples, text(name)));
  }
  return *number * unit->second;
}

std::optional<bool> Arguments::toggle(const std::string& name) const {
  if (!has(name)) return std::nullopt;
  const std::string last = all(name).back();
  const Value value = parse_value(last);
  if (const bool* setting = value.as<bool>()) return *setting;
  throw OptionError(fmt::format("--{} is a switch, so cannot be '{}'", name, last));
}

std::vector<Flag> Command::flags() const {
  std::vector<Flag> all;
  for (const FlagGroup& group : groups)
    all.insert(all.end(), group.flags.begin(), group.flags.end());
  return all;
}

std::string shell_word(std::string_view word) {
  constexpr std::string_view kSpecial = " \t\n!\"#$&'()*;<>?[\\]`{|}~";
  if (!word.empty() && word.find_first_of(kSpecial) == word.npos) return std::string(word);
  return '\'' + replaced(word, '\'', R"('\'')") + '\'';
}

std::string flag_of(std::string_view option) { return "--" + replaced(option, '_', "-"); }

}  // namespace twinplane::cli
