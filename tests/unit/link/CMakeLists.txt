foreach(subject names variants concepts dictionaries watch_list)
  headtail_test(test_link_${subject} SOURCES test_${subject}.c harness.c ../engine/lookup_model.c ../engine/scratch.c
    LIBRARIES ht_engine)
endforeach()
headtail_test(fuzz_link SOURCES fuzz_link.c harness.c ../engine/lookup_model.c ../engine/scratch.c LIBRARIES ht_engine)

if(HEADTAIL_WORKER)
  headtail_test(test_link_reload THREADED SOURCES test_reload.c ../engine/scratch.c LIBRARIES worker_linking ht_engine)
endif()
