pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)
pkg_check_modules(AVRO REQUIRED IMPORTED_TARGET GLOBAL avro-c)
pkg_check_modules(EXPAT REQUIRED IMPORTED_TARGET GLOBAL expat>=2.4)

foreach(name sentence entities linked-entities)
  set(schema "${PROJECT_SOURCE_DIR}/schemas/${name}.avsc")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${schema}")
  file(READ "${schema}" hexadecimal HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" ${name}_bytes "${hexadecimal}")
endforeach()
configure_file(avro/builtin.c.in builtin.c @ONLY)

add_library(worker_formats STATIC
  "${CMAKE_CURRENT_BINARY_DIR}/builtin.c"
  avro/file_writer.c avro/reader.c avro/schema.c avro/writer.c json/reader.c xml/prolog.c xml/reader.c
  framing/foreign.c framing/message_reader.c rejection.c render.c schema_id.c value_tree.c)
target_link_libraries(worker_formats PUBLIC worker_base PkgConfig::AVRO PkgConfig::EXPAT PkgConfig::JANSSON)
