add_library(worker_linking STATIC file_monitor.c linking.c)
target_link_libraries(worker_linking PUBLIC worker_records PRIVATE worker_display)
