cmake_minimum_required(VERSION 3.25)

# libFuzzer comes with clang, so prefer it unless the user chose a compiler.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR AND NOT CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  find_program(CUBICHECK_CLANG NAMES clang++-16 clang++-17 clang++-18 clang++-19)
  if(CUBICHECK_CLANG)
    set(CMAKE_CXX_COMPILER "${CUBICHECK_CLANG}")
  endif()
endif()

project(cubicheck VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Model checker and property-based fuzzer for congestion controllers")

option(CUBICHECK_TESTS "Build the tests" OFF)

include(cmake/Targets.cmake)
include(cmake/Dependencies.cmake)
include(cmake/LibFuzzer.cmake)

foreach(folder model network properties formats adapters fuzz smt check report cli)
  if(EXISTS "${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt")
    add_subdirectory(${folder})
  endif()
endforeach()

if(CUBICHECK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

# Each of these builds only on request.
file(GLOB extras CONFIGURE_DEPENDS bench/CMakeLists.txt examples/CMakeLists.txt zoo/CMakeLists.txt)
foreach(extra ${extras})
  cmake_path(GET extra PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
