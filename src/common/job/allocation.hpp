// How a job's tasks are spread over nodes.
#pragma once

#include <vector>

#include "common/job/job.hpp"

namespace braid {

/// Consecutive nodes of a cluster, on each of which a job holds the same.
struct Part {
  int first = 0;
  int count = 1;
  int tasks = 1;  ///< On each node.
  Resources each;

  bool operator==(const Part&) const = default;
};

/// A job's parts, in the order of their nodes.
using Allocation = std::vector<Part>;

Resources total_of(const Allocation& allocation);

/// Consecutive alike nodes that have room for some of a job's tasks.
struct Opening {
  int first = 0;
  int count = 1;
  int tasks = 0;  ///< The most that each could take.
  Resources capacity;
  Resources room;
  std::int64_t idle_cores = 0;  ///< Of two openings that are as good, the less idle is taken.
  bool diskless = false;
};

/// How many of the request's tasks fit in `room`, on a node of this capacity.
int tasks_within(const Resources& room, const Resources& capacity, const Request& request,
                 bool diskless = false);

/// Takes as few nodes as the request allows, sparing those with GPUs and those with more room.
/// The result is empty if the job does not fit.
Allocation allocate(std::vector<Opening> openings, const Request& request);

}  // namespace braid
