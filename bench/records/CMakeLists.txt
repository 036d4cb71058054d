if(TARGET worker_records)
  add_executable(bench_records records.c)
  target_link_libraries(bench_records PRIVATE worker_records)
endif()
