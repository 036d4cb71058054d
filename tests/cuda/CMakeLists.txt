# The test programs take a module's path. scripts/gpu-check gives them the real one, scripts/cuda-check the others.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/cuda")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/cuda")

add_custom_target(cuda_tests)
function(cuda_program name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${ARGN} Threads::Threads ${CMAKE_DL_LIBS} m)
  target_compile_definitions(${name} PRIVATE HEADTAIL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  add_dependencies(cuda_tests ${name})
endfunction()

cuda_program(test_cuda_operations test_operations.c ht_conformance)
cuda_program(test_cuda_batches test_batches.c ht_conformance)
cuda_program(test_cuda_model test_model.c ht_engine PkgConfig::CMOCKA)
cuda_program(cuda_speed speed.c ht_engine)

# ---- The emulation: the module's own objects and .cu files, with stand-ins for the calls that need a GPU ----

if(NOT HEADTAIL_CUDA)
  return()
endif()
enable_language(CXX)
set(CMAKE_CXX_FLAGS_RELEASE -O1) # Compiling takes longer than running.
set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_C_COMPILER_LAUNCHER})
set(module "${PROJECT_SOURCE_DIR}/kernels/cuda")
add_custom_target(cuda_emulation)

function(emulated_objects name)
  add_library(${name} OBJECT ${ARGN})
  target_link_libraries(${name} PRIVATE ht_cuda_settings)
  target_compile_options(${name} PRIVATE -fno-strict-aliasing -fopenmp-simd -Wno-unknown-pragmas)
  if(ARGN MATCHES "\\.cu$")
    set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX)
    target_compile_options(${name} PRIVATE -include "${CMAKE_CURRENT_SOURCE_DIR}/emulation/device.h")
  endif()
endfunction()

function(emulated_module name)
  add_library(${name} MODULE ${ARGN} $<TARGET_OBJECTS:emulated_runtime> $<TARGET_OBJECTS:emulated_kernels>)
  target_link_libraries(${name} PRIVATE ht_cuda_libraries)
  target_link_options(${name} PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/emulation/exports.map")
  set_target_properties(${name} PROPERTIES PREFIX "")
  add_dependencies(cuda_emulation ${name})
endfunction()

emulated_objects(emulated_runtime
  emulation/cublaslt.cpp emulation/cudnn.cpp emulation/device.cpp emulation/memory.cpp emulation/runtime.cpp
  emulation/threads.cpp)
emulated_objects(emulated_kernels ${module}/decoders.cu ${module}/norms.cu ${module}/rows.cu)
emulated_objects(emulated_attention ${module}/attention.cu)
set(objects "$<TARGET_OBJECTS:ht_cuda_host>;$<TARGET_OBJECTS:emulated_attention>")
emulated_module(emulated "${objects}")

# A module in which one line of one file is wrong, to show that the tests would notice.
function(plant name file right wrong)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${module}/${file}")
  file(READ "${module}/${file}" text)
  string(REPLACE "${right}" "${wrong}" spoilt "${text}")
  if(spoilt STREQUAL text)
    message(FATAL_ERROR "kernels/cuda/${file} no longer has the line that tests/cuda spoils: ${right}")
  endif()
  file(GENERATE OUTPUT "planted/${file}" CONTENT "${spoilt}")
  emulated_objects(${name}_object "${CMAKE_CURRENT_BINARY_DIR}/planted/${file}")
  emulated_module(${name} $<TARGET_OBJECTS:${name}_object> "$<FILTER:${objects},EXCLUDE,/${file}\\.o$>")
  add_dependencies(${name} emulated)
endfunction()

plant(missing_barrier attention.cu "__syncthreads(); /* The keys are there. */" "")
plant(swapped_dimension products.cpp "inputs, outputs, inputs);" "inputs, outputs, outputs);")
plant(early_read slot.cpp "check(cudaEventSynchronize(done_), \"running a batch\");" "")
