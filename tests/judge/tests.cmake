add_library(model-library MODULE EXCLUDE_FROM_ALL "${CMAKE_CURRENT_LIST_DIR}/model_library.cpp")
set_target_properties(model-library PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
target_link_libraries(model-library PRIVATE cubicheck::model)
add_dependencies(cubicheck_tests model-library)
