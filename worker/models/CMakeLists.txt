pkg_check_modules(CURL REQUIRED IMPORTED_TARGET GLOBAL libcurl)
pkg_check_modules(CRYPTO REQUIRED IMPORTED_TARGET GLOBAL libcrypto)

add_library(worker_models STATIC base_encoder.c cache.c catalog.c digest.c download.c export.c hub.c shards.c)
target_link_libraries(worker_models PUBLIC worker_config
                      PRIVATE worker_display PkgConfig::CURL PkgConfig::CRYPTO PkgConfig::JANSSON)

# The program finds the shipped models from its own place, so that an installed tree and a checkout can both be moved.
file(RELATIVE_PATH installed "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_DATADIR}/headtail/models")
target_compile_definitions(worker_models PRIVATE MODELS_FROM_PROGRAM="${installed}")
file(RELATIVE_PATH checked_out "${PROJECT_BINARY_DIR}" "${PROJECT_SOURCE_DIR}/models")
if(NOT checked_out STREQUAL "models")
  file(CREATE_LINK "${checked_out}" "${PROJECT_BINARY_DIR}/models" SYMBOLIC)
endif()
