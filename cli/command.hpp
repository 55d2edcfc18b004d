#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// A command is plain data, from which the parser, the help and the shell completion are all made.
namespace twinplane::cli {

class Console;

/// An option, such as `-o, --output FILE`.
struct Flag {
  std::string name;   ///< Without its dashes.
  std::string value;  ///< Stands for the value in the help; empty for a switch.
  std::string help;
  char letter = 0;
  std::string choices{};   ///< The words that the shell offers. FILE, DATA and MODEL offer files.
  bool negatable = false;  ///< A switch that `--no-NAME` turns off.

  /// With their dashes.
  std::vector<std::string> spellings() const;
};

struct FlagGroup {
  std::string title;
  std::vector<Flag> flags;
  std::string remark{};  ///< Printed under the flags.
};

/// An argument that is known by its place, such as `DATA`.
struct Operand {
  std::string name;
  std::string help;
  bool optional = false;
  bool repeated = false;
  std::string choices{};  ///< The words that the shell offers; if none, files.
};

/// What the user typed for each flag and operand, by its name. A bad value is an `OptionError`.
struct Arguments {
  std::span<const std::string> words;  ///< As typed after the command's name.
  std::map<std::string, std::vector<std::string>> values{};

  bool has(const std::string& name) const { return values.contains(name); }
  /// Each value of a flag that may be repeated.
  std::vector<std::string> all(const std::string& name) const;
  /// The same, each split at its commas.
  std::vector<std::string> list(const std::string& name) const;
  /// The value of a flag that may be given once; empty if it was not.
  std::string text(const std::string& name) const;
  std::optional<int> whole_number(const std::string& name) const;
  /// A number above 0 followed by one of `units`, times that unit. `examples` go in the error.
  std::optional<double> quantity(const std::string& name,
                                 const std::map<std::string, double>& units,
                                 std::string_view examples) const;
  /// The last setting of a switch.
  std::optional<bool> toggle(const std::string& name) const;
  bool is_on(const std::string& name) const { return toggle(name).value_or(false); }
};

struct Command {
  std::string name;
  std::string summary;      ///< A few words, for the list of commands.
  std::string description;  ///< A paragraph.
  std::vector<Operand> operands;
  std::vector<FlagGroup> groups;
  std::vector<std::string> examples;
  void (*run)(const Arguments&, Console&);
  /// It reads `Arguments::words` itself, in the manner of the program that it stands in for.
  bool takes_words = false;

  /// Those of all groups.
  std::vector<Flag> flags() const;
  /// Reads the words after the command's name. Throws `OptionError`.
  Arguments parse(std::span<const std::string> words) const;
  std::string help() const;
};

std::string program_help(std::span<const Command> commands);
/// A term and its meaning, in two columns.
std::string help_entry(std::string_view term, std::string_view meaning);

/// "; did you mean X?" for the known word that `typed` is a slip or two from; empty if none is.
std::string suggestion(std::string_view typed, std::span<const std::string> known);
/// A word as a shell would take it.
std::string shell_word(std::string_view word);
/// `--max-iter` for `max_iter`.
std::string flag_of(std::string_view option);

}  // namespace twinplane::cli
