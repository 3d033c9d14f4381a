#include "global/core/routing.hpp"

namespace braid {

std::optional<Route> Routing::best_now(const Resources& headroom, Heeding heeding) const {
  // Of clusters that are as fast, the one whose node is less scarce, and then the tighter fit.
  const auto rank = [&](const Route& route) {
    const Offer& offer = board.clusters[route.cluster].offer;
    const NodeRun& run = offer.runs().holding(route.fit.nodes.front().first);
    const Resources& capacity = offer.kinds()[run.kind].capacity;
    return std::tuple(-route.fit.speed, capacity.gpus, run.free.cores, capacity.memory);
  };
  std::optional<Route> best;
  for (const auto& [cluster, speed] : prospects) {
    if (best && speed < best->fit.speed) break;
    const ClusterState& state = board.clusters[cluster];
    if (state.paused || (!owed && state.is_clearing(now))) continue;
    if (heeding != Heeding::Nothing && job.line->shape.request.cores() > state.offer.free_cores())
      continue;
    const Demand demand = job.demand(cluster, headroom);
    auto fit = state.offer.fit(demand, now, heeding);
    if (!fit || !allows(state.rules, limit_at(fit->speed, demand))) continue;
    Route route{cluster, std::move(*fit)};
    if (!best || rank(route) < rank(*best)) best = std::move(route);
  }
  return best;
}

double Routing::finish(const Fit& fit) const {
  return to_seconds(fit.start - now) + (job.line->expected.run / fit.speed);
}

std::optional<std::size_t> Routing::better_later(double speed,
                                                 std::span<const double> delays) const {
  const Line& line = *job.line;
  if (owed || !line.expected.known) return std::nullopt;
  for (const Prospect& faster : prospects) {
    if (faster.speed <= speed) break;
    const Offer& offer = board.clusters[faster.cluster].offer;
    if (offer.standard_cores() == 0) continue;
    const double behind = static_cast<double>(line.ready_tasks - 1) * line.work();
    const double deadline =
        (line.expected.run / speed) - delays[faster.cluster] - (behind / offer.standard_cores());
    if (line.expected.run / faster.speed >= deadline) continue;

    auto fit = offer.soonest(job.demand(faster.cluster, board.shares.headroom(line.share)), now,
                             Heeding::Closures);
    if (!fit || fit->speed <= speed) continue;
    for (const Demand& holder : offer.reservations()) {
      if (holder.job == job.id) break;
      fit->start = std::max(fit->start, offer.due(holder.job, now).value_or(now));
    }
    if (finish(*fit) < deadline) return faster.cluster;
  }
  return std::nullopt;
}

}  // namespace braid
