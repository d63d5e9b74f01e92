# A project of your own that checks its controller in a GoogleTest.
cmake_minimum_required(VERSION 3.25)
project(new_reno LANGUAGES CXX)

if(NOT TARGET cubicheck::report)
  add_subdirectory(../.. cubicheck EXCLUDE_FROM_ALL)  # your copy of cubicheck
endif()
find_package(GTest REQUIRED)

add_executable(new_reno_test new_reno_test.cpp)
target_link_libraries(new_reno_test PRIVATE cubicheck::report GTest::gtest_main)
