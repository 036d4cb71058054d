/* What English news calls countries and regions besides the one name in GeoNames' lists of them. */
#ifndef HT_ENGINE_LINK_SOURCES_PLACE_NAMES_H
#define HT_ENGINE_LINK_SOURCES_PLACE_NAMES_H

#include <stdint.h>

/* Short names, abbreviations and demonyms, with "|" between them; or "". `code` is the hash of "US" or "US.TX". */
const char *ht_usual_place_names(uint64_t code);

#endif
