add_library(ht_conformance STATIC conformance.c problems.c rig.c)
target_link_libraries(ht_conformance PUBLIC ht_reference PkgConfig::CMOCKA)

headtail_test(test_reference SOURCES test_reference.c LIBRARIES ht_conformance)
headtail_test(test_cpu SOURCES test_cpu.c LIBRARIES ht_conformance ht_cpu THREADED)
headtail_test(test_cpu_threads SOURCES test_cpu_threads.c LIBRARIES ht_reference ht_cpu THREADED)
