headtail_test(test_ledger SOURCES test_ledger.c LIBRARIES worker_ledger)
headtail_test(test_guard SOURCES test_guard.c LIBRARIES worker_ledger)
headtail_test(test_envelope SOURCES test_envelope.c LIBRARIES worker_stream)
headtail_test(test_crew SOURCES test_crew.c LIBRARIES worker_stream THREADED)
