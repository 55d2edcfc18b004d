#include "platform/process.hpp"

#include <poll.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/time.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>

namespace twinplane {
namespace {

constexpr int kGraceMicroseconds = 500'000;

std::atomic<bool> interrupted = false;

// Reading a pipe, or one large LAPACK call, never reaches a checkpoint. Leaving at once is safe,
// because files only ever appear by being renamed.
void leave(int /*signal*/) {
  std::string_view message = "\ninterrupted\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), message.size());
  _exit(kInterruptedStatus);
}

void interrupt(int signal) {
  if (interrupted.exchange(true)) leave(signal);
  const itimerval once{.it_interval = {}, .it_value = {.tv_sec = 0, .tv_usec = kGraceMicroseconds}};
  setitimer(ITIMER_REAL, &once, nullptr);
}

}  // namespace

void handle_signals() {
  std::signal(SIGALRM, leave);
  std::signal(SIGINT, interrupt);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

bool was_interrupted() { return interrupted; }

std::vector<std::string> utf8_arguments(int count, char** arguments) {
  return {arguments, arguments + count};
}

void write_error_stream(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

bool output_is_terminal() { return isatty(STDOUT_FILENO) != 0; }

bool error_stream_redraws() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

int terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

bool reader_has_left() {
  pollfd output{STDOUT_FILENO, POLLOUT, 0};
  return poll(&output, 1, 0) > 0 && (output.revents & (POLLERR | POLLHUP)) != 0;
}

void before_fork(void (*prepare)()) { pthread_atfork(prepare, nullptr, nullptr); }

}  // namespace twinplane
