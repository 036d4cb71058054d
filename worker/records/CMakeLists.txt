add_library(worker_records STATIC
  condition.c convert.c fields.c passthrough.c path.c record_reader.c result_avro.c result_json.c result_writer.c
  selection.c settings.c)
target_link_libraries(worker_records PUBLIC worker_formats)
