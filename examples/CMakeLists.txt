# The example controllers, built on request: `--target examples`. They are built by the commands
# that docs/your-controller.md shows.
set(controllers "${CMAKE_CURRENT_SOURCE_DIR}/controllers")
if(CUBICHECK_LIBFUZZER)
  set(coverage -fsanitize=fuzzer-no-link)
endif()
add_custom_command(OUTPUT cubic.so
  COMMAND "${CMAKE_CXX_COMPILER}" -x c -std=c99 -Wall -Wextra -Wpedantic -Werror -O2 -shared -fPIC ${coverage}
          -I "${PROJECT_SOURCE_DIR}/adapters" "${controllers}/cubic.c" -o cubic.so -lm
  DEPENDS controllers/cubic.c ../adapters/cubicheck_controller.h VERBATIM)
set(built cubic.so)

find_program(CUBICHECK_RUSTC rustc)
if(CUBICHECK_RUSTC)
  add_custom_command(OUTPUT libnew_reno.so
    COMMAND "${CUBICHECK_RUSTC}" --edition 2021 -O --crate-type cdylib "${controllers}/new_reno.rs"
    DEPENDS controllers/new_reno.rs controllers/cubicheck_controller.rs VERBATIM)
  list(APPEND built libnew_reno.so)
endif()
add_custom_target(examples DEPENDS ${built})

if(CUBICHECK_TESTS)
  add_subdirectory(gtest EXCLUDE_FROM_ALL)
  add_dependencies(examples new_reno_test)
  add_dependencies(cubicheck_tests examples)
endif()
