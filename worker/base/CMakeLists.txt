add_library(worker_base STATIC array.c buffer.c engine_names.c failure.c log.c output.c path.c sanitize.c suggest.c waker.c)
target_link_libraries(worker_base PUBLIC ht_engine PkgConfig::UTF8PROC Threads::Threads m)
