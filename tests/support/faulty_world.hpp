// The root's core, the leaders' cores and the store, under crashes, delays, duplicates and
// partitions. Keepers are modelled, with their leases. All follows from one seed.
#pragma once

#include <string>

namespace braid {

struct FaultTally {
  int worlds = 0;
  int tasks = 0;
  int reruns = 0;
  int freezes = 0;
  int given_up = 0;
};

/// Runs a time of faults, and then a calm one in which all must drain. Throws, with the broken
/// promise, if a job is lost, runs twice at once, or is charged twice.
FaultTally run_faulty_world(unsigned seed);

}  // namespace braid
