#include "console.hpp"

#include <algorithm>
#include <utility>

#include "platform/output_file.hpp"
#include "platform/signals.hpp"
#include "platform/terminal.hpp"
#include "twinplane/error.hpp"
#include "twinplane/terminal_text.hpp"

namespace twinplane::cli {
namespace {

constexpr double kMostBytes = 1e18;

/// Later lines are indented, so that none can pass for a message of its own.
std::string labelled(const std::string& kind, std::string_view message) {
  return kind + ": " + joined(pieces_of(message, '\n'), "\n  ", printable) + '\n';
}

std::string as_flag(const OptionMention& option) {
  if (option.value == "false") return flag_of("no-" + option.name);
  const bool is_bare = option.value.empty() || option.value == "true";
  return flag_of(option.name) + (is_bare ? "" : ' ' + shell_word(option.value));
}

bool remember(const std::string& message, std::vector<std::string>& given) {
  if (message.empty() || std::ranges::find(given, message) != given.end()) return false;
  given.push_back(message);
  return true;
}

std::map<std::string, double> byte_units() {
  std::map<std::string, double> units{{"", 1}, {"b", 1}};
  double decimal = 1;
  double binary = 1;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    units[prefix] = units[prefix + "b"] = decimal *= 1000;
    units[prefix + "i"] = units[prefix + "ib"] = binary *= 1024;
  }
  return units;
}

}  // namespace

void Console::configure(const Arguments& arguments) {
  wants_json = arguments.is_on("json");
  quiet_ = arguments.is_on("quiet");
  // The count is settled now, because a context made inside another would find only one thread.
  run.threads = arguments.whole_number("threads").value_or(0);
  if (run.threads == 0) run.threads = default_threads();
  if (arguments.has("device")) run.device = parse_device(arguments.text("device"));
  if (const auto bytes = arguments.quantity("memory", byte_units(), "500M or 2G")) {
    run.memory = static_cast<std::size_t>(std::clamp(*bytes, 1.0, kMostBytes));
  }
  const std::map<std::string, double> time_units{{"", 1},     {"s", 1},  {"ms", 1e-3},
                                                 {"min", 60}, {"m", 60}, {"h", 3600}};
  run.time_limit =
      arguments.quantity("time-limit", time_units, "90, 10m or 2h").value_or(run.time_limit);
  run.interrupted = was_interrupted;
  run.spelling = as_flag;
  if (!quiet_) run.progress = [this](const Progress& progress) { progress_.update(progress); };
}

void Console::print(std::string_view lines) {
  progress_.clear();
  write_file("-", lines);
}

void Console::describe(std::string_view lines) {
  if (wants_json) return aside(lines);
  try {
    print(lines);
  } catch (const FileError&) {  // NOLINT(bugprone-empty-catch): the final `print` reports it.
  }
}

void Console::aside(std::string_view lines) {
  if (!quiet_) write_error_stream(lines);
}

void Console::note(const Message& message) {
  if (remember(message.text(as_flag), notes)) aside(labelled("note", notes.back()));
}

void Console::warn(const Message& message) {
  if (remember(message.text(as_flag), warnings))
    write_error_stream(labelled("warning", warnings.back()));
}

void Console::fail(const Message& message) {
  release_messages();
  write_error_stream(labelled("error", message.text(as_flag)));
}

void Console::release_messages() {
  holding_ = false;
  write_error_stream(std::exchange(held_, {}));
}

void Console::write_error_stream(std::string_view text) {
  if (holding_) {
    held_ += text;
    return;
  }
  progress_.clear();
  twinplane::write_error_stream(text);
}

}  // namespace twinplane::cli
