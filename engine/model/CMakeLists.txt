target_sources(ht_engine_objects PRIVATE
  config.c description.c identity.c model.c safetensors.c settings.c tensors.c vocabulary.c)
# The loops over whole tensors decide how soon a model starts, and -O2 does not vectorise them.
set_source_files_properties(safetensors.c tensors.c TARGET_DIRECTORY ht_engine_objects PROPERTIES
  COMPILE_OPTIONS "$<$<NOT:$<CONFIG:Debug>>:-O3>")
