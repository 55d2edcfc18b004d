#pragma once

#include <string>
#include <string_view>
#include <vector>

// The signals, arguments and terminal of this process.
namespace twinplane {

inline constexpr int kInterruptedStatus = 130;

/// Makes Ctrl-C set `was_interrupted`, and end the program if it is still running half a second
/// later. A closed pipe and a file-size limit become errors of `write`.
void handle_signals();
bool was_interrupted();

/// Has `prepare` called before each `fork`.
void before_fork(void (*prepare)());

/// The arguments of `main`, in UTF-8.
std::vector<std::string> utf8_arguments(int count, char** arguments);

/// Writes UTF-8 to standard error at once, if it can.
void write_error_stream(std::string_view text);

bool output_is_terminal();
/// Whether standard error is a terminal on which a line can be drawn again.
bool error_stream_redraws();
/// Of standard error; 80 if it is no terminal.
int terminal_columns();
/// Whether standard output is a pipe that nobody reads any more.
bool reader_has_left();

}  // namespace twinplane
