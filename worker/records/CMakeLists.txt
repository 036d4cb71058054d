add_library(worker_records STATIC
  convert.c date.c fields.c options.c passthrough.c path.c path_monitor.c path_walk.c picker.c record_reader.c result_avro.c
  result_json.c result_writer.c selection.c)
target_link_libraries(worker_records PUBLIC worker_config worker_formats)
