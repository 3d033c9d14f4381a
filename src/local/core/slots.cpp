#include "local/core/slots.hpp"

#include "common/base/failure.hpp"

namespace braid {

std::vector<int> lowest_free(const std::vector<bool>& taken, std::int64_t count) {
  std::vector<int> found;
  for (int index = 0; std::ssize(found) < count; ++index) {
    invariant(index < std::ssize(taken), "no core or GPU is booked twice");
    if (!taken[index]) found.push_back(index);
  }
  return found;
}

void mark_all(std::vector<bool>& slots, const std::vector<int>& indices, bool taken) {
  for (const int index : indices) {
    if (index < std::ssize(slots)) slots[index] = taken;
  }
}

void Slots::choose(Placement& placement) const {
  std::map<int, std::vector<int>> free;
  for (int core = 0; core < std::ssize(cores_); ++core) {
    if (!cores_[core]) free[domains_[core]].push_back(core);
  }
  placement.cores.clear();
  while (const auto wanted = placement.resources.cores - std::ssize(placement.cores)) {
    invariant(!free.empty(), "no core is booked twice");
    const auto best = std::ranges::min_element(free, {}, [&](const auto& domain) {
      const auto spare = std::ssize(domain.second) - wanted;
      return std::pair(spare < 0, std::abs(spare));
    });
    std::ranges::copy(best->second | std::views::take(wanted), std::back_inserter(placement.cores));
    free.erase(best);
  }
  placement.gpus = lowest_free(gpus_, placement.resources.gpus);
}

void Slots::mark(const Placement& placement, bool taken) {
  mark_all(cores_, placement.cores, taken);
  mark_all(gpus_, placement.gpus, taken);
}

}  // namespace braid
