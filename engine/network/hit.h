/* HIT: detects head-tail pairs, tags the gaps between words, and classifies the pairs whose gaps are all inside. */
#ifndef HT_ENGINE_NETWORK_HIT_H
#define HT_ENGINE_NETWORK_HIT_H

#include "engine/network/bert.h"

typedef struct {
    struct {
        const ht_matrix *qkv, *output;
        ht_norm norm;
    } layers[HT_MAX_DECODER_LAYERS];
    const ht_vector *ones, *width;
    const ht_matrix *head, *tail, *biaffine, *head_score;
    int longest;
    ht_buffer_id qkv, context, states, starts, queries, keys, head_scores;
} ht_hit_detector;

typedef struct {
    const ht_lstm *layers[HT_MAX_DECODER_LAYERS];
    const ht_matrix *gap;
    const ht_vector *transitions;
    int width;
    ht_buffer_id states[HT_MAX_DECODER_LAYERS], scores, gaps;
} ht_hit_tagger;

typedef struct {
    const ht_matrix *from_head, *from_tail, *from_inside;
    const ht_vector *weights, *bias;
    ht_buffer_id heads, tails, insides;
} ht_hit_classifier;

typedef struct {
    const ht_decoder_config *config;
    ht_word_states words;
    ht_hit_detector detector;
    ht_hit_tagger tagger;
    ht_hit_classifier classifier;
} ht_hit;

void ht_hit_load(ht_hit *self, ht_loader *loader, const ht_decoder_config *config, ht_word_states words);
void ht_hit_run(const ht_hit *self, ht_pass pass, ht_selection selection, bool keep_unconnected);

#endif
