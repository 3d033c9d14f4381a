#include "local/keeper/shepherd.hpp"

#include <sys/signalfd.h>

#include <csignal>

#include "common/os/socket.hpp"
#include "common/protocol/codec.hpp"
#include "local/keeper/processes.hpp"
#include "local/keeper/watch.hpp"

namespace braid {

void run_shepherd(Shepherd& shepherd) {
  become_subreaper();
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGCHLD);
  shepherd.child_signals = Descriptor(::signalfd(-1, &signals, SFD_CLOEXEC));
  ::sigaddset(&signals, SIGPIPE);  // a job's output may be a pipe
  ::sigprocmask(SIG_BLOCK, &signals, nullptr);

  while (const auto frame = receive_frame(shepherd.keeper)) {
    const auto order = decode<KeeperOrder>(*frame);
    if (std::holds_alternative<ToJob>(order)) accept_on(shepherd.callers);
    if (const auto* lease = std::get_if<Lease>(&order)) shepherd.lease = *lease;
    const Run* run = std::get_if<Run>(&order);
    if (run == nullptr) continue;  // an order that crossed the attempt's end
    Ended ended{run->launch.attempt, run->launch.placement, watch_attempt(shepherd, *run)};
    send_frame(shepherd.keeper, encode(NodeReport{std::move(ended)}));
  }
}

}  // namespace braid
