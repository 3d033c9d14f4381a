// What a replay comes to.
#pragma once

#include "analysis/simulation/replay.hpp"

namespace braid {

struct SkipCount {
  std::string cause;
  std::int64_t jobs = 0;
};
BOOST_DESCRIBE_STRUCT(SkipCount, (), (cause, jobs))

/// Times are seconds.
struct Figures {
  std::int64_t jobs = 0;
  std::int64_t skipped = 0;
  std::vector<SkipCount> skipped_by_cause;
  std::int64_t cores = 0;
  double mean_wait = 0;
  double max_wait = 0;
  double mean_turnaround = 0;
  double mean_bounded_slowdown = 0;  ///< Of max(1, (wait + run) / max(run, 10 s)).
  double utilization = 0;            ///< Of all cores, from the first arrival to the last end.
};
BOOST_DESCRIBE_STRUCT(Figures, (),
                      (jobs, skipped, skipped_by_cause, cores, mean_wait, max_wait, mean_turnaround,
                       mean_bounded_slowdown, utilization))

/// The scenario must have a job.
Figures figures_of(const Scenario& scenario, const Schedule& schedule);

/// Each cause of a skip with its count, as "CAUSE: 3; CAUSE: 1".
std::string skips_text(const Scenario& scenario);

std::string figures_text(const Scenario& scenario, const Figures& figures);

/// The schedule as CSV, in the trace's own job numbers and times.
std::string schedule_csv(const Scenario& scenario, const Schedule& schedule);

}  // namespace braid
