add_library(worker_scoring STATIC decoders.c gold.c plot.c report.c scoreboard.c spans.c)
target_link_libraries(worker_scoring PUBLIC worker_config PRIVATE worker_views PkgConfig::JANSSON)
