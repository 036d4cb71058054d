add_library(worker_tagging STATIC codec_pool.c markup_hint.c tagger.c)
target_link_libraries(worker_tagging PUBLIC worker_models worker_records worker_registry worker_kafka)
