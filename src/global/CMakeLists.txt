braid_library(braid_global_core
  SOURCES core/admission.cpp core/job_queue.cpp core/ledger.cpp core/outlook.cpp core/pass.cpp
          core/ratings.cpp core/routing.cpp core/scheduler.cpp core/share_tree.cpp
  LINKS braid_vocabulary)

braid_library(braid_global
  SOURCES probing.cpp root.cpp root_state.cpp
          service/clients.cpp service/job_views.cpp service/service.cpp service/waiters.cpp
          store/schema.cpp store/sqlite.cpp store/store.cpp
          usage/checkpoints.cpp usage/segments.cpp usage/usage_file.cpp
  LINKS braid_global_core braid_mpi braid_usage_tables
  PRIVATE_LINKS SQLite::SQLite3 PkgConfig::sodium)
