#include "options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "data.hpp"
#include "twinplane/method_table.hpp"
#include "twinplane/option_table.hpp"
#include "twinplane/text.hpp"
#include "twinplane/value_list.hpp"

namespace twinplane::mex {
namespace {

bool same_name(std::string_view a, std::string_view b) {
  const auto folded = [](char letter) { return letter == '-' ? '_' : letter; };
  return std::ranges::equal(lower_case(a), lower_case(b), {}, folded, folded);
}

[[noreturn]] void throw_bad_value(const OptionRow& row, const mxArray* value) {
  throw OptionError(fmt::format("{} must be {}{}, not {}", row.name, row.describe_values(),
                                row.domain.per_class ? ", as {label, value; ...}" : "",
                                describe(value)));
}

/// The values in text, a vector, or a vector of cells of these.
std::vector<Value> to_values(const OptionRow& row, const mxArray* array, bool in_cell = false) {
  if (!is_vector(array) || size_of(array) == 0) throw_bad_value(row, array);
  if (is_text(array)) return parse_values(row.name, to_text(array, row.name));
  std::vector<Value> values;
  if (is_real(array)) {
    for (const double number : to_numbers(array)) {
      const bool is_flag = mxIsLogical(array) || (row.domain.flag && (number == 0 || number == 1));
      values.push_back(is_flag ? Value(number != 0) : Value(number));
    }
    return values;
  }
  if (!mxIsCell(array) || in_cell) throw_bad_value(row, array);
  for (Index at = 0; at < size_of(array); ++at) {
    std::ranges::move(to_values(row, cell_at(array, at), true), std::back_inserter(values));
  }
  return values;
}

/// One axis for a plain value, or one for each row of `{label, values; …}`.
Grid to_axes(const OptionRow& row, const mxArray* value) {
  const bool is_per_class = row.domain.per_class && mxIsCell(value) && columns_of(value) == 2 &&
                            is_real(cell_at(value, rows_of(value)));
  if (!is_per_class) return {{std::string(row.name), to_values(row, value)}};
  Grid axes;
  for (Index at = 0; at < rows_of(value); ++at) {
    const std::string label = to_label(cell_at(value, at), row.name);
    const std::string axis = fmt::format("{}[{}]", row.name, label);
    if (std::ranges::count(axes, axis, &Axis::option) > 0) {
      throw OptionError(fmt::format("{} is given twice for class {}", row.name, label));
    }
    axes.push_back({axis, to_values(row, cell_at(value, rows_of(value) + at), true)});
  }
  return axes;
}

}  // namespace

CallOptions::CallOptions(Arguments arguments) {
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const mxArray* argument = arguments[at];
    if (!mxIsStruct(argument)) {
      const std::string name = to_text(argument, "the name of an option");
      if (++at == arguments.size()) {
        throw OptionError(fmt::format(
            "the option '{}' has no value; options are name-value pairs, or a struct", name));
      }
      given_.emplace_back(name, arguments[at]);
    } else if (size_of(argument) != 1) {
      throw OptionError(fmt::format(
          "options must be in one struct, not {}; inside struct(), a cell needs double braces",
          describe(argument)));
    } else {
      for (int field = 0; field < mxGetNumberOfFields(argument); ++field) {
        given_.emplace_back(mxGetFieldNameByNumber(argument, field),
                            plain(mxGetFieldByNumber(argument, 0, field)));
      }
    }
  }
}

const mxArray* CallOptions::take(std::string_view name) {
  known_.emplace_back(name);
  const mxArray* value = nullptr;
  const auto has_name = [&](const auto& option) { return same_name(option.first, name); };
  for (const auto& option : given_) value = has_name(option) ? option.second : value;
  std::erase_if(given_, has_name);
  return value == nullptr || mxIsEmpty(value) ? nullptr : value;
}

double CallOptions::take_number(std::string_view name, double fallback, bool whole) {
  const mxArray* value = take(name);
  if (value == nullptr) return fallback;
  const bool is_number = is_real(value) && size_of(value) == 1;
  const double number = is_number ? to_numbers(value).front() : -1;
  if (number > 0 && (!whole || (number == std::floor(number) && number < 0x1p31))) return number;
  throw OptionError(fmt::format("{} must be a {}number above 0, not {}", name,
                                whole ? "whole " : "",
                                is_number ? format_number(number) : describe(value)));
}

RunOptions CallOptions::take_run(bool fits, bool (*is_interrupted)()) {
  RunOptions run{.interrupted = is_interrupted, .spelling = as_argument};
  run.threads = static_cast<int>(take_number("threads", run.threads, true));
  run.memory = static_cast<std::size_t>(std::ceil(std::min(take_number("memory", 0, false), 1e18)));
  if (fits) run.time_limit = take_number("time_limit", run.time_limit, false);
  if (const mxArray* device = take("device")) run.device = parse_device(to_text(device, "device"));
  return run;
}

CrossValidation CallOptions::take_validation(bool tunes) {
  CrossValidation validation;
  validation.folds = static_cast<int>(take_number("folds", validation.folds, true));
  validation.repeats = static_cast<int>(take_number("repeats", validation.repeats, true));
  if (const mxArray* scoring = take("scoring")) {
    validation.scoring = parse_metric(to_text(scoring, "scoring"));
  }
  if (const mxArray* splits = take("split_copies")) {
    if (!is_real(splits) || size_of(splits) != 1) {
      throw OptionError(
          fmt::format("split_copies must be true or false, not {}", describe(splits)));
    }
    validation.split_copies = to_numbers(splits).front() != 0;
  }
  if (const mxArray* kind = tunes ? take("search") : nullptr) {
    validation.search = parse_search_kind(to_text(kind, "search"));
  }
  require_valid(validation);
  return validation;
}

std::vector<MethodChoice> CallOptions::take_methods() {
  const OptionRow method_option{"method", {}, {}, {{"a name", "a cell of names"}}, {}};
  const mxArray* names = take("method");
  std::map<std::string_view, const mxArray*> values;
  std::vector<MethodChoice> choices;
  for (const Value& name : names != nullptr ? to_values(method_option, names)
                                            : std::vector<Value>{Settings().method()}) {
    const MethodRow& method = find_method(name.to_string());
    Grid axes;
    for (const OptionRow& row : option_table()) {
      if (!row.belongs_to(method.family)) continue;
      const mxArray* value = values.try_emplace(row.name, take(row.name)).first->second;
      if (value != nullptr) std::ranges::move(to_axes(row, value), std::back_inserter(axes));
    }
    choices.push_back(split_axes(method.name, std::move(axes)));
  }
  if (given_.empty()) return choices;
  throw OptionError(
      fmt::format("this call of the method {0} has no option '{1}'; see the function's help, and "
                  "twinplane.options('{0}')",
                  choices.front().settings.method(), given_.front().first));
}

Settings CallOptions::take_settings() {
  const std::vector<MethodChoice> choices = take_methods();
  if (choices.size() > 1)
    throw OptionError("method takes one name here; twinplane.tune chooses among several");
  const MethodChoice& choice = choices.front();
  if (choice.grid.empty()) return choice.settings;
  const std::string& axis = choice.grid.front().option;
  const OptionRow* row = find_option(choice.settings.family(), axis);
  throw OptionError(
      fmt::format("{} takes one value here{}; twinplane.tune searches several", axis,
                  row != nullptr && row->domain.per_class ? ", or {label, value; ...}" : ""));
}

void CallOptions::require_all_taken() const {
  if (given_.empty()) return;
  throw OptionError(fmt::format("there is no option '{}' here; choose {}", given_.front().first,
                                join_words(known_, "or")));
}

std::string as_argument(const OptionMention& option) {
  if (option.value.empty()) return option.name;
  const char* quote = parse_value(option.value).as<std::string>() != nullptr ? "'" : "";
  return fmt::format("'{}', {}{}{}", option.name, quote, option.value, quote);
}

}  // namespace twinplane::mex
