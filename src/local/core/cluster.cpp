#include "local/core/cluster.hpp"

#include <ranges>

#include "common/base/failure.hpp"

namespace braid {

Cluster::Cluster(const ClusterLayout& layout)
    : nodes_(layout.nodes), speeds_(nodes_.size()), closures_(nodes_.size()) {
  describe_nodes();
}

void Cluster::describe_nodes() {
  auto& groups = unreported_.nodes.emplace();
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    append_node(groups, {nodes_[i].capacity, speeds_.at(i), closures_.at(i), nodes_[i].diskless});
  }
  offer_.set_nodes(groups);
}

void Cluster::book(Booking booking) {
  unreported_.booked.push_back(booking);
  offer_.book(std::move(booking));
}

std::string Cluster::names_of(const Allocation& allocation) const {
  std::string names;
  for (const Part& part : allocation) {
    for (const NodeLayout& node : std::span(nodes_).subspan(part.first, part.count)) {
      if (!names.empty()) names += ',';
      names += node.name;
    }
  }
  return names;
}

void Cluster::obey(Start order, Time now) {
  if (order.serial &&
      std::exchange(last_start_, std::max(last_start_, order.serial)) >= order.serial)
    return;
  if (tenants_.contains(order.attempt)) return;
  const auto fit = offer_.fit(order.demand, order.decided);
  if (!fit || !within(total_of(fit->nodes), order.counted)) {
    effects_.reports.emplace_back(Declined{order.attempt, order.serial});
    return;
  }
  const Placement placement{names_of(fit->nodes), total_of(fit->nodes), fit->speed,
                            limit_at(fit->speed, order.demand), now};
  book({order.attempt, order.decided, end_of(order.decided, placement.time_limit), fit->nodes});
  for (const Part& part : fit->nodes) {
    invariant(within({}, offer_.runs().holding(part.first).free),
              "no node is booked beyond its capacity");
  }
  tenants_.insert(order.attempt);
  effects_.orders.emplace_back(
      0, Launch{order.attempt, placement, std::move(order.payload), fit->nodes});
  effects_.reports.emplace_back(Placed{order.attempt, placement});
}

void Cluster::obey(const Reserve& order, Time /*now*/) { offer_.reserve(order.demands); }

void Cluster::obey(const Stop& order, Time /*now*/) {
  if (offer_.booking_of(order.attempt) != nullptr) effects_.orders.emplace_back(0, order);
}

void Cluster::obey(const Retime& order, Time /*now*/) {
  const Booking* booked = offer_.booking_of(order.attempt);
  if (booked == nullptr) return;
  book({order.attempt, booked->start, end_of(booked->start, order.limit), booked->nodes});
  effects_.orders.emplace_back(0, order);
}

void Cluster::obey(const Stored& order, Time /*now*/) {
  if (tenants_.erase(order.attempt) > 0) effects_.orders.emplace_back(0, order);
}

void Cluster::obey(const Measure& order, Time /*now*/) {
  measurements_awaited_ += order.nodes.size();
  for (const int node : order.nodes)
    effects_.orders.emplace_back(node, Measure{.problem = order.problem});
}

void Cluster::obey(const SetSpeeds& order, Time /*now*/) {
  speeds_ = order.speeds;
  rated_ = true;
  describe_nodes();
}

void Cluster::obey(const SetClosures& order, Time /*now*/) {
  closures_ = order.windows;
  describe_nodes();
}

void Cluster::adopt(Inventory inventory, const std::vector<Allocation>& allocations) {
  for (std::size_t i = 0; i < inventory.running.size(); ++i) {
    const auto& [attempt, at] = inventory.running[i];
    tenants_.insert(attempt);
    book({attempt, at.start, end_of(at.start, at.time_limit), allocations.at(i)});
  }
  for (const Ended& ended : inventory.ended) tenants_.insert(ended.attempt);
  effects_.reports.emplace_back(std::move(inventory));
}

void Cluster::receive(const Ended& ended) {
  offer_.release(ended.attempt);
  unreported_.released.push_back(ended.attempt);
  effects_.reports.emplace_back(ended);
}

void Cluster::receive(const Measurement& measurement) {
  measured_.nodes.push_back(measurement);
  if (--measurements_awaited_ == 0) effects_.reports.emplace_back(std::exchange(measured_, {}));
}

ClusterEffects Cluster::take_effects() {
  const auto& [number, nodes, booked, released] = unreported_;
  if (rated_ && (nodes || !booked.empty() || !released.empty())) {
    effects_.reports.emplace_back(std::exchange(unreported_, {.number = number + 1}));
  }
  return std::exchange(effects_, {});
}

}  // namespace braid
