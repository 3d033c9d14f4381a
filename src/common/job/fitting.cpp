// Finds room in an offer: now, at the soonest, and around reservations.
#include <algorithm>

#include "common/job/offer.hpp"

namespace braid {
namespace {

// A horizon is kept only if it lay many bookings off.
constexpr std::int64_t far_horizon = 64;
constexpr std::size_t most_horizons = 8;

bool is_open(const NodeKind& kind, Time start, Time end) {
  return std::ranges::none_of(kind.closed, [&](const Window& window) {
    if (window.is_the_end) return end != never && end > window.from;
    return window.until == never || (start < window.until && end > window.from);
  });
}

}  // namespace

template <class Room>
std::optional<Fit> Offer::fit_on(const NodeRuns& runs, const Demand& demand, Time start,
                                 Room room_in) const {
  // A job runs at the speed of its slowest node, so slower nodes are let in one speed at a time.
  for (const double speed : speeds_) {
    const Time end = end_of(start, limit_at(speed, demand));
    std::vector<Opening> openings;
    for (const NodeRun& run : runs) {
      const NodeKind& kind = kinds_[run.kind];
      const std::optional<Resources> free = kind.speed >= speed ? room_in(run, end) : std::nullopt;
      if (!free) continue;
      const Resources room = least_of(*free, demand.most);
      if (const int tasks = tasks_within(room, kind.capacity, demand.request, kind.diskless)) {
        openings.push_back(
            {run.first, run.count, tasks, kind.capacity, room, run.free.cores, kind.diskless});
      }
    }
    Allocation nodes = allocate(std::move(openings), demand.request);
    if (!nodes.empty() && within(total_of(nodes), demand.most))
      return Fit{std::move(nodes), speed, start};
  }
  return std::nullopt;
}

std::optional<Fit> Offer::fit(const Demand& demand, Time now, Heeding heeding) const {
  if (heeding != Heeding::Nothing && demand.request.cores() > free_cores_) return std::nullopt;
  const auto room_in = [&](const NodeRun& run, Time end) -> std::optional<Resources> {
    if (run.free.cores <= 0) return std::nullopt;
    if (heeding != Heeding::Nothing && !is_open(kinds_[run.kind], now, end)) return std::nullopt;
    if (run.reserved_for == JobId{} || run.reserved_for == demand.job) return run.free;
    if (end == never) return std::nullopt;
    return end <= run.due ? run.free : least_of(run.free, run.later);
  };
  const bool reserved = heeding == Heeding::Reservations &&
                        std::ranges::any_of(reservations_, [&](const Demand& each) {
                          return each.job != demand.job;
                        });
  const NodeRuns& runs = reserved ? pins(now).runs : runs_;
  if (demand.barred.empty()) return fit_on(runs, demand, now, room_in);
  return fit_on(runs.without(demand.barred), demand, now, room_in);
}

Horizon Offer::horizon_for(const Demand& demand, const std::vector<bool>& barred_kinds) const {
  std::vector<std::optional<Resources>> usable(kinds_.size());
  for (std::size_t i = 0; i < usable.size(); ++i) {
    if (!barred_kinds[i]) usable[i] = kinds_[i].capacity;
  }
  for (KeptHorizon& kept : horizons_) {
    if (!kept.horizon.is_for(demand.request, usable) || kept.barred != demand.barred) continue;
    kept.unused_for = 0;
    kept.horizon.stop_short(bookings_);
    return kept.horizon;
  }
  Horizon horizon(demand.request, std::move(usable), runs_.without(demand.barred));
  const std::int64_t distance = horizon.stop_short(bookings_);
  if (distance >= far_horizon) {
    if (horizons_.size() == most_horizons) {
      horizons_.erase(std::ranges::max_element(horizons_, {}, &KeptHorizon::unused_for));
    }
    horizons_.push_back({horizon, demand.barred, distance});
  }
  return horizon;
}

std::optional<Fit> Offer::search(Horizon& horizon, const std::vector<bool>& barred_kinds,
                                 const Demand& demand, Time now) const {
  auto booking = horizon.next_of(bookings_);
  for (Time time = now;;) {
    const auto room_in = [&](const NodeRun& run, Time end) {
      const bool usable = !barred_kinds[run.kind] && is_open(kinds_[run.kind], time, end);
      return usable ? std::optional(run.later) : std::nullopt;
    };
    if (horizon.has_enough()) {
      if (auto found = fit_on(horizon.runs(), demand, time, room_in)) return found;
    }
    const Time reopening = next_reopening(time);
    if (booking == bookings_.end() && reopening == never) return std::nullopt;
    time =
        booking == bookings_.end() ? reopening : std::clamp(booking->second.end, time, reopening);

    // Jobs with no limit are taken to end one by one, oldest first, so that a pin never moves to
    // nodes that a younger one has entered.
    while (booking != bookings_.end() && booking->second.end <= time) {
      horizon.pass(*booking);
      if ((booking++)->second.end == never) break;
    }
  }
}

std::optional<Fit> Offer::soonest(const Demand& demand, Time now, Heeding heeding) const {
  const bool reserved = heeding == Heeding::Reservations && !reservations_.empty();
  const auto& barred_kinds = reserved ? pins(now).kinds : out_of_service_;
  Horizon horizon = horizon_for(demand, barred_kinds);
  return search(horizon, barred_kinds, demand, now);
}

const Offer::Pins& Offer::pins(Time now) const {
  if (pins_.as_of == now) return pins_;
  pins_.as_of = now;
  pins_.runs = runs_;
  pins_.kinds = out_of_service_;
  pins_.dues.clear();
  for (const Demand& demand : reservations_) {
    Horizon horizon = horizon_for(demand, pins_.kinds);
    const auto found = search(horizon, pins_.kinds, demand, now);
    if (!found) continue;
    pins_.dues.emplace_back(demand.job, found->start);
    for (const Part& part : found->nodes) {
      for (const NodeRun& then : horizon.runs().isolate(part.first, part.count)) {
        for (NodeRun& run : pins_.runs.isolate(then.first, then.count)) {
          run.later = then.later - part.each;
          run.due = found->start;
          run.reserved_for = demand.job;
        }
        pins_.kinds[then.kind] = true;
      }
    }
  }
  return pins_;
}

std::optional<Time> Offer::due(JobId job, Time now) const {
  for (const auto& [holder, time] : pins(now).dues) {
    if (holder == job) return time;
  }
  return std::nullopt;
}

bool Offer::can_reserve(Time now) const {
  if (reservations_.size() >= kinds_.size()) return false;
  const auto& barred = reservations_.empty() ? out_of_service_ : pins(now).kinds;
  return std::find(barred.begin(), barred.end(), false) != barred.end();
}

}  // namespace braid
