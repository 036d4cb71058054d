/* Linking one result, step by step: watched names, abbreviations, forms, candidates, context, concepts. */
#include "engine/base/error.h"
#include "engine/entities/positions.h"
#include "engine/link/concepts.h"
#include "engine/link/context.h"
#include "engine/link/full_names.h"
#include "engine/link/linker.h"
#include "engine/link/names.h"
#include "engine/link/watch_marks.h"
#include "engine/schedule/result.h"

#include <stdlib.h>

static bool find_candidates(const ht_linker *linker, ht_record_forms *record) {
    ht_link_candidates *found = &record->candidates;
    for (size_t i = 0; i < record->forms.count; i++) {
        ht_form *form = &record->forms.items[i];
        char expanded[HT_NAME_MAX_BYTES];
        ht_query query = {.name = form->name,
                          .short_form = form->short_form,
                          .long_form = form->long_form,
                          .expanded = ht_forms_expand(record, form->name, expanded, sizeof expanded)};
        uint32_t first = (uint32_t)found->count;
        if (!ht_linker_search(linker, false, form->type, query, found)) {
            return false;
        }
        form->candidates = (ht_range){first, (uint32_t)found->count};
        if (!ht_linker_search(linker, true, form->type, query, found)) {
            return false;
        }
        form->watched = (ht_range){form->candidates.end, (uint32_t)found->count};
    }
    return true;
}

static void point_to_entities(ht_record_forms *record, const ht_result *result) {
    record->entities = (ht_entity *)result->entities;
    record->entity_count = result->entity_count;
}

static bool link_entities(const ht_linker *linker, ht_job *job, ht_record_forms *record, bool nested,
                          const ht_map *borrowed_types) {
    point_to_entities(record, &job->result);
    bool retyped;
    if (!ht_forms_find_abbreviations(record, &retyped)) {
        return false;
    }
    if (retyped && nested) {
        /* A span that had two types may now have the same one twice. */
        if (!ht_result_add_spans(&job->result, NULL, 0)) {
            return false;
        }
        point_to_entities(record, &job->result);
    }
    if (!ht_forms_group(record) || !ht_find_full_names(record)) {
        return false;
    }
    if (!find_candidates(linker, record) || !ht_choose_in_context(record)) {
        return false;
    }
    job->links = ht_make_concepts(record, linker->watched, borrowed_types);
    return job->links != NULL;
}

bool ht_link(const ht_linker *linker, ht_result *result, ht_error *error) {
    ht_job *job = (ht_job *)result;
    if (result->error.status != HT_OK || job->links) {
        return ht_fail(error, HT_ERROR_USAGE, "the result %s", job->links ? "is linked already" : "is an error");
    }
    ht_record_forms record = {.document = &job->document};
    ht_map borrowed_types = {0};
    bool ok = true;
    if (linker->watch_list) {
        ok = ht_mark_watched_names(linker->watch_list, result, &borrowed_types);
    }
    if (ok) {
        ok = link_entities(linker, job, &record, true, &borrowed_types);
    }
    ht_forms_destroy(&record);
    free(borrowed_types.slots);
    if (!ok) {
        result->entity_count = 0;
        result->sentence_count = 0;
        result->trace_count = 0;
        ht_set_no_memory(&result->error);
        ht_set_no_memory(error);
    }
    return ok;
}

static bool starts_character(ht_string text, uint32_t at) {
    return at == text.length || (at < text.length && ((unsigned char)text.data[at] & 0xc0U) != 0x80);
}

static bool read_mentions(const ht_document *document, const ht_entity *mentions, size_t count, ht_spans *spans,
                          ht_error *error) {
    if (ht_utf8_check(document->text) != document->text.length) {
        return ht_fail(error, HT_ERROR_ENCODING, "the record is not UTF-8");
    }
    for (size_t i = 0; i < count; i++) {
        const ht_entity *mention = &mentions[i];
        if (!mention->type || ht_utf8_check(ht_string_of(mention->type)) != strlen(mention->type) ||
            mention->field >= document->field_count || mention->byte_start >= mention->byte_end ||
            !starts_character(document->fields[mention->field], mention->byte_start) ||
            !starts_character(document->fields[mention->field], mention->byte_end)) {
            return ht_fail(error, HT_ERROR_USAGE, "mention %zu needs a type, and whole characters of a field", i);
        }
        if (i > 0 && (mention->field < mention[-1].field ||
                      (mention->field == mention[-1].field && mention->byte_start < mention[-1].byte_start))) {
            return ht_fail(error, HT_ERROR_USAGE, "mention %zu starts before the one before it", i);
        }
        uint32_t start = ht_document_field_start(document, mention->field);
        ht_range bytes = {start + mention->byte_start, start + mention->byte_end};
        ht_span span = {.bytes = bytes, .type = mention->type, .score = 1, .field = mention->field, .parent = -1};
        if (!ht_array_push(spans, span)) {
            return ht_fail_memory(error);
        }
    }
    return true;
}

/* An engine does this as it comes to each field. */
static bool read_fields(ht_document *document) {
    document->plains = calloc(document->field_count + 1, sizeof *document->plains);
    if (!document->plains) {
        return false;
    }
    ht_plain_options options = {.markup = document->record.tokens ? HT_MARKUP_NONE : document->record.markup};
    for (size_t field = 0; field < document->field_count; field++) {
        document->plains[field] = ht_plain_new(document->fields[field], options);
        if (!document->plains[field]) {
            return false;
        }
    }
    return true;
}

static ht_string name_of(const ht_document *document, const ht_entity *entity) {
    const ht_plain *plain = document->plains[entity->field];
    uint32_t start = ht_plain_offset(plain, entity->byte_start), end = ht_plain_offset(plain, entity->byte_end);
    return (ht_string){ht_plain_text(plain).data + start, end - start};
}

static bool link_spans(const ht_linker *linker, ht_job *job, const ht_spans *spans) {
    if (!read_fields(&job->document)) {
        return false;
    }
    ht_entity *entities = calloc(spans->count + 1, sizeof *entities);
    if (!entities) {
        return false;
    }
    ht_set_entity_positions(&job->document, spans, entities);
    job->result.entities = entities;
    job->result.entity_count = spans->count;
    job->result.fields = job->document.fields;
    job->result.field_count = job->document.field_count;
    ht_record_forms record = {.document = &job->document};
    ht_map borrowed_types = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < spans->count; i++) {
        entities[i].name = name_of(&job->document, &entities[i]);
        ok = ht_map_add(&borrowed_types, (uintptr_t)entities[i].type);
    }
    if (ok) {
        ok = link_entities(linker, job, &record, false, &borrowed_types);
    }
    ht_forms_destroy(&record);
    free(borrowed_types.slots);
    return ok;
}

ht_result *ht_link_mentions(const ht_linker *linker, const ht_record *record, const ht_entity *mentions, size_t count,
                            ht_error *error) {
    ht_job *job = ht_job_new(record, &(ht_record_options){0}, 0, error);
    if (!job) {
        return NULL;
    }
    ht_spans spans = {0};
    bool ok = read_mentions(&job->document, mentions, count, &spans, error);
    if (ok && !link_spans(linker, job, &spans)) {
        ok = ht_fail_memory(error);
    }
    free(spans.items);
    if (!ok) {
        ht_result_free(&job->result);
        return NULL;
    }
    return &job->result;
}

const ht_concept *ht_result_concept(const ht_result *result, size_t index) {
    const ht_links *links = ((const ht_job *)result)->links;
    return links && index < links->concept_count ? &links->concepts[index] : NULL;
}

const ht_abbreviation *ht_result_abbreviation(const ht_result *result, size_t index) {
    const ht_links *links = ((const ht_job *)result)->links;
    return links && index < links->abbreviation_count ? &links->abbreviations[index] : NULL;
}

size_t ht_result_entity_concept(const ht_result *result, size_t entity) {
    const ht_links *links = ((const ht_job *)result)->links;
    return links && entity < result->entity_count ? links->entity_concepts[entity] : SIZE_MAX;
}
