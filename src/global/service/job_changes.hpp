// What users change in jobs that they have submitted. A request that is refused changes nothing.
#pragma once

#include "global/service/job_views.hpp"

namespace braid {

/// Settles the job's account. Fails if it could never run, or depends on no job older than `id`.
void check_job(RootState& root, JobId id, JobSpec& spec, const std::string& user);

/// Fails unless the caller may charge it.
void check_charge(const RootState& root, const Caller& caller, const std::string& account);

/// Like `select_all`, but it fails if one is not the caller's to manage.
std::vector<Selection> select_own(RootState& root, const Caller& caller,
                                  const std::vector<JobRef>& refs);

void hold_jobs(RootState& root, const Caller& caller, const std::vector<Selection>& jobs, bool held,
               Time now);

/// Stops the tasks that run, and puts them back in the queue with those that have ended.
void requeue_jobs(RootState& root, const std::vector<Selection>& jobs, Time now);

/// The job's waiting tasks get all that `spec` changes, and its running ones the time limit.
void update_job(RootState& root, const Caller& caller, const Selection& selection, JobSpec spec,
                Time now);

}  // namespace braid
