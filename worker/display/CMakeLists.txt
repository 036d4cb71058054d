# The style sheet is compiled in, as the bytes of an array.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page.css)
file(READ page.css style HEX)
string(REGEX REPLACE "(..)" "0x\\1," style "${style}")
file(CONFIGURE OUTPUT page.css.inc CONTENT "${style}\n")

add_library(worker_display STATIC html.c progress.c prose.c terminal.c)
target_include_directories(worker_display PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(worker_display PUBLIC worker_base)
