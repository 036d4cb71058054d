# The Python package, which only pip and the tests install: its modules, the library and the shipped models.
set(in_package COMPONENT python EXCLUDE_FROM_ALL)
install(DIRECTORY headtail DESTINATION . ${in_package} PATTERN __pycache__ EXCLUDE)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/models" DESTINATION headtail ${in_package})
install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" "${PROJECT_SOURCE_DIR}/NOTICE" DESTINATION headtail ${in_package})
# A wheel cannot hold the links from the library's other names.
install(PROGRAMS "$<TARGET_FILE:headtail_library>" DESTINATION headtail RENAME libheadtail.so ${in_package})
