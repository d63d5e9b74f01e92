# One folder a topic. None is part of the default build.
file(GLOB topics CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(topic ${topics})
  cmake_path(GET topic PARENT_PATH folder)
  add_subdirectory("${folder}" EXCLUDE_FROM_ALL)
endforeach()
