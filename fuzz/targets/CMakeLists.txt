# Each *_fuzzer.cpp is a stand-alone libFuzzer target, built on request: `--target fuzzers`.
# Under OSS-Fuzz and ClusterFuzzLite, CXXFLAGS bring the instrumentation and LIB_FUZZING_ENGINE the
# engine. Otherwise they run under ASan and UBSan.
set(CUBICHECK_FUZZING_ENGINE "$ENV{LIB_FUZZING_ENGINE}" CACHE STRING "Link flags of the fuzzing engine")
if(CUBICHECK_FUZZING_ENGINE)
  separate_arguments(link_flags UNIX_COMMAND "${CUBICHECK_FUZZING_ENGINE}")
elseif(CUBICHECK_LIBFUZZER)
  set(compile_flags -O1 -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined
                    -fno-sanitize-recover=undefined)
  set(link_flags -fsanitize=fuzzer,address,undefined)
else()
  return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/network/*.cpp"
     "${PROJECT_SOURCE_DIR}/properties/*.cpp" "${PROJECT_SOURCE_DIR}/formats/*.cpp")
add_library(cubicheck_instrumented STATIC EXCLUDE_FROM_ALL
            ${sources} ../examiner.cpp ../libfuzzer/window_coverage.cpp)
target_compile_options(cubicheck_instrumented PUBLIC ${compile_flags})
target_link_libraries(cubicheck_instrumented PUBLIC cubicheck::model fmt::fmt Threads::Threads
                      nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus simdjson::simdjson ZLIB::ZLIB)

add_custom_target(fuzzers)
file(GLOB targets CONFIGURE_DEPENDS *_fuzzer.cpp)
foreach(source ${targets})
  cmake_path(GET source STEM name)
  add_executable(${name} EXCLUDE_FROM_ALL "${source}")
  target_link_libraries(${name} PRIVATE cubicheck_instrumented ${link_flags})
  add_dependencies(fuzzers ${name})
endforeach()
