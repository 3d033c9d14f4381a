find_package(GTest REQUIRED)
include(GoogleTest)

add_compile_options(-O0)

add_library(test_support STATIC support/live_hosts.cpp support/live_site.cpp support/scratch_folder.cpp support/virtual_site.cpp)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC braid_simulation GTest::gmock)
target_compile_definitions(test_support PUBLIC
  SOURCE_DIR="${PROJECT_SOURCE_DIR}" BUILD_DIR="${PROJECT_BINARY_DIR}"
  SANITIZED=$<IF:$<BOOL:${BRAID_SANITIZE}>,true,false>)
target_precompile_headers(test_support PRIVATE
  <gmock/gmock.h> <filesystem> <fmt/format.h> <nlohmann/json.hpp> <random> <ranges>)

function(braid_tests name)
  cmake_parse_arguments(arg "" "" "SOURCES;LINKS;PROPERTIES" ${ARGN})
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE test_support GTest::gtest_main ${arg_LINKS})
  target_precompile_headers(${name} REUSE_FROM test_support)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 180 ${arg_PROPERTIES})
endfunction()

add_library(fuzz_targets STATIC fuzz/parsers.cpp fuzz/protocol.cpp)
target_link_libraries(fuzz_targets PUBLIC test_support braid_client braid_global braid_keeper)
target_precompile_headers(fuzz_targets REUSE_FROM test_support)
add_library(fuzzer_main OBJECT fuzz/main.cpp)
target_link_libraries(fuzzer_main PUBLIC fuzz_targets)
if(BRAID_SANITIZE)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzzer_main -fsanitize=fuzzer)
endif()

braid_tests(unit_tests
  SOURCES common/hpl_test.cpp common/job_test.cpp common/site_test.cpp common/text_test.cpp
          common/offer_test.cpp common/protocol_test.cpp common/trust_test.cpp
          support/faulty_world.cpp global/faults_test.cpp global/explanation_test.cpp global/invariants_test.cpp global/lifecycle_test.cpp
          global/planning_test.cpp global/preemption_test.cpp global/ratings_test.cpp
          global/sharing_test.cpp
          global/store_test.cpp global/usage_test.cpp
          local/calls_test.cpp local/crews_test.cpp local/node_test.cpp local/steps_test.cpp client/job_options_test.cpp common/when_test.cpp
          analysis/simulation_test.cpp analysis/totals_test.cpp global/idle_cores_test.cpp
          fuzz/targets_test.cpp
  LINKS fuzz_targets braid_analysis braid_local braid_probe)

# These start real sites with mpirun.
braid_tests(site_tests
  SOURCES site/bad_input_test.cpp site/hosts_test.cpp site/jobs_test.cpp site/nodes_test.cpp site/policy_test.cpp
          site/limits_test.cpp site/report_test.cpp site/restart_test.cpp site/shared_test.cpp
          site/simulate_test.cpp site/staging_test.cpp site/steps_test.cpp
          site/survival_test.cpp site/usage_test.cpp site/workflow_test.cpp site/world_test.cpp
  LINKS braid_client braid_local)
add_executable(impostor_tests site/impostor_test.cpp)
target_link_libraries(impostor_tests PRIVATE test_support GTest::gtest_main)
target_precompile_headers(impostor_tests REUSE_FROM test_support)
add_dependencies(site_tests programs pi impostor_tests)

# These measure the processor, so nothing may run beside them.
braid_tests(probe_tests SOURCES site/probe_test.cpp PROPERTIES RUN_SERIAL TRUE)
add_dependencies(probe_tests programs)

# An emulated machine takes all the cores there are.
braid_tests(guest_tests SOURCES site/guest_test.cpp PROPERTIES RUN_SERIAL TRUE TIMEOUT 480)
add_dependencies(guest_tests programs)
