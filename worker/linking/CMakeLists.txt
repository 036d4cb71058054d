add_library(worker_linking STATIC file_monitor.c linking.c type_check.c)
target_link_libraries(worker_linking PUBLIC worker_records worker_metrics PRIVATE worker_display)
