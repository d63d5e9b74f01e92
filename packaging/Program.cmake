install(TARGETS cubicheck EXPORT model)
if(TARGET cubicheck-ir)
  install(TARGETS cubicheck-ir COMPONENT ir)
endif()

# Both come from the commands' own definitions.
set(man_page "${CMAKE_CURRENT_BINARY_DIR}/cubicheck.1")
set(completion "${CMAKE_CURRENT_BINARY_DIR}/cubicheck.bash")
add_custom_command(OUTPUT "${man_page}" "${completion}" DEPENDS cubicheck VERBATIM
                   COMMAND "${CUBICHECK_HELP2MAN}" --no-info --locale C.UTF-8 --help-option "describe help"
                           --name "model checker and fuzzer for congestion controllers"
                           --output "${man_page}" $<TARGET_FILE:cubicheck>
                   COMMAND cubicheck describe completion > "${completion}")
add_custom_target(cubicheck_manuals ALL DEPENDS "${man_page}" "${completion}")
install(FILES "${man_page}" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES "${completion}" DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions"
        RENAME cubicheck)

install(FILES ../README.md TYPE DOC OPTIONAL)
install(DIRECTORY ../docs TYPE DOC OPTIONAL)
install(DIRECTORY ../corpus ../examples DESTINATION "${CMAKE_INSTALL_DATADIR}/cubicheck"
        USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE PATTERN .mypy_cache EXCLUDE)
