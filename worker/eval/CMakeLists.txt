add_library(worker_eval STATIC decoders.c gold.c label_check.c links.c plot.c report.c scoreboard.c spans.c text_cursor.c)
target_link_libraries(worker_eval PUBLIC worker_config PRIVATE worker_display worker_formats PkgConfig::JANSSON)
