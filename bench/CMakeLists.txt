add_executable(bench_peak peak.c)
target_link_libraries(bench_peak PRIVATE ht_cpu)

add_subdirectory(host)
add_subdirectory(link)
add_subdirectory(records)
