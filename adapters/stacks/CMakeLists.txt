# Adapters for third-party stacks, built on request: `--target stacks`. Each needs its stack at the
# pinned version, and is left out without it.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()
add_custom_target(stacks)

pkg_check_modules(NGTCP2 QUIET libngtcp2=0.12.1)
find_library(CUBICHECK_NGTCP2_ARCHIVE libngtcp2.a HINTS ${NGTCP2_LIBRARY_DIRS})
function(cubicheck_ngtcp2_library name source)
  add_library(${name} MODULE EXCLUDE_FROM_ALL ${source})
  set_target_properties(${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}" ${NGTCP2_INCLUDE_DIRS})
  target_compile_definitions(${name} PRIVATE ${ARGN})
  # Only the static library has the controllers' symbols.
  target_link_libraries(${name} PRIVATE "${CUBICHECK_NGTCP2_ARCHIVE}")
  target_link_options(${name} PRIVATE "LINKER:--exclude-libs,ALL")
  add_dependencies(stacks ${name})
endfunction()
if(NGTCP2_FOUND AND CUBICHECK_NGTCP2_ARCHIVE)
  cubicheck_ngtcp2_library(ngtcp2-cubic ngtcp2_cubic.cpp)
  cubicheck_ngtcp2_library(ngtcp2-bbr ngtcp2_bbr.cpp BBR_VERSION=1)
  cubicheck_ngtcp2_library(ngtcp2-bbr2 ngtcp2_bbr.cpp BBR_VERSION=2)
endif()

pkg_check_modules(NS3 QUIET ns3-internet=3.37)
if(NS3_FOUND)
  add_executable(ns3-cubic EXCLUDE_FROM_ALL ns3_cubic.cpp)
  # Not its compiler flags: Debian's name folders that do not exist.
  target_link_libraries(ns3-cubic PRIVATE ${NS3_LINK_LIBRARIES} nlohmann_json::nlohmann_json)
  add_dependencies(stacks ns3-cubic)
endif()

find_program(CUBICHECK_CARGO cargo)
find_path(CUBICHECK_QUINN Cargo.toml PATHS /usr/share/cargo/registry/quinn-proto-0.9.2 NO_DEFAULT_PATH)
if(CUBICHECK_CARGO AND CUBICHECK_QUINN)
  foreach(name cubic bbr)
    add_custom_target(quinn-${name}
      COMMAND "${CUBICHECK_CARGO}" build --quiet --release --offline --example ${name}
              --target-dir "${CMAKE_CURRENT_BINARY_DIR}/quinn"
      COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${CMAKE_CURRENT_BINARY_DIR}/quinn/release/examples/lib${name}.so"
              "${PROJECT_BINARY_DIR}/quinn-${name}.so"
      WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/quinn" VERBATIM)
    add_dependencies(stacks quinn-${name})
  endforeach()
endif()

add_subdirectory(linux)
