#include "common/site/layout.hpp"

#include <deque>
#include <set>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"

namespace braid {
namespace {

/// With no site file, hosts of one processor model form a cluster.
std::vector<ClusterConfig> clusters_by_model(const std::vector<RankReport>& ranks) {
  std::vector<ClusterConfig> clusters;
  std::map<std::string, std::size_t> by_model;
  for (std::size_t rank = 1; rank < ranks.size(); ++rank) {
    const auto [found, is_new] = by_model.try_emplace(ranks[rank].hardware.model, clusters.size());
    if (is_new) clusters.push_back({.name = fmt::format("cluster{}", clusters.size() + 1)});
    clusters[found->second].hosts.push_back({ranks[rank].host});
  }
  if (clusters.size() == 1) clusters.front().name = "local";
  return clusters;
}

void check_rank_count(const std::vector<ClusterConfig>& clusters, std::size_t ranks) {
  std::size_t nodes = 0;
  for (const auto& cluster : clusters) nodes += cluster.hosts.size();
  if (nodes == 0) fail("one rank is only the root; add one for each node, as in mpirun -n 2");
  if (ranks != nodes + 1) {
    fail(
        "the site has {}, so it needs {} ranks with the root, not {}; use mpirun -n {} or braid up",
        counted(static_cast<std::int64_t>(nodes), "node"), nodes + 1, ranks, nodes + 1);
  }
}

int take_rank(std::deque<int>& unused, const std::vector<RankReport>& ranks,
              const std::string& host, Matching matching) {
  const std::string& wanted = is_localhost(host) ? ranks.front().host : host;
  const auto found = std::ranges::find_if(unused, [&](int rank) {
    return matching == Matching::InOrder || same_host(ranks[rank].host, wanted);
  });
  if (found == unused.end()) {
    fail(
        "the site has a node on host '{}', but mpirun left no rank there; list the host with "
        "mpirun -H, or use braid up",
        host);
  }
  const int rank = *found;
  unused.erase(found);
  return rank;
}

/// Nodes on one host share it: each gets an equal part of whatever the site file leaves out.
Resources capacity_of(const ClusterConfig& cluster, const HostConfig& host,
                      const Hardware& hardware, int nodes_on_host) {
  const std::int64_t cores = std::max<std::int64_t>(1, hardware.core_quota / nodes_on_host);
  return with_declared({.cores = host.slots > 0 ? host.slots : cores,
                        .memory = hardware.memory / nodes_on_host,
                        .scratch = hardware.scratch / nodes_on_host},
                       cluster.per_node);
}

/// Gives each node real cores of its own where its host has enough, and else a share of them all.
void deal_cores(Layout& layout, const std::vector<RankReport>& ranks) {
  std::map<std::string, std::vector<NodeLayout*>> by_host;
  for (auto& cluster : layout) {
    for (auto& node : cluster.nodes) by_host[ranks[node.rank].host].push_back(&node);
  }
  for (const auto& [host, nodes] : by_host) {
    const Hardware& hardware = ranks[nodes.front()->rank].hardware;
    std::int64_t wanted = 0;
    for (const auto* node : nodes) wanted += node->capacity.cores;
    // Under a quota any core may be in a neighbour's use, so the kernel is left to choose.
    const bool bound =
        wanted <= hardware.core_quota && hardware.core_quota == std::ssize(hardware.cores);
    auto next = hardware.cores.begin();
    for (auto* node : nodes) {
      node->bound = bound;
      node->cores.assign(next, next + std::min(node->capacity.cores, hardware.core_quota));
      if (bound) next += node->capacity.cores;
    }
  }
}

}  // namespace

Layout lay_out(const Site& site, const std::vector<RankReport>& ranks, Matching matching) {
  const auto clusters = site.clusters.empty() ? clusters_by_model(ranks) : site.clusters;
  if (site.clusters.empty()) matching = Matching::ByHostName;
  check_rank_count(clusters, ranks.size());

  std::deque<int> unused;
  std::map<std::string, int> nodes_on;
  for (int rank = 1; rank < std::ssize(ranks); ++rank) {
    unused.push_back(rank);
    ++nodes_on[ranks[rank].host];
  }

  Layout layout;
  std::set<std::string> names;
  for (const auto& config : clusters) {
    ClusterLayout cluster{config.name, config.aliases, config.speed, {}, config.hooks};
    for (const auto& host : config.hosts) {
      const int rank = take_rank(unused, ranks, host.name, matching);
      const int sharing = nodes_on[ranks[rank].host];
      const std::string name = sharing == 1 && !is_localhost(host.name)
                                   ? host.name
                                   : fmt::format("{}-{}", config.name, cluster.nodes.size() + 1);
      if (!names.insert(name).second) {
        fail("two nodes would be named '{}'; rename cluster '{}'", name, config.name);
      }
      cluster.nodes.push_back(
          {name, rank, capacity_of(config, host, ranks[rank].hardware, sharing)});
      auto& features = cluster.nodes.back().features = ranks[rank].hardware.flags;
      for (const auto& feature : config.features) features.push_back(lower_case(feature));
      std::ranges::sort(features);
    }
    layout.push_back(std::move(cluster));
  }
  deal_cores(layout, ranks);
  return layout;
}

}  // namespace braid
