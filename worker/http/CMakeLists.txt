pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET GLOBAL libmicrohttpd)

add_library(worker_http STATIC server.c settings.c)
target_link_libraries(worker_http PUBLIC worker_metrics PRIVATE PkgConfig::MICROHTTPD)
