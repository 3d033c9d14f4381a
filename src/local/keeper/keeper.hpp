// The keeper owns a node's jobs, and any rank's calls, outside the MPI world.
//
// It outlives its rank, and holds each result until the root has stored it. It exits when it has no
// rank, no job, no result and no call; after a
// crash it waits a while first, and tells commands that the scheduler is restarting.
#pragma once

#include "common/os/files.hpp"

namespace braid {

/// `name` is the listener's. It first kills whatever an earlier keeper of that name has left
/// running.
void run_keeper(Descriptor listener, const std::string& name);

}  // namespace braid
