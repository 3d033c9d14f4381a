#include "common/site/layout.hpp"

#include <deque>
#include <set>
#include <span>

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

void check_rank_count(const std::vector<ClusterConfig>& clusters, std::size_t logins,
                      std::size_t ranks) {
  std::size_t nodes = 0;
  for (const auto& cluster : clusters) nodes += cluster.hosts.size();
  if (nodes == 0) fail("one rank is only the root; add one for each node, as in mpirun -n 2");
  if (const std::size_t wanted = 1 + nodes + logins; ranks != wanted) {
    fail(
        "the site has {}{}, so it needs {} ranks with the root, not {}; use mpirun -n {} or braid "
        "up",
        counted(static_cast<std::int64_t>(nodes), "node"),
        logins > 0 ? " and " + counted(static_cast<std::int64_t>(logins), "login host") : "",
        wanted, ranks, wanted);
  }
}

int take_rank(std::deque<int>& unused, const std::vector<RankReport>& ranks,
              const std::string& host, Matching matching) {
  const std::string& wanted = is_localhost(host) ? ranks.front().host : host;
  const std::string& entry = same_host(wanted, ranks.front().host) ? ranks.front().host : host;
  const bool is_absent =
      ranks.back().absence && std::ranges::count(ranks, entry, &RankReport::entry) > 0;
  const auto found = std::ranges::find_if(unused, [&](int rank) {
    if (is_absent) return ranks[rank].entry == entry;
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
  const auto part = [&](std::int64_t detected, std::int64_t granted = 0) {
    return (granted > 0 ? std::min(detected, granted) : detected) / nodes_on_host;
  };
  const std::int64_t cores = std::max<std::int64_t>(1, part(hardware.core_quota, host.most_cores));
  return with_declared({.cores = host.slots > 0 ? host.slots : cores,
                        .memory = part(hardware.memory, host.most_memory),
                        .scratch = part(hardware.scratch),
                        .gpus = part(std::ssize(hardware.gpus))},
                       cluster.per_node);
}

/// GPUs that are declared and were not found go by their numbers.
void deal_gpus(const std::vector<NodeLayout*>& nodes, const Hardware& hardware) {
  std::size_t next = 0;
  for (auto* node : nodes) {
    for (int i = 0; i < node->capacity.gpus; ++i, ++next) {
      node->gpus.push_back(next < hardware.gpus.size() ? hardware.gpus[next]
                                                       : std::to_string(next));
    }
  }
}

/// Gives each node real cores of its own where its host has enough, and else a share of them all.
void deal_cores(const std::vector<NodeLayout*>& nodes, const Hardware& hardware) {
  std::int64_t wanted = 0;
  for (const auto* node : nodes) wanted += node->capacity.cores;

  // Under a quota any core may be in a neighbour's use, so the kernel is left to choose.
  const bool bound =
      wanted <= hardware.core_quota && hardware.core_quota == std::ssize(hardware.cores);
  std::int64_t next = 0;
  for (auto* node : nodes) {
    node->bound = bound;
    const std::int64_t end = next + std::min(node->capacity.cores, hardware.core_quota);
    node->cores.assign(hardware.cores.begin() + next, hardware.cores.begin() + end);
    if (!bound) continue;
    if (end <= std::ssize(hardware.domains))
      node->domains.assign(hardware.domains.begin() + next, hardware.domains.begin() + end);
    next = end;
  }
}

void deal_hardware(Layout& layout, const std::vector<RankReport>& ranks) {
  std::map<std::string, std::vector<NodeLayout*>> by_host;
  for (auto& cluster : layout) {
    for (auto& node : cluster.nodes) by_host[node.host].push_back(&node);
  }
  for (const auto& [host, nodes] : by_host) {
    deal_cores(nodes, ranks[nodes.front()->rank].hardware);
    deal_gpus(nodes, ranks[nodes.front()->rank].hardware);
  }
}

}  // namespace

std::vector<std::string> login_hosts(const Site& site, std::string_view root_host) {
  std::vector<std::string> logins;
  for (const ClusterConfig& cluster : site.clusters) {
    for (const HostConfig& login : cluster.login) {
      const auto is_it = [&](std::string_view host) { return same_host(host, login.name); };
      const auto has_it = [&](const ClusterConfig& each) {
        return std::ranges::any_of(each.hosts, is_it, &HostConfig::name);
      };
      if (is_localhost(login.name) || is_it(root_host) || std::ranges::any_of(logins, is_it) ||
          std::ranges::any_of(site.clusters, has_it))
        continue;
      logins.push_back(login.name);
    }
  }
  return logins;
}

std::set<std::string> names_out_of_touch(const std::vector<NodeLayout>& nodes) {
  std::set<std::string> names;
  for (const NodeLayout& node : nodes) {
    if (node.is_out_of_touch()) names.insert(node.name);
  }
  return names;
}

std::vector<std::size_t> ClusterLayout::present() const {
  std::vector<std::size_t> indices;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (!nodes[i].absence) indices.push_back(i);
  }
  return indices;
}

std::vector<std::string> hosts_by_rank(const Site& site, const std::string& here,
                                       const Absences& absent) {
  std::vector<std::string> hosts;
  for (const auto& cluster : site.clusters) {
    for (const auto& host : cluster.hosts) {
      hosts.push_back(is_localhost(host.name) || same_host(host.name, here) ? here : host.name);
    }
  }
  if (site.clusters.empty()) hosts.push_back(here);
  std::ranges::move(login_hosts(site, here), std::back_inserter(hosts));
  std::erase_if(hosts, [&](const std::string& host) { return absent.contains(host); });
  hosts.insert(hosts.begin(), here);
  return hosts;
}

bool has_a_node(const Site& site, const Absences& absent) {
  return site.clusters.empty() ||
         std::ranges::any_of(site.clusters, [&](const ClusterConfig& cluster) {
           return std::ranges::any_of(
               cluster.hosts, [&](const HostConfig& host) { return !absent.contains(host.name); });
         });
}

void add_absent_ranks(std::vector<RankReport>& ranks, const Site& site, const Absences& absent,
                      const std::map<std::string, RankReport>& known) {
  const RankReport root = ranks.front();
  const auto hosts = hosts_by_rank(site, root.host, {});
  for (const std::string& host : std::span(hosts).subspan(1)) {
    if (!absent.contains(host)) continue;
    RankReport seen{.host = host,
                    .hardware = {.cores = {{0}}, .core_quota = 1, .memory = gibibyte}};
    if (known.contains(host)) seen = known.at(host);
    if (host == root.host) seen.hardware = root.hardware;
    RankReport& stand_in = ranks.emplace_back(std::move(seen));
    stand_in.absence = absent.at(host);
    stand_in.entry = host;
  }
}

Layout lay_out(const Site& site, const std::vector<RankReport>& ranks, Matching matching) {
  const auto clusters = site.clusters.empty() ? clusters_by_model(ranks) : site.clusters;
  if (site.clusters.empty()) matching = Matching::ByHostName;
  const auto logins = login_hosts(site, ranks.front().host);
  check_rank_count(clusters, logins.size(), ranks.size());

  std::deque<int> unused;
  std::map<std::string, int> nodes_on;
  for (int rank = 1; rank < std::ssize(ranks); ++rank) {
    unused.push_back(rank);
    ++nodes_on[ranks[rank].host];
  }
  // A login host may be a node's host under another name. Its rank takes no part of it.
  if (matching == Matching::InOrder) {
    const auto is_present = [&](const std::string& login) {
      return std::ranges::count(ranks, login, &RankReport::entry) == 0;
    };
    const auto present = std::span(ranks).first(std::ranges::count(ranks, "", &RankReport::entry));
    for (const RankReport& login : present.last(std::ranges::count_if(logins, is_present)))
      --nodes_on[login.host];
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
      cluster.nodes.back().entry = host.name;
      cluster.nodes.back().absence = ranks[rank].absence;
      cluster.nodes.back().host = ranks[rank].host;
      cluster.nodes.back().diskless = ranks[rank].hardware.diskless;
      auto& features = cluster.nodes.back().features = ranks[rank].hardware.flags;
      for (const auto& feature : config.features) features.push_back(lower_case(feature));
      std::ranges::sort(features);
    }
    layout.push_back(std::move(cluster));
  }
  deal_hardware(layout, ranks);
  return layout;
}

}  // namespace braid
