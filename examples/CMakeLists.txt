# The example controllers, built on request: `--target examples`. They are built by the commands
# that docs/your-controller.md shows.
set(controllers "${CMAKE_CURRENT_SOURCE_DIR}/controllers")
if(CUBICHECK_LIBFUZZER)
  set(coverage -fsanitize=fuzzer-no-link)
endif()
foreach(name bbr3 bbr-draft cubic reno)
  set(source ${name}.c)
  set(defines)
  if(name STREQUAL bbr-draft)
    set(source bbr3.c)
    set(defines -DAS_DRAFTED)
  endif()
  add_custom_command(OUTPUT ${name}.so
    COMMAND "${CMAKE_CXX_COMPILER}" -x c -std=c99 -Wall -Wextra -Wpedantic -Werror -O2 -shared -fPIC ${coverage}
            -I "${PROJECT_SOURCE_DIR}/adapters" ${defines} "${controllers}/${source}" -o ${name}.so -lm
    DEPENDS controllers/${source} ../adapters/cubicheck_controller.h VERBATIM)
  list(APPEND built ${name}.so)
endforeach()

find_program(CUBICHECK_RUSTC rustc)
if(CUBICHECK_RUSTC)
  foreach(name new_reno reno)
    add_custom_command(OUTPUT lib${name}.so
      COMMAND "${CUBICHECK_RUSTC}" --edition 2021 -O --crate-type cdylib "${controllers}/${name}.rs"
      DEPENDS controllers/${name}.rs controllers/cubicheck_controller.rs VERBATIM)
    list(APPEND built lib${name}.so)
  endforeach()
endif()

find_program(CUBICHECK_GO go)
if(CUBICHECK_GO)
  add_custom_command(OUTPUT reno-go.so
    COMMAND "${CMAKE_COMMAND}" -E env "CPATH=${PROJECT_SOURCE_DIR}/adapters" "GOCACHE=${CMAKE_CURRENT_BINARY_DIR}/go"
            "${CUBICHECK_GO}" build -buildvcs=false -buildmode=c-shared -o "${CMAKE_CURRENT_BINARY_DIR}/reno-go.so"
    WORKING_DIRECTORY "${controllers}/go"
    DEPENDS controllers/go/reno.go controllers/go/table.c ../adapters/cubicheck_controller.h VERBATIM)
  list(APPEND built reno-go.so)
endif()
add_custom_target(examples DEPENDS ${built})

if(CUBICHECK_TESTS)
  add_subdirectory(gtest EXCLUDE_FROM_ALL)
  add_dependencies(examples new_reno_test)
  add_dependencies(cubicheck_tests examples)
endif()
