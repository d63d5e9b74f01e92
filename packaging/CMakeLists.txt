# `cmake --install`, the package for `find_package`, and the .deb.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/cubicheck")
set(header_dir "${CMAKE_INSTALL_INCLUDEDIR}/cubicheck")

# What needs no other package is exported apart from the rest.
install(TARGETS cubicheck_model EXPORT model INCLUDES DESTINATION "${header_dir}")
install(TARGETS cubicheck_controller EXPORT model INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY ../model ../compat/include/ DESTINATION "${header_dir}" FILES_MATCHING PATTERN "*.hpp")
install(FILES ../adapters/cubicheck_controller.h TYPE INCLUDE)
install(FILES ../LICENSE TYPE DOC RENAME copyright)

write_basic_package_version_file(cubicheckConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cubicheckConfig.cmake "${CMAKE_CURRENT_BINARY_DIR}/cubicheckConfigVersion.cmake"
        DESTINATION "${package_dir}")

if(NOT CUBICHECK_MODEL_ONLY)
  include(Program.cmake)
  include(Libraries.cmake)
  include(Debian.cmake)
endif()
install(EXPORT model NAMESPACE cubicheck:: DESTINATION "${package_dir}")
