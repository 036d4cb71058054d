target_sources(ht_engine_objects PRIVATE
  config.c description.c family.c folder.c identity.c labels.c safetensors.c settings.c tensors.c tokenizer_files.c
  tokenizer_json.c tokenizer_model.c types.c weights.c)
# The loops over whole tensors decide how soon a model starts, and -O2 does not vectorise them.
set_source_files_properties(safetensors.c tensors.c TARGET_DIRECTORY ht_engine_objects PROPERTIES
  COMPILE_OPTIONS "$<$<NOT:$<CONFIG:Debug>>:-O3>")
