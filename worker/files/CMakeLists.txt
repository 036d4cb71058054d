pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
find_library(SNAPPY_LIBRARY snappy REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)

add_library(worker_files STATIC
  avro_blocks.c avro_file.c csv_file.c csv_row.c detect.c list.c listing.c reader.c splitter.c text_files.c
  xml_elements.c xml_file.c xml_scan.c)
target_link_libraries(worker_files PUBLIC worker_formats
                      PRIVATE PkgConfig::ZLIB PkgConfig::ZSTD "${SNAPPY_LIBRARY}" "${CSV_LIBRARY}")
