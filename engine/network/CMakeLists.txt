target_sources(ht_engine_objects PRIVATE bert.c disk_table.c hit.c htlinker.c loader.c network.c plan.c)
# The loops over whole tensors decide how soon a model starts, and -O2 does not vectorise them.
set_source_files_properties(bert.c loader.c TARGET_DIRECTORY ht_engine_objects PROPERTIES
  COMPILE_OPTIONS "$<$<NOT:$<CONFIG:Debug>>:-O3>")
