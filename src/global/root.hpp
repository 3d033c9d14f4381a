// Rank 0.
#pragma once

#include "common/mpi/world.hpp"

namespace braid {

struct RootOptions {
  std::string directory;
  std::string site_file;
  std::string supervisor;  ///< Its socket. It then gives the site, and has put the ranks in order.
  bool take_over = false;
};

/// Forms the world and schedules until the site is stopped. Returns the exit status.
int run_root(World& world, const Hardware& hardware, const RootOptions& options);

}  // namespace braid
