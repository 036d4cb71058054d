pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET GLOBAL libmicrohttpd)

add_library(worker_monitor STATIC exposition.c metrics.c server.c settings.c)
target_link_libraries(worker_monitor PUBLIC worker_base PRIVATE worker_records worker_models PkgConfig::MICROHTTPD)
