#include "global/core/victims.hpp"

#include <algorithm>
#include <numeric>

namespace braid {
namespace {

struct Victim {
  double loss = 0;  ///< Standard core-seconds.
  const Attempt* attempt = nullptr;
  Booking booking;
};

double loss_of(const std::vector<Victim>& victims) {
  return std::accumulate(victims.begin(), victims.end(), 0.0,
                         [](double sum, const Victim& each) { return sum + each.loss; });
}

/// Tells whether accounts can spare their jobs, one after another.
class Sparing {
 public:
  Sparing(const Routing& routing, const Claim& claim, const std::vector<Use>& fair)
      : board_(routing.board), claim_(claim), fair_(fair), now_(routing.now) {
    for (ShareId id = claim.share; id != whole_site; id = board_.shares[id].parent) {
      claimants_[board_.shares[id].parent] = id;
    }
  }

  /// If its accounts can spare it, the attempt counts as gone from then on.
  bool take(const Attempt& attempt) {
    const ShareTree& shares = board_.shares;
    std::vector<ShareId> losers{board_.job_of(attempt.id).line->share};
    while (!claimants_.contains(shares[losers.back()].parent)) {
      losers.push_back(shares[losers.back()].parent);
    }
    const ShareId rival = claimants_.at(shares[losers.back()].parent);
    if (rival == losers.back()) return false;
    if (!claim_.is_minimum &&
        (standing(losers.back()) < standing(rival) || !keeps_its_share(losers.front(), attempt) ||
         !keeps_its_share(losers.back(), attempt))) {
      return false;
    }
    if (!std::ranges::all_of(losers, [&](ShareId id) { return keeps_its_min(id, attempt); })) {
      return false;
    }
    for (const ShareId id : losers) gone_[id] += attempt.placement.resources;
    return true;
  }

 private:
  [[nodiscard]] double standing(ShareId id) const {
    const ShareTree& shares = board_.shares;
    return dominant(shares.used(id, now_ - shares.policy().window, now_)) / shares[id].weight;
  }

  bool keeps_its_min(ShareId id, const Attempt& attempt) {
    const Share& share = board_.shares[id];
    if (share.min_cluster && share.min_cluster != attempt.cluster) return true;
    const Resources& lost = attempt.placement.resources;
    const Resources left = share.held_for_min - gone_[id] - lost;
    return std::ranges::all_of(resource_kinds, [&](const ResourceKind& kind) {
      return lost.*kind.amount == 0 || left.*kind.amount >= share.min.*kind.amount;
    });
  }

  bool keeps_its_share(ShareId id, const Attempt& attempt) {
    const Use left = use_at(1, board_.shares[id].held - gone_[id] - attempt.placement.resources);
    const Use& entitled = fair_[static_cast<std::size_t>(id)];
    return std::ranges::any_of(std::views::iota(0UL, left.size()), [&](std::size_t i) {
      return entitled.at(i) > 0 && left.at(i) >= std::floor(entitled.at(i));
    });
  }

  const Board& board_;
  const Claim& claim_;
  const std::vector<Use>& fair_;
  Time now_;
  std::map<ShareId, ShareId> claimants_;  ///< The claimant and those above it, by their parents.
  std::map<ShareId, Resources> gone_;
};

/// The preemptible attempts on the cluster, cheapest first. For a job that needs one node, each
/// node's are apart.
std::map<int, std::vector<Victim>> candidates_on(const Routing& routing, const Offer& offer) {
  const Board& board = routing.board;
  std::map<int, std::vector<Victim>> by_node;
  for (const Booking& booking : offer.bookings()) {
    const auto found = board.attempts.find(booking.attempt);
    if (found == board.attempts.end() || found->second.placement.nodes.empty() ||
        !board.queue.is_preemptible(board.job_of(booking.attempt))) {
      continue;
    }
    const Placement& at = found->second.placement;
    const int node =
        routing.job.line->shape.request.most_nodes == 1 ? booking.nodes.front().first : 0;
    by_node[node].push_back(
        {at.standard_cores() * to_seconds(routing.now - at.start), &found->second, booking});
  }
  for (auto& [node, victims] : by_node) {
    std::ranges::sort(
        victims, {}, [](const Victim& each) { return std::pair(each.loss, each.booking.attempt); });
  }
  return by_node;
}

/// Takes candidates until the job fits, then gives back, dearest first, those that it does not
/// need.
std::vector<Victim> enough_of(const std::vector<Victim>& candidates, Offer& offer,
                              const Routing& routing, Sparing sparing) {
  const Resources headroom = routing.board.shares.headroom(routing.job.line->share);
  const auto fits = [&] { return routing.best_now(headroom, Heeding::Reservations).has_value(); };
  std::vector<Victim> taken;
  bool enough = false;
  for (auto next = candidates.begin(); next != candidates.end() && !enough; ++next) {
    if (!sparing.take(*next->attempt)) continue;
    offer.release(taken.emplace_back(*next).booking.attempt);
    enough = fits();
  }
  std::vector<Victim> needed;
  for (const Victim& victim : std::views::reverse(taken)) {
    offer.book(victim.booking);
    if (enough && !fits()) offer.release(needed.emplace_back(victim).booking.attempt);
  }
  for (const Victim& victim : needed) offer.book(victim.booking);
  return needed;
}

}  // namespace

std::vector<AttemptId> cheapest_victims(Board& trial, const Routing& routing, const Claim& claim,
                                        const std::vector<Use>& fair) {
  std::vector<Victim> best;
  for (const Prospect& prospect : routing.prospects) {
    Offer& offer = trial.clusters[prospect.cluster].offer;
    for (const auto& [node, candidates] : candidates_on(routing, offer)) {
      if (!best.empty() && candidates.front().loss >= loss_of(best)) continue;
      auto victims = enough_of(candidates, offer, routing.only(prospect), {routing, claim, fair});
      if (!victims.empty() && (best.empty() || loss_of(victims) < loss_of(best))) {
        best = std::move(victims);
      }
    }
  }
  std::vector<AttemptId> ids;
  ids.reserve(best.size());
  for (const Victim& victim : best) ids.push_back(victim.booking.attempt);
  return ids;
}

}  // namespace braid
