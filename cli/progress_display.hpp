#pragma once

#include <chrono>
#include <string>

#include "twinplane/run.hpp"

namespace twinplane::cli {

/// Shows progress on standard error: a bar on a terminal, and elsewhere a line now and then.
class ProgressDisplay {
 public:
  ProgressDisplay();

  void update(const Progress& progress);
  /// Takes the bar away, so that something else can be written.
  void clear();

 private:
  /// How much is done, and how long the rest may take.
  std::string status(const Progress& progress, double now) const;
  void track(const Progress& progress, double now);

  bool on_terminal_;
  bool bar_is_drawn_ = false;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double next_showing_;
  std::string stage_;
  double stage_start_ = 0;
  double last_update_ = 0;
  double last_fraction_ = 0;
  double expected_end_ = 0;
};

}  // namespace twinplane::cli
