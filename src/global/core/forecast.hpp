// When waiting jobs should start: the real pass, played ahead with each job's expected run time.
#pragma once

#include "global/core/sketch.hpp"

namespace braid {

struct Estimate {
  Time start;  ///< Of the job's next task.
  std::size_t cluster = 0;
};

using Forecast = std::map<JobId, Estimate>;

/// It looks a bounded way ahead, and no further than the start of `wanted`. It leaves out the jobs
/// beyond, and those that wait for one with neither a limit nor a history.
Forecast forecast(Sketch sketch, Time now, std::optional<JobId> wanted = {});

}  // namespace braid
