# libheadtail-cuda.so. The kernels need nvcc; the host code is plain C++, and the tests link its very objects.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 86-real 89-real 90 CACHE STRING "Machine code for these, and PTX")
endif()
enable_language(CXX)
enable_language(CUDA)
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
  device.cpp fault.cpp lstm.cpp model.cpp module.cpp operations.cpp packing.cpp plan.cpp products.cpp slot.cpp stream.cpp)
target_link_libraries(ht_cuda_host PRIVATE ht_cuda_settings)

add_library(headtail-cuda MODULE attention.cu decoders.cu norms.cu rows.cu $<TARGET_OBJECTS:ht_cuda_host>)
target_link_libraries(headtail-cuda PRIVATE ht_cuda_settings)
target_compile_features(headtail-cuda PRIVATE cuda_std_17)
target_link_options(headtail-cuda PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(headtail-cuda PROPERTIES
  CUDA_RUNTIME_LIBRARY Static INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS headtail-cuda LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/headtail")
