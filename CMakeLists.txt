cmake_minimum_required(VERSION 3.25)
project(Braid VERSION 0.1.0 LANGUAGES C CXX)

option(BRAID_WERROR "Treat compiler warnings as errors" OFF)
option(BRAID_SANITIZE "Build with AddressSanitizer, UBSan and libFuzzer; needs clang" OFF)
option(BUILD_TESTING "Build the tests" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE -O2)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Otherwise the build's search path ends in an empty entry, and libraries load from the working
# directory.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# Leaving fields of an aggregate at their defaults is this code's style, and so are signed counts.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers $<$<BOOL:${BRAID_WERROR}>:-Werror>
                    -ffunction-sections -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
add_compile_definitions(BRAID_VERSION="${PROJECT_VERSION}")
add_link_options(LINKER:--as-needed LINKER:--gc-sections)

# What is loaded into mpirun, or run as a job, is left out.
if(BRAID_SANITIZE)
  set(ours $<NOT:$<BOOL:$<TARGET_PROPERTY:UNSANITIZED>>>)
  add_compile_options(-O1 "$<${ours}:-fsanitize=address,undefined,fuzzer-no-link>" -g1
                      -fno-sanitize-recover=all -fno-sanitize-coverage=stack-depth -D_GLIBCXX_ASSERTIONS)
  set(CMAKE_CXX_FLAGS_RELEASE "")
  add_link_options("$<${ours}:-fsanitize=address,undefined>")
endif()

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

add_subdirectory(src/common)
add_subdirectory(src/global)
add_subdirectory(src/local)
add_subdirectory(src/client)
add_subdirectory(src/analysis)
braid_program(braidd bin SOURCES src/braidd/main.cpp LINKS braid_global braid_local)

braid_data(hpl-configs/quick.dat share/braid/hpl-configs/quick.dat)
braid_data(hpl-configs/full.dat share/braid/hpl-configs/full.dat)

add_subdirectory(packaging)
add_subdirectory(runs/demo)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
