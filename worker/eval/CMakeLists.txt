add_library(worker_eval STATIC decoders.c gold.c plot.c report.c scoreboard.c spans.c)
target_link_libraries(worker_eval PUBLIC worker_config PRIVATE worker_display PkgConfig::JANSSON)
