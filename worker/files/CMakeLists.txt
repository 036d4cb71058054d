pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET GLOBAL zlib)

add_library(worker_files STATIC list.c reader.c source.c splitter.c)
target_link_libraries(worker_files PUBLIC worker_base PRIVATE PkgConfig::ZLIB)
