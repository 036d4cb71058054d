# Apache Avro C is here as an independent reader and writer.
find_library(AVRO_LIBRARY avro REQUIRED)

add_library(records_testing STATIC harness.c mutate.c)
target_link_libraries(records_testing PUBLIC worker_records ht_fuzz PkgConfig::CMOCKA)

headtail_test(test_record_reader SOURCES test_record_reader.c LIBRARIES records_testing)
foreach(part json avro framing)
  headtail_test(test_record_${part} SOURCES test_${part}.c LIBRARIES records_testing)
endforeach()
headtail_test(test_record_output SOURCES test_output.c LIBRARIES records_testing ${AVRO_LIBRARY})
headtail_test(fuzz_json SOURCES fuzz_json.c LIBRARIES records_testing)
headtail_test(fuzz_avro SOURCES fuzz_avro.c LIBRARIES records_testing)
headtail_test(test_registry SOURCES test_registry.c LIBRARIES worker_registry THREADED)
