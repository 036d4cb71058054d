/* How alike a text's name and a dictionary's are. */
#ifndef HT_ENGINE_LINK_SIMILARITY_H
#define HT_ENGINE_LINK_SIMILARITY_H

#include "engine/link/roots.h"

/* From 0 to 1. It is 0 if either name has an essential root that the other lacks. */
float ht_similarity(const ht_roots *query, const ht_roots *listed);

#endif
