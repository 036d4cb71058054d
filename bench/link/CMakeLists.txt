add_executable(link_cost link_cost.c)
target_link_libraries(link_cost PRIVATE headtail_library)
