// The commands in a file for --each-line.
#pragma once

#include "common/job/job.hpp"

namespace braid {

struct CommandLine {
  int number = 0;
  std::string_view text;
};

/// The lines that are neither blank nor comments, and are in `array` unless that is empty. Fails if
/// there are more than an array can have.
std::vector<CommandLine> command_lines(std::string_view text, const std::string& array);

inline std::vector<std::string> shell_command(std::string_view text) {
  return {"/bin/sh", "-c", std::string(text)};
}

}  // namespace braid
