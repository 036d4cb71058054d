pkg_check_modules(CURL REQUIRED IMPORTED_TARGET GLOBAL libcurl)

add_library(worker_registry STATIC blocking.c cache.c fetch.c registry.c request.c settings.c subject.c)
target_link_libraries(worker_registry PUBLIC worker_records PkgConfig::CURL)
