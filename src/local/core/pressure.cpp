#include "local/core/pressure.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace braid {

std::optional<Stop> Pressure::note(const Progress& progress) {
  const auto found = jobs_.find(progress.attempt);
  if (found == jobs_.end()) return std::nullopt;
  found->second.used = {.memory = progress.memory, .scratch = progress.scratch};

  Resources total;
  for (const auto& [attempt, job] : jobs_) total += job.used;
  for (const ResourceKind& kind : resource_kinds) {
    if (capacity_.*kind.amount == 0) continue;  // the site does not manage it there
    if (static_cast<double>(total.*kind.amount) <=
        short_part * static_cast<double>(capacity_.*kind.amount))
      continue;
    const auto excess = [&](const auto& each) {
      return (each.second.used - each.second.plan).*kind.amount;
    };
    const auto worst = std::ranges::max_element(jobs_, {}, excess);
    if (excess(*worst) <= 0) continue;
    const auto& [plan, used] = worst->second;
    Stop order{worst->first, State::OutOfMemory,
               fmt::format("its node ran short, and it used {} where its part was {}; ask for what "
                           "it needs with {}",
                           describe(kind, used.*kind.amount), format_size(plan.*kind.amount),
                           kind.name == "memory" ? "--mem" : "--tmp"),
               Duration{}};
    jobs_.erase(worst);
    return order;
  }
  return std::nullopt;
}

}  // namespace braid
