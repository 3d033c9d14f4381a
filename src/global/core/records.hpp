// What the root's core asks to have stored. Its orders leave only after these are on disk.
#pragma once

#include <variant>

#include "common/job/attempt.hpp"
#include "common/job/task_set.hpp"

namespace braid {

/// An attempt that has not ended. Recording it again replaces the earlier record.
struct Attempt {
  AttemptId id;
  std::string cluster;
  Placement placement;
  std::optional<State> stop_as;  ///< Set once it has been told to stop.
  bool has_lease =
      true;  ///< False from a stop that kept it running, until all its nodes report it.
};

/// The attempt was never launched, and leaves no trace.
struct AttemptWithdrawn {
  AttemptId id;
};

struct AttemptEnded {
  Attempt attempt;
  Outcome outcome;
  bool ends_task = true;  ///< False if the task will run again.
};

/// These tasks were cancelled while they waited.
struct TasksCancelled {
  JobId job{};
  TaskSet tasks;
  Time time;
  std::string reason;  ///< Empty if a person asked for it.
};

struct JobEnded {
  JobId job{};
  State state = State::Completed;
};

using Record = std::variant<Attempt, AttemptWithdrawn, AttemptEnded, TasksCancelled, JobEnded>;

}  // namespace braid
