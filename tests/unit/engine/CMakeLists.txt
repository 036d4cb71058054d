foreach(subject windows batcher joined_spans nesting lanes cores)
  headtail_test(test_engine_${subject} SOURCES test_${subject}.c scratch.c LIBRARIES ht_engine)
endforeach()

add_library(faulty_module MODULE faulty_module.c)
target_link_libraries(faulty_module PRIVATE ht_reference)
set_target_properties(faulty_module PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")

# These two see only the public header, through the shared library.
foreach(subject api devices)
  headtail_test(test_engine_${subject} THREADED
    SOURCES test_${subject}.c lookup_model.c scratch.c LIBRARIES headtail_library Threads::Threads)
  target_compile_definitions(test_engine_${subject} PRIVATE FAULTY_MODULE="$<TARGET_FILE:faulty_module>")
  add_dependencies(test_engine_${subject} faulty_module)
endforeach()
