// The clusters as the root knows them, and which of them could ever run a kind of job.
#pragma once

#include <span>

#include "common/job/offer.hpp"
#include "common/site/layout.hpp"

namespace braid {

struct ClusterState {
  std::string name;
  ClusterRules rules;
  Offer offer;  ///< The leader's last, with the orders that are still on their way.
  Offer idle;   ///< The same nodes, with nothing running and none closed.
  std::int64_t changes_seen = 0;
  std::int64_t starts_sent = 0;
  std::optional<std::int64_t> last_declined;
  bool paused = false;

  // While preempted jobs are leaving, only what is owed may start, or the room would be lost piece
  // by piece.
  std::vector<AttemptId> leaving;
  Time cleared_by;

  [[nodiscard]] bool is_clearing(Time now) const {
    return now < cleared_by &&
           std::ranges::any_of(
               leaving, [&](const AttemptId& id) { return offer.booking_of(id) != nullptr; });
  }
};

/// What makes jobs of one share interchangeable.
struct Shape {
  Request request;
  std::vector<std::size_t> clusters;
  std::map<std::size_t, std::vector<NodeSpan>> barred;  ///< By cluster.

  /// Its job and its reference speed are left to be set.
  [[nodiscard]] Demand on(std::size_t cluster, const Resources& most = unbounded) const {
    const auto spans = barred.find(cluster);
    return {.request = request,
            .most = most,
            .barred = spans == barred.end() ? std::vector<NodeSpan>{} : spans->second};
  }

  auto operator<=>(const Shape&) const = default;
};

/// A cluster that a job may use, with the speed that it would have there at best.
struct Prospect {
  std::size_t cluster = 0;
  double speed = 0;
};

struct Profile {
  std::vector<Prospect> prospects;  ///< Fastest first.
  double reference_speed = 1;       ///< The first one's.
  Resources need;                   ///< On the first.
  double bulk = 1;  ///< Its largest part of any resource of a node, over its part of the cores.
};

/// The cluster's nodes, all at one speed.
Offer idle_offer(const ClusterLayout& cluster, double speed);

bool admits(const ClusterRules& rules, const std::string& account);
bool allows(const ClusterRules& rules, std::optional<Duration> limit);

Profile profile_of(std::span<const ClusterState> clusters, const Shape& shape,
                   const std::string& account, const Resources& ceiling);

}  // namespace braid
