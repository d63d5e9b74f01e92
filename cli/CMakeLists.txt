file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(cubicheck ${sources})
target_link_libraries(cubicheck PRIVATE cubicheck::report $<TARGET_NAME_IF_EXISTS:cubicheck_adapters> CLI11::CLI11)
# Parsing arguments needs no speed, and optimizing CLI11 is slow.
set_source_files_properties(command.cpp PROPERTIES COMPILE_OPTIONS -O0
                            COMPILE_DEFINITIONS CUBICHECK_VERSION="${PROJECT_VERSION}")
