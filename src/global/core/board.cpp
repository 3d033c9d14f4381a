#include "global/core/board.hpp"

#include <algorithm>

namespace braid {

Resources Board::counted_for(const Job& job, const Fit& fit) const {
  Resources most = shares.headroom(job.line->share);
  const Resources foreseen = total_of(fit.nodes);
  for (const auto& [name, amount, in_bytes] : resource_kinds) {
    if (most.*amount != no_bound) most.*amount = foreseen.*amount;
  }
  return most;
}

void Board::start(const Job& job, const Resources& headroom, Route route, Time now) {
  auto& [cluster, fit] = route;
  const Demand demand = job.demand(cluster, headroom);
  const Resources counted = counted_for(job, fit);
  Attempt attempt{.id = {.job = job.id, .task = job.cleared().first(), .epoch = epoch},
                  .cluster = clusters[cluster].name,
                  .placement = {.resources = total_of(fit.nodes),
                                .speed = fit.speed,
                                .time_limit = limit_at(fit.speed, demand),
                                .start = now}};
  queue.update(job.id, [&](Job& changed) {
    changed.waiting.erase(attempt.id.task);
    ++changed.running;
    if (changed.gates.cleared) changed.gates.cleared->erase(attempt.id.task);
    if (changed.is_array) changed.waiting_since = now;
    if (const auto made = changed.attempts_made.extract(attempt.id.task)) {
      attempt.id.number += made.mapped();
    }
  });
  shares.open(job.line->share, attempt.cluster, attempt.placement, now);
  clusters[cluster].offer.book(
      {attempt.id, now, end_of(now, attempt.placement.time_limit), std::move(fit.nodes)});
  effects.orders.emplace_back(
      cluster, Start{attempt.id, demand, now, {}, counted, ++clusters[cluster].starts_sent});
  effects.records.emplace_back(attempt);
  attempts.emplace(attempt.id, std::move(attempt));
  revoke_reservation(job.id);
}

Attempt Board::vacate(const AttemptId& id, Time end, Time now) {
  Attempt attempt = std::move(attempts.extract(id).mapped());
  shares.close(job_of(attempt.id).line->share, attempt.cluster, attempt.placement, end, now);
  queue.update(attempt.id.job, [](Job& job) { --job.running; });
  return attempt;
}

void Board::stop(const Stop& order) {
  Attempt& attempt = attempts.at(order.attempt);
  attempt.stop_as = order.as;
  effects.records.emplace_back(attempt);
  if (const auto cluster = cluster_named(attempt.cluster))
    effects.orders.emplace_back(*cluster, order);
}

void Board::retime(const Retime& order) {
  Attempt& attempt = attempts.at(order.attempt);
  attempt.placement.time_limit = order.limit;
  effects.records.emplace_back(attempt);
  effects.orders.emplace_back(*cluster_named(attempt.cluster), order);
}

void Board::reserve(const Demand& demand, std::size_t cluster) {
  std::vector<Demand> demands = clusters[cluster].offer.reservations();
  demands.push_back(demand);
  clusters[cluster].offer.reserve(demands);
  effects.orders.emplace_back(cluster, Reserve{std::move(demands)});
}

void Board::revoke_reservation(JobId id) {
  const auto cluster = reserved_on(id);
  if (!cluster) return;
  std::vector<Demand> demands = clusters[*cluster].offer.reservations();
  std::erase_if(demands, [&](const Demand& demand) { return demand.job == id; });
  clusters[*cluster].offer.reserve(demands);
  effects.orders.emplace_back(*cluster, Reserve{std::move(demands)});
}

std::optional<std::size_t> Board::reserved_on(JobId id) const {
  for (std::size_t i = 0; i < clusters.size(); ++i) {
    if (std::ranges::count(clusters[i].offer.reservations(), id, &Demand::job) > 0) return i;
  }
  return std::nullopt;
}

std::optional<std::size_t> Board::cluster_named(const std::string& name) const {
  const auto found = std::ranges::find(clusters, name, &ClusterState::name);
  if (found == clusters.end()) return std::nullopt;
  return found - clusters.begin();
}

std::vector<Prospect> Board::prospects_for(const Claim& claim, const Line& line) const {
  if (!is_owed(claim, shares, line.profile.need)) return {};
  const auto& tied_to = cluster_of(claim, shares);
  std::vector<Prospect> prospects = line.profile.prospects;
  std::erase_if(prospects, [&](const Prospect& each) {
    return tied_to && clusters[each.cluster].name != tied_to;
  });
  return prospects;
}

Time Board::next_reopening(Time now) const {
  Time next = queue.next_begin();
  for (const ClusterState& cluster : clusters) {
    next = std::min(next, cluster.offer.next_reopening(now));
    if (cluster.is_clearing(now)) next = std::min(next, cluster.cleared_by);
  }
  return next;
}

}  // namespace braid
