add_library(worker_cli STATIC
  arguments.c bench.c check.c consume.c demo.c dictionary.c eval.c file_input.c file_tagging.c help.c models.c preview.c
  produce.c run.c samples.c tag.c topic_json.c version.c)
target_link_libraries(worker_cli
  PUBLIC worker_config
  PRIVATE worker_display worker_eval worker_files worker_kafka PkgConfig::CRYPTO PkgConfig::CURL PkgConfig::JANSSON
          PkgConfig::LIBCONFIG PkgConfig::MICROHTTPD PkgConfig::ZLIB)
