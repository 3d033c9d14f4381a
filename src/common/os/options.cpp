#include "common/os/options.hpp"

#include <getopt.h>

#include <algorithm>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"

namespace braid {
namespace {

constexpr int first_code = 256;  // above every letter

const Option* option_for(std::span<const Option> options, int code) {
  if (code >= first_code) return &options[code - first_code];
  const auto found = std::ranges::find(options, static_cast<char>(code), &Option::letter);
  return code == 0 || found == options.end() ? nullptr : &*found;
}

[[noreturn]] void refuse(std::span<const Option> options, int code, std::string_view written) {
  if (const Option* known = option_for(options, code)) {
    if (known->value.empty()) fail("--{} takes no value; write it alone", known->name);
    fail("--{0} needs a value, as in --{0} {1}", known->name, known->value);
  }
  if (code != 0) fail("unknown option -{}; --help lists the options", static_cast<char>(code));
  written = written.substr(0, written.find('='));
  std::vector<std::string> names;
  std::vector<std::string> completions;
  for (const Option& option : options) {
    const auto& name = names.emplace_back(fmt::format("--{}", option.name));
    if (name.starts_with(written)) completions.push_back(name);
  }
  if (completions.size() > 1) fail("{} is ambiguous; write {}", written, join(completions, " or "));
  fail("unknown option {}; the nearest is {}, and --help lists them all", written,
       nearest(written, names));
}

}  // namespace

Option flag_option(const char* name, char letter, std::string_view help, bool& target) {
  return {name, letter, "", help, [&target](const std::string&) { target = true; }};
}

Option text_option(const char* name, char letter, std::string_view value, std::string_view help,
                   std::string& target) {
  return {name, letter, value, help, [&target](const std::string& text) { target = text; }};
}

ParsedArguments parse_options(std::span<const Option> options, std::vector<std::string> arguments,
                              Operands operands) {
  std::string letters = operands == Operands::EndOptions ? "+:" : ":";
  std::vector<option> table;
  for (const Option& known : options) {
    const int code = first_code + static_cast<int>(table.size());
    table.push_back(
        {known.name, known.value.empty() ? no_argument : required_argument, nullptr, code});
    if (known.letter != 0)
      letters += fmt::format("{}{}", known.letter, known.value.empty() ? "" : ":");
  }
  table.push_back({});

  arguments.emplace(arguments.begin());
  std::vector<char*> argv;
  argv.reserve(arguments.size());
  for (auto& argument : arguments) argv.push_back(argument.data());
  const int argc = static_cast<int>(argv.size());

  optind = 0;
  int unread = 1;
  for (int code = 0;
       (code = ::getopt_long(argc, argv.data(), letters.c_str(), table.data(), nullptr)) != -1;
       unread = optind) {
    if (code == '?' || code == ':') refuse(options, optopt, argv[optind - 1]);
    const Option& given = *option_for(options, code);
    at_place(fmt::format("--{}", given.name),
             [&] { given.apply(optarg != nullptr ? optarg : ""); });
  }
  return {{argv.begin() + optind, argv.end()}, operands == Operands::EndOptions && optind > unread};
}

std::string help_for(std::span<const Option> options) {
  std::string text;
  for (const Option& option : options) {
    const std::string letter = option.letter != 0 ? fmt::format("-{},", option.letter) : "";
    text += fmt::format("  {:<3} {:<22} {}\n", letter,
                        fmt::format("--{} {}", option.name, option.value), option.help);
  }
  return text;
}

}  // namespace braid
