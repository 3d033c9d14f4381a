#include "global/service/job_changes.hpp"

#include "common/base/failure.hpp"
#include "common/job/dependency.hpp"
#include "common/job/limits.hpp"
#include "common/os/users.hpp"
#include "common/trust/signature.hpp"

namespace braid {
namespace {

const Job& whole_open_job(const RootState& root, const Selection& selection) {
  const JobId id = selection.job.id;
  if (selection.tasks) fail("this applies to a whole array; write {} alone", number(id));
  const Job* job = root.scheduler.queue().find(id);
  if (job == nullptr) fail("job {} has ended; braid requeue runs it again", number(id));
  return *job;
}

}  // namespace

void check_job(RootState& root, JobId id, JobSpec& spec, const std::string& user) {
  root.scheduler.admit(spec, user);
  const Dependency dependency = parse_dependency(spec.dependency);
  for (const Condition& condition : dependency.conditions) {
    if (condition.kind == Condition::Kind::Singleton) continue;
    if (condition.task || root.scheduler.queue().find(condition.parent) == nullptr)
      select(root, condition.ref());
    if (condition.parent >= id)
      fail("a job can depend only on earlier ones, and job {} is not earlier",
           number(condition.parent));
  }
}

void check_charge(const RootState& root, const Caller& caller, const std::string& account) {
  const Policy& policy = root.site.policy;
  check_account(policy, caller, account);
  if (!caller.is_operator && policy.accounts.empty() && account != caller.name &&
      user_named(account))
    fail("account '{}' is another user's own; choose another name", account);
}

std::vector<Selection> select_own(RootState& root, const Caller& caller,
                                  const std::vector<JobRef>& refs) {
  auto selections = select_all(root, refs);
  for (const auto& [job, tasks] : selections) {
    if (!caller.manages_jobs_of(job.user))
      fail("job {} is {}'s, so only they or an operator can do that", number(job.id), job.user);
  }
  return selections;
}

void hold_jobs(RootState& root, const Caller& caller, const std::vector<Selection>& jobs, bool held,
               Time now) {
  for (const Selection& each : jobs) {
    if (whole_open_job(root, each).waiting.empty() && held) {
      fail("job {} has started; braid requeue stops it and puts it back", number(each.job.id));
    }
    check_change(caller, each.job.spec, {.held = held}, false);
  }
  for (const Selection& each : jobs) {
    JobSpec spec = each.job.spec;
    spec.held = held;
    spec.held_by_operator = held && (spec.held_by_operator || caller.name != each.job.user);
    root.store.amend(each.job.id, spec);
    root.scheduler.gate(each.job.id, now, [&](Gates& gates) { gates.held = held; });
  }
}

void requeue_jobs(RootState& root, const std::vector<Selection>& jobs, Time now) {
  for (const auto& [job, tasks] : jobs) {
    if (!job.spec.caller.empty())
      fail("job {} belongs to a braid run; run that again instead", number(job.id));
    if (!job.spec.requeue)
      fail("job {} was submitted with --no-requeue; submit it again instead", number(job.id));
    if (!root.store.has_environment(job.id))
      fail("job {} ended so long ago that its environment is erased; submit it again",
           number(job.id));
  }
  for (const auto& [job, tasks] : jobs) {
    root.scheduler.revive(root.store.revive(job, tasks.value_or(tasks_of(job.spec))), now);
    root.scheduler.requeue(job.id, tasks);
    if (job.state) root.watch_for_mail(job.id, job.spec.mail);
    root.await_dependency(job.id, job.spec.dependency, now);
    root.settle();
  }
}

void update_job(RootState& root, const Caller& caller, const Selection& selection, JobSpec spec,
                Time now) {
  const Job& job = whole_open_job(root, selection);
  const auto& [id, submit, user, old, state, size] = selection.job;
  check_limits(spec);
  check_job(root, id, spec, user);
  if (spec.array != old.array)
    fail("an array keeps its tasks; give its own range, as in -a {}%4, to change its throttle",
         old.array.empty() ? "0-9" : old.array);
  if (work_digest(spec) != work_digest(old))
    fail("a job keeps its command and its files; submit it again instead");
  check_change(caller, old, spec, job.running > 0);
  spec.held_by_operator = spec.held && (old.held_by_operator || (!old.held && caller.name != user));
  if (spec.account != old.account) check_charge(root, caller, spec.account);
  if (spec.account != old.account &&
      (job.running > 0 || !root.store.history(id).attempts.empty())) {
    fail("job {} has been charged to account {}, so it stays there; submit it again instead",
         number(id), old.account);
  }
  Request resized = spec.request;
  resized.time_limit = old.request.time_limit;
  if (job.waiting.empty() && resized != old.request) {
    fail("job {} has started, so of its resources only -t can change; requeue it first",
         number(id));
  }
  root.scheduler.amend(id, spec, now);
  root.store.amend(id, spec);
  if (spec.mail != old.mail) root.watch_for_mail(id, spec.mail);
  if (spec.dependency != old.dependency) root.await_dependency(id, spec.dependency, now);
  root.settle();
}

}  // namespace braid
