file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(cubicheck ${sources})
target_link_libraries(cubicheck PRIVATE cubicheck::commands CLI11::CLI11)
# A user's instrumented library reports its coverage to the libFuzzer in this program.
target_link_options(cubicheck PRIVATE "LINKER:--export-dynamic-symbol=__sanitizer_cov_*"
                    "LINKER:--export-dynamic-symbol=__sancov_lowest_stack")
# Parsing arguments needs no speed, and optimizing CLI11 is slow.
set_source_files_properties(command.cpp PROPERTIES COMPILE_OPTIONS -O0
                            COMPILE_DEFINITIONS CUBICHECK_VERSION="${PROJECT_VERSION}")
if(TARGET cubicheck-ir)
  add_dependencies(cubicheck cubicheck-ir)
endif()
