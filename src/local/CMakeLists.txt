braid_library(braid_local_core
  SOURCES core/cluster.cpp core/crews.cpp core/pressure.cpp core/slots.cpp
  LINKS braid_vocabulary)

braid_library(braid_probe
  SOURCES probe/linpack.cpp node/processor.cpp
  LINKS braid_common
  PRIVATE_LINKS PkgConfig::openblas)
braid_program(braid-probe libexec/braid SOURCES probe/main.cpp LINKS braid_probe)

braid_library(braid_local
  SOURCES checkpoint.cpp rank.cpp node/hardware.cpp node/node.cpp
  LINKS braid_local_core braid_mpi braid_usage_tables
  PRIVATE_LINKS braid_probe PkgConfig::hwloc)

braid_library(braid_keeper
  SOURCES keeper/agent.cpp keeper/hooks.cpp keeper/job_start.cpp
          keeper/keeper.cpp keeper/meter.cpp
          keeper/processes.cpp keeper/shepherd.cpp keeper/workspace.cpp
  LINKS braid_common)
braid_program(braid-keeper libexec/braid SOURCES keeper/main.cpp LINKS braid_keeper)
braid_program(braid-agent libexec/braid/agent SOURCES keeper/agent_main.cpp LINKS braid_keeper)
