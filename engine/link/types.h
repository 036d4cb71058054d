/* Types of entities, as far as linking treats them differently. Their case does not matter. */
#ifndef HT_ENGINE_LINK_TYPES_H
#define HT_ENGINE_LINK_TYPES_H

#include <headtail.h>

typedef enum {
    HT_FAMILY_OTHER,
    HT_FAMILY_DISEASE,
    HT_FAMILY_CHEMICAL,
    HT_FAMILY_GENE,
    HT_FAMILY_SPECIES,
    HT_FAMILY_VARIANT,
    HT_FAMILY_CELL_LINE,
    HT_FAMILY_PLACE,
    HT_FAMILY_PERSON,
    HT_FAMILY_ORGANIZATION,
    HT_FAMILY_COUNT
} ht_family;

/* The type of the MeSH headings that are neither diseases nor chemicals. Only a learnt alias leads to them. */
#define HT_TYPE_OTHER "other"

/* The type of a watched name whose entry has none. */
#define HT_TYPE_WATCHED "watched"

ht_family ht_family_of(const char *type);

/* Whether word order and endings tell names apart: Paul Thomas is not Thomas Paul, nor Williams William. */
bool ht_family_has_proper_names(ht_family family);

/* Whether a name is often cut to some of its letters without that being said. */
bool ht_family_has_short_forms(ht_family family);

#endif
