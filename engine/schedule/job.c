#include "engine/schedule/job.h"

#include "engine/base/error.h"
#include "engine/entities/flat_spans.h"
#include "engine/entities/head_tail_spans.h"

#include <stdlib.h>

ht_job *ht_job_new(const ht_record *record, const ht_record_options *options, uint64_t lane, ht_error *error) {
    ht_job *job = calloc(1, sizeof *job);
    if (!job) {
        ht_set_no_memory(error);
        return NULL;
    }
    pthread_mutex_init(&job->lock, NULL);
    if (!ht_document_init(&job->document, record, options, error)) {
        ht_result_free(&job->result);
        return NULL;
    }
    job->result.context = record->context;
    job->result.lane = lane;
    job->holds = 1;
    return job;
}

void ht_result_free(ht_result *result) {
    ht_job *job = (ht_job *)result;
    if (job) {
        ht_document_destroy(&job->document);
        pthread_mutex_destroy(&job->lock);
        free(job->links);
        free(job->spans.items);
        free(job->traces.items);
        free((void *)result->entities);
        free(job);
    }
}

void ht_job_fail(ht_job *job, const ht_error *error) {
    pthread_mutex_lock(&job->lock);
    if (!job->failed) {
        job->result.error = *error;
        job->failed = true;
    }
    pthread_mutex_unlock(&job->lock);
}

static bool find_words(ht_job *job, const ht_model *model) {
    if (job->failed) {
        return false;
    }
    ht_error error;
    if (!ht_document_advance(&job->document, model->tokenizer, &error)) {
        ht_job_fail(job, &error);
        return false;
    }
    return ht_document_has_words(&job->document);
}

ht_job_state ht_job_feed(ht_job *job, const ht_model *model, ht_batcher *batcher) {
    if (!find_words(job, model)) {
        return HT_JOB_HAS_NO_MORE;
    }
    ht_document *document = &job->document;
    ht_batch_entry entry = {
        .owner = job,
        .field = document->field,
        .sentence = (uint32_t)document->sentences.count - 1,
        .window = ht_window_at(&document->words, document->next_word, (uint32_t)model->info.max_pieces),
    };
    if (!ht_batcher_add(batcher, &document->words, entry)) {
        return HT_JOB_DOES_NOT_FIT;
    }
    batcher->traced |= document->record.trace;
    document->next_word = entry.window.owned_end;
    return find_words(job, model) ? HT_JOB_HAS_MORE : HT_JOB_HAS_NO_MORE;
}

/* With the job's lock. */
static bool keep_spans(ht_job *job, const ht_plan *plan, const ht_spans *spans, ht_error *error) {
    const ht_record *record = &job->document.record;
    if (!ht_array_reserve(&job->spans, spans->count)) {
        return ht_fail_memory(error);
    }
    for (size_t i = 0; i < spans->count; i++) {
        const ht_span *span = &spans->items[i];
        job->spans.items[job->spans.count++] = *span;
        if ((span->depth == 0 || !job->outermost) && ht_plan_keeps(plan, span->type, span->score)) {
            job->result_bytes += span->bytes.end - span->bytes.start + span->seen.length + record->entity_bytes;
        }
    }
    if (record->max_result_bytes > 0 && job->result_bytes > record->max_result_bytes) {
        return ht_fail(error, HT_ERROR_TOO_LARGE, "the result would be larger than the limit of %zu bytes",
                       record->max_result_bytes);
    }
    return true;
}

/* With the job's lock. */
static bool keep_traces(ht_job *job, const ht_plan *plan, const ht_window_output *output, ht_error *error) {
    if (job->document.record.trace && !ht_add_traces(plan, output, &job->traces)) {
        return ht_fail_memory(error);
    }
    return true;
}

static bool find_spans(const ht_plan *plan, const ht_window_output *output, ht_spans *spans, ht_error *error) {
    spans->count = 0;
    bool added = false;
    if (plan->decoder == HT_DECODER_BIO) {
        added = ht_add_flat_spans(plan, output, spans);
    } else {
        added = ht_add_head_tail_spans(plan, output, spans);
    }
    /* They are nested now as well as at the end, so that spans that will be dropped do not count towards the limit. */
    if (!added || !ht_nest(spans)) {
        return ht_fail_memory(error);
    }
    return true;
}

void ht_job_collect(ht_job *job, const ht_plan *plan, const ht_window_output *output, ht_spans *scratch) {
    if (job->failed) {
        return;
    }
    ht_error error;
    if (!find_spans(plan, output, scratch, &error)) {
        ht_job_fail(job, &error);
        return;
    }
    pthread_mutex_lock(&job->lock);
    bool kept = keep_traces(job, plan, output, &error);
    if (kept) {
        kept = keep_spans(job, plan, scratch, &error);
    }
    pthread_mutex_unlock(&job->lock);
    if (!kept) {
        ht_job_fail(job, &error);
    }
}
