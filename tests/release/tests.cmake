# In every build, so that a change to the released C++ interface fails at once.
add_executable(released_interface "${CMAKE_CURRENT_LIST_DIR}/user/interface.cpp")
target_link_libraries(released_interface PRIVATE cubicheck::report GTest::gmock_main)
target_compile_options(released_interface PRIVATE -O0)
gtest_discover_tests(released_interface DISCOVERY_MODE PRE_TEST)
