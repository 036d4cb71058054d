#include "engine/schedule/job.h"

#include "engine/base/error.h"
#include "engine/entities/positions.h"

#include <stdlib.h>
#include <string.h>

ht_job *ht_job_new(const ht_record *record, uint64_t lane, ht_error *error) {
    ht_job *job = calloc(1, sizeof *job);
    if (!(job ? ht_document_init(&job->document, record, error) : ht_fail_memory(error))) {
        free(job);
        return NULL;
    }
    pthread_mutex_init(&job->lock, NULL);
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
    ht_error error;
    if (!job->failed && !ht_document_advance(&job->document, model->tokenizer, &error)) {
        ht_job_fail(job, &error);
    }
    return !job->failed && ht_document_has_words(&job->document);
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
static bool keep_spans(ht_job *job, const ht_spans *spans, ht_error *error) {
    const ht_record *record = &job->document.record;
    if (!ht_array_reserve(&job->spans, spans->count)) {
        return ht_fail_memory(error);
    }
    for (size_t i = 0; i < spans->count; i++) {
        const ht_span *span = &spans->items[i];
        job->spans.items[job->spans.count++] = *span;
        job->result_bytes += span->bytes.end - span->bytes.start + span->seen.length + record->entity_bytes;
    }
    return record->max_result_bytes == 0 || job->result_bytes <= record->max_result_bytes ||
           ht_fail(error, HT_ERROR_TOO_LARGE, "the result would be larger than the limit of %zu bytes",
                   record->max_result_bytes);
}

void ht_job_collect(ht_job *job, const ht_plan *plan, const ht_found *found, ht_spans *scratch) {
    if (job->failed) {
        return;
    }
    /* Nested now as well as at the end, so that spans that will be dropped do not count towards the limit. */
    scratch->count = 0;
    bool scored = ht_score_spans(plan, found, scratch) && ht_nest(scratch);
    ht_error error;
    pthread_mutex_lock(&job->lock);
    scored = scored && (!job->document.record.trace || ht_trace_spans(plan, found, &job->traces));
    bool kept = scored ? keep_spans(job, scratch, &error) : ht_fail_memory(&error);
    pthread_mutex_unlock(&job->lock);
    if (!kept) {
        ht_job_fail(job, &error);
    }
}

/* The entities and their names, in one allocation. */
static ht_entity *make_entities(const ht_job *job) {
    size_t name_bytes = 0;
    for (size_t i = 0; i < job->spans.count; i++) {
        name_bytes += job->spans.items[i].seen.length;
    }
    ht_entity *entities = malloc(job->spans.count * sizeof *entities + name_bytes + 1);
    if (!entities) {
        return NULL;
    }
    ht_place_entities(&job->document, &job->spans, entities);
    char *names = (char *)(entities + job->spans.count);
    for (size_t i = 0; i < job->spans.count; i++) {
        entities[i].name = (ht_string){names, ht_utf8_squeeze(job->spans.items[i].seen, names)};
        names += entities[i].name.length;
    }
    return entities;
}

static int by_place(const void *first, const void *second) {
    const ht_trace *a = first;
    const ht_trace *b = second;
    int order = a->sentence != b->sentence ? (int)a->sentence - (int)b->sentence
                : a->head != b->head       ? (int)a->head - (int)b->head
                : a->tail != b->tail       ? (int)a->tail - (int)b->tail
                                           : strcmp(a->decoder, b->decoder);
    return order ? order : strcmp(a->type, b->type);
}

void ht_job_finish(ht_job *job) {
    ht_result *result = &job->result;
    if (job->failed) {
        return;
    }
    result->entities = ht_nest(&job->spans) ? make_entities(job) : NULL;
    if (!result->entities) {
        ht_set_no_memory(&result->error);
        return;
    }
    result->entity_count = job->spans.count;
    free(job->spans.items);
    job->spans = (ht_spans){0};

    ht_place_sentences(&job->document);
    result->sentences = job->document.sentences.items;
    result->sentence_count = job->document.sentences.count;
    result->fields = job->document.fields;
    result->field_count = job->document.field_count;
    if (job->traces.count > 0) {
        qsort(job->traces.items, job->traces.count, sizeof *job->traces.items, by_place);
    }
    result->traces = job->traces.items;
    result->trace_count = job->traces.count;
}
