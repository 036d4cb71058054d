# Lets the Python tests compare engine/text with other implementations, without a model.
add_executable(text_probe probe.c)
target_link_libraries(text_probe PRIVATE ht_tokenizers)
set_target_properties(text_probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
