#include "engine/device/self_check.h"

#include "engine/base/error.h"
#include "engine/schedule/batch_retry.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Several times what fp16 drifts over twelve layers, and far less than any wrong kernel gives. */
static const float ABSOLUTE_TOLERANCE = 0.25F;
static const float RELATIVE_TOLERANCE = 0.03F;

/* Of different lengths, and the last is longer than a tile of attention. */
static const char *const SAMPLES[] = {
    "Yes",
    "The IL-2 receptor gene is switched on in human T cells.",
    "When the Bank of England met in London on Thursday, its governor told reporters from Germany and Japan that "
    "glucocorticoid-induced apoptosis of B lymphocytes, which depends on the NF-kappa B p50/p65 heterodimer and on two "
    "GATA-1 binding sites in the promoter, was no concern of his, and went on to speak about interest rates instead.",
};

static bool pack_samples(const ht_model *model, ht_batcher *batcher) {
    bool packed = true;
    for (size_t i = 0; packed && i < sizeof SAMPLES / sizeof *SAMPLES; i++) {
        ht_string text = {SAMPLES[i], strlen(SAMPLES[i])};
        ht_words words = {0};
        packed = ht_tokenize(model->tokenizer, text, (ht_range){0, (uint32_t)text.length}, &words);
        if (packed) {
            ht_batch_entry entry = {.window = ht_window_at(&words, 0, (uint32_t)model->info.max_pieces)};
            ht_batcher_add(batcher, &words, entry); /* A very small model has no room for them all. */
        }
        free(words.words.items);
        free(words.pieces.items);
    }
    return packed;
}

static bool score_samples(ht_network *network, int slot, const ht_batch *batch, ht_candidates *out, ht_error *error) {
    ht_outcome outcome;
    if (!ht_network_run(network, slot, batch, true, &outcome, error)) {
        return false;
    }
    if (outcome.not_finite || outcome.overflowed) {
        return ht_fail(error, HT_ERROR_DEVICE, "%s gave %s for the sentences that it is checked on",
                       ht_network_describe(network)->name, outcome.not_finite ? "a NaN" : "too many spans");
    }
    for (out->count = 0; out->count < (size_t)outcome.count;) {
        ht_candidate candidate = outcome.candidates[out->count];
        if (!ht_array_push(out, candidate)) {
            return ht_fail_memory(error);
        }
    }
    ht_candidates_sort(out);
    return true;
}

static bool close_to(float found, float expected) {
    return fabsf(found - expected) <= ABSOLUTE_TOLERANCE + RELATIVE_TOLERANCE * fabsf(expected);
}

static bool compare(const char *device, const ht_candidates *found, const ht_candidates *expected, ht_error *error) {
    if (found->count != expected->count) {
        return ht_fail(error, HT_ERROR_DEVICE, "%s disagrees with the CPU: it scored %zu spans, not %zu", device,
                       found->count, expected->count);
    }
    size_t other_gaps = 0;
    for (size_t i = 0; i < found->count; i++) {
        const ht_candidate *a = &found->items[i];
        const ht_candidate *b = &expected->items[i];
        if (a->head != b->head || a->tail != b->tail || a->type != b->type || a->decoder != b->decoder ||
            !close_to(a->gate_logit, b->gate_logit) || !close_to(a->logit, b->logit)) {
            return ht_fail(error, HT_ERROR_DEVICE,
                           "%s disagrees with the CPU: for words %d to %d it gave the logits %g and %g, not %g and %g",
                           device, b->head, b->tail, a->gate_logit, a->logit, b->gate_logit, b->logit);
        }
        other_gaps += a->connected != b->connected;
    }
    /* A near tie may turn a gap or two. */
    if (other_gaps > found->count / 10) {
        return ht_fail(error, HT_ERROR_DEVICE, "%s disagrees with the CPU about the gaps between words", device);
    }
    return true;
}

static bool score_on_cpu(const ht_plan *plan, int threads, const ht_batch *batch, ht_candidates *out, ht_error *error) {
    ht_backend_options options = {
        .numbers = HT_NUMBERS_FP32,
        .threads = threads > 2 ? 2 : threads,
        .batch_pieces = batch->pieces,
        .min_candidates = ht_plan_most_candidates(plan, HT_SELF_CHECK_WORDS, INT_MAX),
    };
    ht_network *cpu = ht_network_new(plan, ht_cpu_ops(), options, error);
    if (!cpu) {
        return false;
    }
    bool scored = score_samples(cpu, 0, batch, out, error);
    ht_network_free(cpu);
    return scored;
}

static bool check_slot(ht_network *network, int slot, const ht_batch *batch, const ht_candidates *expected,
                       ht_error *error) {
    ht_candidates found = {0};
    bool agrees = score_samples(network, slot, batch, &found, error);
    if (agrees) {
        agrees = compare(ht_network_describe(network)->name, &found, expected, error);
    }
    free(found.items);
    if (!agrees) {
        return false;
    }
    /* Records run with the gates closed, which is another program, so that one is warmed too. */
    ht_outcome outcome;
    return ht_network_run(network, slot, batch, false, &outcome, error);
}

bool ht_self_check(const ht_plan *plan, ht_network *network, int threads, ht_error *error) {
    const ht_backend_info *info = ht_network_describe(network);
    ht_batcher *batcher = ht_batcher_new(info->batch_pieces, ht_tokenizer_vocabulary(plan->model->tokenizer));
    if (!batcher || !pack_samples(plan->model, batcher)) {
        ht_batcher_free(batcher);
        return ht_fail_memory(error);
    }
    batcher->batch.alone = true;
    ht_candidates expected = {0};
    bool agrees = score_on_cpu(plan, threads, &batcher->batch, &expected, error);
    for (int slot = 0; agrees && slot < info->slots; slot++) {
        agrees = check_slot(network, slot, &batcher->batch, &expected, error);
    }
    free(expected.items);
    ht_batcher_free(batcher);
    return agrees;
}
