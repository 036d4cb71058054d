/* Which of a model's decoders run, and what each must pass to give an entity. */
#ifndef HT_ENGINE_NETWORK_PLAN_H
#define HT_ENGINE_NETWORK_PLAN_H

#include "engine/model/model.h"
#include "kernels/backend.h"

typedef struct {
    const ht_decoder_config *config;
    ht_selection selection; /* What the device sends back. `decoder` is the index in the plan. */
    float weight;           /* Its share of a span's score: 1 unless it is merged. */
    float threshold;        /* For the span's whole score. */
    bool merged_with_next;
} ht_planned_decoder;

typedef struct {
    const ht_model *model;
    ht_decoder decoder;
    ht_planned_decoder decoders[HT_MAX_DECODERS];
    int count;
    float min_score;
    HT_ARRAY(const char *) types; /* The model's names for those that are kept. Empty: all. */
} ht_plan;

bool ht_plan_init(ht_plan *plan, const ht_model *model, const ht_engine_options *options, ht_error *error);
void ht_plan_destroy(ht_plan *plan);

bool ht_plan_keeps(const ht_plan *plan, const char *type, float score);

/* The most candidates that a sentence of so many words can give, up to a limit. */
int ht_plan_most_candidates(const ht_plan *plan, size_t words, int limit);

#endif
