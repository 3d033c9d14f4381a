// What a cluster has free, and whether a job fits there.
//
// The root matches with these functions and the leader places with them, so that from the same
// offer both reach the same node.
#pragma once

#include <map>

#include "common/job/job.hpp"

namespace braid {

/// A request, as the root puts it to clusters.
struct Demand {
  JobId job{};
  Request request;
  double reference_speed = 1;  ///< Of the fastest node that the job may use.
};

/// The job's time limit on a node of this speed: stretched if it is slower, and never shorter.
std::optional<Duration> limit_at(double speed, const Demand& demand);

/// What comes free when running jobs reach their limits. Jobs with no limit end `never`.
struct Release {
  Time time;
  Resources resources;

  auto operator<=>(const Release&) const = default;
};

/// Room on a node that is kept for a waiting job.
struct Reservation {
  JobId job{};
  Resources need;

  auto operator<=>(const Reservation&) const = default;
};

struct NodeOffer {
  Resources free;
  Resources capacity;
  double speed = 0;
  std::vector<Release> releases;  ///< In time order, one for each time.
  std::optional<Reservation> reservation;

  auto operator<=>(const NodeOffer&) const = default;
};

/// A cluster's nodes, with the number of each that are alike.
using Offer = std::map<NodeOffer, int>;

/// Changes the number of nodes that are like `node`.
void add_nodes(Offer& offer, const NodeOffer& node, int count);

/// Takes `resources` from the node until `end`, and gives them back.
void book(NodeOffer& node, const Resources& resources, Time end);
void unbook(NodeOffer& node, const Resources& resources, Time end);

void reserve_for(NodeOffer& node, const Demand& demand);

/// The node that holds the cluster's reservation, or null.
const NodeOffer* reserved_node(const Offer& offer);

/// When a job that starts at `start` reaches its limit.
Time end_of(Time start, std::optional<Duration> limit);

/// When `need`, which is within the node's capacity, is sure to be free.
Time free_from(const NodeOffer& node, const Resources& need, Time now);

/// Whether the job would be better off on `a` than on `b`, if both had room: speed first, then
/// the node that is less scarce, then the tighter fit.
bool preferred(const NodeOffer& a, const NodeOffer& b);

/// The best node on which the job can start now without delaying a reservation, or null.
const NodeOffer* node_to_start(const Offer& offer, const Demand& demand, Time now);

/// The node on which the job could start soonest, or null if none is large enough.
const NodeOffer* node_to_reserve(const Offer& offer, const Demand& demand, Time now);

}  // namespace braid
