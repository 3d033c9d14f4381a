#include "global/core/profile.hpp"

#include <algorithm>

#include "global/core/share_tree.hpp"

namespace braid {
namespace {

double bulk_of(const Offer& offer, const Part& part) {
  const Use has = use_at(1, offer.kinds()[offer.runs().holding(part.first).kind].capacity);
  Use parts = use_at(1, part.each);
  for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = has[i] > 0 ? parts[i] / has[i] : 0;
  return dominant(parts) / parts.front();
}

}  // namespace

Offer idle_offer(const ClusterLayout& cluster, double speed) {
  std::vector<NodeGroup> groups;
  for (const NodeLayout& node : cluster.nodes)
    append_node(groups, {node.capacity, speed, {}, node.diskless});
  Offer offer;
  offer.set_nodes(groups);
  return offer;
}

bool admits(const ClusterRules& rules, const std::string& account) {
  return rules.accounts.empty() || std::ranges::any_of(rules.accounts, [&](const auto& admitted) {
           return nests_in(account, admitted);
         });
}

bool allows(const ClusterRules& rules, std::optional<Duration> limit) {
  return !rules.max_time || (limit && limit <= rules.max_time);
}

Profile profile_of(std::span<const ClusterState> clusters, const Shape& shape,
                   const std::string& account, const Resources& ceiling) {
  Profile profile{.need = need_on({}, shape.request, shape.request.tasks)};
  for (const std::size_t index : shape.clusters) {
    const ClusterState& cluster = clusters[index];
    if (!admits(cluster.rules, account) || !allows(cluster.rules, shape.request.time_limit))
      continue;
    const auto fit = cluster.idle.fit(shape.on(index, ceiling), Time{});
    if (!fit) continue;
    if (profile.prospects.empty() || fit->speed > profile.reference_speed) {
      profile.reference_speed = fit->speed;
      profile.need = total_of(fit->nodes);
      profile.bulk = bulk_of(cluster.idle, fit->nodes.front());
    }
    profile.prospects.push_back({index, fit->speed});
  }
  const Demand demand{.request = shape.request, .reference_speed = profile.reference_speed};
  std::erase_if(profile.prospects, [&](const Prospect& each) {
    return !allows(clusters[each.cluster].rules, limit_at(each.speed, demand));
  });
  std::ranges::sort(profile.prospects, {},
                    [](const Prospect& each) { return std::pair(-each.speed, each.cluster); });
  return profile;
}

}  // namespace braid
