add_library(ht_reference STATIC backend.c encoder.c decoders.c)
target_link_libraries(ht_reference PUBLIC m)
