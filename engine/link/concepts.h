/* From a record's forms and their chosen ids to its concepts. */
#ifndef HT_ENGINE_LINK_CONCEPTS_H
#define HT_ENGINE_LINK_CONCEPTS_H

#include "engine/link/forms.h"

/* One block from malloc, with all that it points to. */
typedef struct ht_links {
    const ht_concept *concepts;
    const ht_abbreviation *abbreviations;
    const uint32_t *entity_concepts;
    size_t concept_count, abbreviation_count;
} ht_links;

/* `watched` may be NULL. `borrowed_types` has the addresses of the types that may not last as long as the result;
 * entities of those get copies. NULL: out of memory. */
ht_links *ht_make_concepts(ht_record_forms *record, const ht_dictionary *watched, const ht_map *borrowed_types);

#endif
