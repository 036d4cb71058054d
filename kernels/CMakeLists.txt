# Each back end is a static library, ht_reference and ht_cpu, but for CUDA, which is a module.
headtail_add_folder(reference)
headtail_add_folder(cpu)
if(HEADTAIL_CUDA)
  headtail_add_folder(cuda)
endif()
