# Each back end is a static library, ht_reference and ht_cpu, but for CUDA, which is a module.
add_subdirectory(reference)
add_subdirectory(cpu)
if(HEADTAIL_CUDA)
  add_subdirectory(cuda)
endif()
