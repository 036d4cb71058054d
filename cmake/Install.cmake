# What `cmake --install` and `cpack` give, besides the program and the CUDA module, which install themselves.
include(CMakePackageConfigHelpers)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/headtail")
install(TARGETS headtail_library EXPORT headtail)
install(EXPORT headtail NAMESPACE headtail:: FILE headtail-config.cmake DESTINATION "${package_folder}")
write_basic_package_version_file(headtail-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/headtail-config-version.cmake" DESTINATION "${package_folder}")

# Relative to itself, so that it is right under any prefix.
file(RELATIVE_PATH pc_to_include "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/headtail.pc.in headtail.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/headtail.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

install(DIRECTORY models schemas conf examples DESTINATION "${CMAKE_INSTALL_DATADIR}/headtail"
        PATTERN __pycache__ EXCLUDE PATTERN generate.py EXCLUDE)
install(FILES README.md LICENSE NOTICE DESTINATION "${CMAKE_INSTALL_DOCDIR}")
install(DIRECTORY docs DESTINATION "${CMAKE_INSTALL_DOCDIR}")

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The headtail maintainers")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "A Kafka worker and a C library that find nested named entities with BERT.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DEPENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
include(CPack)
