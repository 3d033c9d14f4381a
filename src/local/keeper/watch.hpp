// One attempt on this node, from its start until the last of its processes is gone.
#pragma once

#include "local/keeper/shepherd.hpp"

namespace braid {

Outcome watch_attempt(Shepherd& shepherd, const Run& run);

}  // namespace braid
