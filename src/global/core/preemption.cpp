#include "global/core/preemption.hpp"

#include <algorithm>
#include <cmath>

#include "global/core/entitlement.hpp"
#include "global/core/routing.hpp"
#include "global/core/sketch.hpp"
#include "global/core/turns.hpp"
#include "global/core/victims.hpp"

namespace braid {
namespace {

using namespace std::chrono_literals;

constexpr Duration review_interval = 1s;

/// How long past the grace a cluster waits for a job that will not die.
constexpr Duration kill_patience = 10s;

/// How many of a claimant's lines may fail to find room in one review.
constexpr int most_failures = 16;

Resources rounded_up(const Use& amounts, double part) {
  Resources whole;
  for (std::size_t i = 0; i < amounts.size(); ++i) {
    whole.*resource_kinds.at(i).amount =
        static_cast<std::int64_t>(std::ceil((amounts.at(i) * part) - 1e-6));
  }
  return whole;
}

/// The claims of the users who have work, and hold less than the set part of their share.
void add_share_claims(const ShareTree& shares, const std::vector<Use>& fair,
                      std::vector<Claim>& claims) {
  for (std::size_t id = 0; id < fair.size(); ++id) {
    const Share& share = shares[ShareId{id}];
    if (!share.user || !share.contends) continue;
    const Resources floor = rounded_up(fair[id], shares.policy().preemption.share);
    const auto is_met = [&](const ResourceKind& kind) {
      return floor.*kind.amount > 0 && share.held.*kind.amount >= floor.*kind.amount;
    };
    if (floor != Resources{} && std::ranges::none_of(resource_kinds, is_met)) {
      claims.push_back({ShareId{id}, floor, rounded_up(fair[id], 1)});
    }
  }
}

/// The board as it will be once the jobs that are stopping have gone, and with only the
/// reservations that a claim cannot override.
std::unique_ptr<Board> settled(const Board& board, Time now) {
  auto trial = sketch_of(board).board;
  trial->queue.age(now);
  for (const auto& [id, attempt] : board.attempts) {
    if (attempt.stop_as) remove_from(*trial, id, now);
  }
  for (const ClusterState& cluster : board.clusters) {
    for (const Demand& holder : cluster.offer.reservations()) {
      if (!board.queue.is_overdue(*board.queue.find(holder.job))) {
        trial->revoke_reservation(holder.job);
      }
    }
  }
  return trial;
}

/// Starts what the claim covers on the trial board, and returns the attempts that had to go.
std::vector<AttemptId> make_room(Board& trial, const Claim& claim, const std::vector<Use>& fair,
                                 Time now) {
  std::vector<AttemptId> victims;
  Turns turns(trial.shares, trial.queue, claim.share, now);
  for (int failures = 0; failures < most_failures && turns.first() != nullptr;) {
    const Line& line = *turns.first();
    const auto prospects = trial.prospects_for(claim, line);
    const Routing routing{trial, trial.queue.head_of(line), prospects, now, true};
    const Resources headroom = trial.shares.headroom(line.share);
    std::optional<Route> route;
    if (!prospects.empty() && !trial.shares.at_job_limit(line.share)) {
      route = routing.best_now(headroom, Heeding::Reservations);
      for (const AttemptId& id :
           route ? std::vector<AttemptId>{} : cheapest_victims(trial, routing, claim, fair)) {
        remove_from(trial, victims.emplace_back(id), now);
      }
      if (!route) route = routing.best_now(headroom, Heeding::Reservations);
      if (!route) ++failures;
    }
    if (route) {
      trial.start(routing.job, headroom, std::move(*route), now);
      turns.reorder();
    } else {
      turns.set_aside();
    }
  }
  return victims;
}

void preempt(Board& board, const AttemptId& id, Time now) {
  const Duration grace = board.shares.policy().preemption.grace;
  board.stop({id, State::Preempted, {}, grace});
  ClusterState& cluster = board.clusters[*board.cluster_named(board.attempts.at(id).cluster)];
  if (!cluster.is_clearing(now)) cluster.leaving.clear();
  cluster.leaving.push_back(id);
  cluster.cleared_by = now + grace + kill_patience;
}

}  // namespace

Time Preemption::review(Board& board, Time now) {
  const ShareTree& shares = board.shares;
  if (!board.queue.has_preemptible() || !shares[whole_site].contends) {
    short_since_.clear();
    board.claims.clear();
    return never;
  }
  if (now >= reviewed_ && now < reviewed_ + review_interval) return reviewed_ + review_interval;
  reviewed_ = now;

  const auto fair = entitlements(
      shares, [&](ShareId id) { return shares[id].contends || shares[id].held.cores > 0; });
  std::vector<Claim> claims = minimum_claims(shares);
  add_share_claims(shares, fair, claims);

  const auto earlier = std::exchange(short_since_, {});
  const auto granted = std::exchange(board.claims, {});
  const Duration patience = shares.policy().preemption.after;
  std::unique_ptr<Board> trial;
  Time next = never;
  for (const Claim& claim : claims) {
    const std::pair key(claim.share, claim.is_minimum);
    Time& since = short_since_[key] = earlier.contains(key) ? earlier.at(key) : now;
    if (now >= since + patience) {
      if (!trial) trial = settled(board, now);
      for (const AttemptId& victim : make_room(*trial, claim, fair, now)) {
        preempt(board, victim, now);
        since = now;
      }
    }
    if (now < since + patience) next = std::min(next, since + patience);

    // The room that is made must go to this share, whoever's turn it is by then.
    const bool awaits_room = (earlier.contains(key) && since == now) ||
                             std::ranges::count(granted, claim.share, &Claim::share) > 0;
    if (!claim.is_minimum && awaits_room && since + patience > now) board.claims.push_back(claim);
  }
  return next;
}

}  // namespace braid
