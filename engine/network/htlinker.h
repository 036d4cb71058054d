/* HTLinker: tags the heads, then each head's tails. */
#ifndef HT_ENGINE_NETWORK_HTLINKER_H
#define HT_ENGINE_NETWORK_HTLINKER_H

#include "engine/network/bert.h"

typedef struct {
    const ht_matrix *head, *gain, *shift;
    const ht_vector *tail, *distance;
    int distances;
    ht_norm plain_norm;
    ht_buffer_id words, heads, gains, shifts, normed;
} ht_htlinker;

void ht_htlinker_load(ht_htlinker *self, ht_loader *loader, const ht_decoder_config *config, ht_word_states words);
void ht_htlinker_run(const ht_htlinker *self, ht_pass pass, ht_selection selection);

#endif
