// One command's arguments, with the options that commands share.
#pragma once

#include "client/connection.hpp"
#include "common/os/options.hpp"

namespace braid {

class Invocation;

struct CommandInfo {
  std::string_view name;
  std::string_view operands;
  std::string_view summary;
  std::string_view example;
  int (*run)(Invocation&);
};

class Invocation {
 public:
  Invocation(const CommandInfo& command, std::vector<std::string> arguments, std::string directory)
      : command_(command), arguments_(std::move(arguments)), directory_(std::move(directory)) {}

  /// Applies `options`, `--dir` and `--help`. After giving help, it exits.
  ParsedArguments parse(std::vector<Option> options, Operands operands = Operands::Anywhere);

  /// The same, for a command that takes no operand.
  void parse_only(std::vector<Option> options);

  /// The same, for a command that takes job ids: at least `least`, and at most `most`.
  std::vector<JobRef> parse_jobs(std::vector<Option> options, std::size_t least, std::size_t most);

  /// Add this to a command's options if it can print JSON.
  Option json_option() { return flag_option("json", 0, "print JSON", json_); }
  [[nodiscard]] bool wants_json() const { return json_; }

  [[nodiscard]] RunDirectory directory() const { return RunDirectory(directory_); }
  [[nodiscard]] Connection connect() const { return Connection(directory()); }

  /// Fails with the problem and the command's usage.
  [[noreturn]] void misuse(std::string_view problem) const;

 private:
  const CommandInfo& command_;
  std::vector<std::string> arguments_;
  std::string directory_;
  bool json_ = false;
};

/// -M, as every command spells it.
Option clusters_option(std::string_view help, std::vector<std::string>& clusters);

}  // namespace braid
