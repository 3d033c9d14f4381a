// How jobs enter the root's core, and what it knows of the site. attempts.cpp sees them out.
#include "global/core/scheduler.hpp"

#include <algorithm>

#include "common/base/failure.hpp"
#include "global/core/admission.hpp"
#include "global/core/pass.hpp"

namespace braid {

TaskSet tasks_of(const JobSpec& spec) {
  return spec.array.empty() ? TaskSet::of(0) : TaskSet::parse(spec.array);
}

Scheduler::Scheduler(Layout layout, Policy policy, int epoch, Time last_alive)
    : layout_(std::move(layout)), last_alive_(last_alive) {
  std::vector<ClusterState> clusters;
  for (const ClusterLayout& cluster : layout_) {
    built_.push_back(idle_offer(cluster, 1));
    clusters.push_back({cluster.name});
  }
  set_board(std::move(policy), std::move(clusters), epoch);
}

void Scheduler::set_board(Policy policy, std::vector<ClusterState> clusters, int epoch) {
  for (ClusterState& cluster : clusters) cluster.rules = policy.rules[cluster.name];
  board_ = std::make_unique<Board>(ShareTree(std::move(policy)), std::move(clusters), epoch);
  measure_site();
}

void Scheduler::set_policy(Policy policy, const std::function<void()>& recall, Time now) {
  const std::unique_ptr<Board> old = std::move(board_);
  set_board(std::move(policy), std::move(old->clusters), old->epoch);
  board_->effects = std::move(old->effects);
  run_times_ = {};
  preemption_ = {};
  recall();
  for (const auto& [id, job] : old->queue.jobs()) {
    const Share& share = old->shares[job.line->share];
    enqueue(job, *share.user, share.account, job.line->shape);
    board_->revoke_reservation(id);
  }
  board_->attempts = std::move(old->attempts);
  for (const auto& [id, attempt] : board_->attempts) {
    board_->shares.open(board_->job_of(id).line->share, attempt.cluster, attempt.placement, now);
  }
  passed_version_ = 0;
}

void Scheduler::measure_site() {
  Resources capacity;
  double standard_cores = 0;
  for (std::size_t i = 0; i < built_.size(); ++i) {
    for (const NodeRun& run : built_[i].runs()) capacity += run.free * run.count;
    standard_cores += board_->clusters[i].idle.standard_cores();
  }
  board_->shares.set_capacity(capacity, standard_cores);
}

void Scheduler::describe(Line& line) const {
  const std::string& account = board_->shares[line.share].account;
  line.profile = profile_of(board_->clusters, line.shape, account, board_->shares.ceiling(account));
  expect(line);
}

void Scheduler::expect(Line& line) const {
  line.expected = run_times_.expect(
      *board_->shares[line.share].user, line.profile.need.cores,
      standard_seconds(line.shape.request.time_limit, line.profile.reference_speed));
}

void Scheduler::enqueue(Job job, const std::string& user, const std::string& account, Shape shape) {
  Line& line = board_->queue.line_for(board_->shares.share_of(user, account), std::move(shape));
  if (line.jobs == 0) describe(line);
  board_->queue.add(std::move(job), line);
}

void Scheduler::admit(JobSpec& spec, const std::string& user) const {
  spec.account = board_->shares.account_for(user, spec.account);
  check_cluster_names(layout_, spec.clusters);
  braid::admit(board_->clusters, built_, clusters_named(layout_, spec.clusters), spec,
               board_->shares.ceiling(spec.account));
}

void Scheduler::add(JobEntry entry, Time now) {
  enqueue({.id = entry.id,
           .name = std::move(entry.spec.name),
           .submit = entry.submit,
           .is_array = !entry.spec.array.empty(),
           .requeue = entry.spec.requeue,
           .preemptible = entry.spec.preemptible,
           .throttle = entry.spec.throttle,
           .waiting = std::move(entry.waiting),
           .attempts_made = std::move(entry.attempts_made),
           .verdict = entry.verdict,
           .running = static_cast<int>(entry.running.size())},
          entry.user, entry.spec.account,
          {entry.spec.request, clusters_named(layout_, entry.spec.clusters)});
  for (const Attempt& attempt : entry.running) {
    board_->attempts.emplace(attempt.id, attempt);
    board_->shares.open(board_->job_of(attempt.id).line->share, attempt.cluster, attempt.placement,
                        now);
    // No keeper can confirm that this one is gone, so it must not run a second time.
    if (!has_nodes_of(attempt)) lose(attempt.id, "its node is no longer in the site", false, now);
  }
  ++version_;
}

void Scheduler::try_out(JobEntry entry, Time now, const std::function<void(const Job&)>& look) {
  const JobId id = entry.id;
  add(std::move(entry), now);
  look(*queue().find(id));
  board_->queue.update(id, [](Job& job) { job.waiting = {}; });
  board_->queue.remove(id);
  ++version_;
}

void Scheduler::set_paused(std::size_t cluster, bool paused) {
  board_->clusters[cluster].paused = paused;
  ++version_;
}

bool Scheduler::all_offered() const {
  return std::ranges::all_of(board_->clusters,
                             [](const ClusterState& each) { return each.changes_seen > 0; });
}

void Scheduler::receive(std::size_t cluster, const OfferChange& change, Time /*now*/) {
  ClusterState& state = board_->clusters[cluster];
  if (change.number <= state.changes_seen) return;
  invariant(change.number == ++state.changes_seen, "offer changes arrive in order");
  if (change.nodes) {
    state.offer.set_nodes(*change.nodes);
    std::vector<NodeGroup> open = *change.nodes;
    for (NodeGroup& group : open) group.kind.closed.clear();
    state.idle.set_nodes(open);
    measure_site();
    board_->queue.revise_all([this](Line& line) { describe(line); });
    for (const Demand& demand : std::vector(state.offer.reservations())) {
      board_->revoke_reservation(demand.job);
    }
    ++version_;
  }
  for (const Booking& booking : change.booked) {
    const Booking* foreseen = state.offer.booking_of(booking.attempt);
    if (foreseen != nullptr && *foreseen == booking) continue;
    state.offer.book(booking);
    ++version_;
  }
  for (const AttemptId& attempt : change.released) {
    state.offer.release(attempt);
    ++version_;
  }
}

void Scheduler::pass(Time now) {
  if ((version_ == passed_version_ && now < next_pass_) || !all_offered()) return;
  if (passed_version_ == 0) {
    // Those who are found waiting after a restart or a reload are taken to have contended all
    // along.
    for (std::size_t id = 0; id < board_->shares.all().size(); ++id) {
      board_->shares.date_contest(ShareId{id}, Time{});
    }
  }
  board_->limits_are_loose = run_times_.limits_are_loose();
  run_pass(*board_, now);
  const Time next_review = preemption_.review(*board_, now);
  next_pass_ = std::min(next_review, board_->next_reopening(now));
  passed_version_ = ++version_;
}

}  // namespace braid
