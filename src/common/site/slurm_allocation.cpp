#include "common/site/slurm_allocation.hpp"

#include "common/base/failure.hpp"
#include "common/base/text.hpp"

namespace braid {
namespace {

/// "4(x2),8" is 4, 4 and 8.
std::vector<int> counts_in(std::string_view list) {
  std::vector<int> counts;
  for (const std::string& item : split(list, ',')) {
    const auto repeat = item.find("(x");
    const int times =
        repeat == std::string::npos
            ? 1
            : parse_count(item.substr(repeat + 2, item.size() - repeat - 3), 1, max_nodes);
    counts.insert(counts.end(), times, parse_count(item.substr(0, repeat), 1, 1'000'000));
  }
  return counts;
}

}  // namespace

std::vector<HostConfig> allocated_hosts(const Environment& environment) {
  const auto listed = environment.get("SLURM_JOB_NODELIST");
  if (!environment.get("SLURM_JOB_ID") || !listed) return {};
  const auto names = at_place("SLURM_JOB_NODELIST", [&] { return expand_hosts(*listed); });
  const auto cpus = at_place("SLURM_JOB_CPUS_PER_NODE", [&] {
    const auto given = environment.get("SLURM_JOB_CPUS_PER_NODE");
    return given ? counts_in(*given) : std::vector<int>{};
  });
  const auto size_in = [&](std::string_view name) {
    return to_number<Bytes>(environment.get(name).value_or("")).value_or(0) * mebibyte;
  };

  std::vector<HostConfig> hosts;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const int cores = i < cpus.size() ? cpus[i] : 0;
    hosts.push_back({.name = names[i],
                     .most_cores = cores,
                     .most_memory = std::max(size_in("SLURM_MEM_PER_NODE"),
                                             size_in("SLURM_MEM_PER_CPU") * cores)});
  }
  return hosts;
}

void take_allocated_hosts(Site& site) {
  if (!site.clusters.empty()) return;
  auto hosts = allocated_hosts(Environment::current());
  site.clusters_are_allocated = !hosts.empty();
  if (!hosts.empty()) site.clusters.push_back({"slurm", std::move(hosts)});
}

std::optional<Time> allocation_end() {
  const auto job = variable("SLURM_JOB_ID");
  if (!job) return std::nullopt;
  auto end = variable("SLURM_JOB_END_TIME");
  if (!end) {  // Slurm sets it from version 23.02 on
    Command ask{{"squeue", "--noheader", "--format=%e", "--jobs=" + *job}, Environment::current()};
    ask.environment.set("SLURM_TIME_FORMAT", "%s");
    const auto [status, output] = at_place("cannot learn when the Slurm job ends",
                                           [&] { return capture(ask, std::chrono::minutes{1}); });
    end = last_line_of(output);
    if (status != 0)
      fail("squeue cannot tell when Slurm job {} ends ({}); unset SLURM_JOB_ID if it is over", *job,
           *end);
  }
  const auto seconds = to_number<std::int64_t>(*end);
  return seconds ? std::optional(Time(std::chrono::seconds{*seconds})) : std::nullopt;
}

}  // namespace braid
