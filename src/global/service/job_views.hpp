// Jobs as clients see them: what waits and runs from the core, and what has ended from the store.
#pragma once

#include "common/protocol/client.hpp"
#include "global/root_state.hpp"

namespace braid {

/// A job, or some of its tasks, that is known to exist.
struct Selection {
  StoredJob job;
  std::optional<TaskSet> tasks;  ///< Nothing for all of them.

  [[nodiscard]] bool has(int task) const { return !tasks || tasks->contains(task); }
};

/// Fails if there is no such job, or if it has none of those tasks.
Selection select(RootState& root, const JobRef& ref);

/// Fails too if that would be more than one request should cost.
std::vector<Selection> select_all(RootState& root, const std::vector<JobRef>& refs);
bool has_ended(const RootState& root, JobId id, const std::optional<TaskSet>& tasks);

/// Why a job has ended may name its files and commands, which are not for others.
void withhold(JobView& view, const Caller& caller);

std::vector<JobView> list_jobs(RootState& root, bool ended_too);

/// At most so many views of open jobs, with those that have a task running first.
std::vector<JobView> first_jobs(RootState& root, std::int64_t most);

/// One view of the selection. Several tasks are summed up in it.
ShownJob show_job(RootState& root, const Selection& selection);

WhyView explain_job(RootState& root, const Selection& selection, const Caller& caller);
std::vector<OutputFile> list_outputs(RootState& root, const Selection& selection, bool errors);

}  // namespace braid
