cubicheck_library(fuzz PUBLIC cubicheck::formats cubicheck::properties rapidcheck)

if(CUBICHECK_LIBFUZZER)
  target_link_libraries(cubicheck_fuzz PUBLIC "${CUBICHECK_LIBFUZZER}")
  set_source_files_properties(libfuzzer/driver.cpp PROPERTIES COMPILE_DEFINITIONS CUBICHECK_HAS_LIBFUZZER)
  # No comparison tracing: it sees addresses, and the same seed must give the same run.
  set_source_files_properties(libfuzzer/covered_model.cpp PROPERTIES
                              COMPILE_OPTIONS -fsanitize-coverage=inline-8bit-counters,pc-table)
endif()
