# Takes the place of pkg-config for scripts/gpu-check, since a GPU machine may lack it. It knows only the libraries of
# the engine and the tests, and finds them in CMAKE_PREFIX_PATH or in the system.
set(PkgConfig_FOUND TRUE)

function(pkg_check_modules prefix)
  set(header_of_cmocka cmocka.h)
  set(header_of_crypto openssl/evp.h)
  set(header_of_jansson jansson.h)
  set(header_of_utf8proc utf8proc.h)
  list(REMOVE_ITEM ARGN REQUIRED IMPORTED_TARGET GLOBAL)
  list(TRANSFORM ARGN REPLACE "^lib" "")
  add_library(PkgConfig::${prefix} INTERFACE IMPORTED GLOBAL)
  foreach(name ${ARGN})
    find_path(${name}_INCLUDE_DIR "${header_of_${name}}")
    find_library(${name}_LIBRARY ${name})
    if(NOT ${name}_INCLUDE_DIR OR NOT ${name}_LIBRARY)
      message(FATAL_ERROR "lib${name} and its headers are missing. Run `scripts/gpu-check --pack` on a machine that "
                          "has them, and bring the folder that it makes.")
    endif()
    target_include_directories(PkgConfig::${prefix} INTERFACE "${${name}_INCLUDE_DIR}")
    target_link_libraries(PkgConfig::${prefix} INTERFACE "${${name}_LIBRARY}")
  endforeach()
endfunction()
