add_library(worker_metrics STATIC exposition.c metrics.c watchdog.c)
target_link_libraries(worker_metrics PUBLIC worker_formats)
