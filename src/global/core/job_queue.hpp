// The jobs that have not ended, in one line for each share and request shape.
//
// Jobs in a line are interchangeable to the scheduler, so a pass looks only at each line's head.
#pragma once

#include <map>
#include <set>

#include "common/job/task_set.hpp"
#include "global/core/share_tree.hpp"

namespace braid {

struct Shape {
  Request request;
  std::vector<std::size_t> clusters;

  auto operator<=>(const Shape&) const = default;
};

struct Line {
  ShareId share{};
  Shape shape;
  std::set<JobId> ready;  ///< Jobs with a task that may start, oldest first.
  std::int64_t ready_tasks = 0;
  std::int64_t jobs = 0;
  std::string_view reason = "Resources";  ///< Why its head did not start when last tried.
};

struct Job {
  JobId id{};
  std::string name;
  Time submit;
  bool is_array = false;
  bool requeue = true;
  int throttle = 0;
  TaskSet waiting;
  std::map<int, int> attempts_made;  ///< By the waiting tasks that have run before.
  State verdict = State::Completed;  ///< The state of the first task that did not complete.
  int running = 0;
  Line* line = nullptr;

  [[nodiscard]] std::int64_t ready_tasks() const {
    if (throttle == 0) return waiting.size();
    return std::clamp<std::int64_t>(throttle - running, 0, waiting.size());
  }
};

class JobQueue {
 public:
  /// The queue tells `shares` which of them have work.
  explicit JobQueue(ShareTree& shares) : shares_(shares) {}

  void add(Job job, ShareId share, Shape shape);

  /// The job must have no task left.
  void remove(JobId id);

  /// The one way to change a job, which keeps its place in line true.
  template <class Change>
  void update(JobId id, Change change) {
    Job& job = jobs_.at(id);
    leave_line(job);
    change(job);
    join_line(job);
  }

  [[nodiscard]] const std::map<JobId, Job>& jobs() const { return jobs_; }
  [[nodiscard]] const Job* find(JobId id) const;

  /// The share's line with the oldest head that is younger than `after`, or null.
  Line* next_line(ShareId share, JobId after);

  /// Makes the share contend again if it has work, after a pass has set it aside.
  void refresh(ShareId share);

 private:
  void leave_line(const Job& job);
  void join_line(const Job& job);

  ShareTree& shares_;
  std::map<JobId, Job> jobs_;
  std::map<std::pair<ShareId, Shape>, Line> lines_;
  std::map<std::pair<ShareId, JobId>, Line*> heads_;
};

}  // namespace braid
