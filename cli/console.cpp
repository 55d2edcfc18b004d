#include "console.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <memory>
#include <utility>

#include "platform/output_file.hpp"
#include "platform/process.hpp"
#include "twinplane/error.hpp"
#include "twinplane/terminal_text.hpp"

namespace twinplane::cli {
namespace {

constexpr double kMostBytes = 1e18;
// In seconds. Quick work shows nothing.
constexpr double kFirstBar = 0.3;
constexpr double kBetweenBars = 0.1;
constexpr double kFirstLine = 10;
constexpr double kBetweenLines = 30;
constexpr Index kBarCells = 24;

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

/// A bar on a terminal, and elsewhere a line now and then.
class ProgressDisplay {
 public:
  /// Returns whether it drew a bar.
  bool show(const Progress& progress) {
    const double now = std::chrono::duration<double>(Clock::now() - start_).count();
    track(progress, now);
    if (now < next_showing_) return false;
    next_showing_ = now + (on_terminal_ ? kBetweenBars : kBetweenLines);
    const bool knows_end = expected_end_ > now;
    const double seconds = knows_end ? std::ceil(expected_end_ - now) : now - stage_start_;
    const std::string stage = printable(progress.stage);
    const std::string status =
        fmt::format("{:.0f}%, {} {}{}{}", std::floor(100 * progress.fraction),
                    seconds < 10 ? fmt::format("{:.0f} s", seconds) : format_seconds(seconds),
                    knows_end ? "left" : "so far", progress.detail.empty() ? "" : ", ",
                    printable(progress.detail));
    const Index cells = std::clamp<Index>(terminal_columns() - 45, 0, kBarCells);
    std::string bar;
    for (Index at = 0; at < cells; ++at) bar += at + 0.5 < progress.fraction * cells ? "█" : "░";
    // With wrapping turned off meanwhile, a line too long for the terminal is cut, not repeated.
    write_error_stream(on_terminal_
                           ? fmt::format("\r\x1b[K\x1b[?7l{} {} {}\x1b[?7h", stage, bar, status)
                           : stage + ": " + status + '\n');
    return on_terminal_;
  }

 private:
  using Clock = std::chrono::steady_clock;

  // Work arrives in bursts, so the end is estimated when some does, and counted down in between. An
  // end that passes is estimated anew, from the slower pace.
  void track(const Progress& progress, double now) {
    if (progress.stage != last_.stage || progress.fraction < last_.fraction) {
      stage_start_ = last_update_;
      expected_end_ = 0;
    }
    if (progress.fraction > 0 && (progress.fraction != last_.fraction || now >= expected_end_)) {
      expected_end_ = stage_start_ + (now - stage_start_) / progress.fraction;
    }
    last_ = progress;
    last_update_ = now;
  }

  bool on_terminal_ = error_stream_redraws();
  Clock::time_point start_ = Clock::now();
  double next_showing_ = on_terminal_ ? kFirstBar : kFirstLine;
  Progress last_;
  double last_update_ = 0;
  double stage_start_ = 0;
  double expected_end_ = 0;
};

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
  if (quiet_) return;
  run.progress = [this, display = std::make_shared<ProgressDisplay>()](const Progress& progress) {
    if (display->show(progress)) bar_is_drawn_ = true;
  };
}

void Console::print(std::string_view lines) {
  clear_bar();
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
  if (!quiet_) say(lines);
}

void Console::note(const Message& message) {
  if (remember(message.text(as_flag), notes)) aside(labelled("note", notes.back()));
}

void Console::warn(const Message& message) {
  if (remember(message.text(as_flag), warnings)) say(labelled("warning", warnings.back()));
}

void Console::fail(const Message& message) {
  release_messages();
  say(labelled("error", message.text(as_flag)));
}

void Console::release_messages() {
  holding_ = false;
  say("");
}

void Console::say(std::string_view text) {
  held_ += text;
  if (holding_) return;
  clear_bar();
  write_error_stream(std::exchange(held_, {}));
}

void Console::clear_bar() {
  if (std::exchange(bar_is_drawn_, false)) write_error_stream("\r\x1b[K");
}

}  // namespace twinplane::cli
