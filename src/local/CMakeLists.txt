braid_library(braid_local_core
  SOURCES core/cluster.cpp core/crews.cpp core/lines.cpp core/pressure.cpp core/slots.cpp
          core/step_slots.cpp core/stream.cpp
  LINKS braid_vocabulary)

braid_library(braid_probe
  SOURCES probe/linpack.cpp node/processor.cpp
  LINKS braid_common
  PRIVATE_LINKS PkgConfig::openblas)
braid_program(braid-probe libexec/braid SOURCES probe/main.cpp LINKS braid_probe)

braid_library(braid_local
  SOURCES checkpoint.cpp rank.cpp node/gpus.cpp node/hardware.cpp node/node.cpp
  LINKS braid_local_core braid_mpi braid_usage_tables
  PRIVATE_LINKS braid_probe PkgConfig::hwloc)

braid_library(braid_keeper
  SOURCES keeper/cgroup.cpp keeper/flock.cpp keeper/hooks.cpp keeper/job_start.cpp keeper/keeper.cpp
          keeper/grants.cpp keeper/meter.cpp keeper/premises.cpp keeper/processes.cpp keeper/results.cpp
          keeper/shepherd.cpp
          keeper/stage.cpp keeper/step_start.cpp keeper/switchboard.cpp keeper/user_process.cpp
          keeper/warrant.cpp keeper/watch.cpp keeper/workspace.cpp
  LINKS braid_common braid_local_core
  PRIVATE_LINKS PkgConfig::pam)
braid_program(braid-keeper libexec/braid SOURCES keeper/main.cpp LINKS braid_keeper)

braid_program(braid-step libexec/braid
  SOURCES step/main.cpp step/pmix_server.cpp step/tasks.cpp LINKS braid_keeper PkgConfig::hwloc PkgConfig::pmix)

braid_library(braid_files SOURCES files/archive.cpp files/parcels.cpp files/porter.cpp
  LINKS braid_common PRIVATE_LINKS PkgConfig::archive)
braid_program(braid-files libexec/braid SOURCES files/main.cpp LINKS braid_files)
