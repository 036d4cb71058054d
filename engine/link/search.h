/* From a name to its candidates, by ever freer ways of matching. The first way that finds any ends the search. */
#ifndef HT_ENGINE_LINK_SEARCH_H
#define HT_ENGINE_LINK_SEARCH_H

#include "engine/link/candidates.h"

typedef struct {
    ht_string name;
    ht_string short_form; /* If the record defines one for the name. */
    ht_string expanded;   /* The name with the short forms within it written out, if it has any. */
    bool near_spellings;
} ht_query;

void ht_search_run(ht_search *search, const ht_query *query);

#endif
