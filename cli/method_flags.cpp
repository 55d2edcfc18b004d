// The methods and their options on the command line, made from the library's two tables.
#include <fmt/format.h>

#include <algorithm>

#include "flags.hpp"
#include "twinplane/error.hpp"
#include "twinplane/method_table.hpp"
#include "twinplane/option_table.hpp"
#include "twinplane/terminal_text.hpp"
#include "twinplane/text.hpp"
#include "twinplane/value_list.hpp"

namespace twinplane::cli {
namespace {

std::string describe_values(const OptionRow& row) {
  if (row.domain.flag) return *row.default_value.as<bool>() ? "on by default" : "off by default";
  return row.describe_values() +
         (row.default_value.empty() ? "" : "; default " + row.default_value.to_string());
}

[[noreturn]] void refuse_option(const std::string& subject, const std::string& option) {
  std::vector<Family> owners;
  for (const OptionRow& row : option_table()) {
    if (row.name == option) owners.insert(owners.end(), row.families.begin(), row.families.end());
  }
  throw OptionError(fmt::format("{} option {}{}", subject, flag_of(option),
                                owners.empty() ? "" : "; it is for " + family_names(owners)));
}

/// One axis for a plain value, or one for each `label=value`.
Grid read_axes(const OptionRow& row, std::span<const std::string> texts) {
  const std::string flag = flag_of(row.name);
  Grid axes;
  for (const std::string& text : texts) {
    // A label may hold any character, but a value holds no equals sign.
    const std::size_t equals = text.rfind('=');
    if (equals == std::string::npos && texts.size() > 1) {
      throw OptionError(fmt::format("{} is given more than once; give one value or list{}", flag,
                                    row.domain.per_class ? ", or label=value each time" : ""));
    }
    if (equals == std::string::npos) return {{std::string(row.name), parse_values(flag, text)}};
    if (!row.domain.per_class) {
      throw OptionError(fmt::format("{} takes no value per class in this method; it must be {}",
                                    flag, row.describe_values()));
    }
    const std::string label = text.substr(0, equals);
    const std::size_t comma = label.find(',', label.find('='));
    if (comma != std::string::npos) {
      throw OptionError(
          fmt::format("commas make a grid; give each class on its own: {0} {1} {0} {2}", flag,
                      text.substr(0, comma), text.substr(comma + 1)));
    }
    const std::string axis = fmt::format("{}[{}]", row.name, label);
    if (std::ranges::count(axes, axis, &Axis::option) > 0) {
      throw OptionError(fmt::format("{} is given twice for class {}", flag, label));
    }
    axes.push_back({axis, parse_values(flag, text.substr(equals + 1))});
  }
  return axes;
}

}  // namespace

std::string_view purpose_of(Task task) {
  switch (task) {
    case Task::classify:
      return "classes";
    case Task::regress:
      return "a number";
    case Task::novelty:
      break;
  }
  return "outliers";
}

FlagGroup method_flag(bool several) {
  std::map<Task, std::string> lists;
  for (const MethodRow& method : method_table()) {
    lists[task_of(method.family)] += help_entry(fmt::format("  {}", method.name), method.summary);
  }
  FlagGroup group{
      "Method",
      {{"method", several ? "NAMES" : "NAME",
        fmt::format("A method presets options; one given beside it wins.{} Default: {}.",
                    several ? " Several, as in twin,svm, compete in one search." : "",
                    Settings().method()),
        'm', joined(method_table(), " ", &MethodRow::name)}}};
  for (const auto& [task, list] : lists) {
    group.remark += fmt::format("\n  To predict {}:\n{}", purpose_of(task), list);
  }
  return group;
}

FlagGroup option_flags() {
  FlagGroup group{
      "Options of the methods",
      {},
      "\n  A value per class is label=value, with the option repeated: --C a=1 --C b=4.\n"
      "  'twinplane reference' gives each method's family (twin, svm and so on) and presets.\n"};
  // An option has a row for each set of families that take the same values.
  for (const OptionRow* last = nullptr; const OptionRow& row : option_table()) {
    const bool is_new = last == nullptr || last->name != row.name;
    const bool is_switch = row.domain.flag;
    if (is_new) {
      group.flags.push_back({replaced(row.name, '_', "-"), is_switch ? "" : "VALUE", "",
                             row.name.size() == 1 ? row.name.front() : '\0', "", is_switch});
    }
    Flag& flag = group.flags.back();
    if (is_new || row.help != last->help) flag.help += fmt::format("{}\n", row.help);
    if (const std::string owners = family_names(row.families); !is_switch || owners != "all") {
      flag.help += fmt::format("For {}: {}.\n", owners, describe_values(row));
    }
    for (const std::string& word : row.domain.words) {
      if (std::ranges::count(pieces_of(flag.choices, ' '), word) > 0) continue;
      flag.choices += (flag.choices.empty() ? "" : " ") + word;
    }
    last = &row;
  }
  return group;
}

std::string family_names(const std::vector<Family>& families) {
  const auto is_among = [&](Family family) { return std::ranges::count(families, family) > 0; };
  if (std::ranges::all_of(method_table(), is_among, &MethodRow::family)) return "all";
  const auto name_of = [](Family family) {
    return std::ranges::find(method_table(), family, &MethodRow::family)->name;
  };
  return join_words(texts_of(families, name_of), "and");
}

TypedOptions typed_options(const Arguments& arguments) {
  TypedOptions typed;
  for (const OptionRow& row : option_table()) {
    const std::vector<std::string> texts = arguments.all(replaced(row.name, '_', "-"));
    if (texts.empty()) continue;
    typed[std::string(row.name)] = row.domain.flag ? std::vector{texts.back()} : texts;
  }
  return typed;
}

Settings method_named(std::string_view name) {
  const std::vector<std::string> names = texts_of(method_table(), &MethodRow::name);
  if (const std::string hint = suggestion(name, names);
      !hint.empty() && std::ranges::count(names, name) == 0) {
    throw OptionError(fmt::format("there is no method '{}'{}", name, hint));
  }
  return Settings(name);
}

MethodChoice choose_method(const Settings& method, TypedOptions own, const TypedOptions& shared) {
  const bool has_width = own.contains("gamma") || own.contains("sigma");
  for (const auto& [option, texts] : shared) {
    const bool is_overruled = has_width && (option == "gamma" || option == "sigma");
    if (method.has(option) && !is_overruled) own.emplace(option, texts);
  }
  Grid axes;
  for (const auto& [option, texts] : own) {
    const OptionRow* row = find_option(method.family(), option);
    if (row == nullptr) refuse_option("the method " + method.method() + " has no", option);
    std::ranges::move(read_axes(*row, texts), std::back_inserter(axes));
  }
  MethodChoice choice = split_axes(method.method(), std::move(axes));
  require_valid(choice.settings, choice.grid);
  return choice;
}

void require_together(std::span<const Settings> methods, const TypedOptions& typed) {
  for (const Settings& method : methods) {
    if (method.task() == methods[0].task()) continue;
    throw OptionError(fmt::format("{} predicts {} and {} predicts {}, so they cannot compete",
                                  methods[0].method(), purpose_of(methods[0].task()),
                                  method.method(), purpose_of(method.task())));
  }
  for (const auto& option : typed) {
    const auto has = [&](const Settings& method) { return method.has(option.first); };
    if (option.first == "seed" || std::ranges::any_of(methods, has)) continue;
    refuse_option("none of the methods has the", option.first);
  }
}

std::vector<MethodChoice> choose_methods(const Arguments& arguments) {
  const TypedOptions typed = typed_options(arguments);
  std::vector<Settings> methods;
  for (const std::string& name : arguments.list("method")) methods.push_back(method_named(name));
  if (methods.empty() && arguments.has("method"))
    throw OptionError("--method is empty; give it a name");
  if (methods.size() < 2)
    return {choose_method(methods.empty() ? Settings() : methods[0], typed, {})};
  require_together(methods, typed);
  std::vector<MethodChoice> choices;
  for (const Settings& method : methods) choices.push_back(choose_method(method, {}, typed));
  return choices;
}

MethodChoice choose_setting(const Arguments& arguments) {
  if (arguments.list("method").size() > 1) {
    throw OptionError("--method takes one name here; 'twinplane tune' chooses among several");
  }
  for (const auto& [option, texts] : typed_options(arguments)) {
    for (const std::string& text : texts) {
      if (parse_values(flag_of(option), text.substr(text.rfind('=') + 1)).size() == 1) continue;
      throw OptionError(fmt::format(
          "{} takes one value here, with a decimal point; 'twinplane tune' searches a list such as "
          "'{}'",
          flag_of(option), text));
    }
  }
  return choose_methods(arguments).front();
}

}  // namespace twinplane::cli
