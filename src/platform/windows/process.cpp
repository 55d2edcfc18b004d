#include "platform/process.hpp"

#include <atomic>
#include <filesystem>

#include "platform/descriptor.hpp"
#include "platform/windows/api.hpp"

// The C library's own parser. CommandLineToArgvW would load the shell, which takes long.
extern "C" int __wgetmainargs(int* count, wchar_t*** arguments, wchar_t*** environment,
                              int expands_wildcards, int* new_mode);

namespace twinplane {
namespace {

std::atomic<bool> interrupted = false;

// It runs on a thread of its own. Leaving at once is safe, as files only appear by being renamed.
BOOL WINAPI interrupt(DWORD event) {
  constexpr DWORD kGraceMilliseconds = 500;
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) return FALSE;
  if (!interrupted.exchange(true)) Sleep(kGraceMilliseconds);
  // Not through stderr, whose lock the program may hold.
  constexpr std::string_view kMessage = "\r\ninterrupted\r\n";
  DWORD written = 0;
  WriteFile(GetStdHandle(STD_ERROR_HANDLE), kMessage.data(), kMessage.size(), &written, nullptr);
  TerminateProcess(GetCurrentProcess(), kInterruptedStatus);
  return TRUE;
}

}  // namespace

void handle_signals() { SetConsoleCtrlHandler(interrupt, TRUE); }

bool was_interrupted() { return interrupted; }

std::vector<std::string> utf8_arguments(int /*count*/, char** /*arguments*/) {
  int count = 0;
  wchar_t** wide = nullptr;
  wchar_t** environment = nullptr;
  int new_mode = 0;
  __wgetmainargs(&count, &wide, &environment, 0, &new_mode);
  std::vector<std::string> words;
  for (int at = 0; at < count; ++at) words.push_back(std::filesystem::path(wide[at]).string());
  return words;
}

void write_error_stream(std::string_view text) {
  Descriptor stream(2);
  [[maybe_unused]] const bool is_written = stream.write_all(text);
  stream.release();
}

bool output_is_terminal() {
  DWORD mode = 0;
  return GetConsoleMode(handle_of(1), &mode) != 0;
}

bool error_stream_redraws() {
  DWORD mode = 0;
  return GetConsoleMode(handle_of(2), &mode) != 0 &&
         SetConsoleMode(handle_of(2), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}

int terminal_columns() {
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  if (GetConsoleScreenBufferInfo(handle_of(2), &screen) == 0) return 80;
  return screen.srWindow.Right - screen.srWindow.Left + 1;
}

// It is asked once a write has failed, and a pipe fails in no other way.
bool reader_has_left() { return GetFileType(handle_of(1)) == FILE_TYPE_PIPE; }

void before_fork(void (* /*prepare*/)()) {}

}  // namespace twinplane
