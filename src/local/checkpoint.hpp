// A leader's checkpoint: what its nodes hold and measure now, as an HDF5 segment.
#pragma once

#include "local/core/crews.hpp"

namespace braid {

/// The segment is built in memory and sent to the root, so a cluster needs no shared file system.
Segment checkpoint_of(const Cluster& cluster, const Crews& crews, const std::string& name,
                      Time now);

}  // namespace braid
