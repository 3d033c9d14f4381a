// What Open MPI needs in the environment of an `mpirun`, whether the scheduler's or a job's.
#pragma once

#include "common/os/process.hpp"

namespace braid {

/// Holds the secret under which a world's ranks seal their messages.
inline constexpr const char* world_key_variable = "BRAID_WORLD_KEY";

/// Removes what a launcher gives its ranks. With it, a new `mpirun` takes itself for a rank.
void leave_mpi_world(Environment& environment);

/// Removes what Slurm tells a job. With it, `mpirun` starts its ranks on Slurm's nodes.
void leave_slurm_job(Environment& environment);

/// Keeps the ports of Open MPI's launcher and ranks on loopback.
void keep_on_loopback(Environment& environment);

/// Lets `mpirun` start here. On `one_machine`, it also keeps Open MPI's ports on loopback.
void prepare_for_mpirun(Environment& environment, bool one_machine);

}  // namespace braid
