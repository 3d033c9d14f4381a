// Command lines, read the GNU way from a table that also gives the help text.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace braid {

struct Option {
  const char* name;
  char letter;             ///< Zero for none.
  std::string_view value;  ///< What help calls its value; empty if it takes none.
  std::string_view help;
  std::function<void(const std::string&)> apply;
};

Option flag_option(const char* name, char letter, std::string_view help, bool& target);
Option text_option(const char* name, char letter, std::string_view value, std::string_view help,
                   std::string& target);

enum class Operands : std::uint8_t {
  Anywhere,
  EndOptions,  ///< All that follows the first operand is its own, as with a script's arguments.
};

struct ParsedArguments {
  std::vector<std::string> operands;
  bool after_dashes = false;  ///< Whether "--" came just before the operands.
};

/// Applies the options in order. A failure names the option.
ParsedArguments parse_options(std::span<const Option> options, std::vector<std::string> arguments,
                              Operands operands = Operands::Anywhere);

/// One line for each option.
std::string help_for(std::span<const Option> options);

}  // namespace braid
