// What becomes of attempts and jobs once they have started: placed, stopped, ended or lost.
#include <algorithm>
#include <set>

#include "common/base/text.hpp"
#include "global/core/scheduler.hpp"

namespace braid {
namespace {

void wait_again(Job& job, const AttemptId& id, int attempts_made) {
  job.waiting.insert(id.task);
  if (job.gates.cleared) job.gates.cleared->insert(id.task);
  if (attempts_made > 0) job.attempts_made[id.task] = attempts_made;
}

void note_end(Job& job, State state) {
  if (job.verdict == State::Completed) job.verdict = state;
}

bool was_sent_back(State state) { return state == State::Requeued || state == State::Preempted; }

}  // namespace

void Scheduler::remember(const std::string& user, const std::string& account,
                         const AttemptEnded& ended, Time now) {
  if (ended.outcome.state == State::NodeFail) return;
  const Placement& at = ended.attempt.placement;
  const ShareId share = board_->shares.share_of(user, account);
  board_->shares.charge(share, use_at(at.speed, at.resources), at.start, ended.outcome.end, now);
  learn(share, ended, now);
}

void Scheduler::learn(ShareId share, const AttemptEnded& ended, Time now) {
  const Placement& at = ended.attempt.placement;
  const auto& [state, exit_code, reason, end, consumed, fault, kept, is_void] = ended.outcome;

  // A share counts the greater of what a job held and what it used.
  const Resources used{.memory = consumed.max_rss, .scratch = consumed.max_scratch};
  if (!within(used, at.resources)) {
    board_->shares.charge(share, use_at(1, used - least_of(used, at.resources)), at.start, end,
                          now);
  }
  if (was_sent_back(state)) return;
  run_times_.learn(*board_->shares[share].user, at.resources.cores,
                   standard_seconds(at.time_limit, at.speed),
                   to_seconds(end - at.start) * at.speed);
}

bool Scheduler::has_nodes_of(const Attempt& attempt) const {
  const auto cluster = board_->cluster_named(attempt.cluster);
  if (!cluster || attempt.placement.nodes.empty()) return cluster.has_value();
  return std::ranges::all_of(split(attempt.placement.nodes, ','), [&](const std::string& node) {
    return std::ranges::count(layout_[*cluster].nodes, node, &NodeLayout::name) > 0;
  });
}

std::vector<const Attempt*> Scheduler::attempts_of(JobId id) const {
  std::vector<const Attempt*> found;
  for (auto next = attempts().lower_bound({.job = id, .number = 0});
       next != attempts().end() && next->first.job == id; ++next) {
    found.push_back(&next->second);
  }
  return found;
}

void Scheduler::cancel(JobId id, const std::optional<TaskSet>& tasks, Time now,
                       const std::string& reason) {
  if (queue().find(id) == nullptr) return;
  for (const Attempt* attempt : attempts_of(id)) {
    if (!tasks || tasks->contains(attempt->id.task))
      board_->stop({attempt->id, State::Cancelled, reason});
  }
  TaskSet cancelled;
  board_->queue.update(id, [&](Job& job) {
    cancelled = tasks ? job.waiting.extract(*tasks) : std::exchange(job.waiting, {});
    if (job.gates.cleared) job.gates.cleared->extract(cancelled);
  });
  if (!cancelled.empty()) cancel_waiting(id, cancelled, now, reason);
}

void Scheduler::cancel_waiting(JobId id, const TaskSet& tasks, Time now,
                               const std::string& reason) {
  board_->effects.records.emplace_back(TasksCancelled{id, tasks, now, reason});
  board_->queue.update(id, [](Job& job) { note_end(job, State::Cancelled); });
  board_->revoke_reservation(id);
  retire_if_done(id);
  ++version_;
}

void Scheduler::requeue(JobId id, const std::optional<TaskSet>& tasks) {
  for (const Attempt* attempt : attempts_of(id)) {
    if (!tasks || tasks->contains(attempt->id.task))
      board_->stop({attempt->id, State::Requeued, "it was requeued"});
  }
}

void Scheduler::requeue_running() {
  for (const auto& [id, attempt] : attempts()) {
    if (attempt.stop_as != State::Cancelled) board_->stop({id, State::Requeued});
  }
}

void Scheduler::suspend_leases() {
  for (auto& [id, attempt] : board_->attempts) {
    attempt.has_lease = false;
    board_->effects.records.emplace_back(attempt);
  }
}

void Scheduler::give_up(const AttemptId& id, Time now) {
  if (stranded_.erase(id) == 0) return;
  const std::size_t cluster = *board_->cluster_named(attempts().at(id).cluster);
  const std::string reason = "its host stopped answering";
  if (!held_.contains(id)) {
    lose(id, reason, true, now);
    return;
  }
  // Its other nodes are to stop first.
  board_->effects.orders.emplace_back(
      cluster, Stop{.attempt = id, .as = State::NodeFail, .reason = reason, .is_stale = true});
}

void Scheduler::receive(std::size_t cluster, const Inventory& inventory, Time now) {
  for (const Ended& ended : inventory.ended) receive(cluster, ended, now);

  std::set<AttemptId> held;
  for (const Placed& placed : inventory.running) {
    held.insert(placed.attempt);
    receive(cluster, placed, now);
    const auto known = attempts().find(placed.attempt);
    if (known == attempts().end()) {
      board_->effects.orders.emplace_back(
          cluster, Stop{.attempt = placed.attempt, .as = State::NodeFail, .is_stale = true});
    } else if (const auto stop_as = known->second.stop_as) {
      board_->effects.orders.emplace_back(cluster, Stop{placed.attempt, *stop_as});
    }
  }

  const std::set<std::string> out_of_touch = names_out_of_touch(layout_[cluster].nodes);
  std::vector<AttemptId> gone;
  for (auto& [id, attempt] : board_->attempts) {
    if (attempt.cluster != layout_[cluster].name || id.epoch == board_->epoch) continue;
    // One whose place was never stored may be on any node.
    const auto may_be_there = [&](const std::string& node) {
      return node.empty() || out_of_touch.contains(node);
    };
    if (!out_of_touch.empty() &&
        std::ranges::any_of(split(attempt.placement.nodes, ','), may_be_there)) {
      stranded_.insert(id);
      if (held.contains(id)) held_.insert(id);
    } else if (!held.contains(id)) {
      gone.push_back(id);
    } else if (!std::exchange(attempt.has_lease, true)) {
      board_->effects.records.emplace_back(attempt);
    }
  }
  for (const AttemptId& id : gone) {
    if (inventory.is_whole_since <= id.epoch) {
      withdraw(cluster, id, now);
    } else {
      lose(id, "its node no longer had it after a restart", true, now);
    }
  }
}

void Scheduler::receive(std::size_t /*cluster*/, const Placed& placed, Time now) {
  const auto found = board_->attempts.find(placed.attempt);
  if (found == attempts().end() || !found->second.placement.nodes.empty()) return;
  Attempt& attempt = found->second;
  const Placement foreseen = std::exchange(attempt.placement, placed.placement);
  const Placement& actual = attempt.placement;
  if (std::tie(foreseen.resources, foreseen.speed, foreseen.start) !=
      std::tie(actual.resources, actual.speed, actual.start)) {
    const ShareId share = board_->job_of(attempt.id).line->share;
    board_->shares.close(share, attempt.cluster, foreseen, foreseen.start, now);
    board_->shares.open(share, attempt.cluster, actual, now);
  }
  board_->effects.records.emplace_back(attempt);
}

void Scheduler::receive(std::size_t cluster, const Declined& declined, Time now) {
  auto& last = board_->clusters[cluster].last_declined;
  if (declined.serial && std::exchange(last, std::max(last, declined.serial)) >= declined.serial)
    return;
  if (attempts().contains(declined.attempt)) withdraw(cluster, declined.attempt, now);
}

void Scheduler::withdraw(std::size_t cluster, const AttemptId& id, Time now) {
  stranded_.erase(id);
  held_.erase(id);
  const Attempt attempt = board_->vacate(id, attempts().at(id).placement.start, now);
  board_->clusters[cluster].offer.release(attempt.id);
  board_->effects.records.emplace_back(AttemptWithdrawn{attempt.id});
  if (attempt.stop_as == State::Cancelled) {
    cancel_waiting(attempt.id.job, TaskSet::of(attempt.id.task), now);
  } else {
    board_->queue.update(attempt.id.job,
                         [&](Job& job) { wait_again(job, attempt.id, attempt.id.number - 1); });
  }
  ++version_;
}

void Scheduler::receive(std::size_t cluster, const Ended& ended, Time now) {
  if (attempts().contains(ended.attempt) && ended.outcome.is_void) {
    withdraw(cluster, ended.attempt, now);
  } else if (attempts().contains(ended.attempt)) {
    receive(cluster, Placed{ended.attempt, ended.placement}, now);
    finish(ended.attempt, ended.outcome, true, now);
  }
  board_->effects.orders.emplace_back(cluster, Stored{ended.attempt});
}

void Scheduler::lose(const AttemptId& id, std::string reason, bool may_rerun, Time now) {
  finish(id, {.state = State::NodeFail, .reason = std::move(reason), .end = last_alive_}, may_rerun,
         now);
}

void Scheduler::finish(const AttemptId& id, Outcome outcome, bool may_rerun, Time now) {
  stranded_.erase(id);
  held_.erase(id);
  const Time start = attempts().at(id).placement.start;
  outcome.end = std::max(outcome.end, start);
  const bool lost = outcome.state == State::NodeFail;
  AttemptEnded ended{board_->vacate(id, lost ? start : outcome.end, now), std::move(outcome)};
  const Job& job = board_->job_of(id);
  if (!lost) learn(job.line->share, ended, now);
  if (job.line->jobs > 1 || job.is_array) {
    board_->queue.revise(*job.line, [this](Line& line) { expect(line); });
  }

  // A job that met a broken node never began, so it may run even if it must not run twice.
  State& state = ended.outcome.state;
  const bool interrupted = was_sent_back(state) || (lost && id.number < most_attempts);
  ended.ends_task = !interrupted || !may_rerun ||
                    (!job.requeue && !(lost && ended.outcome.fault)) ||
                    ended.attempt.stop_as == State::Cancelled;
  if (was_sent_back(state) && ended.ends_task) state = State::Cancelled;
  board_->queue.update(id.job, [&](Job& changed) {
    ended.ends_task ? note_end(changed, state) : wait_again(changed, id, id.number);
  });
  board_->effects.records.emplace_back(std::move(ended));
  retire_if_done(id.job);
  ++version_;
}

void Scheduler::retire_if_done(JobId id) {
  const Job& job = queue().jobs().at(id);
  if (!job.waiting.empty() || job.running > 0) return;
  board_->effects.records.emplace_back(JobEnded{id, job.verdict});
  board_->queue.remove(id);
}

}  // namespace braid
