file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(cubicheck_check PRIVATE ${sources})

# The qlog fuzz target follows each log through to its diagnosis.
if(TARGET qlog_fuzzer)
  target_sources(qlog_fuzzer PRIVATE ${sources})
endif()
