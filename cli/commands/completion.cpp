#include <fmt/format.h>

#include "commands/commands.hpp"
#include "twinplane/error.hpp"

namespace twinplane::cli {
namespace {

constexpr std::string_view kBashScript = R"bash(_twinplane() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}}
  local words='' flags='' files=''
  # Bash makes three words of --kernel=rbf.
  if [[ $word == = ]]; then
    word=''
  elif [[ $previous == = ]]; then
    previous=${{COMP_WORDS[COMP_CWORD - 2]}}
  fi
  if ((COMP_CWORD == 1)); then
    words='{}' flags='--help --version'
  else
    case ${{COMP_WORDS[1]}} in
{}    esac
  fi
  if [[ $word == -* ]]; then
    words=$flags
  elif [[ $files ]]; then
    compopt -o default 2>/dev/null
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -F _twinplane twinplane
)bash";

constexpr std::string_view kZshScript = R"zsh(#compdef twinplane
_twinplane() {{
  local -a summaries=(
{}  )
  if ((CURRENT == 2)); then
    _describe command summaries
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
{}  esac
}}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then
  _twinplane "$@"
else
  compdef _twinplane twinplane
fi
)zsh";

bool takes_path(const Flag& flag) {
  return flag.value == "FILE" || flag.value == "DATA" || flag.value == "MODEL" ||
         flag.value == "DIR";
}

std::string bash_case(const Command& command) {
  const auto offer = [](const std::string& choices, bool files) {
    return !choices.empty() ? "words='" + choices + "' " : files ? "files=yes " : "";
  };
  std::string names = "--help";
  std::string values;
  for (const Flag& flag : command.flags()) {
    names += ' ' + joined(flag.spellings(), " ");
    if (flag.value.empty()) continue;
    values += fmt::format("          {}) {};;\n", joined(flag.spellings(), " | "),
                          offer(flag.choices, takes_path(flag)));
  }
  return fmt::format(
      "      {})\n        flags='{}'\n        case $previous in\n{}          *) {};;\n"
      "        esac\n        ;;\n",
      command.name, names, values,
      command.operands.empty() ? "" : offer(command.operands.front().choices, true));
}

/// The first sentence of `help`, for use between single quotes in a specification of `_arguments`.
std::string zsh_summary(std::string_view help) {
  help = help.substr(0, help.find('\n'));
  if (help.ends_with('.')) help.remove_suffix(1);
  std::string text(help.substr(0, help.find(". ")));
  for (const char special : {'\\', '[', ']', ':'})
    text = replaced(text, special, std::string{'\\', special});
  return replaced(text, '\'', R"('\'')");
}

std::string zsh_case(const Command& command) {
  const auto offer = [](const std::string& name, const std::string& choices, bool files) {
    return fmt::format(":{}:{}", name,
                       !choices.empty() ? '(' + choices + ')'
                       : files          ? "_files"
                                        : " ");
  };
  std::vector<std::string> specifications{"'--help[Describe this command]'"};
  for (const Flag& flag : command.flags()) {
    const bool is_switch = flag.value.empty();
    for (const std::string& name : flag.spellings()) {
      specifications.push_back(
          fmt::format("'*{}{}[{}]{}'", name, is_switch || !name.starts_with("--") ? "" : "=",
                      zsh_summary(flag.help),
                      is_switch ? "" : offer(flag.value, flag.choices, takes_path(flag))));
    }
  }
  for (const Operand& operand : command.operands) {
    specifications.push_back(fmt::format("'{}{}'", operand.repeated ? "*" : "",
                                         offer(operand.name, operand.choices, true)));
  }
  return fmt::format("    {})\n      _arguments \\\n        {}\n      ;;\n", command.name,
                     joined(specifications, " \\\n        "));
}

void run_completion(const Arguments& arguments, Console& console) {
  const std::vector<Command> all = all_commands();
  const auto summary = [](const Command& command) {
    return fmt::format("    '{}:{}'\n", command.name, zsh_summary(command.summary));
  };
  if (const std::string shell = arguments.text("SHELL"); shell == "bash") {
    console.print(
        fmt::format(kBashScript, joined(all, " ", &Command::name), joined(all, "", bash_case)));
  } else if (shell == "zsh") {
    console.print(fmt::format(kZshScript, joined(all, "", summary), joined(all, "", zsh_case)));
  } else {
    throw OptionError(fmt::format("SHELL must be bash or zsh, not '{}'", shell));
  }
}

}  // namespace

Command completion_command() {
  return {
      "completion",
      "print a script that makes the Tab key complete commands",
      "Prints the completion script for a shell. Load it from ~/.bashrc, or from ~/.zshrc after "
      "compinit.",
      {{.name = "SHELL", .help = "bash or zsh", .choices = "bash zsh"}},
      {},
      {"source <(twinplane completion bash)", "source <(twinplane completion zsh)"},
      run_completion};
}

}  // namespace twinplane::cli
