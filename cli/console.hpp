#pragma once

#include <string>
#include <string_view>

#include "command.hpp"
#include "twinplane/jobs.hpp"

namespace twinplane::cli {

/// The program's two streams: results go to standard output, and all else to standard error.
class Console final : public Caller {
 public:
  /// Takes the values of `run_flags`, and attaches the progress display and Ctrl-C.
  void configure(const Arguments& arguments);

  /// Writes results as they are. Throws `FileError` if standard output does not take them.
  void print(std::string_view lines) override;
  /// Prints even if nobody is reading, since the work is to go on. Under `--json`, an aside.
  void describe(std::string_view lines) override;
  /// Writes to standard error as it is, unless `--quiet`.
  void aside(std::string_view lines) override;

  void note(const Message& message) override;
  void warn(const Message& message) override;
  void fail(const Message& message);
  /// Keeps later notes and warnings for the end, where they are seen after long results.
  void begin() override { holding_ = true; }
  /// Takes the progress bar away and writes what was held.
  void release_messages();

 private:
  void say(std::string_view text);
  void clear_bar();

  bool quiet_ = false;
  bool holding_ = false;
  std::string held_;
  bool bar_is_drawn_ = false;
};

}  // namespace twinplane::cli
