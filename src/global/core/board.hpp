// All that a pass decides on, and the moves that change it.
//
// The scheduler keeps the real board. A forecast plays ahead on a copy.
#pragma once

#include "common/protocol/cluster.hpp"
#include "global/core/claim.hpp"
#include "global/core/job_queue.hpp"
#include "global/core/records.hpp"

namespace braid {

struct Effects {
  std::vector<Record> records;
  std::vector<std::pair<std::size_t, RootOrder>> orders;  ///< Each with its cluster.
};

struct Route {
  std::size_t cluster = 0;
  Fit fit;
};

struct Board {
  Board(ShareTree tree, std::vector<ClusterState> states, int start_epoch)
      : shares(std::move(tree)), clusters(std::move(states)), epoch(start_epoch) {}
  Board(const Board&) = delete;
  Board& operator=(const Board&) = delete;
  ~Board() = default;

  /// What the job would hold in `fit`, of each resource of which its account has a maximum.
  [[nodiscard]] Resources counted_for(const Job& job, const Fit& fit) const;

  /// Starts the job's first waiting task, and gives up its reservation.
  void start(const Job& job, const Resources& headroom, Route route, Time now);

  /// Takes an attempt off the board, charged until `end`. Its leader's offer frees its nodes.
  Attempt vacate(const AttemptId& id, Time end, Time now);

  void stop(const Stop& order);
  void retime(const Retime& order);

  void reserve(const Demand& demand, std::size_t cluster);
  void revoke_reservation(JobId id);
  [[nodiscard]] std::optional<std::size_t> reserved_on(JobId id) const;

  [[nodiscard]] std::optional<std::size_t> cluster_named(const std::string& name) const;
  [[nodiscard]] const Job& job_of(const AttemptId& id) const { return queue.jobs().at(id.job); }

  /// The clusters on which the claim covers the line's next job.
  [[nodiscard]] std::vector<Prospect> prospects_for(const Claim& claim, const Line& line) const;

  /// The earliest time after `now` at which a closed node or a cleared cluster opens again, or a
  /// job may begin.
  [[nodiscard]] Time next_reopening(Time now) const;

  ShareTree shares;
  JobQueue queue{shares};
  std::vector<ClusterState> clusters;
  std::map<AttemptId, Attempt> attempts;
  std::vector<Claim> claims;      ///< Beside the minimums: of those for whom jobs were preempted.
  bool limits_are_loose = false;  ///< If so, the time of a reservation is only a far bound.
  int epoch;
  Effects effects;
};

}  // namespace braid
