braid_library(braid_global_core
  SOURCES core/admission.cpp core/attempts.cpp core/board.cpp core/claim.cpp core/closures.cpp
          core/dependencies.cpp core/entitlement.cpp
          core/explanation.cpp core/forecast.cpp core/idle_cores.cpp core/job_queue.cpp core/ledger.cpp core/node_filter.cpp
          core/pass.cpp
          core/preemption.cpp core/profile.cpp core/ratings.cpp core/reserving.cpp
          core/rights.cpp core/routing.cpp core/run_times.cpp
          core/scheduler.cpp core/share_report.cpp core/share_tree.cpp core/sketch.cpp
          core/smaller_request.cpp core/turns.cpp core/victims.cpp
  LINKS braid_vocabulary)

braid_library(braid_global
  SOURCES mail.cpp overseer.cpp payloads.cpp preparation.cpp probing.cpp root.cpp root_state.cpp vigil.cpp
          service/clients.cpp service/job_changes.cpp service/known_users.cpp
          service/job_views.cpp service/service.cpp service/site_changes.cpp service/surveys.cpp
          service/waiters.cpp
          store/headroom.cpp store/schema.cpp store/sqlite.cpp store/store.cpp
          usage/checkpoints.cpp usage/segments.cpp usage/usage_file.cpp
  LINKS braid_global_core braid_mpi braid_usage_tables
  PRIVATE_LINKS SQLite::SQLite3)
