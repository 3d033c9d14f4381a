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
    append_node(groups, {nodes_[i].capacity, speeds_.at(i), closures_.at(i)});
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
  if (tenants_.contains(order.attempt)) return;
  const auto fit = offer_.fit(order.demand, order.decided);
  if (!fit || !within(total_of(fit->nodes), order.counted)) {
    effects_.reports.emplace_back(Declined{order.attempt});
    return;
  }
  const Placement placement{names_of(fit->nodes), total_of(fit->nodes), fit->speed,
                            limit_at(fit->speed, order.demand), now};
  book({order.attempt, order.decided, end_of(order.decided, placement.time_limit), fit->nodes});
  for (const Part& part : fit->nodes) {
    invariant(within({}, offer_.runs().holding(part.first).free),
              "no node is booked beyond its capacity");
  }
  const std::size_t node = fit->nodes.front().first;
  tenants_[order.attempt] = {node, {order.attempt}};
  effects_.orders.emplace_back(node, Launch{order.attempt, placement, std::move(order.payload)});
  effects_.reports.emplace_back(Placed{order.attempt, placement});
}

void Cluster::obey(const Reserve& order, Time /*now*/) { offer_.reserve(order.demands); }

void Cluster::obey(const Stop& order, Time /*now*/) {
  if (offer_.booking_of(order.attempt) == nullptr) return;
  effects_.orders.emplace_back(tenants_.at(order.attempt).node, order);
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
  speeds_ = order.speeds;
  rated_ = true;
  describe_nodes();
}

void Cluster::obey(const SetClosures& order, Time /*now*/) {
  closures_ = order.windows;
  describe_nodes();
}

void Cluster::receive(std::size_t node, const Inventory& inventory) {
  for (const Placed& placed : inventory.running) {
    const Placement& at = placed.placement;
    tenants_[placed.attempt] = {node, {placed.attempt}};
    book({placed.attempt,
          at.start,
          end_of(at.start, at.time_limit),
          {{.first = static_cast<int>(node), .each = at.resources}}});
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
  tenant->second.running = false;
  offer_.release(ended.attempt);
  unreported_.released.push_back(ended.attempt);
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
  const auto& [number, nodes, booked, released] = unreported_;
  if (rated_ && (nodes || !booked.empty() || !released.empty())) {
    effects_.reports.emplace_back(std::exchange(unreported_, {.number = number + 1}));
  }
  return std::exchange(effects_, {});
}

}  // namespace braid
