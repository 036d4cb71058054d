/* From a name to its candidates, by ever looser ways of matching. The first way that finds any ends the search. */
#ifndef HT_ENGINE_LINK_SEARCH_H
#define HT_ENGINE_LINK_SEARCH_H

#include "engine/link/candidates.h"

typedef struct {
    ht_string name;
    ht_string short_form; /* If the record defines one for the name. */
    ht_string long_form;  /* The words of the name that the short form stands for, if those are not all. */
    ht_string expanded;   /* The name with the short forms within it written out, if it has any. */
    bool near_spellings;
} ht_query;

void ht_search_run(ht_search *search, const ht_query *query);

/* The first ways alone, for the rules to call. Both return whether the search has found anything. The first takes the
 * name as it is, or its words in another order; `method` may be NULL. The second also tries its other spellings. */
bool ht_search_name(ht_search *search, ht_string text, const char *method);
bool ht_search_spellings(ht_search *search, ht_string text);

#endif
