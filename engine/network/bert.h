/* BERT and the families that share its arithmetic, from piece ids to one state for each word. */
#ifndef HT_ENGINE_NETWORK_BERT_H
#define HT_ENGINE_NETWORK_BERT_H

#include "engine/network/loader.h"

/* What a decoder reads: (words, width), by products and as values. */
typedef struct {
    ht_buffer_id buffer;
    int width;
} ht_word_states;

typedef struct {
    const ht_matrix *qkv, *attention_output, *intermediate, *output;
    const ht_vector *attention_carry, *output_carry;
    ht_norm attention_norm, output_norm;
} ht_bert_layer;

typedef struct {
    const ht_table *pieces, *positions;
    ht_disk_table *pieces_on_disk; /* Where `pieces` reads its rows, or NULL. */
    ht_norm embedding_norm;
    const ht_matrix *embedding_projection; /* ELECTRA's, or NULL. */
    ht_buffer_id embedded;                 /* (pieces, embedding size) */
    ht_bert_layer layers[HT_MAX_LAYERS];
    int layer_count, heads;
    ht_pooling pooling;
    const ht_matrix *projection;                /* May be NULL. */
    ht_buffer_id state, qkv, context, expanded; /* (pieces, ...) */
    ht_buffer_id pooled;                        /* (words, hidden) */
    ht_word_states words;
} ht_bert;

void ht_bert_load(ht_bert *bert, ht_loader *loader);
void ht_bert_run(const ht_bert *bert, ht_pass pass);

#endif
