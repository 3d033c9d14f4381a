// Rank 0.
#pragma once

#include "common/mpi/world.hpp"

namespace braid {

struct RootOptions {
  std::string directory;
  std::string site_file;
  Matching matching = Matching::ByHostName;
};

/// Forms the world and schedules until the site is stopped. Returns the exit status.
int run_root(World& world, const Hardware& hardware, const RootOptions& options);

}  // namespace braid
