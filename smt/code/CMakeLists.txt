# The proofs of users' code. They and the machine are a unit each, which build beside the rest.
file(GLOB code CONFIGURE_DEPENDS *.cpp)
file(GLOB machine CONFIGURE_DEPENDS machine/*.cpp)
get_target_property(proofs cubicheck_smt SOURCES)
target_sources(cubicheck_smt PRIVATE ${code} ${machine})
set_target_properties(cubicheck_smt PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(group proofs code machine)
  set_source_files_properties(${${group}} TARGET_DIRECTORY cubicheck_smt PROPERTIES UNITY_GROUP ${group})
endforeach()

add_subdirectory(reader)
