find_package(benchmark QUIET)
if(NOT benchmark_FOUND)
  return()
endif()

add_executable(simulate_bench simulate_bench.cpp heap_meter.cpp)
target_link_libraries(simulate_bench PRIVATE cubicheck::commands benchmark::benchmark_main)

# Debian's pkg-config and CMake files for ns-3 name libraries that its package does not bring.
set(ns3_libraries "")
foreach(module core network internet point-to-point applications traffic-control)
  find_library(NS3_${module} ns3-${module})
  list(APPEND ns3_libraries "${NS3_${module}}")
endforeach()
if(NOT ns3_libraries MATCHES "NOTFOUND")
  target_sources(simulate_bench PRIVATE ns3_download.cpp)
  target_compile_definitions(simulate_bench PRIVATE CUBICHECK_HAS_NS3)
  target_link_libraries(simulate_bench PRIVATE ${ns3_libraries})
endif()
