#include "engine/link/watch_marks.h"

#include "engine/link/types.h"
#include "engine/schedule/result.h"

#include <stdlib.h>

/* While they are nested, watched names outrank every entity that crosses them, and longer ones outrank shorter. */
#define MARK_SCORE 2.0F

static uint64_t extent_key(ht_range bytes) {
    return ht_hash_pair(bytes.start, bytes.end);
}

/* Maps each extent, in bytes of the document, to the first entity that has it. */
static bool map_extents(const ht_result *result, ht_map *extents) {
    for (uint32_t i = (uint32_t)result->entity_count; i-- > 0;) {
        const ht_entity *entity = &result->entities[i];
        uint32_t start = ht_document_field_start(ht_result_document(result), entity->field);
        uint32_t *first =
            ht_map_at(extents, extent_key((ht_range){start + entity->byte_start, start + entity->byte_end}));
        if (!first) {
            return false;
        }
        *first = i;
    }
    return true;
}

/* If the model takes a common word for another kind of thing, it is believed. It cannot contradict a type of the
 * user's own, such as "company". */
static bool contradicts(const ht_entity *entity, const ht_watch_match *match) {
    ht_family family = ht_family_of(match->type);
    return match->common && family != HT_FAMILY_OTHER && family != ht_family_of(entity->type);
}

/* Whether the model has found this name, or something that contradicts it. */
static bool model_has_found(const ht_result *result, const ht_map *extents, ht_range bytes,
                            const ht_watch_match *match) {
    uint32_t first = ht_map_get(extents, extent_key(bytes));
    for (size_t i = first; first != HT_NONE && i < result->entity_count; i++) {
        const ht_entity *entity = &result->entities[i];
        if (entity->text.data != result->entities[first].text.data || entity->text.length != bytes.end - bytes.start) {
            break;
        }
        if (ht_type_links(match->type, entity->type) || contradicts(entity, match)) {
            return true;
        }
    }
    return false;
}

static bool find_marks(const ht_watch_list *list, const ht_result *result, uint32_t field, const ht_map *extents,
                       ht_spans *marks) {
    const ht_document *document = ht_result_document(result);
    ht_string text = ht_document_readable(document, field);
    ht_watch_matches matches = {0};
    bool ok = ht_watch_list_find(list, text, &matches);
    for (size_t i = 0; ok && i < matches.count; i++) {
        const ht_watch_match *match = &matches.items[i];
        ht_range bytes = ht_document_source(document, field, match->range);
        if (ht_plain_touches_url(document->plains[field], match->range) ||
            model_has_found(result, extents, bytes, match) ||
            model_has_found(result, extents, ht_document_source(document, field, match->words), match)) {
            continue;
        }
        ht_string seen = {text.data + match->range.start, match->range.end - match->range.start};
        ok = ht_array_push(marks, (ht_span){.bytes = bytes,
                                            .type = match->type[0] ? match->type : HT_TYPE_WATCHED,
                                            .seen = seen,
                                            .score = MARK_SCORE + (float)seen.length,
                                            .field = field});
    }
    free(matches.items);
    return ok;
}

bool ht_mark_watched_names(const ht_watch_list *list, ht_result *result, ht_map *borrowed_types) {
    ht_map extents = {0};
    ht_spans marks = {0};
    bool ok = map_extents(result, &extents);
    for (uint32_t field = 0; ok && field < result->field_count; field++) {
        ok = find_marks(list, result, field, &extents, &marks);
    }
    for (size_t i = 0; ok && i < marks.count; i++) {
        ok = ht_map_add(borrowed_types, (uintptr_t)marks.items[i].type);
    }
    if (ok && marks.count > 0) {
        ok = ht_result_add_spans(result, marks.items, marks.count);
    }
    for (size_t i = 0; i < result->entity_count; i++) {
        ht_entity *entity = (ht_entity *)&result->entities[i];
        if (entity->score >= MARK_SCORE) {
            entity->score = 1;
        }
    }
    free(extents.slots);
    free(marks.items);
    return ok;
}
