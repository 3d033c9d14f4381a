#include "common/job/offer.hpp"

#include <tuple>

#include "common/base/failure.hpp"

namespace braid {
namespace {

bool spares_reservation(const NodeOffer& node, const Demand& demand, const Resources& need,
                        Time now) {
  if (!node.reservation || node.reservation->job == demand.job) return true;
  const Time end = end_of(now, limit_at(node.speed, demand));
  if (end == never) return false;
  const Time reserved_from = free_from(node, node.reservation->need, now);
  if (end <= reserved_from) return true;
  const Resources both = node.reservation->need + need;
  return within(both, node.capacity) && free_from(node, both, now) <= reserved_from;
}

}  // namespace

std::optional<Duration> limit_at(double speed, const Demand& demand) {
  const auto limit = demand.request.time_limit;
  if (!limit || speed >= demand.reference_speed) return limit;
  return from_seconds(to_seconds(*limit) * demand.reference_speed / speed);
}

void add_nodes(Offer& offer, const NodeOffer& node, int count) {
  const auto group = offer.try_emplace(node, 0).first;
  group->second += count;
  if (group->second == 0) offer.erase(group);
}

void book(NodeOffer& node, const Resources& resources, Time end) {
  node.free -= resources;
  auto release = std::ranges::lower_bound(node.releases, end, {}, &Release::time);
  if (release == node.releases.end() || release->time != end) {
    release = node.releases.insert(release, {.time = end});
  }
  release->resources += resources;
}

void unbook(NodeOffer& node, const Resources& resources, Time end) {
  const auto release = std::ranges::lower_bound(node.releases, end, {}, &Release::time);
  invariant(release != node.releases.end() && release->time == end, "only a booking is undone");
  node.free += resources;
  release->resources -= resources;
  if (release->resources == Resources{}) node.releases.erase(release);
}

void reserve_for(NodeOffer& node, const Demand& demand) {
  node.reservation = {demand.job, need_on(node.capacity, demand.request)};
}

const NodeOffer* reserved_node(const Offer& offer) {
  for (const auto& [node, count] : offer) {
    if (node.reservation) return &node;
  }
  return nullptr;
}

Time end_of(Time start, std::optional<Duration> limit) { return limit ? start + *limit : never; }

Time free_from(const NodeOffer& node, const Resources& need, Time now) {
  Resources free = node.free;
  Time time = now;
  for (const Release& release : node.releases) {
    if (within(need, free)) break;
    free += release.resources;
    time = std::max(now, release.time);
  }
  return time;
}

bool preferred(const NodeOffer& a, const NodeOffer& b) {
  const auto rank = [](const NodeOffer& node) {
    return std::tuple(-node.speed, node.capacity.gpus, node.free.cores, node.capacity.memory);
  };
  return rank(a) < rank(b);
}

const NodeOffer* node_to_start(const Offer& offer, const Demand& demand, Time now) {
  const NodeOffer* best = nullptr;
  // Offers sort by free cores first, so full nodes cost nothing to pass over.
  const NodeOffer least{.free = {.cores = demand.request.cores(), .memory = -1}};
  for (auto group = offer.lower_bound(least); group != offer.end(); ++group) {
    const NodeOffer& node = group->first;
    const Resources need = need_on(node.capacity, demand.request);
    if (!within(need, node.free) || !spares_reservation(node, demand, need, now)) continue;
    if (best == nullptr || preferred(node, *best)) best = &node;
  }
  return best;
}

const NodeOffer* node_to_reserve(const Offer& offer, const Demand& demand, Time now) {
  const NodeOffer* best = nullptr;
  std::pair<Time, std::int64_t> best_rank;
  for (const auto& [node, count] : offer) {
    const Resources need = need_on(node.capacity, demand.request);
    if (!within(need, node.capacity)) continue;
    const std::pair rank(free_from(node, need, now), -node.free.cores);
    if (best == nullptr || rank < best_rank) {
      best = &node;
      best_rank = rank;
    }
  }
  return best;
}

}  // namespace braid
