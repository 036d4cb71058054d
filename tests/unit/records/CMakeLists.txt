add_library(records_testing STATIC harness.c)
target_link_libraries(records_testing PUBLIC worker_records PkgConfig::CMOCKA)

headtail_test(test_record_decoder SOURCES test_decoder.c LIBRARIES records_testing)
