#include "local/core/cluster.hpp"

#include <ranges>

#include "common/base/failure.hpp"

namespace braid {
namespace {

std::set<int> first_numbers(std::int64_t count) {
  const auto numbers = std::views::iota(0, static_cast<int>(count));
  return {numbers.begin(), numbers.end()};
}

std::vector<int> lowest(const std::set<int>& free, std::int64_t count) {
  invariant(count <= std::ssize(free), "no core or GPU is booked twice");
  return {free.begin(), std::next(free.begin(), count)};
}

/// A job that was kept over a restart may hold numbers that the node no longer has.
void give_back(std::set<int>& free, const std::vector<int>& held, std::int64_t capacity) {
  for (const int index : held) {
    if (index < capacity) free.insert(index);
  }
}

}  // namespace

Cluster::Cluster(const ClusterLayout& layout) {
  for (const NodeLayout& node : layout.nodes) {
    nodes_.push_back({node.name,
                      {.free = node.capacity, .capacity = node.capacity},
                      first_numbers(node.capacity.cores),
                      first_numbers(node.capacity.gpus)});
  }
}

template <class Change>
void Cluster::edit(Node& node, Change change) {
  const auto count = [&](int sign) {
    if (node.offer.speed == 0) return;
    add_nodes(offer_, node.offer, sign);
    add_nodes(unreported_, node.offer, sign);
    owes_change_ = true;
  };
  count(-1);
  change(node.offer);
  count(1);
}

Cluster::Node& Cluster::node_like(const NodeOffer& offer) {
  return *std::ranges::find(nodes_, offer, &Node::offer);
}

void Cluster::occupy(std::size_t node, const AttemptId& attempt, const Placement& placement) {
  tenants_[attempt] = {node, placement, {attempt}};
  Node& host = nodes_[node];
  for (const int core : placement.cores) host.free_cores.erase(core);
  for (const int gpu : placement.gpus) host.free_gpus.erase(gpu);
  edit(host, [&](NodeOffer& offer) {
    book(offer, placement.resources, end_of(placement.start, placement.time_limit));
  });
}

void Cluster::vacate(Tenant& tenant) {
  tenant.running = false;
  const Placement& placement = tenant.placement;
  Node& host = nodes_[tenant.node];
  give_back(host.free_cores, placement.cores, host.offer.capacity.cores);
  give_back(host.free_gpus, placement.gpus, host.offer.capacity.gpus);
  edit(host, [&](NodeOffer& offer) {
    unbook(offer, placement.resources, end_of(placement.start, placement.time_limit));
  });
}

void Cluster::obey(Start order, Time now) {
  if (tenants_.contains(order.attempt)) return;
  ++orders_seen_;
  owes_change_ = true;
  const NodeOffer* chosen = node_to_start(offer_, order.demand, order.decided);
  if (chosen == nullptr) {
    effects_.reports.emplace_back(Declined{order.attempt});
    return;
  }
  const Node& node = node_like(*chosen);
  const Resources need = need_on(node.offer.capacity, order.demand.request);
  const Placement placement{node.name,
                            need,
                            node.offer.speed,
                            limit_at(node.offer.speed, order.demand),
                            now,
                            lowest(node.free_cores, need.cores),
                            lowest(node.free_gpus, need.gpus)};
  const auto index = static_cast<std::size_t>(&node - nodes_.data());
  occupy(index, order.attempt, placement);
  invariant(within({}, node.offer.free), "no node is booked beyond its capacity");
  effects_.orders.emplace_back(index, Launch{order.attempt, placement, std::move(order.payload)});
  effects_.reports.emplace_back(Placed{order.attempt, placement});
}

void Cluster::obey(const Reserve& order, Time /*now*/) {
  ++orders_seen_;
  owes_change_ = true;
  for (Node& node : nodes_) {
    if (node.offer.reservation) edit(node, [](NodeOffer& offer) { offer.reservation.reset(); });
  }
  if (!order.demand) return;
  if (const NodeOffer* chosen = node_to_reserve(offer_, *order.demand, order.decided)) {
    edit(node_like(*chosen), [&](NodeOffer& offer) { reserve_for(offer, *order.demand); });
  }
}

void Cluster::obey(const Stop& order, Time /*now*/) {
  const auto tenant = tenants_.find(order.attempt);
  if (tenant != tenants_.end() && tenant->second.running)
    effects_.orders.emplace_back(tenant->second.node, order);
}

void Cluster::obey(const Stored& order, Time /*now*/) {
  if (const auto tenant = tenants_.extract(order.attempt))
    effects_.orders.emplace_back(tenant.mapped().node, order);
}

void Cluster::obey(const Measure& order, Time /*now*/) {
  measurements_awaited_ += order.nodes.size();
  for (const int node : order.nodes)
    effects_.orders.emplace_back(node, Measure{.problem = order.problem});
}

void Cluster::obey(const SetSpeeds& order, Time /*now*/) {
  owes_change_ = true;
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    edit(nodes_[i], [&](NodeOffer& offer) { offer.speed = order.speeds.at(i); });
  }
}

void Cluster::receive(std::size_t node, const Inventory& inventory) {
  for (const Placed& placed : inventory.running) {
    occupy(node, placed.attempt, placed.placement);
    inventory_.running.push_back(placed);
  }
  for (const Ended& ended : inventory.ended) {
    tenants_[ended.attempt] = {.node = node, .running = false};
    inventory_.ended.push_back(ended);
  }
  if (++inventories_ < nodes_.size()) return;
  effects_.reports.emplace_back(std::exchange(inventory_, {}));
}

void Cluster::receive(std::size_t /*node*/, const Progress& progress) {
  if (const auto tenant = tenants_.find(progress.attempt); tenant != tenants_.end())
    tenant->second.progress = progress;
}

void Cluster::receive(std::size_t /*node*/, const Ended& ended) {
  const auto tenant = tenants_.find(ended.attempt);
  if (tenant == tenants_.end() || !tenant->second.running) return;
  vacate(tenant->second);
  if (inventories_ == nodes_.size()) {
    effects_.reports.emplace_back(ended);
  } else {  // the root must not hear of the end before it hears that the attempt ran
    std::erase_if(inventory_.running,
                  [&](const Placed& placed) { return placed.attempt == ended.attempt; });
    inventory_.ended.push_back(ended);
  }
}

void Cluster::receive(std::size_t /*node*/, const Measurement& measurement) {
  measured_.nodes.push_back(measurement);
  if (--measurements_awaited_ == 0) effects_.reports.emplace_back(std::exchange(measured_, {}));
}

ClusterEffects Cluster::take_effects() {
  if (std::exchange(owes_change_, false)) {
    OfferChange change{++change_number_, orders_seen_};
    for (const auto& [node, added] : std::exchange(unreported_, {}))
      change.groups.push_back({node, added});
    effects_.reports.emplace_back(std::move(change));
  }
  return std::exchange(effects_, {});
}

}  // namespace braid
