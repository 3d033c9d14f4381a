#include "analysis/simulation/scenario.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/failure.hpp"
#include "global/core/admission.hpp"
#include "global/core/share_tree.hpp"

namespace braid {
namespace {

/// Decides where each job may run, as admission and the root would.
class Gate {
 public:
  Gate(const Layout& layout, Policy policy) : shares_(policy), all_(clusters_named(layout, {})) {
    for (const ClusterLayout& cluster : layout) {
      const ClusterState& state =
          clusters_.emplace_back(cluster.name, policy.rules[cluster.name], Offer{},
                                 idle_offer(cluster, *cluster.declared_speed));
      largest_ = std::max(largest_, state.idle.free_cores());
      for (const NodeKind& kind : state.idle.kinds()) has_memory_ |= kind.capacity.memory > 0;
    }
  }

  /// Gives the job its account, time limit and clusters, or else says why it is skipped.
  std::optional<std::string_view> admit(Arrival& arrival) const {
    TraceJob& job = arrival.job;
    Request& request = job.request;
    if (job.widest > largest_) return "wider than any cluster";
    if (job.account.empty()) job.account = shares_.account_for(job.user, "");
    if (!has_memory_) request.memory = request.memory_per_core = std::nullopt;

    // A limit is meant for the fastest cluster that will take it.
    if (job.limit) request.time_limit = Duration{1};
    Profile profile =
        profile_of(clusters_, {request, all_}, job.account, shares_.ceiling(job.account));
    if (job.limit) {
      const auto limit_on = [&](const Prospect& each) {
        return from_seconds(*job.limit / each.speed);
      };
      const auto refuses = [&](const Prospect& each) {
        return !allows(clusters_[each.cluster].rules, limit_on(each));
      };
      std::erase_if(profile.prospects, refuses);
      if (!profile.prospects.empty()) request.time_limit = limit_on(profile.prospects.front());
    }
    if (profile.prospects.empty()) return "no cluster could take it";
    arrival.prospects = std::move(profile.prospects);
    return std::nullopt;
  }

 private:
  ShareTree shares_;
  std::vector<std::size_t> all_;
  std::vector<ClusterState> clusters_;
  std::int64_t largest_ = 0;
  bool has_memory_ = false;
};

}  // namespace

Layout as_one_pool(Trace& trace, std::int64_t cores) {
  if (cores <= 0) {
    fail(
        "the trace does not say how many cores its site had; give --cores N, or a site file with "
        "-c");
  }
  for (TraceJob& job : trace.jobs) job.request = {.tasks = job.request.tasks};
  return {{.name = "pool",
           .declared_speed = trace.speed,
           .nodes = {{.name = "pool", .capacity = {cores}}}}};
}

Layout simulated_clusters(const Site& site, const Trace& trace) {
  Layout layout;
  for (const ClusterConfig& config : site.clusters) {
    const auto past = std::ranges::find(trace.clusters, config.name, &ClusterLayout::name);
    const bool known = past != trace.clusters.end();
    const double speed = config.speed.value_or(known ? past->declared_speed.value_or(1) : 1);
    ClusterLayout& cluster = layout.emplace_back(config.name, config.aliases, speed);
    for (const HostConfig& host : config.hosts) {
      const std::size_t index = cluster.nodes.size();
      Resources detected =
          known ? past->nodes[std::min(index, past->nodes.size() - 1)].capacity : Resources{};
      if (host.slots > 0) detected.cores = host.slots;
      cluster.nodes.push_back({.name = fmt::format("{}-{}", config.name, index + 1),
                               .capacity = with_declared(detected, config.per_node)});
      if (cluster.nodes.back().capacity.cores == 0) {
        fail("a simulation cannot detect the cores of cluster '{}'; add cores = N to it",
             config.name);
      }
    }
  }
  return layout;
}

Scenario scenario_of(Trace trace, Layout layout, Policy policy) {
  const Gate gate(layout, policy);
  Scenario scenario{std::move(layout), std::move(policy), {}, std::move(trace.skipped)};
  scenario.arrivals.reserve(trace.jobs.size());
  for (TraceJob& job : trace.jobs) {
    const Time submit = trace_origin + from_seconds(job.submit);
    Arrival arrival{std::move(job), submit, scenario.arrivals.size()};
    if (const auto cause = gate.admit(arrival)) {
      ++scenario.skipped[std::string(*cause)];
    } else {
      scenario.arrivals.push_back(std::move(arrival));
    }
  }
  if (!std::ranges::is_sorted(scenario.arrivals, {}, &Arrival::submit)) {
    std::ranges::sort(scenario.arrivals, {},
                      [](const Arrival& each) { return std::pair(each.submit, each.position); });
  }
  return scenario;
}

}  // namespace braid
