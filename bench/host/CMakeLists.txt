add_library(idle_device MODULE idle_device.c)
set_target_properties(idle_device PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench")
