pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)

foreach(name sentence entities)
  set(schema "${PROJECT_SOURCE_DIR}/schemas/${name}.avsc")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${schema}")
  file(READ "${schema}" hexadecimal HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" ${name}_bytes "${hexadecimal}")
endforeach()
configure_file(builtin.c.in builtin.c @ONLY)

add_library(worker_records STATIC
  "${CMAKE_CURRENT_BINARY_DIR}/builtin.c"
  avro_reader.c avro_schema.c condition.c convert.c decoder.c document.c encoder.c fields.c foreign.c json_reader.c
  message.c path.c rejection.c render.c result_avro.c result_json.c selection.c settings.c ticket.c)
target_link_libraries(worker_records PUBLIC worker_base ht_text worker_config worker_files PkgConfig::JANSSON)
