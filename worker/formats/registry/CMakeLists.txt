pkg_check_modules(CURL REQUIRED IMPORTED_TARGET GLOBAL libcurl)

add_library(worker_registry STATIC
  apicurio.c blocking.c cache.c confluent.c registry.c request.c schema_fetch.c settings.c subject.c)
target_link_libraries(worker_registry PUBLIC worker_config worker_formats PkgConfig::CURL)
