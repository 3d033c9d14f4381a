// Whether the hosts of a world can open connections to each other, as MPI will need to.
#pragma once

#include <string>
#include <vector>

#include "common/os/files.hpp"

namespace braid {

/// The interfaces over which this rank's launcher speaks to other hosts, joined by commas. They are
/// known to work. Open MPI would try all, and hang on a private network that only looks shared.
/// Empty if the host has no others.
std::string launcher_interfaces();

/// Where a host can be called for the check.
struct Beacon {
  std::vector<std::uint32_t> addresses;  ///< IPv4, in network order.
  int port = 0;
};

/// Connections to it complete for as long as the descriptor is open. It has the addresses of
/// these interfaces, or all if the list names none of this host's.
std::pair<Descriptor, Beacon> light_beacon(std::string_view interfaces);

/// Which of the beacons answer at none of their addresses within a few seconds.
std::vector<std::size_t> unreachable(const std::vector<Beacon>& beacons, const Beacon& own);

}  // namespace braid
