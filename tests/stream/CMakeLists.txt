add_library(moody_device MODULE moody_device.c)
target_link_libraries(moody_device PRIVATE ht_cpu)
set_target_properties(moody_device PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
