pkg_check_modules(RDKAFKA REQUIRED IMPORTED_TARGET GLOBAL rdkafka)
pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET GLOBAL libmicrohttpd)

# What every command needs, those of the stream too.
add_library(worker_arguments STATIC arguments.c)
target_link_libraries(worker_arguments PUBLIC worker_config)

add_library(worker_commands STATIC bench.c eval.c help.c models.c pipeline.c tag.c version.c)
target_link_libraries(
  worker_commands
  PUBLIC worker_arguments
  PRIVATE worker_files worker_models worker_records worker_scoring worker_views PkgConfig::CRYPTO PkgConfig::CURL PkgConfig::JANSSON
          PkgConfig::LIBCONFIG PkgConfig::MICROHTTPD PkgConfig::RDKAFKA PkgConfig::ZLIB)
