add_library(worker_tagging STATIC codec.c codec_pool.c language_hint.c markup_hint.c model_settings.c tagger.c task.c)
target_link_libraries(worker_tagging PUBLIC worker_linking worker_metrics worker_models worker_records worker_registry)
