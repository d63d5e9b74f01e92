# A project that uses the model alone, fetched from GIT_URL if that is set, or else installed.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(GIT_URL)
  include(FetchContent)
  FetchContent_Declare(cubicheck GIT_REPOSITORY "${GIT_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(cubicheck)
else()
  find_package(cubicheck 0.1 REQUIRED COMPONENTS ${COMPONENTS})
endif()

add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE cubicheck::model cubicheck::controller)
