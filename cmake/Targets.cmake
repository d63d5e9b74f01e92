# What every target of this project shares.

# A fuzzing service chooses the optimization itself, in CXXFLAGS.
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT DEFINED ENV{LIB_FUZZING_ENGINE})
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wno-missing-field-initializers)

# Makes the target cubicheck_<name> known as cubicheck::<name>, here and once installed.
function(cubicheck_publish name)
  add_library(cubicheck::${name} ALIAS cubicheck_${name})
  set_target_properties(cubicheck_${name} PROPERTIES EXPORT_NAME ${name})
  set_property(GLOBAL APPEND PROPERTY CUBICHECK_PUBLISHED cubicheck_${name})
endfunction()

# The library `cubicheck::<name>`, from every source in and under the current folder. A subfolder
# with a CMakeLists.txt of its own is left to that file.
function(cubicheck_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  file(GLOB nested CONFIGURE_DEPENDS */CMakeLists.txt)
  list(TRANSFORM nested REPLACE "/CMakeLists.txt$" "")
  foreach(folder ${nested})
    file(GLOB_RECURSE theirs "${folder}/*.cpp")
    list(REMOVE_ITEM sources ${theirs})
  endforeach()
  add_library(cubicheck_${name} STATIC ${sources})
  cubicheck_publish(${name})
  target_link_libraries(cubicheck_${name} ${ARGN})
  foreach(folder ${nested})
    add_subdirectory("${folder}")
  endforeach()
endfunction()
