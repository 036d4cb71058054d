add_library(ht_text STATIC
  capitals.c characters.c lexicon.c markup.c normalize.c quotes.c references.c sentence_ends.c sentences.c tags.c utf8.c)
target_link_libraries(ht_text PUBLIC ht_engine_base)
