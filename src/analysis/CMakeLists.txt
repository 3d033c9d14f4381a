braid_library(braid_analysis SOURCES totals.cpp LINKS braid_common braid_usage_tables)
braid_program(braid-usage libexec/braid SOURCES usage_main.cpp LINKS braid_analysis)

braid_library(braid_simulation
  SOURCES simulation/baselines.cpp simulation/figures.cpp simulation/replay.cpp
          simulation/scenario.cpp simulation/swf.cpp simulation/trace.cpp simulation/usage_trace.cpp
          simulation/virtual_world.cpp
  LINKS braid_common braid_usage_tables braid_global_core braid_local_core
  PRIVATE_LINKS ZLIB::ZLIB)
braid_program(braid-simulate libexec/braid SOURCES simulate_main.cpp LINKS braid_simulation)
