add_library(idle_device MODULE idle_device.c)
set_target_properties(idle_device PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench")

add_executable(bench_cache cache.c)
target_link_libraries(bench_cache PRIVATE headtail_library m)
target_compile_definitions(bench_cache PRIVATE IDLE_DEVICE="$<TARGET_FILE:idle_device>")
set_target_properties(bench_cache PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench")
add_dependencies(bench_cache idle_device)
