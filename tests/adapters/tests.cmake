# Libraries for --controller-lib to be tried on.
function(cubicheck_test_controller name source)
  add_library(${name} MODULE "${CMAKE_CURRENT_LIST_DIR}/${source}")
  set_target_properties(${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_compile_options(${name} PRIVATE -O0 ${ARGN})
  add_dependencies(cubicheck_tests ${name})
endfunction()

cubicheck_test_controller(faulty faulty_controller.cpp)
cubicheck_test_controller(branchy branchy_controller.cpp)
if(CUBICHECK_LIBFUZZER)
  cubicheck_test_controller(branchy-covered branchy_controller.cpp -fsanitize=fuzzer-no-link)
endif()
