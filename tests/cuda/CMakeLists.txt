# The test programs take a module's path. scripts/gpu-check gives them the real one, scripts/cuda-check the others.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/cuda")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/cuda")

add_custom_target(cuda_tests)
function(cuda_program name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${ARGN} Threads::Threads ${CMAKE_DL_LIBS} m)
  add_dependencies(cuda_tests ${name})
endfunction()

add_library(cuda_tagging STATIC tagging.c)
target_link_libraries(cuda_tagging PUBLIC ht_engine)
add_library(cuda_compare STATIC compare.c)
target_link_libraries(cuda_compare PUBLIC cuda_tagging PkgConfig::CMOCKA)

cuda_program(test_cuda_operations test_operations.c ht_conformance)
cuda_program(test_cuda_batches test_batches.c ht_conformance)
cuda_program(test_cuda_model test_model.c cuda_compare)
cuda_program(test_cuda_load test_load.c cuda_compare)
cuda_program(cuda_speed speed.c cuda_tagging)
if(HEADTAIL_WORKER)
  cuda_program(embedded_broker embedded_broker.c PkgConfig::RDKAFKA)
endif()

if(HEADTAIL_CUDA)
  add_subdirectory(emulation)
endif()
