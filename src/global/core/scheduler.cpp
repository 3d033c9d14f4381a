// The life of jobs and attempts in the root's core. pass.cpp decides what starts.
#include "global/core/scheduler.hpp"

#include "common/base/failure.hpp"
#include "global/core/admission.hpp"

namespace braid {
namespace {

void wait_again(Job& job, const AttemptId& id, int attempts_made) {
  job.waiting.insert(id.task);
  if (attempts_made > 0) job.attempts_made[id.task] = attempts_made;
}

void note_end(Job& job, State state) {
  if (job.verdict == State::Completed) job.verdict = state;
}

}  // namespace

TaskSet tasks_of(const JobSpec& spec) {
  return spec.array.empty() ? TaskSet::of(0) : TaskSet::parse(spec.array);
}

Scheduler::Scheduler(Layout layout, SharePolicy policy, int epoch, Time last_alive)
    : layout_(std::move(layout)),
      epoch_(epoch),
      last_alive_(last_alive),
      shares_(std::move(policy)),
      clusters_(layout_.size()) {}

void Scheduler::admit(JobSpec& spec, const std::string& user) const {
  spec.account = shares_.account_for(user, spec.account);
  braid::admit(layout_, spec, shares_.ceiling(spec.account));
}

void Scheduler::add(JobEntry entry, Time now) {
  const ShareId share = shares_.share_of(entry.user, entry.spec.account);
  queue_.add({.id = entry.id,
              .name = std::move(entry.spec.name),
              .submit = entry.submit,
              .is_array = !entry.spec.array.empty(),
              .requeue = entry.spec.requeue,
              .throttle = entry.spec.throttle,
              .waiting = std::move(entry.waiting),
              .attempts_made = std::move(entry.attempts_made),
              .verdict = entry.verdict,
              .running = static_cast<int>(entry.running.size())},
             share, {entry.spec.request, clusters_named(layout_, entry.spec.clusters)});
  for (const Attempt& attempt : entry.running) {
    attempts_.emplace(attempt.id, attempt);
    shares_.open(share, attempt.placement, now);
    // No keeper can confirm that this one is gone, so it must not run a second time.
    if (!cluster_of(attempt)) lose(attempt.id, "its node is no longer in the site", false, now);
  }
  changed_ = true;
}

std::optional<std::size_t> Scheduler::cluster_of(const Attempt& attempt) const {
  const auto cluster = std::ranges::find(layout_, attempt.cluster, &ClusterLayout::name);
  if (cluster == layout_.end()) return std::nullopt;
  const std::string& node = attempt.placement.node;
  if (!node.empty() && std::ranges::count(cluster->nodes, node, &NodeLayout::name) == 0) {
    return std::nullopt;
  }
  return cluster - layout_.begin();
}

std::vector<const Attempt*> Scheduler::attempts_of(JobId id) const {
  std::vector<const Attempt*> found;
  for (auto next = attempts_.lower_bound({.job = id, .number = 0});
       next != attempts_.end() && next->first.job == id; ++next) {
    found.push_back(&next->second);
  }
  return found;
}

void Scheduler::cancel(JobId id, const std::optional<TaskSet>& tasks, Time now) {
  if (queue_.find(id) == nullptr) return;
  for (const Attempt* attempt : attempts_of(id)) {
    if (!tasks || tasks->contains(attempt->id.task))
      stop(attempts_.at(attempt->id), State::Cancelled);
  }
  TaskSet cancelled;
  queue_.update(id, [&](Job& job) {
    cancelled = tasks ? job.waiting.extract(*tasks) : std::exchange(job.waiting, {});
  });
  if (!cancelled.empty()) cancel_waiting(id, cancelled, now);
}

void Scheduler::cancel_waiting(JobId id, const TaskSet& tasks, Time now) {
  effects_.records.emplace_back(TasksCancelled{id, tasks, now});
  queue_.update(id, [](Job& job) { note_end(job, State::Cancelled); });
  revoke_reservation(id, now);
  retire_if_done(id);
}

void Scheduler::requeue_running() {
  for (auto& [id, attempt] : attempts_) {
    if (!attempt.stop_as) stop(attempt, State::Requeued);
  }
}

void Scheduler::stop(Attempt& attempt, State as) {
  attempt.stop_as = as;
  effects_.records.emplace_back(attempt);
  if (const auto cluster = cluster_of(attempt))
    effects_.orders.emplace_back(*cluster, Stop{attempt.id, as});
}

void Scheduler::set_paused(std::size_t cluster, bool paused) {
  clusters_[cluster].paused = paused;
  changed_ = true;
}

bool Scheduler::all_offered() const {
  return std::ranges::all_of(clusters_,
                             [](const Cluster& each) { return each.outlook.has_offered(); });
}

void Scheduler::receive(std::size_t cluster, const Inventory& inventory, Time now) {
  for (const Ended& ended : inventory.ended) receive(cluster, ended, now);
  std::set<AttemptId> held;
  for (const Placed& placed : inventory.running) {
    held.insert(placed.attempt);
    receive(cluster, placed, now);
    const auto known = attempts_.find(placed.attempt);
    const auto stop_as = known == attempts_.end() ? State::Cancelled : known->second.stop_as;
    if (stop_as) effects_.orders.emplace_back(cluster, Stop{placed.attempt, *stop_as});
  }
  std::vector<AttemptId> gone;
  for (const auto& [id, attempt] : attempts_) {
    if (attempt.cluster == layout_[cluster].name && id.epoch < epoch_ && !held.contains(id)) {
      gone.push_back(id);
    }
  }
  for (const AttemptId& id : gone) lose(id, "its node no longer had it after a restart", true, now);
}

void Scheduler::receive(std::size_t cluster, const OfferChange& change, Time /*now*/) {
  clusters_[cluster].outlook.apply(change);
  changed_ = true;
}

void Scheduler::receive(std::size_t /*cluster*/, const Placed& placed, Time now) {
  const auto found = attempts_.find(placed.attempt);
  if (found == attempts_.end() || !found->second.placement.node.empty()) return;
  Attempt& attempt = found->second;
  const ShareId share = share_of(attempt.id.job);
  shares_.close(share, attempt.placement, attempt.placement.start, now);
  attempt.placement = placed.placement;
  shares_.open(share, attempt.placement, now);
  effects_.records.emplace_back(attempt);
}

void Scheduler::receive(std::size_t /*cluster*/, const Declined& declined, Time now) {
  const auto removed = attempts_.extract(declined.attempt);
  if (!removed) return;
  const Attempt& attempt = removed.mapped();
  const bool cancelled = attempt.stop_as == State::Cancelled;
  shares_.close(share_of(attempt.id.job), attempt.placement, attempt.placement.start, now);
  effects_.records.emplace_back(AttemptWithdrawn{attempt.id});
  queue_.update(attempt.id.job, [&](Job& job) {
    --job.running;
    if (!cancelled) wait_again(job, attempt.id, attempt.id.number - 1);
  });
  if (cancelled) cancel_waiting(attempt.id.job, TaskSet::of(attempt.id.task), now);
  changed_ = true;
}

void Scheduler::receive(std::size_t cluster, const Ended& ended, Time now) {
  if (attempts_.contains(ended.attempt)) {
    receive(cluster, Placed{ended.attempt, ended.placement}, now);
    finish(ended.attempt, ended.outcome, true, now);
  }
  effects_.orders.emplace_back(cluster, Stored{ended.attempt});
}

void Scheduler::lose(const AttemptId& id, std::string reason, bool may_rerun, Time now) {
  finish(id, {.state = State::NodeFail, .reason = std::move(reason), .end = last_alive_}, may_rerun,
         now);
}

void Scheduler::finish(const AttemptId& id, Outcome outcome, bool may_rerun, Time now) {
  const auto removed = attempts_.extract(id);
  const Attempt& attempt = removed.mapped();
  const JobId job_id = attempt.id.job;
  outcome.end = std::max(outcome.end, attempt.placement.start);
  const bool lost = outcome.state == State::NodeFail;
  shares_.close(share_of(job_id), attempt.placement, lost ? attempt.placement.start : outcome.end,
                now);

  const bool cancelled = attempt.stop_as == State::Cancelled;
  const bool interrupted = outcome.state == State::Requeued || (lost && id.number < most_attempts);
  const bool rerun = interrupted && may_rerun && !cancelled && queue_.jobs().at(job_id).requeue;
  if (outcome.state == State::Requeued && !rerun) outcome.state = State::Cancelled;
  queue_.update(job_id, [&](Job& job) {
    --job.running;
    if (rerun) wait_again(job, attempt.id, attempt.id.number);
    if (!rerun) note_end(job, outcome.state);
  });
  effects_.records.emplace_back(AttemptEnded{attempt, std::move(outcome), !rerun});
  retire_if_done(job_id);
  changed_ = true;
}

void Scheduler::retire_if_done(JobId id) {
  const Job& job = queue_.jobs().at(id);
  if (!job.waiting.empty() || job.running > 0) return;
  effects_.records.emplace_back(JobEnded{id, job.verdict});
  queue_.remove(id);
}

}  // namespace braid
