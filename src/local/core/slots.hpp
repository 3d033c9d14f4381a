// Which of one node's cores and GPUs are taken.
#pragma once

#include <vector>

#include "common/job/attempt.hpp"

namespace braid {

std::vector<int> lowest_free(const std::vector<bool>& taken, std::int64_t count);

/// A job that was kept over a restart may hold numbers that the node no longer has.
void mark_all(std::vector<bool>& slots, const std::vector<int>& indices, bool taken);

class Slots {
 public:
  /// `domains` has each core's NUMA domain, or is empty.
  Slots(const Resources& capacity, std::vector<int> domains)
      : cores_(capacity.cores), gpus_(capacity.gpus), domains_(std::move(domains)) {
    domains_.resize(cores_.size());
  }

  /// Gives the placement free GPUs, and free cores in as few NUMA domains as have enough. Of two
  /// domains that would do, it takes the fuller.
  void choose(Placement& placement) const;

  void mark(const Placement& placement, bool taken);

 private:
  std::vector<bool> cores_;
  std::vector<bool> gpus_;
  std::vector<int> domains_;
};

}  // namespace braid
