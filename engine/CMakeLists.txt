pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)
pkg_check_modules(ENGINE_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL jansson libcrypto)

add_library(ht_engine_base STATIC base/array.c base/error.c base/file.c base/sized.c)
target_include_directories(ht_engine_base PUBLIC include)
target_link_libraries(ht_engine_base PUBLIC PkgConfig::UTF8PROC)

add_library(ht_engine_objects OBJECT
  engine.c
  batch/batcher.c batch/document.c batch/windows.c
  device/cores.c device/device.c device/module.c device/self_check.c
  entities/flat_spans.c entities/head_tail_spans.c entities/joined_spans.c entities/name_agreement.c
  entities/nesting.c entities/positions.c entities/scoring.c entities/traces.c
  schedule/batch_retry.c schedule/cache.c schedule/collector.c schedule/job.c schedule/lanes.c schedule/result.c
  schedule/scheduler.c)
foreach(folder text tokenizers model network link)
  add_subdirectory(${folder})
endforeach()
target_link_libraries(ht_engine_objects PUBLIC
  ht_tokenizers ht_cpu ht_reference PkgConfig::ENGINE_LIBRARIES PkgConfig::LINK_LIBRARIES csv Threads::Threads ${CMAKE_DL_LIBS} m)
file(RELATIVE_PATH modules "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}/headtail")
target_compile_definitions(ht_engine_objects PRIVATE HT_MODULES_FROM_PROGRAM="${modules}")

# The program and the tests link the engine in.
add_library(ht_engine STATIC)
target_link_libraries(ht_engine PUBLIC ht_engine_objects)

# Everyone else gets libheadtail.so, which exports only what headtail.h declares.
add_library(headtail_library SHARED)
# All of ht_text goes in, since the engine itself never calls some of its public functions.
target_sources(headtail_library PRIVATE $<TARGET_OBJECTS:ht_text>)
target_link_libraries(headtail_library PRIVATE ht_engine_objects)
target_link_options(headtail_library PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_include_directories(headtail_library INTERFACE
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
set_target_properties(headtail_library PROPERTIES
  OUTPUT_NAME headtail EXPORT_NAME headtail VERSION ${PROJECT_VERSION} SOVERSION 0
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
  PUBLIC_HEADER "${CMAKE_CURRENT_SOURCE_DIR}/include/headtail.h;${CMAKE_CURRENT_SOURCE_DIR}/include/headtail_link.h")
