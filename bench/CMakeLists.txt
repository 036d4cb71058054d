add_executable(bench_peak peak.c)
target_link_libraries(bench_peak PRIVATE ht_cpu)

headtail_add_folder(host)
headtail_add_folder(text)
headtail_add_folder(records)
