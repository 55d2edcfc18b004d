#include "progress_display.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "platform/terminal.hpp"
#include "twinplane/terminal_text.hpp"

namespace twinplane::cli {
namespace {

// In seconds. Quick work shows nothing.
constexpr double kFirstBar = 0.3;
constexpr double kBetweenBars = 0.1;
constexpr double kFirstLine = 10;
constexpr double kBetweenLines = 30;
constexpr Index kBarCells = 24;

std::string whole_seconds(double seconds) {
  return seconds < 10 ? fmt::format("{:.0f} s", seconds) : format_seconds(seconds);
}

}  // namespace

ProgressDisplay::ProgressDisplay()
    : on_terminal_(error_stream_redraws()), next_showing_(on_terminal_ ? kFirstBar : kFirstLine) {}

void ProgressDisplay::update(const Progress& progress) {
  const double now =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  track(progress, now);
  if (now < next_showing_) return;
  next_showing_ = now + (on_terminal_ ? kBetweenBars : kBetweenLines);
  const std::string stage = printable(progress.stage);
  const std::string state = printable(status(progress, now));
  if (!on_terminal_) return write_error_stream(stage + ": " + state + '\n');
  const Index cells = std::clamp<Index>(terminal_columns() - 45, 0, kBarCells);
  std::string bar;
  for (Index cell = 0; cell < cells; ++cell)
    bar += cell + 0.5 < progress.fraction * cells ? "█" : "░";
  // With wrapping turned off meanwhile, a line too long for the terminal is cut, not repeated.
  write_error_stream(fmt::format("\r\x1b[K\x1b[?7l{} {} {}\x1b[?7h", stage, bar, state));
  bar_is_drawn_ = true;
}

void ProgressDisplay::clear() {
  if (std::exchange(bar_is_drawn_, false)) write_error_stream("\r\x1b[K");
}

// Work arrives in bursts, so the end is estimated when some does, and counted down in between. An
// end that passes is estimated anew, from the slower pace.
void ProgressDisplay::track(const Progress& progress, double now) {
  if (progress.stage != stage_ || progress.fraction < last_fraction_) {
    stage_ = progress.stage;
    stage_start_ = last_update_;
    expected_end_ = 0;
  }
  if (progress.fraction > 0 && (progress.fraction != last_fraction_ || now >= expected_end_)) {
    expected_end_ = stage_start_ + (now - stage_start_) / progress.fraction;
  }
  last_fraction_ = progress.fraction;
  last_update_ = now;
}

std::string ProgressDisplay::status(const Progress& progress, double now) const {
  const std::string time = expected_end_ > now
                               ? whole_seconds(std::ceil(expected_end_ - now)) + " left"
                               : whole_seconds(now - stage_start_) + " so far";
  return fmt::format("{:.0f}%, {}{}{}", std::floor(100 * progress.fraction), time,
                     progress.detail.empty() ? "" : ", ", progress.detail);
}

}  // namespace twinplane::cli
