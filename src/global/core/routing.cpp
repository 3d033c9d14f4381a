#include "global/core/routing.hpp"

#include <cmath>
#include <limits>

namespace braid {
namespace {

constexpr double forever = std::numeric_limits<double>::infinity();

double run_seconds(const NodeOffer& node, const Demand& demand) {
  const auto limit = limit_at(node.speed, demand);
  return limit ? to_seconds(*limit) : forever;
}

double delay_seconds(const Candidate& candidate) {
  if (candidate.work_ahead == 0) return 0;
  return candidate.work_ahead / static_cast<double>(candidate.outlook->cores());
}

std::int64_t copies_within(const Resources& need, const Resources& room) {
  std::int64_t copies = std::numeric_limits<std::int64_t>::max();
  for (const auto& kind : resource_kinds) {
    if (need.*kind.amount > 0) copies = std::min(copies, room.*kind.amount / need.*kind.amount);
  }
  return std::max<std::int64_t>(copies, 0);
}

/// How many such jobs the node would finish in less than `seconds`, one after another in each
/// slot as it comes free.
double finished_within(const NodeOffer& node, const Demand& demand, double seconds, Time now) {
  const Resources need = need_on(node.capacity, demand.request);
  const double run = run_seconds(node, demand);
  Resources free = node.free;
  std::int64_t slots = copies_within(need, free);  // free now, so something else keeps it out
  double finished = 0;
  for (const Release& release : node.releases) {
    if (release.time == never) break;
    free += release.resources;
    const std::int64_t gained = copies_within(need, free) - slots;
    slots += gained;
    const double span = seconds - std::max(0.0, to_seconds(release.time - now));
    finished += static_cast<double>(gained) * std::max(0.0, std::ceil(span / run) - 1);
  }
  return finished;
}

/// A faster node to wait for, if faster nodes would finish all `alike` jobs before `slower` could
/// finish one.
std::optional<Route> better_later(std::span<const Candidate> candidates, const Demand& demand,
                                  std::int64_t alike, const NodeOffer& slower, Time now) {
  if (!demand.request.time_limit || slower.speed >= demand.reference_speed) return std::nullopt;
  double finished = 0;
  for (const Candidate& candidate : candidates) {
    const double seconds = run_seconds(slower, demand) - delay_seconds(candidate);
    for (const auto& [node, count] : candidate.outlook->offer()) {
      if (node.speed <= slower.speed) continue;
      finished += count * finished_within(node, demand, seconds, now);
      if (finished >= static_cast<double>(alike)) {
        return Route{Route::Kind::WaitForFaster, candidate.cluster, &node};
      }
    }
  }
  return std::nullopt;
}

Route first_to_finish(std::span<const Candidate> candidates, const Demand& demand, Time now) {
  Route best;
  std::tuple<double, Time, double> best_rank;
  for (const Candidate& candidate : candidates) {
    const NodeOffer* node = node_to_reserve(candidate.outlook->offer(), demand, now);
    if (node == nullptr) continue;
    const Time start = free_from(*node, need_on(node->capacity, demand.request), now);
    const double finish = to_seconds(start) + delay_seconds(candidate) + run_seconds(*node, demand);
    const std::tuple rank(finish, start, -node->speed);
    if (best.node == nullptr || rank < best_rank) {
      best = {Route::Kind::WaitForRoom, candidate.cluster, node};
      best_rank = rank;
    }
  }
  return best;
}

}  // namespace

double reference_speed(std::span<const Candidate> candidates, const Request& request) {
  double fastest = 0;
  for (const Candidate& candidate : candidates) {
    for (const auto& [node, count] : candidate.outlook->offer()) {
      if (node.speed > fastest && within(need_on(node.capacity, request), node.capacity)) {
        fastest = node.speed;
      }
    }
  }
  return fastest;
}

Route route(std::span<const Candidate> candidates, const Demand& demand, std::int64_t alike,
            const Resources& headroom, Time now) {
  const auto allowed = [&](const NodeOffer& node) {
    return within(need_on(node.capacity, demand.request), headroom);
  };
  Route best;
  bool held_back = false;
  for (const Candidate& candidate : candidates) {
    const NodeOffer* node = node_to_start(candidate.outlook->offer(), demand, now);
    if (node == nullptr) continue;
    held_back |= !allowed(*node);
    if (allowed(*node) && (best.node == nullptr || preferred(*node, *best.node))) {
      best = {Route::Kind::Start, candidate.cluster, node};
    }
  }
  if (best.node != nullptr) {
    return better_later(candidates, demand, alike, *best.node, now).value_or(best);
  }
  best = first_to_finish(candidates, demand, now);
  if (held_back || (best.node != nullptr && !allowed(*best.node))) {
    return {.kind = Route::Kind::WaitForHeadroom};
  }
  return best;
}

double work_on(const NodeOffer& node, const Demand& demand, std::int64_t count) {
  const std::int64_t cores = need_on(node.capacity, demand.request).cores;
  return static_cast<double>(cores * count) * run_seconds(node, demand);
}

}  // namespace braid
