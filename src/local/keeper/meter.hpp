// Measures what an attempt's processes on this node use, and holds them to what the job named.
#pragma once

#include <sys/resource.h>

#include <chrono>

#include "common/protocol/cluster.hpp"
#include "local/keeper/cgroup.hpp"

namespace braid {

class Meter {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Meter(const Run& run)
      : held_(run.launch.placement.resources),
        diskless_(run.diskless),
        progress_{run.launch.attempt} {}

  /// Amounts that the request leaves out are only a plan, and no limit.
  void set_limits(const Request& request);

  [[nodiscard]] std::optional<Bytes> memory_limit() const {
    return limits_.memory == no_bound ? std::nullopt : std::optional(limits_.memory);
  }

  /// From now on the kernel counts, and enforces the memory limit.
  void rely_on(const Cgroup& cgroup) { cgroup_ = &cgroup; }

  void note_reaped(const rusage& usage);

  /// Takes the last readings, once no process is left.
  void finish(Bytes scratch);

  [[nodiscard]] Clock::time_point next_sample() const { return next_sample_; }

  /// Returns the progress if it is news: now and then, or when use has jumped or is over the plan.
  std::optional<Progress> sample(const std::function<Bytes()>& scratch_size, Clock::time_point now);

  /// Says which limit it has passed, and by how much.
  [[nodiscard]] const std::optional<std::string>& breach() const { return breach_; }
  [[nodiscard]] const Consumption& consumed() const { return progress_.consumed; }

 private:
  void note_memory(Bytes size, Bytes allowance);
  void note_scratch(Bytes size);

  // These return the memory in use.
  Bytes read_processes();
  Bytes read_cgroup();

  Resources held_;
  bool diskless_;
  const Cgroup* cgroup_ = nullptr;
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
