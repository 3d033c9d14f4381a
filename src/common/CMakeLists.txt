# The vocabulary. It is pure, and all that the two cores link.
braid_library(braid_vocabulary
  SOURCES base/failure.cpp base/holdings.cpp base/table.cpp base/text.cpp base/units.cpp
          hpl/input.cpp hpl/result.cpp
          job/allocation.cpp job/command_lines.cpp job/dependency.cpp job/limits.cpp
          job/fitting.cpp job/horizon.cpp job/job.cpp job/node_runs.cpp
          job/offer.cpp job/output_path.cpp job/resources.cpp job/task_set.cpp
          site/hosts.cpp site/layout.cpp
  LINKS fmt::fmt Boost::headers)

braid_library(braid_common
  SOURCES hpl/input_file.cpp
          os/files.cpp os/options.cpp os/process.cpp os/progress.cpp
          os/reactor.cpp os/socket.cpp os/users.cpp os/when.cpp
          protocol/calls.cpp protocol/client.cpp protocol/cluster.cpp protocol/supervision.cpp
          site/mpi_environment.cpp site/run_directory.cpp site/site_file.cpp site/slurm_allocation.cpp
          trust/call_keys.cpp trust/credential.cpp trust/digest.cpp trust/signature.cpp
  LINKS braid_vocabulary nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE_LINKS Boost::serialization tomlplusplus::tomlplusplus PkgConfig::munge PkgConfig::sodium)

braid_library(braid_mpi
  SOURCES mpi/link.cpp mpi/reachability.cpp mpi/seals.cpp mpi/station.cpp mpi/world.cpp
  LINKS braid_common
  PRIVATE_LINKS Boost::mpi MPI::MPI_CXX OpenSSL::Crypto)

braid_library(braid_usage_tables
  SOURCES usage/hdf5_file.cpp usage/row_sources.cpp usage/rows.cpp
  LINKS braid_vocabulary
  PRIVATE_LINKS HDF5::HDF5)

set(loopback libexec/braid/loopback)
add_library(loopback-bind MODULE mpi/loopback/bind.cpp)
set_target_properties(loopback-bind PROPERTIES UNSANITIZED ON PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${loopback})
add_dependencies(programs loopback-bind)
install(TARGETS loopback-bind DESTINATION ${loopback})
braid_program(mpirun ${loopback} SOURCES mpi/loopback/mpirun.cpp LINKS braid_common)
braid_program(mpiexec ${loopback} SOURCES mpi/loopback/mpirun.cpp LINKS braid_common)
