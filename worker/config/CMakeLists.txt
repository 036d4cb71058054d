pkg_check_modules(LIBCONFIG REQUIRED IMPORTED_TARGET GLOBAL libconfig)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)

add_library(worker_config STATIC config.c expand.c file.c logging.c lookalikes.c value.c)
target_link_libraries(worker_config PUBLIC worker_base PRIVATE PkgConfig::LIBCONFIG PkgConfig::JANSSON)
