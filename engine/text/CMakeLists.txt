add_library(ht_text STATIC
  capitals.c characters.c citations.c clean.c elements.c escaped.c language.c lexicon.c lists.c markup.c names.c
  normalize.c open_elements.c plain.c references.c rewrite.c scan.c sentence_ends.c sentences.c sniff.c superscripts.c
  symbols.c tags.c urls.c utf8.c)
target_link_libraries(ht_text PUBLIC ht_engine_base)
