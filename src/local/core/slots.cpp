#include "local/core/slots.hpp"

#include "common/base/failure.hpp"

namespace braid {
namespace {

std::vector<int> lowest_free(const std::vector<bool>& taken, std::int64_t count) {
  std::vector<int> found;
  for (int index = 0; std::ssize(found) < count; ++index) {
    invariant(index < std::ssize(taken), "no core or GPU is booked twice");
    if (!taken[index]) found.push_back(index);
  }
  return found;
}

/// A job that was kept over a restart may hold numbers that the node no longer has.
void mark_all(std::vector<bool>& slots, const std::vector<int>& indices, bool taken) {
  for (const int index : indices) {
    if (index < std::ssize(slots)) slots[index] = taken;
  }
}

}  // namespace

void Slots::choose(Placement& placement) const {
  placement.cores = lowest_free(cores_, placement.resources.cores);
  placement.gpus = lowest_free(gpus_, placement.resources.gpus);
}

void Slots::mark(const Placement& placement, bool taken) {
  mark_all(cores_, placement.cores, taken);
  mark_all(gpus_, placement.gpus, taken);
}

}  // namespace braid
