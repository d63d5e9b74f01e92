# cubicheck::model, cubicheck::controller and the program, cubicheck::cubicheck, need nothing else.
# The other libraries are defined if the packages that they link to are found. Asking for one as a
# component says what is missing otherwise.
include("${CMAKE_CURRENT_LIST_DIR}/model.cmake")

set(cubicheck_missing "an installation built without CUBICHECK_MODEL_ONLY, and the CXX language")
if(EXISTS "${CMAKE_CURRENT_LIST_DIR}/libraries.cmake" AND CMAKE_CXX_COMPILER_LOADED)
  include("${CMAKE_CURRENT_LIST_DIR}/Dependencies.cmake")
  if(NOT cubicheck_missing)
    include("${CMAKE_CURRENT_LIST_DIR}/libraries.cmake")
  endif()
endif()
list(JOIN cubicheck_missing " " cubicheck_missing)

foreach(component ${cubicheck_FIND_COMPONENTS})
  if(TARGET cubicheck::${component})
    set(cubicheck_${component}_FOUND TRUE)
  elseif(cubicheck_FIND_REQUIRED_${component})
    set(cubicheck_FOUND FALSE)
    set(cubicheck_NOT_FOUND_MESSAGE "There is no cubicheck::${component}.")
    if(cubicheck_missing)
      string(APPEND cubicheck_NOT_FOUND_MESSAGE " The libraries need: ${cubicheck_missing}")
    endif()
  endif()
endforeach()
