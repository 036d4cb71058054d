#include "worker/eval/links.h"

#include <stdlib.h>
#include <string.h>

static bool has_known_id(const link_labels *labels, const span *label) {
    for (size_t i = 0; i < label->id_count; i++) {
        if (labels->is_known(labels->context, labels->gold->ids.items[label->first_id + i])) {
            return true;
        }
    }
    return false;
}

static bool is_right(const ht_concept *concept, const gold_record *gold, const span *label) {
    for (size_t i = 0; i < concept->id_count; i++) {
        bool listed = false;
        for (size_t j = 0; j < label->id_count; j++) {
            listed |= strcmp(concept->ids[i], gold->ids.items[label->first_id + j]) == 0;
        }
        if (!listed) {
            return false;
        }
    }
    return concept->id_count > 0;
}

/* `label` is the gold span that the entity has matched, or NULL. */
static bool score_entity(scoreboard *board, const link_labels *labels, const char *type, const span *label,
                         const ht_concept *concept) {
    if (label && label->id_count == 0) {
        return true;
    }
    tally *all = score_table_row(&board->tables[TABLE_IDS], type);
    tally *found = score_table_row(&board->tables[TABLE_FOUND_IDS], type);
    if (!all || !found) {
        return false;
    }
    const bool known = label && has_known_id(labels, label), right = label && is_right(concept, labels->gold, label);
    all->predicted += concept->id_count > 0;
    all->correct += right;
    all->found += right && known;
    if (label) {
        found->gold += known;
        found->predicted += concept->id_count > 0;
        found->correct += right;
        found->found += right && known;
    }
    return true;
}

static bool score_ids(scoreboard *board, const link_labels *labels, const ht_result *result, failure *error) {
    const span_set *gold = &labels->gold->spans;
    for (size_t i = 0; i < gold->count; i++) {
        tally *row = score_table_row(&board->tables[TABLE_IDS], board->scheme.types.items[gold->items[i].type]);
        if (!row) {
            return fail_memory(error);
        }
        row->gold += has_known_id(labels, &gold->items[i]);
    }
    /* Two entities within one token have the same span, and only the first matches its label. */
    bool *matched = calloc(gold->count + 1, sizeof *matched);
    bool ok = matched != NULL;
    for (size_t i = 0; ok && i < result->entity_count; i++) {
        const ht_entity *entity = &result->entities[i];
        span place = gold_place(labels->gold, entity->field, entity->byte_start, entity->byte_end);
        if (!label_index(&board->scheme, entity->type, &place.type, error)) {
            free(matched);
            return false;
        }
        /* A given mention is its label, even if it has taken the type of a long form. */
        const span *label = labels->given ? &gold->items[i] : spans_find(gold, place);
        if (label && matched[label - gold->items]) {
            continue;
        }
        if (label) {
            matched[label - gold->items] = true;
            place.type = label->type;
        }
        const ht_concept *concept = ht_result_concept(result, ht_result_entity_concept(result, i));
        ok = score_entity(board, labels, board->scheme.types.items[place.type], label, concept);
    }
    free(matched);
    if (!ok) {
        return fail_memory(error);
    }
    return true;
}

static bool is_text(const char *label, ht_string text) {
    return strlen(label) == text.length && memcmp(label, text.data, text.length) == 0;
}

/* Whether the pair is among the first `count` forms. */
static bool is_listed(char *const *forms, size_t count, ht_abbreviation pair) {
    for (size_t i = 0; i < count; i += 2) {
        if (is_text(forms[i], pair.short_form) && is_text(forms[i + 1], pair.long_form)) {
            return true;
        }
    }
    return false;
}

/* A pair that a record defines twice counts once. */
static void score_abbreviations(tally *row, const string_list *gold, const ht_result *result) {
    char *const *forms = gold->items;
    for (size_t i = 0; i < gold->count; i += 2) {
        const ht_abbreviation pair = {{forms[i], strlen(forms[i])}, {forms[i + 1], strlen(forms[i + 1])}};
        row->gold += !is_listed(forms, i, pair);
    }
    for (size_t i = 0; ht_result_abbreviation(result, i); i++) {
        const bool right = is_listed(forms, gold->count, *ht_result_abbreviation(result, i));
        row->predicted++;
        row->correct += right;
        row->found += right;
    }
}

bool score_links(scoreboard *board, const link_labels *labels, const ht_result *result, failure *error) {
    if (labels->gold->has_abbreviations) {
        tally *row = score_table_row(&board->tables[TABLE_ABBREVIATIONS], "pairs");
        if (!row) {
            return fail_memory(error);
        }
        score_abbreviations(row, &labels->gold->abbreviations, result);
    }
    return score_ids(board, labels, result, error);
}

ht_entity *gold_mentions(const scoreboard *board, const gold_record *gold, const ht_record *record) {
    ht_entity *mentions = calloc(gold->spans.count + 1, sizeof *mentions);
    for (size_t i = 0; mentions && i < gold->spans.count; i++) {
        span entity = gold->spans.items[i];
        if (record->tokens) {
            const uint32_t last = entity.end - 1;
            entity.start = gold->token_starts.items[entity.start];
            entity.end = gold->token_starts.items[last] + (uint32_t)record->parts[last].length;
        }
        mentions[i] = (ht_entity){.type = board->scheme.types.items[entity.type],
                                  .field = entity.field,
                                  .byte_start = entity.start,
                                  .byte_end = entity.end};
    }
    return mentions;
}
