# Finds all that the build needs. Without it, a project that includes this one still gets the model.
include("${CMAKE_CURRENT_LIST_DIR}/Dependencies.cmake")
cubicheck_find(CLI11 libcli11-dev)
find_path(DYGRAPHS_DIR dygraph.min.js PATHS /usr/share/javascript/dygraphs
          DOC "The folder that holds dygraph.min.js")
if(NOT DYGRAPHS_DIR)
  list(APPEND cubicheck_missing libjs-dygraphs)
endif()

# Only an installation has a man page.
find_program(CUBICHECK_HELP2MAN help2man)
if(PROJECT_IS_TOP_LEVEL AND NOT CUBICHECK_HELP2MAN)
  list(APPEND cubicheck_missing help2man)
endif()

list(JOIN cubicheck_missing " " missing)
if(missing AND PROJECT_IS_TOP_LEVEL)
  message(FATAL_ERROR "Some packages are missing. On Debian: apt-get install ${missing}\n"
                      "For the model alone, configure with -DCUBICHECK_MODEL_ONLY=ON.")
elseif(missing)
  message(STATUS "cubicheck: only the model and the C header, for want of: ${missing}")
  set(CUBICHECK_MODEL_ONLY ON)
endif()
