#include "engine/schedule/result.h"

#include "engine/base/error.h"
#include "engine/entities/name_agreement.h"
#include "engine/entities/positions.h"

#include <stdlib.h>

/* Nests the spans and replaces the result's entities, whose names lie in the same allocation. False: out of memory. */
static bool set_entities(ht_job *job, ht_spans *spans) {
    if (!ht_nest(spans)) {
        return false;
    }
    if (job->outermost) {
        ht_keep_outermost(spans);
    }
    size_t name_bytes = 0;
    for (size_t i = 0; i < spans->count; i++) {
        name_bytes += spans->items[i].seen.length;
    }
    ht_entity *entities = malloc(spans->count * sizeof *entities + name_bytes + 1);
    if (!entities) {
        return false;
    }
    ht_set_entity_positions(&job->document, spans, entities);
    char *names = (char *)(entities + spans->count);
    for (size_t i = 0; i < spans->count; i++) {
        entities[i].name = (ht_string){names, ht_utf8_squeeze(spans->items[i].seen, names)};
        names += entities[i].name.length;
    }
    free((void *)job->result.entities);
    job->result.entities = entities;
    job->result.entity_count = spans->count;
    return true;
}

/* False: out of memory. */
static bool agree_on_names(ht_job *job, const ht_plan *plan) {
    ht_spans *spans = &job->spans;
    if (plan->model->name_agreement == 0) {
        return true;
    }
    if (!ht_nest(spans) || !ht_agree_on_names(&job->document, plan->model->name_agreement, spans)) {
        return false;
    }
    size_t kept = 0;
    for (size_t i = 0; i < spans->count; i++) {
        if (ht_plan_keeps(plan, spans->items[i].type, spans->items[i].score)) {
            spans->items[kept++] = spans->items[i];
        }
    }
    spans->count = kept;
    return true;
}

void ht_result_finish(ht_job *job, const ht_plan *plan) {
    ht_result *result = &job->result;
    if (job->failed) {
        return;
    }
    if (!agree_on_names(job, plan) || !set_entities(job, &job->spans)) {
        ht_set_no_memory(&result->error);
        return;
    }
    free(job->spans.items);
    job->spans = (ht_spans){0};

    ht_set_sentence_positions(&job->document);
    result->sentences = job->document.sentences.items;
    result->sentence_count = job->document.sentences.count;
    result->fields = job->document.fields;
    result->field_count = job->document.field_count;
    ht_sort_traces(&job->traces);
    result->traces = job->traces.items;
    result->trace_count = job->traces.count;
}

const ht_document *ht_result_document(const ht_result *result) {
    return &((const ht_job *)result)->document;
}

static ht_span span_of(const ht_document *document, const ht_entity *entity) {
    uint32_t field_start = ht_document_field_start(document, entity->field);
    return (ht_span){
        .bytes = {field_start + entity->byte_start, field_start + entity->byte_end},
        .type = entity->type,
        .seen = entity->name,
        .score = entity->score,
        .field = entity->field,
    };
}

static bool starts_in_or_after(const ht_entity *entity, const ht_sentence *sentence) {
    return entity->field > sentence->field || (entity->field == sentence->field && entity->start >= sentence->start);
}

static void number_sentences(ht_result *result) {
    ht_entity *entities = (ht_entity *)result->entities;
    uint32_t sentence = 0;
    for (size_t i = 0; i < result->entity_count; i++) {
        while (sentence + 1 < result->sentence_count &&
               starts_in_or_after(&entities[i], &result->sentences[sentence + 1])) {
            sentence++;
        }
        entities[i].sentence = sentence;
    }
}

bool ht_result_add_spans(ht_result *result, const ht_span *added, size_t count) {
    ht_job *job = (ht_job *)result;
    size_t capacity = result->entity_count + count + 1;
    ht_spans spans = {.items = calloc(capacity, sizeof *spans.items), .capacity = capacity};
    if (!spans.items) {
        return false;
    }
    for (size_t i = 0; i < result->entity_count; i++) {
        spans.items[spans.count++] = span_of(&job->document, &result->entities[i]);
    }
    for (size_t i = 0; i < count; i++) {
        spans.items[spans.count++] = added[i];
    }
    bool replaced = set_entities(job, &spans);
    free(spans.items);
    if (replaced) {
        number_sentences(result);
    }
    return replaced;
}

const ht_entity *ht_result_entity(const ht_result *result, size_t index) {
    return index < result->entity_count ? &result->entities[index] : NULL;
}

const ht_sentence *ht_result_sentence(const ht_result *result, size_t index) {
    return index < result->sentence_count ? &result->sentences[index] : NULL;
}

const ht_trace *ht_result_trace(const ht_result *result, size_t index) {
    return index < result->trace_count ? &result->traces[index] : NULL;
}

/* NULL unless the field was read as markup. */
static const ht_plain *marked_up_field(const ht_result *result, size_t field) {
    const ht_document *document = ht_result_document(result);
    if (field >= result->field_count || document->record.tokens || document->record.markup == HT_MARKUP_NONE) {
        return NULL;
    }
    return document->plains[field];
}

ht_string ht_result_plain_text(const ht_result *result, size_t field) {
    const ht_plain *plain = marked_up_field(result, field);
    return plain ? ht_plain_text(plain) : (ht_string){0};
}

size_t ht_result_plain_offset(const ht_result *result, size_t field, size_t byte) {
    const ht_plain *plain = marked_up_field(result, field);
    return plain ? ht_plain_offset(plain, byte < UINT32_MAX ? (uint32_t)byte : UINT32_MAX) : byte;
}
