// Holds jobs back until their dependencies are met, and cancels those whose never can be.
//
// It follows the scheduler's records. Telling it one again does no harm, so what happened before a
// job came is simply told again.
#pragma once

#include "common/job/dependency.hpp"
#include "global/core/scheduler.hpp"

namespace braid {

class Dependencies {
 public:
  explicit Dependencies(Scheduler& scheduler) : scheduler_(scheduler) {}

  /// The job must be in the queue. This replaces what it waited for before.
  void add(JobId child, Dependency dependency, Time now);

  void observe(const Record& record, Time now);

 private:
  struct Child {
    Dependency dependency;
    std::size_t open = 0;  ///< Conditions, other than those for each task, that are undecided.
    std::map<std::size_t, TaskSet> awaited;  ///< By such a condition: the tasks that it holds back.
  };

  /// The parent, and its task or one of these.
  using Subject = std::pair<JobId, int>;
  static constexpr int whole_job = -1;
  static constexpr int each_task = -2;

  /// A child, and the position of one of its conditions.
  using Watcher = std::pair<JobId, std::size_t>;

  static Subject subject_of(const Condition& condition);
  void forget(JobId child);

  /// Decides what is known of the subject: that it has started, or how it has ended.
  void decide(Subject subject, std::optional<State> end, Time now);
  void decide_tasks(JobId parent, const TaskSet& tasks, State end, Time now);
  void conclude(const Watcher& watcher, bool met, const std::string& why_not, Time now);

  /// Makes a singleton wait for the nearest earlier job of its name. False if there is none.
  bool await_namesake(const Watcher& watcher);

  Scheduler& scheduler_;
  std::map<JobId, Child> children_;
  std::map<Subject, std::set<Watcher>> watchers_;
};

}  // namespace braid
