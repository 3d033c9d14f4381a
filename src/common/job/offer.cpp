// Keeps an offer's books. fitting.cpp finds room in them.
#include "common/job/offer.hpp"

#include <algorithm>

namespace braid {

std::optional<Duration> limit_at(double speed, const Demand& demand) {
  const auto limit = demand.request.time_limit;
  if (!limit || speed >= demand.reference_speed) return limit;
  constexpr double longest = 1000 * 365 * 86400.0;  // well within what a time can hold
  return from_seconds(std::min(longest, to_seconds(*limit) * demand.reference_speed / speed));
}

Time end_of(Time start, std::optional<Duration> limit) {
  return limit && start != never ? start + *limit : never;
}

void append_node(std::vector<NodeGroup>& groups, NodeKind kind) {
  if (groups.empty() || groups.back().kind != kind) groups.push_back({0, std::move(kind)});
  ++groups.back().count;
}

void Offer::set_nodes(const std::vector<NodeGroup>& groups) {
  Offer fresh;
  for (const auto& [count, kind] : groups) {
    const auto index = std::ranges::find(fresh.kinds_, kind) - fresh.kinds_.begin();
    if (index == std::ssize(fresh.kinds_)) {
      fresh.kinds_.push_back(kind);
      fresh.out_of_service_.push_back(kind.speed == 0 ||
                                      std::ranges::count(kind.closed, Window{}) > 0);
      for (const Window& window : kind.closed) {
        if (window.until != never) fresh.reopenings_.push_back(window.until);
      }
    }
    fresh.runs_.append(count, static_cast<int>(index), kind.capacity);
    if (kind.speed > 0 && std::ranges::count(fresh.speeds_, kind.speed) == 0) {
      fresh.speeds_.push_back(kind.speed);
    }
    if (fresh.out_of_service_[index]) continue;
    fresh.free_cores_ += kind.capacity.cores * count;
    fresh.standard_cores_ += static_cast<double>(kind.capacity.cores * count) * kind.speed;
  }
  std::ranges::sort(fresh.speeds_, std::greater{});
  std::ranges::sort(fresh.reopenings_);
  for (auto& [order, booking] : bookings_) fresh.book(std::move(booking));
  fresh.reservations_ = std::move(reservations_);
  *this = std::move(fresh);
}

void Offer::change_free(const EndOrder& order, const Allocation& nodes, int sign) {
  for (KeptHorizon& kept : horizons_) {
    kept.horizon.note(order, nodes, sign);
    ++kept.unused_for;
  }
  std::erase_if(horizons_, [](const KeptHorizon& kept) { return kept.unused_for > kept.worth; });
  pins_.as_of.reset();
  for (const Part& part : nodes) {
    const auto changed = runs_.isolate(part.first, part.count);
    for (NodeRun& run : changed) {
      run.free += part.each * sign;
      if (!out_of_service_[run.kind]) free_cores_ += part.each.cores * run.count * sign;
    }
    runs_.join(changed);
  }
}

void Offer::book(Booking booking) {
  release(booking.attempt);
  const EndOrder order{booking.end, booking.start, booking.attempt};
  change_free(order, booking.nodes, -1);
  order_of_.emplace(booking.attempt, order);
  bookings_.emplace(order, std::move(booking));
}

void Offer::release(const AttemptId& attempt) {
  if (const auto order = order_of_.extract(attempt)) {
    change_free(order.mapped(), bookings_.extract(order.mapped()).mapped().nodes, 1);
  }
}

Time Offer::next_reopening(Time now) const {
  const auto next = std::ranges::upper_bound(reopenings_, now);
  return next == reopenings_.end() ? never : *next;
}

void Offer::reserve(std::vector<Demand> demands) {
  reservations_ = std::move(demands);
  pins_.as_of.reset();
}

const Booking* Offer::booking_of(const AttemptId& attempt) const {
  const auto order = order_of_.find(attempt);
  return order == order_of_.end() ? nullptr : &bookings_.at(order->second);
}

}  // namespace braid
