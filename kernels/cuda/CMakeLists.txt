# libheadtail-cuda.so. The kernels need nvcc; the host code is plain C++, and the tests link its very objects.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(use_default_architectures TRUE)
endif()
enable_language(CXX)
enable_language(CUDA)
if(use_default_architectures)
  set(architectures 75-real 80-real 86-real 89-real 90)
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.8)
    list(APPEND architectures 100-real 120-real) # Blackwell
  endif()
  set(CMAKE_CUDA_ARCHITECTURES ${architectures} CACHE STRING "Machine code for these, and PTX" FORCE)
endif()
find_package(CUDAToolkit 12 REQUIRED)
include(Libraries.cmake)
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_C_COMPILER_LAUNCHER})

add_library(ht_cuda_settings INTERFACE)
target_compile_features(ht_cuda_settings INTERFACE cxx_std_17)
target_link_libraries(ht_cuda_settings INTERFACE ht_cuda_libraries)
target_compile_options(ht_cuda_settings INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wformat=2;-fstack-protector-strong>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo;-Xptxas=--warn-on-spills,--warn-on-local-memory-usage;-Xcompiler=-Wall,-Wextra>")
if(HEADTAIL_WERROR)
  target_compile_options(ht_cuda_settings INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-Werror>" "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings;-Xcompiler=-Werror>")
endif()

add_library(ht_cuda_host OBJECT
  device.cpp fault.cpp lstm.cpp model.cpp module.cpp operations.cpp packing.cpp plan.cpp products.cpp slot.cpp stream.cpp
  timing.cpp)
target_link_libraries(ht_cuda_host PRIVATE ht_cuda_settings)

function(headtail_cuda_module name)
  set(kernels attention.cu decoders.cu norms.cu rows.cu)
  list(TRANSFORM kernels PREPEND "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/")
  add_library(${name} MODULE ${kernels} $<TARGET_OBJECTS:ht_cuda_host>)
  target_link_libraries(${name} PRIVATE ht_cuda_settings)
  target_compile_features(${name} PRIVATE cuda_std_17)
  target_link_options(${name} PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map")
  set_target_properties(${name} PROPERTIES
    CUDA_RUNTIME_LIBRARY Static INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
endfunction()

headtail_cuda_module(headtail-cuda)
install(TARGETS headtail-cuda LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/headtail")
