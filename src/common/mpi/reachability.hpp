// Whether the hosts of a world can open connections to each other, as MPI will need to.
#pragma once

#include <vector>

#include "common/os/files.hpp"

namespace braid {

/// Where a host can be called for the check.
struct Beacon {
  std::vector<std::uint32_t> addresses;  ///< IPv4, in network order.
  int port = 0;
};

/// Connections to it complete for as long as the descriptor is open.
std::pair<Descriptor, Beacon> light_beacon();

/// Which of the beacons answer at none of their addresses within a few seconds.
std::vector<std::size_t> unreachable(const std::vector<Beacon>& beacons, const Beacon& own);

}  // namespace braid
