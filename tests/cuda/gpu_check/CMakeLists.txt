# The CUDA module alone, which needs none of the engine's libraries. scripts/gpu-check builds this where the GPU is.
cmake_minimum_required(VERSION 3.22)
project(headtail_gpu_check LANGUAGES C CXX CUDA)
get_filename_component(PROJECT_SOURCE_DIR "${CMAKE_CURRENT_SOURCE_DIR}/../../.." ABSOLUTE)

include(GNUInstallDirs)
include("${PROJECT_SOURCE_DIR}/cmake/Compiler.cmake")
add_subdirectory("${PROJECT_SOURCE_DIR}/kernels/cuda" cuda)
add_subdirectory(../emulation emulation EXCLUDE_FROM_ALL)

# Only Turing's PTX, which the driver compiles for any later GPU. So that GPU runs Turing's code path.
headtail_cuda_module(turing)
set_target_properties(turing PROPERTIES CUDA_ARCHITECTURES 75-virtual PREFIX "")
