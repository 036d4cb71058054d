/* A record's mentions, grouped into forms: those of one type and one spelling, which are linked once for all. A short
 * form that the record defines counts as a mention of its long form. */
#ifndef HT_ENGINE_LINK_FORMS_H
#define HT_ENGINE_LINK_FORMS_H

#include "engine/batch/document.h"
#include "engine/link/candidates.h"

typedef struct {
    ht_abbreviation text; /* In the readable text. */
    uint32_t field;
    ht_range long_form; /* In bytes of the field as it was sent. */
    /* Of the entity that the long form is, if the model found one. */
    ht_string name;
    const char *type;
} ht_record_abbreviation;

typedef struct {
    ht_string name, short_form;
    ht_string long_form; /* What the short form stands for, if the name has more words than that. */
    const char *type;
    ht_family family;
    uint64_t base;          /* Its type and name, without what does not change the meaning: a plural, a title, "Inc." */
    uint32_t qualifier;     /* The form of Texas in "Paris, Texas"; or HT_NONE. */
    uint32_t full_name;     /* The form that a surname, initials or an undefined short form mean; or HT_NONE. */
    bool prefers_full_name; /* Whatever a dictionary says of the name alone. */
    uint32_t taxon;         /* The species that a gene's mentions name; or 0. */
    uint32_t apposition;    /* The form of the other name in "psoriasin (S100A7)"; or HT_NONE. */

    ht_range candidates, watched; /* Of the record's candidates: from the dictionary, and from the watch list. */
} ht_form;

/* Set the first three, and leave the rest zero. */
typedef struct {
    const ht_document *document;
    ht_entity *entities;
    size_t entity_count;

    HT_ARRAY(ht_record_abbreviation) abbreviations;
    ht_map abbreviations_by_short_form, abbreviations_by_end;
    HT_ARRAY(ht_form) forms;
    uint32_t *entity_forms;
    ht_link_candidates candidates;
} ht_record_forms;

void ht_forms_destroy(ht_record_forms *record);

/* In this order. Each returns false if memory runs out. The first gives short forms the types of their long forms, and
 * the entities may be nested anew before the second. */
bool ht_forms_find_abbreviations(ht_record_forms *record, bool *retyped);
bool ht_forms_group(ht_record_forms *record);

/* The name with the short forms within it written out: "AD dementia". Empty if it has none or would not fit. */
ht_string ht_forms_expand(const ht_record_forms *record, ht_string name, char *buffer, size_t capacity);

#endif
