pkg_check_modules(LINK_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL expat zlib)

target_sources(ht_engine_objects PRIVATE
  abbreviations.c candidates.c concepts.c context.c dictionary.c forms.c full_names.c hash.c link.c linker.c lookup.c
  names.c near_spellings.c roots.c search.c similarity.c species.c types.c variants.c watch_list.c watch_marks.c
  index/builder.c index/index.c index/word_keys.c
  rules/chemicals.c rules/formulas.c rules/genes.c rules/lists.c rules/places.c
  sources/csv.c sources/formats.c sources/genes.c sources/geonames.c sources/json_lines.c sources/mesh.c sources/obo.c
  sources/place_names.c sources/source.c sources/taxonomy.c)
