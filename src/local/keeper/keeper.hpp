// The keeper owns a node's jobs, and any rank's calls, outside the MPI world.
//
// It outlives its rank, and holds each result until the root has stored it. It exits when it has no
// rank, no job, no result and no call; after a crash it waits a while first, and tells commands
// that the scheduler is restarting.
#pragma once

#include <optional>

#include "common/os/files.hpp"
#include "local/keeper/charter.hpp"

namespace braid {

/// `name` is the listener's, and `rank` its first caller. It begins by killing whatever an earlier
/// keeper of that name has left running. Only a shared site's has a `charter`.
void run_keeper(Descriptor listener, Descriptor rank, const std::string& name,
                const std::optional<Charter>& charter);

}  // namespace braid
