foreach(subject windows batcher joined_spans nesting lanes cores cache)
  headtail_test(test_engine_${subject} SOURCES test_${subject}.c scratch.c LIBRARIES ht_engine)
endforeach()

headtail_test(test_engine_result SOURCES test_result.c lookup_model.c scratch.c LIBRARIES ht_engine)

add_library(faulty_module MODULE faulty_module.c)
target_link_libraries(faulty_module PRIVATE ht_reference)
set_target_properties(faulty_module PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")

# These see only the public header, through the shared library.
foreach(subject api devices repeats)
  headtail_test(test_engine_${subject} THREADED
    SOURCES test_${subject}.c lookup_model.c scratch.c LIBRARIES headtail_library Threads::Threads)
  target_compile_definitions(test_engine_${subject} PRIVATE FAULTY_MODULE="$<TARGET_FILE:faulty_module>")
  add_dependencies(test_engine_${subject} faulty_module)
endforeach()

# A program as release 0.1.0 built it: on that header, and linked to a library without symbol versions. It runs
# against today's library.
add_library(unversioned_library SHARED $<TARGET_OBJECTS:ht_text>)
target_link_libraries(unversioned_library PRIVATE ht_engine_objects)
set_target_properties(unversioned_library PROPERTIES
  OUTPUT_NAME headtail SOVERSION 0 LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/unversioned")
add_library(todays_layouts OBJECT layouts.c)
target_include_directories(todays_layouts PRIVATE "${PROJECT_SOURCE_DIR}/engine/include")
target_compile_definitions(todays_layouts PRIVATE LAYOUTS=TODAYS_LAYOUTS)
headtail_test(test_engine_released SOURCES test_released.c layouts.c lookup_model.c scratch.c
  LIBRARIES todays_layouts unversioned_library ${CMAKE_DL_LIBS})
target_include_directories(test_engine_released PRIVATE "${PROJECT_SOURCE_DIR}/tests/fixtures/0.1.0")
target_compile_definitions(test_engine_released PRIVATE LAYOUTS=RELEASED_LAYOUTS)
target_link_options(test_engine_released PRIVATE "LINKER:-rpath,$<TARGET_FILE_DIR:headtail_library>")
set_target_properties(test_engine_released PROPERTIES SKIP_BUILD_RPATH ON)
add_dependencies(test_engine_released headtail_library)
