pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET GLOBAL zlib)

add_library(worker_base STATIC
  array.c buffer.c engine_names.c failure.c free_memory.c json.c log.c output.c path.c sanitize.c source.c
  suggest.c unicode.c waker.c)
target_link_libraries(worker_base PUBLIC ht_engine PkgConfig::JANSSON PkgConfig::UTF8PROC Threads::Threads m PRIVATE PkgConfig::ZLIB)
