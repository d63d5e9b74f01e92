add_executable(search_bench search_bench.cpp)
target_link_libraries(search_bench PRIVATE cubicheck::commands)
target_link_options(search_bench PRIVATE "$<TARGET_PROPERTY:cubicheck,LINK_OPTIONS>")
