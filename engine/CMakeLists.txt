pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)
pkg_check_modules(ENGINE_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL jansson libcrypto)

add_library(ht_engine_base STATIC base/array.c base/error.c base/file.c)
target_include_directories(ht_engine_base PUBLIC include)
target_link_libraries(ht_engine_base PUBLIC PkgConfig::UTF8PROC)

add_subdirectory(text)

add_library(ht_engine_objects OBJECT
  engine.c
  device/agreement.c device/cores.c device/device.c device/module.c
  model/config.c model/description.c model/identity.c model/model.c model/safetensors.c model/settings.c
  model/tensors.c model/vocabulary.c
  network/bert.c network/hit.c network/htlinker.c network/loader.c network/network.c network/plan.c
  pipeline/batcher.c pipeline/bridges.c pipeline/document.c pipeline/job.c pipeline/lanes.c pipeline/nesting.c
  pipeline/offsets.c pipeline/runner.c pipeline/scheduler.c pipeline/scoring.c pipeline/windows.c)
target_link_libraries(ht_engine_objects PUBLIC
  ht_text ht_cpu ht_reference PkgConfig::ENGINE_LIBRARIES Threads::Threads ${CMAKE_DL_LIBS} m)
file(RELATIVE_PATH modules "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}/headtail")
target_compile_definitions(ht_engine_objects PRIVATE
  HT_VERSION="${PROJECT_VERSION}" HT_MODULES_FROM_PROGRAM="${modules}")
# The loops over whole tensors decide how soon a model starts, and -O2 does not vectorise them.
set_source_files_properties(model/safetensors.c model/tensors.c network/bert.c network/loader.c PROPERTIES
  COMPILE_OPTIONS "$<$<NOT:$<CONFIG:Debug>>:-O3>")

# The program and the tests link the engine in.
add_library(ht_engine STATIC)
target_link_libraries(ht_engine PUBLIC ht_engine_objects)

# Everyone else gets libheadtail.so, which exports only what headtail.h declares.
add_library(headtail_library SHARED)
target_link_libraries(headtail_library PRIVATE ht_engine_objects)
target_include_directories(headtail_library INTERFACE
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
set_target_properties(headtail_library PROPERTIES
  OUTPUT_NAME headtail EXPORT_NAME headtail VERSION ${PROJECT_VERSION} SOVERSION 0
  PUBLIC_HEADER "${CMAKE_CURRENT_SOURCE_DIR}/include/headtail.h")
