// One try at running one job or array task: where it was put, and how it ended.
#pragma once

#include "common/job/job.hpp"

namespace braid {

struct AttemptId {
  JobId job{};
  int task = 0;    ///< The array index; zero for a single job.
  int number = 1;  ///< Counts this task's attempts.
  int epoch = 0;   ///< The start of the scheduler that began it.

  auto operator<=>(const AttemptId&) const = default;
};

struct Placement {
  std::string nodes;    ///< Their names, joined by commas. Empty until the leader has chosen.
  Resources resources;  ///< On all of them together; in a node's own messages, on that one.
  double speed = 0;
  std::optional<Duration> time_limit;  ///< Stretched for this node.
  Time start;
  std::vector<int> cores;  ///< Indices into a node's cores and GPUs, which that node chooses.
  std::vector<int> gpus;

  [[nodiscard]] double standard_cores() const {
    return static_cast<double>(resources.cores) * speed;
  }
};

/// What all of an attempt's processes have consumed so far.
struct Consumption {
  double cpu_seconds = 0;
  Bytes max_rss = 0;
  Bytes max_scratch = 0;

  /// Adds another node's. Their peaks may not have come at once, so the sums are upper bounds.
  Consumption& operator+=(const Consumption& other) {
    cpu_seconds += other.cpu_seconds;
    max_rss += other.max_rss;
    max_scratch += other.max_scratch;
    return *this;
  }
};

/// A node that could not make ready for a job or clean up after it, whatever the job did.
struct Fault {
  std::string node;
  std::string reason;
};

struct Outcome {
  State state = State::Completed;
  std::optional<int> exit_code;
  std::string reason;
  Time end;
  Consumption consumed;
  std::optional<Fault> fault;
  bool results_kept = false;  ///< On the node, since they could not be staged out.
  bool is_void = false;  ///< Its launch was lost before it reached the node that runs its command.
};

}  // namespace braid
