#include "engine/network/plan.h"

#include "engine/base/error.h"
#include "engine/model/types.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const float MERGE_FLOOR = 0.05F;
/* Keeps a rounding in the logarithm from hiding a span that is just at its threshold. */
static const float FLOOR_MARGIN = 0.999F;

static float logit_of(float probability) {
    return logf(probability) - log1pf(-probability);
}

static const char *describe_decoders(const ht_model_info *info) {
    if (info->default_decoder == HT_DECODER_BIO) {
        return "only a flat BIO decoder";
    }
    if (info->has_hit && info->has_htlinker) {
        return "htlinker and hit";
    }
    return info->has_hit ? "only hit" : "only htlinker";
}

static bool check_decoder(const ht_model *model, ht_decoder asked, ht_error *error) {
    const ht_model_info *info = &model->info;
    bool flat = info->default_decoder == HT_DECODER_BIO;
    bool possible = asked == HT_DECODER_AUTO || (asked == HT_DECODER_BIO && flat) ||
                    (asked == HT_DECODER_HTLINKER && info->has_htlinker) ||
                    (asked == HT_DECODER_HIT && info->has_hit) ||
                    (asked == HT_DECODER_BOTH && info->has_htlinker && info->has_hit);
    if (!possible) {
        return ht_fail(error, HT_ERROR_USAGE, "model %s has %s: leave the decoder at auto", info->name,
                       describe_decoders(info));
    }
    return true;
}

static bool choose_types(ht_plan *plan, const ht_engine_options *options, ht_error *error) {
    const ht_model_info *info = &plan->model->info;
    for (size_t i = 0; i < options->type_count; i++) {
        const char *type = ht_model_find_type(plan->model, options->types[i]);
        if (!type) {
            char known[sizeof error->message] = "";
            for (size_t t = 0, length = 0; t < info->type_count && length < sizeof known; t++) {
                length += snprintf(known + length, sizeof known - length, "%s%s", t ? ", " : "", info->types[t]);
            }
            return ht_fail(error, HT_ERROR_USAGE, "model %s has no type \"%s\"; its types are %s", info->name,
                           options->types[i], known);
        }
        if (!ht_array_push(&plan->types, type)) {
            return ht_fail_memory(error);
        }
    }
    return true;
}

/* The logit at which a decoder's type has this probability. A flat decoder sends only each word's best label. */
static float floor_for(ht_decoder kind, float probability) {
    if (kind == HT_DECODER_HTLINKER) {
        return logit_of(probability);
    }
    return kind == HT_DECODER_HIT ? logf(probability) : INFINITY;
}

static void add_decoder(ht_plan *plan, const ht_decoder_config *config, bool merged, float threshold) {
    ht_planned_decoder planned = {.config = config, .weight = merged ? config->merge_weight : 1};
    planned.threshold = merged ? config->merge_threshold : config->threshold;
    if (threshold > 0) {
        planned.threshold = threshold;
    }
    planned.merged_with_next = merged && config->kind == HT_DECODER_HTLINKER;
    /* A score is at most its type's probability, so the device can drop whatever is below the threshold. */
    float least = merged ? MERGE_FLOOR : planned.threshold * FLOOR_MARGIN;
    planned.selection = (ht_selection){
        .decoder = (uint8_t)plan->count,
        .gate = logit_of(config->gate),
        .floor = floor_for(config->kind, least),
    };
    plan->decoders[plan->count++] = planned;
}

static bool has_partner(const ht_model *model, int index) {
    const char *group = model->decoders[index].group;
    return (index > 0 && strcmp(model->decoders[index - 1].group, group) == 0) ||
           (index + 1 < model->decoder_count && strcmp(model->decoders[index + 1].group, group) == 0);
}

bool ht_plan_init(ht_plan *plan, const ht_model *model, const ht_engine_options *options, ht_error *error) {
    *plan = (ht_plan){.model = model, .min_score = options->min_score};
    if (!(options->threshold >= 0 && options->threshold <= 1 && options->min_score >= 0 && options->min_score <= 1)) {
        return ht_fail(error, HT_ERROR_USAGE, "the threshold and the least score must be from 0 to 1");
    }
    if (!check_decoder(model, options->decoder, error)) {
        return false;
    }
    plan->decoder = options->decoder == HT_DECODER_AUTO ? model->info.default_decoder : options->decoder;
    for (int i = 0; i < model->decoder_count; i++) {
        bool paired = has_partner(model, i);
        bool merged = paired && plan->decoder == HT_DECODER_BOTH;
        if (!paired || merged || model->decoders[i].kind == plan->decoder) {
            add_decoder(plan, &model->decoders[i], merged, options->threshold);
        }
    }
    return choose_types(plan, options, error);
}

void ht_plan_destroy(ht_plan *plan) {
    free(plan->types.items);
}

bool ht_plan_keeps(const ht_plan *plan, const char *type, float score) {
    bool listed = plan->types.count == 0;
    for (size_t i = 0; !listed && i < plan->types.count; i++) {
        listed = plan->types.items[i] == type;
    }
    return listed && score >= plan->min_score;
}

int ht_plan_most_candidates(const ht_plan *plan, size_t words, int limit) {
    size_t total = 0;
    for (int i = 0; i < plan->count; i++) {
        const ht_decoder_config *config = plan->decoders[i].config;
        total += (config->kind == HT_DECODER_BIO ? words : words * (words + 1) / 2) * config->type_count;
    }
    return total < (size_t)limit ? (int)total : limit;
}
