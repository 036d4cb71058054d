/* The last way to match a name: a dictionary's name whose words are nearly its own, or, for a disease, most of them. */
#ifndef HT_ENGINE_LINK_NEAR_SPELLINGS_H
#define HT_ENGINE_LINK_NEAR_SPELLINGS_H

#include "engine/link/candidates.h"

void ht_search_near_spellings(ht_search *search, ht_string text);

#endif
