// Runs the site's mail command for the jobs that asked to be told of their start or end.
#pragma once

#include "common/os/process.hpp"
#include "common/os/reactor.hpp"
#include "global/root_state.hpp"

namespace braid {

class Mail {
 public:
  Mail(Reactor& reactor, RootState& root);

  /// Starts on the root's next notice, unless one is still being sent. They must be on disk.
  void send();

 private:
  RootState& root_;
  pid_t sender_ = 0;
};

}  // namespace braid
