add_library(ht_text STATIC
  capitals.c characters.c lexicon.c markup.c quotes.c references.c sentences.c spelling.c stops.c tags.c
  tokenizer.c utf8.c vocabulary.c)
target_link_libraries(ht_text PUBLIC ht_engine_base)
