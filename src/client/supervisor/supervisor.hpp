// Keeps a site's MPI world running. A lost rank, a lost host, a host that is back and a changed
// site all take one path: the world ends, and another is launched with the hosts that answer.
#pragma once

#include "common/protocol/supervision.hpp"
#include "common/site/run_directory.hpp"

namespace braid {

/// Returns when the site is stopped, or cannot start at all. `starter` gets one frame, which is
/// empty once jobs can run, or else the reason.
int supervise(const RunDirectory& directory, Brief brief, Descriptor starter);

}  // namespace braid
