/* The species whose genes a record speaks of. A species is known by its number in NCBI Taxonomy, and 0 is none. */
#ifndef HT_ENGINE_LINK_SPECIES_H
#define HT_ENGINE_LINK_SPECIES_H

#include "engine/batch/document.h"

enum { HT_TAXON_HUMAN = 9606, HT_KNOWN_SPECIES = 20 };

/* Whether a text can name the species by a word that is known here. */
bool ht_species_is_known(uint32_t taxon);

/* The species that a gene's mention names in its own words, or in the one before it: "mouse Brca1". */
uint32_t ht_species_of_mention(const ht_document *document, const ht_entity *mention);

typedef struct {
    float counts[HT_KNOWN_SPECIES], most;
} ht_species_counts;

void ht_count_species(const ht_document *document, ht_species_counts *counts);

/* From 0, if the record does not name the species, to 1 for the one that it names most. */
float ht_species_share(const ht_species_counts *counts, uint32_t taxon);

#endif
