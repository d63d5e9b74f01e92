# Installs `headers` and all that they include, as found on `include_path`. It runs at install time,
# so it sees the includes as they are then.
cmake_policy(VERSION 3.25)

function(install_headers destination headers include_path)
  cmake_path(ABSOLUTE_PATH destination BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}")
  set(installed "")
  while(headers)
    list(POP_FRONT headers header)
    list(APPEND installed "${header}")
    unset(source)
    find_file(source "${header}" PATHS ${include_path} NO_DEFAULT_PATH NO_CACHE REQUIRED)
    cmake_path(GET header PARENT_PATH folder)
    file(INSTALL "${source}" DESTINATION "${destination}/${folder}")

    # Made relative, an include cannot reach a user's header of the same name.
    file(READ "${source}" text)
    string(REGEX REPLACE "[^/]+" ".." root "${folder}")
    string(REPLACE "#include \"" "#include \"${root}/" relative "${text}")
    file(WRITE "$ENV{DESTDIR}${destination}/${header}" "${relative}")

    string(REGEX MATCHALL "#include \"[^\"]+" included "${text}")
    list(TRANSFORM included REPLACE "#include \"" "")
    list(APPEND headers ${included})
    list(REMOVE_ITEM headers ${installed})
  endwhile()
  set(CMAKE_INSTALL_MANIFEST_FILES "${CMAKE_INSTALL_MANIFEST_FILES}" PARENT_SCOPE)
endfunction()
