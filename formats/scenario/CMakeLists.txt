file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(cubicheck_formats PRIVATE ${sources})

# The corpus's scenarios are built in, so that the installed program needs no checkout.
file(GLOB scenarios CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/corpus/scenarios/*.toml")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scenarios})
set(entries "")
foreach(file ${scenarios})
  file(READ "${file}" text)
  cmake_path(GET file STEM name)
  string(APPEND entries "{\"${name}\", R\"scenario(${text})scenario\"},\n")
endforeach()
file(CONFIGURE OUTPUT built_in_scenarios.inc CONTENT "@entries@" @ONLY)
target_include_directories(cubicheck_formats PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
