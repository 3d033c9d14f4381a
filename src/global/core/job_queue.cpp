#include "global/core/job_queue.hpp"

#include "common/base/failure.hpp"

namespace braid {

void JobQueue::add(Job job, ShareId share, Shape shape) {
  const std::pair key(share, shape);
  job.line = &lines_.try_emplace(key, Line{share, std::move(shape)}).first->second;
  ++job.line->jobs;
  const JobId id = job.id;
  join_line(jobs_.emplace(id, std::move(job)).first->second);
}

void JobQueue::remove(JobId id) {
  const Job& job = jobs_.at(id);
  invariant(job.waiting.empty() && job.running == 0, "only a finished job leaves the queue");
  if (--job.line->jobs == 0) lines_.erase({job.line->share, job.line->shape});
  jobs_.erase(id);
}

const Job* JobQueue::find(JobId id) const {
  const auto found = jobs_.find(id);
  return found == jobs_.end() ? nullptr : &found->second;
}

Line* JobQueue::next_line(ShareId share, JobId after) {
  const auto next = heads_.upper_bound({share, after});
  return next != heads_.end() && next->first.first == share ? next->second : nullptr;
}

void JobQueue::refresh(ShareId share) {
  shares_.set_contending(share, next_line(share, JobId{0}) != nullptr);
}

void JobQueue::leave_line(const Job& job) {
  Line& line = *job.line;
  shares_.add_pending(line.share, -job.waiting.size());
  if (job.ready_tasks() == 0) return;
  heads_.erase({line.share, *line.ready.begin()});
  line.ready.erase(job.id);
  line.ready_tasks -= job.ready_tasks();
  if (!line.ready.empty()) heads_[{line.share, *line.ready.begin()}] = &line;
}

void JobQueue::join_line(const Job& job) {
  Line& line = *job.line;
  shares_.add_pending(line.share, job.waiting.size());
  if (job.ready_tasks() > 0) {
    if (!line.ready.empty()) heads_.erase({line.share, *line.ready.begin()});
    line.ready.insert(job.id);
    line.ready_tasks += job.ready_tasks();
    heads_[{line.share, *line.ready.begin()}] = &line;
  }
  refresh(line.share);
}

}  // namespace braid
