// The keeper owns a node's jobs, and any rank's calls, outside the MPI world.
//
// It outlives its rank, and holds each result until the root has stored it. It exits when it has no
// rank, no job, no result and no call.
#pragma once

#include "common/os/files.hpp"

namespace braid {

void run_keeper(Descriptor listener);

}  // namespace braid
