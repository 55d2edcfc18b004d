#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "commands/commands.hpp"
#include "platform/output_file.hpp"
#include "platform/process.hpp"
#include "twinplane/twinplane.hpp"

namespace twinplane::cli {
namespace {

constexpr int kFailedStatus = 1;
constexpr int kUsageStatus = 2;

const Command& find_command(std::span<const Command> commands, const std::string& name) {
  const auto found = std::ranges::find(commands, name, &Command::name);
  if (found != commands.end()) return *found;
  const std::string hint = suggestion(name, texts_of(commands, &Command::name));
  throw OptionError(fmt::format("there is no command '{}'{}", name,
                                hint.empty() ? "; 'twinplane --help' lists them" : hint));
}

/// `words` start with the program's own name.
int dispatch(std::vector<std::string> words, Console& console) {
  const std::vector<Command> commands = all_commands();
  const auto stands_in = [&] {
    return !words.empty() && std::ranges::any_of(commands, [&](const Command& command) {
      return command.takes_words && command.name == words[0];
    });
  };
  // A link to this program under the name of a command that stands in for another runs that one.
  if (!words.empty()) {
    words[0] = std::filesystem::path(words[0]).stem().string();
    if (!stands_in()) words.erase(words.begin());
  }
  if (words.empty()) {
    console.aside(program_help(commands));
    return kUsageStatus;
  }
  const auto has = [&](std::string_view flag) {
    return std::ranges::find(words, flag) < std::ranges::find(words, "--");
  };
  if (has("--version") && !stands_in()) {
    console.print(fmt::format("twinplane {}\n{}", version(), describe_build()));
  } else if (words[0] == "help" || words[0] == "--help" || words[0] == "-h") {
    console.print(words.size() > 1 ? find_command(commands, words[1]).help()
                                   : program_help(commands));
  } else if (const Command& command = find_command(commands, words[0]);
             has("--help") || (has("-h") && !command.takes_words)) {
    console.print(command.help());
  } else {
    const auto rest = std::span(words).subspan(1);
    const Arguments arguments = command.takes_words ? Arguments{rest} : command.parse(rest);
    console.configure(arguments);
    command.run(arguments, console);
  }
  return 0;
}

/// Explains the exception in flight, and returns the exit status for it.
int report_failure(Console& console) {
  try {
    // Ctrl-C also ends the program that feeds this one, which then looks like a broken file.
    if (was_interrupted()) throw Interrupted();
    throw;
  } catch (const Interrupted&) {
    console.aside("interrupted\n");
    return kInterruptedStatus;
  } catch (const OptionError& error) {
    console.fail(error.message());
    return kUsageStatus;
  } catch (const StandardOutputError& error) {
    // A reader such as `head` has all that it wants.
    if (!reader_has_left()) console.fail(error.what());
  } catch (const Error& error) {
    console.fail(error.message());
  } catch (const std::bad_alloc&) {
    console.fail("out of memory; --memory sets a budget that is checked before the work starts");
  } catch (const std::exception& error) {
    console.fail(error.what());
  }
  return kFailedStatus;
}

}  // namespace
}  // namespace twinplane::cli

int main(int count, char** arguments) {
  using namespace twinplane::cli;
  twinplane::handle_signals();
  Console console;
  int status = 0;
  try {
    status = dispatch(twinplane::utf8_arguments(count, arguments), console);
  } catch (...) {
    status = report_failure(console);
  }
  console.release_messages();
  return status;
}
