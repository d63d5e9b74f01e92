add_executable(gate_bench gate_bench.cpp)
target_link_libraries(gate_bench PRIVATE cubicheck_zoo cubicheck::commands)
