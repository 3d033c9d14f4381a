# The build tree has the same shape as an installation, so programs find each other in both.

# The headers that nearly every file includes are compiled once.
file(CONFIGURE OUTPUT headers.cpp CONTENT "")
add_library(braid_headers OBJECT ${PROJECT_BINARY_DIR}/headers.cpp)
target_link_libraries(braid_headers PRIVATE fmt::fmt Boost::headers)
target_precompile_headers(braid_headers PRIVATE
  <algorithm> <chrono> <filesystem> <functional> <map> <memory> <optional> <ranges> <set> <span>
  <string> <variant> <vector> <fmt/format.h> <boost/describe/class.hpp>)

function(braid_library name)
  cmake_parse_arguments(arg "" "" "SOURCES;LINKS;PRIVATE_LINKS" ${ARGN})
  add_library(${name} STATIC ${arg_SOURCES})
  target_precompile_headers(${name} REUSE_FROM braid_headers)
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PUBLIC ${arg_LINKS} PRIVATE ${arg_PRIVATE_LINKS})
endfunction()

add_custom_target(programs)

function(braid_program name folder)
  cmake_parse_arguments(arg "" "" "SOURCES;LINKS" ${ARGN})
  add_executable(${name} ${arg_SOURCES})
  target_precompile_headers(${name} REUSE_FROM braid_headers)
  target_link_libraries(${name} PRIVATE ${arg_LINKS})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  add_dependencies(programs ${name})
  install(TARGETS ${name} DESTINATION ${folder})
endfunction()

function(braid_data source path)
  configure_file(${source} ${PROJECT_BINARY_DIR}/${path} COPYONLY)
  get_filename_component(folder ${path} DIRECTORY)
  install(FILES ${PROJECT_BINARY_DIR}/${path} DESTINATION ${folder})
endfunction()
