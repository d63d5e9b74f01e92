add_library(cubicheck_zoo STATIC EXCLUDE_FROM_ALL rfc_controller.cpp specimen.cpp)
target_link_libraries(cubicheck_zoo PUBLIC cubicheck::base cubicheck::model)

add_executable(zoo-controller EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(zoo-controller PRIVATE cubicheck_zoo cubicheck::formats)
