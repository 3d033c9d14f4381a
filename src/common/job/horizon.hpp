// A cluster's nodes as they will be once its bookings have ended up to some point.
//
// It can be kept while bookings come and go, and moved either way, so a wide job that waits for
// thousands of small ones does not cost a walk over them all at each pass.
#pragma once

#include <map>

#include "common/job/allocation.hpp"
#include "common/job/attempt.hpp"
#include "common/job/node_runs.hpp"

namespace braid {

struct Booking {
  AttemptId attempt;
  Time start;
  Time end;  ///< By its limit.
  Allocation nodes;

  bool operator==(const Booking&) const = default;
};

/// By end, then by start.
using EndOrder = std::tuple<Time, Time, AttemptId>;
using Bookings = std::map<EndOrder, Booking>;

class Horizon {
 public:
  /// `usable` has each kind's capacity, or nothing for a kind that the request may not use.
  Horizon(const Request& request, std::vector<std::optional<Resources>> usable, NodeRuns runs);

  [[nodiscard]] bool is_for(const Request& request,
                            const std::vector<std::optional<Resources>>& usable) const {
    return request == request_ && usable == usable_;
  }

  /// Each run's `later` is what it has free at the horizon.
  NodeRuns& runs() { return runs_; }

  /// Whether the nodes could take all the request's tasks between them by then.
  [[nodiscard]] bool has_enough() const { return tasks_ >= request_.tasks; }

  /// The first booking that has not ended by then.
  [[nodiscard]] Bookings::const_iterator next_of(const Bookings& bookings) const;

  /// Lets the next booking end.
  void pass(const Bookings::value_type& next);

  /// Moves to the last point at which there is not enough, or to the present. Returns how many
  /// bookings it passed.
  std::int64_t stop_short(const Bookings& bookings);

  /// Takes in a booking that has just been made (-1) or released (+1).
  void note(const EndOrder& order, const Allocation& nodes, int sign);

 private:
  [[nodiscard]] std::int64_t tasks_on(const NodeRun& run) const;
  void change(const Allocation& nodes, int free_sign, int later_sign);

  Request request_;
  std::vector<std::optional<Resources>> usable_;
  NodeRuns runs_;
  std::optional<EndOrder> through_;  ///< The bookings up to here have ended.
  std::int64_t tasks_ = 0;
};

}  // namespace braid
