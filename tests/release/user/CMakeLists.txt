# A user's project with the programs written against the first release. It takes cubicheck from the
# folder CUBICHECK_SOURCE if that is set, or else from an installation.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES C CXX)
option(PREFIXED "Also include each path as <cubicheck/...>, which the first release lacks" ON)

if(CUBICHECK_SOURCE)
  add_subdirectory("${CUBICHECK_SOURCE}" cubicheck)
else()
  find_package(cubicheck 0.1 REQUIRED COMPONENTS report)
endif()
find_package(GTest REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

add_subdirectory(../b80306a/examples/gtest gtest)

add_executable(released_interface interface.cpp)
target_link_libraries(released_interface PRIVATE cubicheck::report GTest::gmock_main)

# Away from its copy of the C header, so that it takes today's.
configure_file(../b80306a/examples/controllers/cubic.c cubic.c COPYONLY)
add_library(cubic MODULE "${PROJECT_BINARY_DIR}/cubic.c")
target_link_libraries(cubic PRIVATE cubicheck::controller m)
enable_testing()
add_test(NAME cubic COMMAND cubicheck::cubicheck check --runs 100 --property minimum-window
                            --controller-lib $<TARGET_FILE:cubic>)
add_dependencies(cubic cubicheck::cubicheck)

# A line of headers.txt is a path and the interface's types that it gave. Each is compiled alone.
file(STRINGS headers.txt lines)
foreach(line ${lines})
  string(REGEX MATCHALL "[^: ]+" types "${line}")
  list(POP_FRONT types header)
  list(TRANSFORM types REPLACE ".+" "using cubicheck::\\0@end@")
  string(JOIN "\n" source "#include \"${header}\"" ${types} "")
  if(PREFIXED)
    string(APPEND source "#include <cubicheck/${header}>\n")
  endif()
  string(MAKE_C_IDENTIFIER "${header}" name)
  set(end ";")
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "${source}")
  add_library(${name} OBJECT "${PROJECT_BINARY_DIR}/${name}.cpp")
  if(header MATCHES "^model/")
    target_link_libraries(${name} PRIVATE cubicheck::model)
  else()
    target_link_libraries(${name} PRIVATE cubicheck::report)
  endif()
endforeach()
