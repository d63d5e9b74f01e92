# Linux's BBR, and its CUBIC as it is today and as it was before each of its two fixes for idleness.
# The sources come from Debian's package, and stay in the build folder.
find_file(CUBICHECK_LINUX_SOURCE linux-source-6.1.tar.xz PATHS /usr/src NO_DEFAULT_PATH)
if(NOT CUBICHECK_LINUX_SOURCE)
  return()
endif()

set(sources "${PROJECT_BINARY_DIR}/linux")
file(MAKE_DIRECTORY "${sources}")
set(members include/linux/win_minmax.h lib/win_minmax.c net/ipv4/tcp_bbr.c net/ipv4/tcp_cong.c
            net/ipv4/tcp_cubic.c net/ipv4/tcp_rate.c)
list(TRANSFORM members REPLACE "^.*/" "${sources}/" OUTPUT_VARIABLE extracted)
list(TRANSFORM members PREPEND linux-source-6.1/)
add_custom_command(OUTPUT ${extracted}
  COMMAND tar -xJmf "${CUBICHECK_LINUX_SOURCE}" --transform "s,.*/,," --occurrence=1 ${members}
  WORKING_DIRECTORY "${sources}" DEPENDS "${CUBICHECK_LINUX_SOURCE}" VERBATIM)

add_custom_target(linux-cubic)
add_dependencies(stacks linux-cubic)
if(NOT CUBICHECK_LIBFUZZER)
  set(no_coverage --no-coverage)
endif()

function(cubicheck_linux_library name source)
  set(script "${PROJECT_SOURCE_DIR}/scripts/linux-controller")
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    set(ir --ir "${PROJECT_BINARY_DIR}/${name}.bc")
  endif()
  add_custom_command(OUTPUT "${PROJECT_BINARY_DIR}/${name}.so"
    COMMAND "${CMAKE_COMMAND}" -E env "CC=${CMAKE_CXX_COMPILER}" "${script}" "${sources}/${source}"
            -o "${PROJECT_BINARY_DIR}/${name}.so" ${ir} ${no_coverage}
    DEPENDS "${sources}/${source}" "${script}" socket.c kernel.h rate_socket.c rate_kernel.h
            ../../cubicheck_controller.h VERBATIM)
  target_sources(linux-cubic PRIVATE "${PROJECT_BINARY_DIR}/${name}.so")
endfunction()

# A past version: today's, with the branch under `condition` never taken.
function(cubicheck_linux_past name condition)
  add_custom_command(OUTPUT "${sources}/${name}.c"
    COMMAND grep -qF "if (${condition})" tcp_cubic.c
    COMMAND sed "s/if (${condition})/if (0)/" tcp_cubic.c > "${name}.c"
    WORKING_DIRECTORY "${sources}" DEPENDS "${sources}/tcp_cubic.c" VERBATIM)
  cubicheck_linux_library(linux-cubic-${name} ${name}.c)
endfunction()

cubicheck_linux_library(linux-bbr tcp_bbr.c)
cubicheck_linux_library(linux-cubic tcp_cubic.c)
# Before commit 30927520dbae, and from then until c2e7204d180f.
cubicheck_linux_past(no-shift "event == CA_EVENT_TX_START")
cubicheck_linux_past(no-clamp "after(ca->epoch_start, now)")
