# Sets CUBICHECK_LIBFUZZER to a target for libFuzzer's runtime without a main, if the compiler has one.
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-runtime-dir
                  OUTPUT_VARIABLE runtime_dir OUTPUT_STRIP_TRAILING_WHITESPACE)
  find_library(CUBICHECK_LIBFUZZER_ARCHIVE
               NAMES clang_rt.fuzzer_no_main-${CMAKE_SYSTEM_PROCESSOR} clang_rt.fuzzer_no_main
               PATHS "${runtime_dir}" "${runtime_dir}/../linux" NO_DEFAULT_PATH)
endif()
if(CUBICHECK_LIBFUZZER_ARCHIVE)
  add_library(cubicheck_libfuzzer INTERFACE)
  cubicheck_publish(libfuzzer)
  target_link_libraries(cubicheck_libfuzzer INTERFACE "$<BUILD_INTERFACE:${CUBICHECK_LIBFUZZER_ARCHIVE}>")
  set(CUBICHECK_LIBFUZZER cubicheck_libfuzzer)
else()
  message(STATUS "Building without libFuzzer, which needs clang and its runtime")
endif()
