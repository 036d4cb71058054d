/* The ways to match a name that hold for one kind of thing. Each returns whether the search has found anything. */
#ifndef HT_ENGINE_LINK_RULES_RULES_H
#define HT_ENGINE_LINK_RULES_RULES_H

#include "engine/link/names.h"
#include "engine/link/search.h"

/* Other spellings of the same name. */
bool ht_match_gene(ht_search *search, const ht_name *name);
bool ht_match_chemical(ht_search *search, const ht_name *name);
bool ht_match_place(ht_search *search, const ht_name *name);

/* The last resort for genes, which have no near spellings. */
bool ht_match_gene_in_part(ht_search *search, const ht_name *name);

/* A mention of several things: "BRCA1/2", "breast and lung cancer". */
bool ht_match_list(ht_search *search, const ht_name *name);

#endif
