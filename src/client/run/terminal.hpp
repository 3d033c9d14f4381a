// This process's standard input, and its terminal.
#pragma once

#include <termios.h>

#include "common/os/files.hpp"
#include "common/protocol/steps.hpp"

namespace braid {

/// A socket that a thread copies standard input to. An event loop could not wait on a file, and
/// would leave a terminal that it shares with the shell non-blocking.
Descriptor standard_input();

TerminalSize terminal_size();

/// While it lives, every key goes to the step as it is typed.
class RawTerminal {
 public:
  RawTerminal();
  ~RawTerminal();
  RawTerminal(const RawTerminal&) = delete;
  RawTerminal& operator=(const RawTerminal&) = delete;

 private:
  std::optional<termios> before_;
};

}  // namespace braid
