add_library(ht_fuzz STATIC fuzz.c)
target_link_libraries(ht_fuzz PUBLIC ht_tokenizers PkgConfig::CMOCKA)

foreach(target tokenizer sentences markup)
  headtail_test(fuzz_${target} SOURCES fuzz_${target}.c LIBRARIES ht_fuzz)
endforeach()
headtail_test(fuzz_model SOURCES fuzz_model.c json_damage.c tiny_model.c LIBRARIES ht_fuzz ht_engine)
headtail_test(fuzz_tokenizer_json SOURCES fuzz_tokenizer_json.c json_damage.c LIBRARIES ht_fuzz ht_engine)
