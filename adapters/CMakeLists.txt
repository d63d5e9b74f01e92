cubicheck_library(adapters PUBLIC cubicheck::formats PRIVATE ${CMAKE_DL_LIBS})
