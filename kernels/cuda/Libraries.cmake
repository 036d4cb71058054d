# Finds cuBLASLt and cuDNN 9, as the target ht_cuda_libraries: under CMAKE_PREFIX_PATH, beside the toolkit, in the
# system, or in the wheels that PyTorch brings, which have no unversioned libraries.
execute_process(
  COMMAND python3 -c "import nvidia; print(*nvidia.__path__, sep=';')"
  OUTPUT_VARIABLE wheel_roots OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
set(wheels)
foreach(root ${wheel_roots})
  list(APPEND wheels "${root}/cudnn" "${root}/cublas" "${root}/cu${CUDAToolkit_VERSION_MAJOR}")
endforeach()
set(toolkit "${CUDAToolkit_LIBRARY_DIR}/.." "${CUDAToolkit_BIN_DIR}/.." "${CUDAToolkit_BIN_DIR}/../../..")

add_library(ht_cuda_libraries INTERFACE)

# The library beside the header comes first, so that both are of one version.
function(headtail_cuda_library name header file)
  find_path(${name}_INCLUDE_DIR ${header} HINTS ${toolkit} PATHS ${wheels} PATH_SUFFIXES include)
  find_library(${name}_LIBRARY ${file} HINTS "${${name}_INCLUDE_DIR}/.." PATH_SUFFIXES lib lib64)
  if(NOT ${name}_INCLUDE_DIR OR NOT ${name}_LIBRARY)
    message(FATAL_ERROR "The CUDA module needs ${header} and ${file}. Install them, or PyTorch, which brings them, "
                        "or name their folder in CMAKE_PREFIX_PATH.")
  endif()
  message(STATUS "Found ${name}: ${${name}_LIBRARY}")
  target_include_directories(ht_cuda_libraries SYSTEM INTERFACE "${${name}_INCLUDE_DIR}")
  target_link_libraries(ht_cuda_libraries INTERFACE "${${name}_LIBRARY}")
endfunction()

target_include_directories(ht_cuda_libraries SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})
headtail_cuda_library(cuBLASLt cublasLt.h libcublasLt.so.${CUDAToolkit_VERSION_MAJOR})
headtail_cuda_library(cuDNN cudnn.h libcudnn.so.9)
# libcudnn would load this one at the first call. Linked, a missing one is an error that names it.
headtail_cuda_library(cuDNN_RNN cudnn_adv.h libcudnn_adv.so.9)
# The CUDA runtime registers handlers for the process's exit, so a module must not be unloaded before it.
target_link_options(ht_cuda_libraries INTERFACE "LINKER:--no-as-needed,-z,nodelete")
