// Jobs that their account is owed are tried first, and then all jobs in turn. One that cannot start
// sets its line aside for the rest of the pass. The first to wait for a cluster reserves room
// there, and keeps it until it starts.
#include "global/core/pass.hpp"

#include <algorithm>
#include <cmath>
#include <list>

#include "global/core/reserving.hpp"
#include "global/core/turns.hpp"

namespace braid {
namespace {

/// Bounds a pass that finds free cores which nothing fits.
constexpr int most_lines_set_aside = 1000;

/// After this many, a line that is too wide to start has little chance of a reservation either.
constexpr int lines_set_aside_in_full = 16;

class Pass {
 public:
  Pass(Board& board, Time now)
      : board_(board),
        now_(now),
        spoken_for_(board.clusters.size()),
        delays_(board.clusters.size()) {}

  void run() {
    serve_claims();
    serve_in_turn();
    serve_holders();
  }

  std::int64_t tries = 0;

  // After either, the lines that were set aside deserve another try.
  bool holder_started = false;
  bool reservation_dropped = false;

 private:
  void serve_claims() {
    std::vector<Claim> claims = minimum_claims(board_.shares);
    claims.insert(claims.end(), board_.claims.begin(), board_.claims.end());
    std::list<std::pair<Claim, Turns>> open;
    for (const Claim& claim : claims) {
      open.emplace_back(claim, Turns(board_.shares, board_.queue, claim.share, now_));
    }
    while (!open.empty()) {
      const auto neediest = std::ranges::min_element(
          open, {}, [&](const auto& each) { return part_met(each.first, board_.shares); });
      if (!serve(neediest->first, neediest->second)) open.erase(neediest);
    }
  }

  /// Starts one job for the claim, if it can.
  bool serve(const Claim& claim, Turns& turns) {
    if (part_met(claim, board_.shares) >= 1) return false;
    turns.reorder();
    for (int aside = 0; aside < most_lines_set_aside && turns.first() != nullptr; ++aside) {
      const Line& line = *turns.first();
      if (const auto prospects = board_.prospects_for(claim, line); !prospects.empty()) {
        const Job& job = board_.queue.head_of(line);
        if (try_start({board_, job, prospects, now_, true})) return true;
        if (board_.reserved_on(job.id)) had_turn_.push_back(job.id);
      }
      turns.set_aside();
    }
    return false;
  }

  void serve_in_turn() {
    if (!board_.shares[whole_site].contends || is_settled()) return;
    Turns turns(board_.shares, board_.queue, whole_site, now_);
    for (int aside = 0;
         aside < most_lines_set_aside && turns.first() != nullptr && !is_settled();) {
      if (try_in_turn(board_.queue.head_of(*turns.first()))) {
        if (holder_started) return;
        turns.reorder();
        continue;
      }
      turns.set_aside();
      if (++aside % lines_set_aside_in_full == 0 && !can_reserve())
        turns.narrow_to(most_free_cores());
    }
  }

  /// Tries the holders of reservations whose turn did not come.
  void serve_holders() {
    std::vector<JobId> holders;
    for (const ClusterState& cluster : board_.clusters) {
      for (const Demand& demand : cluster.offer.reservations()) holders.push_back(demand.job);
    }
    for (const JobId id : holders) {
      if (!holder_started && std::ranges::count(had_turn_, id) == 0)
        try_in_turn(board_.queue.jobs().at(id));
    }
  }

  [[nodiscard]] std::int64_t most_free_cores() const {
    std::int64_t most = 0;
    for (const ClusterState& cluster : board_.clusters) {
      if (!cluster.paused) most = std::max(most, cluster.offer.free_cores());
    }
    return most;
  }

  [[nodiscard]] bool can_reserve() const {
    return std::ranges::any_of(std::views::iota(0UL, spoken_for_.size()), [&](std::size_t cluster) {
      return !spoken_for_[cluster] && board_.clusters[cluster].offer.can_reserve(now_);
    });
  }

  [[nodiscard]] bool is_settled() const { return most_free_cores() <= 0 && !can_reserve(); }

  bool try_in_turn(const Job& job) {
    const bool holds = board_.reserved_on(job.id).has_value();
    const bool started = try_start({board_, job, job.line->profile.prospects, now_});
    if (holds) had_turn_.push_back(job.id);
    holder_started |= holds && started;
    return started;
  }

  bool try_start(const Routing& routing) {
    ++tries;
    const Job& job = routing.job;
    const Resources headroom = headroom_of(job.line->share);
    if (board_.shares.at_job_limit(job.line->share)) return give_way(job);

    if (auto route = routing.best_now(headroom, Heeding::Reservations)) {
      // Nodes that were drained for it are used, even if faster ones now look better.
      const auto faster = board_.reserved_on(job.id) == route->cluster
                              ? std::nullopt
                              : routing.better_later(route->fit.speed, delays_);
      if (!faster) {
        board_.start(job, headroom, std::move(*route), now_);
        return true;
      }
      const auto awaited = std::ranges::find(routing.prospects, *faster, &Prospect::cluster);
      await(routing.only(*awaited));
      return false;
    }
    if (!within(job.line->profile.need, headroom)) {
      if (board_.queue.is_overdue(job)) earmark(*job.line);
      return give_way(job);
    }
    if (jump_reservation(routing, headroom)) return true;
    await(routing);
    return false;
  }

  /// For a job that its limits hold back, whatever room there is.
  bool give_way(const Job& job) {
    reservation_dropped |= board_.reserved_on(job.id).has_value();
    board_.revoke_reservation(job.id);
    return false;
  }

  /// Keeps what an account's maximum leaves for an overdue job, or its smaller ones would take it
  /// piece by piece for ever.
  void earmark(const Line& line) {
    for (ShareId id = line.share; id != whole_site; id = board_.shares[id].parent) {
      const Share& share = board_.shares[id];
      if (!within(line.profile.need, share.max)) return;
      for (const auto& kind : resource_kinds) {
        if (line.profile.need.*kind.amount > share.max.*kind.amount - share.held.*kind.amount) {
          earmarked_.emplace(id, &kind);
        }
      }
    }
  }

  [[nodiscard]] Resources headroom_of(ShareId share) const {
    Resources room = board_.shares.headroom(share);
    for (const auto& [account, kind] : earmarked_) {
      if (nests_in(board_.shares[share].account, board_.shares[account].account)) {
        room.*kind->amount = 0;
      }
    }
    return room;
  }

  /// A holder of a reservation there whose turn has not come, and for which `yields` is true.
  const Job* holder_that(bool (*yields)(const Routing&, const Job&, std::size_t),
                         const Routing& routing, std::size_t cluster) const {
    for (const Demand& demand : board_.clusters[cluster].offer.reservations()) {
      if (demand.job == routing.job.id || std::ranges::count(had_turn_, demand.job) > 0) continue;
      const Job& holder = board_.queue.jobs().at(demand.job);
      if (yields(routing, holder, cluster)) return &holder;
    }
    return nullptr;
  }

  /// Starts the job in room that is kept for one that must yield to it. That one stays reserved.
  bool jump_reservation(const Routing& routing, const Resources& headroom) {
    const Job& job = routing.job;
    for (const Prospect& prospect : routing.prospects) {
      if (board_.clusters[prospect.cluster].offer.free_cores() < job.line->shape.request.cores())
        continue;
      const Routing there = routing.only(prospect);
      const Job* holder = holder_that(lets_pass, there, prospect.cluster);
      if (holder == nullptr || !there.best_now(headroom, Heeding::Closures)) continue;
      const Demand reserved = board_.clusters[prospect.cluster].offer.reservation_of(holder->id);
      board_.revoke_reservation(holder->id);
      auto route = there.best_now(headroom, Heeding::Reservations);
      if (route) board_.start(job, headroom, std::move(*route), now_);
      board_.reserve(reserved, prospect.cluster);
      if (route) return true;
    }
    return false;
  }

  /// Puts the job ahead of later ones for these clusters.
  void await(const Routing& routing) {
    const Job& job = routing.job;
    double standard_cores = 0;
    for (const Prospect& each : routing.prospects) {
      standard_cores += board_.clusters[each.cluster].offer.standard_cores();
    }
    for (const Prospect& each : routing.prospects) {
      delays_[each.cluster] +=
          job.line->work() * static_cast<double>(job.line->ready_tasks) / standard_cores;
    }
    if (const auto held = board_.reserved_on(job.id)) {
      const Offer& offer = board_.clusters[*held].offer;
      // Its nodes may have been drained since, or its account may no longer afford them.
      const bool affordable =
          within(offer.reservation_of(job.id).most, headroom_of(job.line->share));
      if (affordable && (offer.free_cores() <= 0 || offer.due(job.id, now_))) return;
      give_way(job);
    }
    reserve(routing);
  }

  void reserve(const Routing& routing) {
    const Job& job = routing.job;
    std::optional<Route> best;
    const Job* displaced = nullptr;
    for (const auto& [cluster, speed] : routing.prospects) {
      const Offer& offer = board_.clusters[cluster].offer;
      if (spoken_for_[cluster]) continue;
      const bool has_place = offer.can_reserve(now_);
      const Job* ousted = has_place ? nullptr : holder_that(gives_up_place, routing, cluster);
      if (!has_place && ousted == nullptr) continue;
      if (!needs_reservation(routing, cluster)) {
        spoken_for_[cluster] = true;
        continue;
      }
      const Demand demand = job.demand(cluster, headroom_of(job.line->share));
      auto fit = offer.soonest(demand, now_,
                               ousted != nullptr ? Heeding::Closures : Heeding::Reservations);
      if (!fit || !allows(board_.clusters[cluster].rules, limit_at(fit->speed, demand))) continue;
      if (!best || routing.finish(*fit) < routing.finish(best->fit)) {
        best = {cluster, std::move(*fit)};
        displaced = ousted;
      }
    }
    if (!best) return;
    if (displaced != nullptr) give_way(*displaced);
    board_.reserve(job.demand(best->cluster, board_.counted_for(job, best->fit)), best->cluster);
    had_turn_.push_back(job.id);
  }

  Board& board_;
  Time now_;
  std::vector<bool> spoken_for_;  ///< By cluster: whether a job that needs no reservation is first.
  std::vector<double> delays_;    ///< By cluster: the seconds of work that wait for it so far.
  std::vector<JobId> had_turn_;   ///< The holders whose own turn has come.
  std::set<std::pair<ShareId, const ResourceKind*>> earmarked_;
};

}  // namespace

std::int64_t run_pass(Board& board, Time now) {
  board.queue.age(now);
  std::int64_t tries = 0;
  for (int drops = 0;;) {
    Pass pass(board, now);
    pass.run();
    tries += pass.tries;
    if (!pass.holder_started && (!pass.reservation_dropped || ++drops > 1)) return tries;
  }
}

}  // namespace braid
