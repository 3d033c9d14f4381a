// Measures what an attempt's processes on this node use, and holds them to what the job named.
#pragma once

#include <sys/resource.h>

#include <chrono>

#include "common/protocol/cluster.hpp"
#include "local/keeper/workspace.hpp"

namespace braid {

class Meter {
 public:
  using Clock = std::chrono::steady_clock;

  Meter(const AttemptId& attempt, const Resources& held) : held_(held), progress_{attempt} {}

  /// Amounts that the request leaves out are only a plan, and no limit.
  void set_limits(const Request& request);

  void note_reaped(const rusage& usage);
  void note_scratch(Bytes size);

  [[nodiscard]] Clock::time_point next_sample() const { return next_sample_; }

  /// Returns the progress if it is news: now and then, or when use has jumped or is over the plan.
  std::optional<Progress> sample(const Workspace& workspace, Clock::time_point now);

  /// Says which limit it has passed, and by how much.
  [[nodiscard]] const std::optional<std::string>& breach() const { return breach_; }
  [[nodiscard]] const Consumption& consumed() const { return progress_.consumed; }

 private:
  void note_memory(Bytes size, Bytes allowance);

  Resources held_;
  Resources limits_ = unbounded;
  Progress progress_;
  std::optional<std::string> breach_;
  double reaped_cpu_seconds_ = 0;
  Bytes most_shared_ = 0;  ///< Resident, but mapped from files or counted in several processes.

  Progress reported_;
  Clock::time_point started_ = Clock::now();
  Clock::time_point reported_at_ = started_;
  Clock::time_point next_sample_ = started_ + std::chrono::milliseconds{250};
  Clock::time_point next_walk_;
};

}  // namespace braid
