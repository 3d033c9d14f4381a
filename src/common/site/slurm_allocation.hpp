// A site that is started inside a Slurm job.
#pragma once

#include "common/os/process.hpp"
#include "common/site/site.hpp"

namespace braid {

/// The job's hosts, with the cores and memory that it has on each. None outside a Slurm job.
std::vector<HostConfig> allocated_hosts(const Environment& environment);

/// Inside a Slurm job, a site that names no clusters gets one of the job's hosts.
void take_allocated_hosts(Site& site);

/// When Slurm will end the job that this process is in, if it is in one that has a limit.
std::optional<Time> allocation_end();

}  // namespace braid
