add_executable(engine_trace trace.c)
target_link_libraries(engine_trace PRIVATE headtail_library)
set_target_properties(engine_trace PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
