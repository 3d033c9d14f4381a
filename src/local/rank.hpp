// Every rank but the root.
#pragma once

#include "common/mpi/world.hpp"

namespace braid {

/// Runs a node, and its cluster's leader if it is the first, until the root says to stop.
int run_rank(World& world, const Hardware& hardware);

}  // namespace braid
