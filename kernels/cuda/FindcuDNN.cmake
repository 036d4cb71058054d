# Finds cuDNN 9 as the target cuDNN::cuDNN: under cuDNN_ROOT, beside the toolkit, in the system, or in the wheel that
# PyTorch brings, which has no unversioned library.
execute_process(
  COMMAND python3 -c "import nvidia.cudnn as wheel; print(list(wheel.__path__)[0])"
  OUTPUT_VARIABLE wheel OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
set(beside_toolkit "${CUDAToolkit_BIN_DIR}/.." "${CUDAToolkit_BIN_DIR}/../../..")

find_path(cuDNN_INCLUDE_DIR cudnn_adv.h HINTS ${beside_toolkit} PATHS ${wheel} PATH_SUFFIXES include)
# The libraries beside those headers come first, so that both are of one version.
set(library_places HINTS "${cuDNN_INCLUDE_DIR}/.." PATH_SUFFIXES lib lib64)
find_library(cuDNN_LIBRARY libcudnn.so.9 ${library_places})
find_library(cuDNN_ADV_LIBRARY libcudnn_adv.so.9 ${library_places})

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(cuDNN REQUIRED_VARS cuDNN_LIBRARY cuDNN_ADV_LIBRARY cuDNN_INCLUDE_DIR
  REASON_FAILURE_MESSAGE "Install cuDNN 9 or PyTorch, or name its folder with -DcuDNN_ROOT=.")

if(cuDNN_FOUND AND NOT TARGET cuDNN::cuDNN)
  add_library(cuDNN::cuDNN INTERFACE IMPORTED GLOBAL)
  target_include_directories(cuDNN::cuDNN INTERFACE "${cuDNN_INCLUDE_DIR}")
  # libcudnn would load the LSTM's library at the first call. Linked, a missing one is an error that names it.
  target_link_libraries(cuDNN::cuDNN INTERFACE
    "${cuDNN_LIBRARY}" -Wl,--push-state,--no-as-needed "${cuDNN_ADV_LIBRARY}" -Wl,--pop-state)
endif()
