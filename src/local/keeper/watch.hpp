// One attempt on this node, from its start until the last of its processes is gone.
#pragma once

#include "common/os/process.hpp"
#include "common/protocol/cluster.hpp"
#include "local/keeper/workspace.hpp"

namespace braid {

/// What outlasts an attempt.
struct Shepherd {
  int keeper;
  int callers;  ///< A listening socket. The keeper connects to it once for each `ToJob` order.
  Descriptor child_signals;
  std::string job_socket;
  std::filesystem::path cgroups;  ///< Empty if none are delegated.
  Workspace workspace;
  std::vector<int> all_processors = processors_of(0);
  Lease lease;
};

Outcome watch_attempt(Shepherd& shepherd, const Run& run);

}  // namespace braid
