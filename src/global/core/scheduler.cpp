// How jobs enter the root's core, and what it knows of the site. attempts.cpp sees them out.
#include "global/core/scheduler.hpp"

#include <algorithm>

#include "common/base/failure.hpp"
#include "global/core/admission.hpp"
#include "global/core/node_filter.hpp"
#include "global/core/pass.hpp"

namespace braid {

namespace {

void apply(const JobSpec& spec, Job& job, Time now) {
  job.name = spec.name;
  job.is_array = !spec.array.empty();
  job.requeue = spec.requeue;
  job.preemptible = spec.preemptible;
  job.throttle = spec.throttle;
  job.gates.held = spec.held;
  job.gates.begin = spec.begin > now ? spec.begin : std::nullopt;
  if (!job.gates.begin)
    job.waiting_since = std::max(job.waiting_since, spec.begin.value_or(Time{}));
}

}  // namespace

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
  check_node_filter(layout_, spec);
  braid::admit(board_->clusters, built_, shape_of(layout_, spec), spec,
               board_->shares.ceiling(spec.account));
}

void Scheduler::add(JobEntry entry, Time now) {
  Job job{.id = entry.id,
          .submit = entry.submit,
          .waiting = std::move(entry.waiting),
          .attempts_made = std::move(entry.attempts_made),
          .verdict = entry.verdict,
          .running = static_cast<int>(entry.running.size())};
  apply(entry.spec, job, now);
  enqueue(std::move(job), entry.user, entry.spec.account, shape_of(layout_, entry.spec));
  for (const Attempt& attempt : entry.running) {
    board_->attempts.emplace(attempt.id, attempt);
    board_->shares.open(board_->job_of(attempt.id).line->share, attempt.cluster, attempt.placement,
                        now);
    // No keeper can confirm that this one is gone, so it must not run a second time.
    if (!has_nodes_of(attempt)) lose(attempt.id, "its node is no longer in the site", false, now);
  }
  ++version_;
}

void Scheduler::revive(JobEntry entry, Time now) {
  const JobId id = entry.id;
  for (const Attempt* attempt : attempts_of(id)) {
    entry.waiting.erase(attempt->id.task);
    entry.attempts_made.erase(attempt->id.task);
  }
  if (queue().find(id) == nullptr) add(entry, now);
  board_->queue.update(id, [&](Job& job) {
    job.waiting = std::move(entry.waiting);
    job.attempts_made = std::move(entry.attempts_made);
    job.verdict = entry.verdict;
    job.waiting_since = now;
  });
  board_->queue.revise(*queue().find(id)->line, [](Line&) {});
  ++version_;
}

void Scheduler::amend(JobId id, const JobSpec& spec, Time now) {
  const Line& line = *queue().find(id)->line;
  if (spec.request.time_limit != line.shape.request.time_limit) {
    const Demand demand{id, spec.request, line.profile.reference_speed};
    for (const Attempt* attempt : attempts_of(id)) {
      const auto bar = barred_from(board_->clusters[*board_->cluster_named(attempt->cluster)],
                                   spec.account, limit_at(attempt->placement.speed, demand));
      if (bar) fail("{}; give a shorter limit", *bar);
    }
    for (const Attempt* attempt : attempts_of(id))
      board_->retime({attempt->id, limit_at(attempt->placement.speed, demand)});
  }
  const std::string user = *board_->shares[line.share].user;
  board_->revoke_reservation(id);
  Job job = board_->queue.remove(id);
  apply(spec, job, now);
  enqueue(std::move(job), user, spec.account, shape_of(layout_, spec));
  ++version_;
}

void Scheduler::gate(JobId id, Time now, const std::function<void(Gates&)>& change) {
  if (queue().find(id) == nullptr) return;
  board_->queue.update(id, [&](Job& job) {
    if (job.ready_tasks() == 0) job.waiting_since = now;
    change(job.gates);
  });
  if (queue().find(id)->ready_tasks() == 0) board_->revoke_reservation(id);
  ++version_;
}

void Scheduler::clear_task(JobId id, int task, Time now) {
  const Job* job = queue().find(id);
  if (job != nullptr && job->waiting.contains(task))
    gate(id, now, [&](Gates& gates) { gates.cleared->insert(task); });
}

void Scheduler::try_out(JobEntry entry, Time now, const std::function<void(const Job&)>& look) {
  const JobId id = entry.id;
  add(std::move(entry), now);
  look(*queue().find(id));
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
