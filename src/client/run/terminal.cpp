#include "client/run/terminal.hpp"

#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "common/os/socket.hpp"

namespace braid {

Descriptor standard_input() {
  auto [ours, theirs] = socket_pair();
  std::thread([to = std::move(theirs)] {
    // With SIGTTIN blocked, a read in the background fails, and does not stop the process.
    sigset_t all;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_BLOCK, &all, nullptr);
    std::vector<char> block(128 * kibibyte);
    for (;;) {
      const auto size = ::read(STDIN_FILENO, block.data(), block.size());
      if (size < 0 && (errno == EAGAIN || (errno == EIO && ::isatty(STDIN_FILENO) != 0))) {
        std::this_thread::sleep_for(std::chrono::milliseconds{100});
      } else if (size <= 0 || ::send(to.get(), block.data(), size, MSG_NOSIGNAL) < 0) {
        return;
      }
    }
  }).detach();
  return std::move(ours);
}

TerminalSize terminal_size() {
  winsize size{};
  if (::ioctl(STDIN_FILENO, TIOCGWINSZ, &size) != 0) ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  if (size.ws_row == 0 || size.ws_col == 0) return {24, 80};
  return {size.ws_row, size.ws_col};
}

RawTerminal::RawTerminal() {
  termios mode{};
  if (::tcgetattr(STDIN_FILENO, &mode) != 0) return;
  before_ = mode;
  ::cfmakeraw(&mode);
  ::tcsetattr(STDIN_FILENO, TCSADRAIN, &mode);
}

RawTerminal::~RawTerminal() {
  if (before_) ::tcsetattr(STDIN_FILENO, TCSADRAIN, &*before_);
}

}  // namespace braid
