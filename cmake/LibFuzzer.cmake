# Sets CUBICHECK_LIBFUZZER to libFuzzer's runtime without a main, if the compiler has one.
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-runtime-dir
                  OUTPUT_VARIABLE runtime_dir OUTPUT_STRIP_TRAILING_WHITESPACE)
  find_library(CUBICHECK_LIBFUZZER
               NAMES clang_rt.fuzzer_no_main-${CMAKE_SYSTEM_PROCESSOR} clang_rt.fuzzer_no_main
               PATHS "${runtime_dir}" "${runtime_dir}/../linux" NO_DEFAULT_PATH)
endif()
if(NOT CUBICHECK_LIBFUZZER)
  message(STATUS "Building without libFuzzer, which needs clang and its runtime")
endif()
