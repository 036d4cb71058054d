/* The normal form of a sequence variant, by rule. */
#ifndef HT_ENGINE_LINK_VARIANTS_H
#define HT_ENGINE_LINK_VARIANTS_H

#include <headtail.h>

typedef struct {
    char text[96];
} ht_variant_id;

/* Gives "dbSNP:rs113488022", "p.V600E" or "c.1799T>A". False if the text does not say which variant it is. */
bool ht_variant_normalize(ht_string text, ht_variant_id *id);

/* The length of the gene's symbol that starts "BRAFV600E", "BRAFmut" or "BRAFwt", where a superscript was lost; or 0.
 */
size_t ht_fused_symbol_length(ht_string word);

#endif
