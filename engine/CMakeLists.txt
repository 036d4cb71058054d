pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)

add_library(ht_engine_base STATIC base/array.c base/error.c)
target_include_directories(ht_engine_base PUBLIC include)
target_link_libraries(ht_engine_base PUBLIC PkgConfig::UTF8PROC)

headtail_add_folder(text)

# The worker links this name.
add_library(ht_engine INTERFACE)
target_link_libraries(ht_engine INTERFACE ht_engine_base)
