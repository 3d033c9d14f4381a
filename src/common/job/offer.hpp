// What a cluster has free, now and as its jobs reach their limits, and where a job fits in that.
//
// The leader keeps the true offer and the root a copy, so both reach the same nodes for a job.
#pragma once

#include <map>
#include <optional>
#include <ranges>
#include <vector>

#include "common/job/horizon.hpp"

namespace braid {

/// A request, as the root puts it to clusters.
struct Demand {
  JobId job{};
  Request request;
  double reference_speed = 1;  ///< Of the fastest nodes that the job may use.
  Resources most = unbounded;  ///< That it may hold, since what it needs depends on its nodes.
  std::vector<NodeSpan> barred;
};

/// The job's time limit at this speed: stretched if it is slower, and never shorter.
std::optional<Duration> limit_at(double speed, const Demand& demand);

/// When a job that starts at `start` reaches its limit.
Time end_of(Time start, std::optional<Duration> limit);

/// A time in which no job may be running. A drained node's lasts until `never`.
struct Window {
  Time from;
  Time until = never;
  bool is_the_end = false;  ///< Of the site. Until then, a job with no limit takes its chance.

  bool operator==(const Window&) const = default;
};

struct NodeKind {
  Resources capacity;
  double speed = 0;  ///< Zero for a node that is down.
  std::vector<Window> closed;
  bool diskless = false;  ///< Whether its scratch space is in memory.

  bool operator==(const NodeKind&) const = default;
};

/// Consecutive nodes of one kind.
struct NodeGroup {
  int count = 0;
  NodeKind kind;
};

/// Adds one node after those that `groups` has.
void append_node(std::vector<NodeGroup>& groups, NodeKind kind);

/// Where and when a job can run.
struct Fit {
  Allocation nodes;
  double speed = 0;  ///< Of its slowest node.
  Time start;
};

/// What a job must keep clear of, beside other jobs.
enum class Heeding : std::uint8_t { Nothing, Closures, Reservations };

class Offer {
 public:
  /// Bookings and reservations stay.
  void set_nodes(const std::vector<NodeGroup>& groups);

  /// Replaces any earlier booking of the same attempt.
  void book(Booking booking);
  void release(const AttemptId& attempt);

  /// Replaces the reservations. Each pins the nodes that will first have room for it, among the
  /// kinds of node that no earlier one has pinned.
  void reserve(std::vector<Demand> demands);

  /// The fastest nodes on which the job can start now.
  [[nodiscard]] std::optional<Fit> fit(const Demand& demand, Time now,
                                       Heeding heeding = Heeding::Reservations) const;

  /// The nodes that are first sure to have room for the job, at `never` if that takes the end of a
  /// job with no limit. Heeding reservations, it keeps off the kinds of node that they pin.
  [[nodiscard]] std::optional<Fit> soonest(const Demand& demand, Time now, Heeding heeding) const;

  /// When the job's reservation is due. Nothing if it has none, or if no nodes could be pinned.
  [[nodiscard]] std::optional<Time> due(JobId job, Time now) const;

  /// Whether some kind of node is open to another reservation.
  [[nodiscard]] bool can_reserve(Time now) const;

  /// The earliest time after `now` at which a closed node opens again.
  [[nodiscard]] Time next_reopening(Time now) const;

  [[nodiscard]] const std::vector<Demand>& reservations() const { return reservations_; }
  [[nodiscard]] const Demand& reservation_of(JobId holder) const {
    return *std::ranges::find(reservations_, holder, &Demand::job);
  }
  [[nodiscard]] const Booking* booking_of(const AttemptId& attempt) const;

  /// In the order of their ends.
  [[nodiscard]] auto bookings() const { return std::views::values(bookings_); }

  [[nodiscard]] const NodeRuns& runs() const { return runs_; }
  [[nodiscard]] const std::vector<NodeKind>& kinds() const { return kinds_; }

  /// These count the nodes that are neither down nor drained.
  [[nodiscard]] std::int64_t free_cores() const { return free_cores_; }
  [[nodiscard]] double standard_cores() const { return standard_cores_; }

 private:
  /// A horizon that was costly to find, and how many more changes it is worth keeping up for.
  struct KeptHorizon {
    Horizon horizon;
    std::vector<NodeSpan> barred;
    std::int64_t worth = 0;
    std::int64_t unused_for = 0;
  };

  /// The nodes, with what reservations pin on them.
  struct Pins {
    std::optional<Time> as_of;
    NodeRuns runs;
    std::vector<bool> kinds;
    std::vector<std::pair<JobId, Time>> dues;
  };

  void change_free(const EndOrder& order, const Allocation& nodes, int sign);
  [[nodiscard]] const Pins& pins(Time now) const;

  /// `room_in(run, end)` gives the room that a run has for a job that ends then, if it has any.
  template <class Room>
  std::optional<Fit> fit_on(const NodeRuns& runs, const Demand& demand, Time start,
                            Room room_in) const;

  /// The horizon just short of the first time at which the request might fit.
  [[nodiscard]] Horizon horizon_for(const Demand& demand,
                                    const std::vector<bool>& barred_kinds) const;

  /// Moves the horizon on to where the job fits.
  std::optional<Fit> search(Horizon& horizon, const std::vector<bool>& barred_kinds,
                            const Demand& demand, Time now) const;

  std::vector<NodeKind> kinds_;
  std::vector<bool> out_of_service_;  ///< By kind.
  std::vector<double> speeds_;        ///< Distinct, and falling.
  std::vector<Time> reopenings_;      ///< Rising.
  NodeRuns runs_;
  std::int64_t free_cores_ = 0;
  double standard_cores_ = 0;
  Bookings bookings_;
  std::map<AttemptId, EndOrder> order_of_;
  std::vector<Demand> reservations_;

  // These only save work. No answer depends on what they hold.
  mutable Pins pins_;
  mutable std::vector<KeptHorizon> horizons_;
};

}  // namespace braid
