#include "global/core/dependencies.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/overloaded.hpp"

namespace braid {
namespace {

using Kind = Condition::Kind;

std::string unmet(const JobRef& parent, State end) {
  return fmt::format("its dependency can never be met: job {} is {}", text_of(parent),
                     name_of(end));
}

}  // namespace

Dependencies::Subject Dependencies::subject_of(const Condition& condition) {
  return {condition.parent,
          condition.kind == Kind::AfterCorr ? each_task : condition.task.value_or(whole_job)};
}

void Dependencies::forget(JobId child) {
  const auto gone = children_.extract(child);
  if (!gone) return;
  const auto& conditions = gone.mapped().dependency.conditions;
  for (std::size_t i = 0; i < conditions.size(); ++i) {
    const auto watching = watchers_.find(subject_of(conditions[i]));
    if (watching == watchers_.end()) continue;
    watching->second.erase({child, i});
    if (watching->second.empty()) watchers_.erase(watching);
  }
}

bool Dependencies::await_namesake(const Watcher& watcher) {
  const auto& jobs = scheduler_.queue().jobs();
  const auto own = jobs.find(watcher.first);
  if (own == jobs.end()) return false;
  const ShareTree& shares = scheduler_.board().shares;
  const auto earlier =
      std::find_if(std::make_reverse_iterator(own), jobs.rend(), [&](const auto& each) {
        return each.second.name == own->second.name &&
               shares[each.second.line->share].user == shares[own->second.line->share].user;
      });
  if (earlier == jobs.rend()) return false;
  children_.at(watcher.first).dependency.conditions[watcher.second].parent = earlier->first;
  watchers_[{earlier->first, whole_job}].insert(watcher);
  return true;
}

void Dependencies::add(JobId child, Dependency dependency, Time now) {
  forget(child);
  const Job& job = scheduler_.queue().jobs().at(child);
  Child& waiting = children_[child] = {std::move(dependency)};
  bool one_is_met = false;
  for (std::size_t i = 0; i < waiting.dependency.conditions.size(); ++i) {
    Condition& condition = waiting.dependency.conditions[i];
    if (condition.kind == Kind::AfterCorr && !job.is_array) condition.kind = Kind::AfterOk;
    if (condition.kind != Kind::Singleton) {
      watchers_[subject_of(condition)].emplace(child, i);
    } else if (!await_namesake({child, i})) {
      one_is_met = true;
      continue;
    }
    if (condition.kind == Kind::AfterCorr) {
      waiting.awaited[i] = job.waiting;
    } else {
      ++waiting.open;
    }
  }
  if (one_is_met && waiting.dependency.any) waiting.open = 0;
  scheduler_.gate(child, now, [&](Gates& gates) {
    gates.dependency = waiting.open > 0;
    gates.cleared = waiting.awaited.empty() ? std::nullopt : std::optional<TaskSet>(std::in_place);
  });
  if (waiting.open == 0 && waiting.awaited.empty()) forget(child);
}

void Dependencies::conclude(const Watcher& watcher, bool met, const std::string& why_not,
                            Time now) {
  const JobId id = watcher.first;
  Child& child = children_.at(id);
  const bool last = --child.open == 0;
  if (met != child.dependency.any && !last) return;
  if (const Job* job = scheduler_.queue().find(id); job != nullptr && !met) {
    scheduler_.cancel(id, job->waiting, now, why_not);  // a task that has started runs on
  }
  const bool is_decided = !met || child.awaited.empty();
  scheduler_.gate(id, now, [&](Gates& gates) {
    gates.dependency = false;
    if (is_decided) gates.cleared.reset();
  });
  if (is_decided) forget(id);
}

void Dependencies::decide(Subject subject, std::optional<State> end, Time now) {
  const auto found = watchers_.find(subject);
  if (found == watchers_.end()) return;
  for (const Watcher& watcher : std::set(found->second)) {
    const auto child = children_.find(watcher.first);
    if (child == children_.end()) continue;
    const Condition condition = child->second.dependency.conditions[watcher.second];
    if (!end && condition.kind != Kind::After) continue;
    if (auto& watching = watchers_[subject]; watching.erase(watcher) > 0 && watching.empty())
      watchers_.erase(subject);
    if (condition.kind == Kind::Singleton && await_namesake(watcher)) continue;

    const bool completed = end == State::Completed;
    const bool met = condition.kind != (completed ? Kind::AfterNotOk : Kind::AfterOk);
    conclude(watcher, met, met ? "" : unmet(condition.ref(), *end), now);
  }
}

void Dependencies::decide_tasks(JobId parent, const TaskSet& tasks, State end, Time now) {
  const auto found = watchers_.find({parent, each_task});
  if (found == watchers_.end()) return;
  for (const auto& [id, position] : found->second) {
    auto& awaited = children_.at(id).awaited;
    TaskSet decided = tasks.empty() ? std::exchange(awaited.at(position), {})
                                    : awaited.at(position).extract(tasks);
    if (decided.empty()) continue;
    if (end != State::Completed) {
      scheduler_.cancel(id, decided, now,
                        unmet({parent, tasks.size() == 1 ? tasks.text() : ""}, end));
      continue;
    }
    for (; !decided.empty(); decided.erase(decided.first())) {
      const int task = decided.first();
      if (std::ranges::none_of(awaited,
                               [&](const auto& each) { return each.second.contains(task); })) {
        scheduler_.clear_task(id, task, now);
      }
    }
  }
}

void Dependencies::observe(const Record& record, Time now) {
  if (children_.empty()) return;
  const auto note_starts = [&](JobId id) {
    const Job* job = scheduler_.queue().find(id);
    if (job != nullptr && job->waiting.empty()) decide({id, whole_job}, std::nullopt, now);
  };
  const auto started = [&](const Attempt& attempt) {
    decide({attempt.id.job, attempt.id.task}, std::nullopt, now);
    note_starts(attempt.id.job);
  };
  const auto ended = [&](const AttemptEnded& each) {
    if (!each.ends_task) return;
    const AttemptId& id = each.attempt.id;
    decide({id.job, id.task}, each.outcome.state, now);
    decide_tasks(id.job, TaskSet::of(id.task), each.outcome.state, now);
  };
  const auto cancelled = [&](const TasksCancelled& each) {
    std::vector<Subject> subjects;
    for (auto next = watchers_.lower_bound({each.job, 0});
         next != watchers_.end() && next->first.first == each.job; ++next) {
      if (each.tasks.contains(next->first.second)) subjects.push_back(next->first);
    }
    for (const Subject& subject : subjects) decide(subject, State::Cancelled, now);
    decide_tasks(each.job, each.tasks, State::Cancelled, now);
    note_starts(each.job);
  };
  const auto job_ended = [&](const JobEnded& each) {
    forget(each.job);
    decide({each.job, whole_job}, each.state, now);
    decide_tasks(each.job, {}, each.state, now);  // the tasks that the parent did not have
  };
  std::visit(Overloaded{started, ended, cancelled, job_ended, [](const AttemptWithdrawn&) {}},
             record);
}

}  // namespace braid
