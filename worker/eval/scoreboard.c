#include "worker/eval/scoreboard.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "worker/config/value.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { SWEEP_POINTS = 19 };
enum { ROW_FLAT, ROW_NESTED, ROW_OUTER, ROW_INNER };

static const char *const NESTING_ROWS[] = {"flat", "nested", "outer", "inner"};
static const char *const LENGTH_ROWS[] = {"1", "2", "3", "4", "5", "6", "7+"};
static const struct {
    const char *name;
    unsigned parts;
} ELEMENTS[] = {{"head", KEEP_START},
                {"tail", KEEP_END},
                {"head and type", KEEP_START | KEEP_TYPE},
                {"tail and type", KEEP_END | KEEP_TYPE},
                {"head and tail", KEEP_START | KEEP_END}};

void scoreboard_free(scoreboard *board) {
    string_list_free(&board->scheme.renames);
    string_list_free(&board->scheme.types);
    for (int i = 0; i < TABLE_COUNT; i++) {
        free(board->tables[i].items);
    }
}

static tally *add_row(score_table *table, const char *name) {
    score_row row = {0};
    snprintf(row.name, sizeof row.name, "%s", name);
    if (!array_push(table, row)) {
        return NULL;
    }
    return &table->items[table->count - 1].counts;
}

tally *score_table_row(score_table *table, const char *name) {
    for (size_t i = 0; i < table->count; i++) {
        if (strncmp(table->items[i].name, name, sizeof table->items[i].name - 1) == 0) {
            return &table->items[i].counts;
        }
    }
    return add_row(table, name);
}

static bool add_missing_rows(score_table *table, const char *const *names, size_t count) {
    while (table->count < count) {
        if (!add_row(table, names[table->count])) {
            return false;
        }
    }
    return true;
}

/* Tokens where there are any, else runs between white space. */
static size_t length_of(const gold_record *gold, const ht_result *result, span entity) {
    if (gold->token_starts.count) {
        return entity.end - entity.start;
    }
    const unsigned char *text = (const unsigned char *)result->fields[entity.field].data;
    size_t words = 1;
    for (uint32_t at = entity.start + 1; at < entity.end && words < COUNT(LENGTH_ROWS); at++) {
        words += isspace(text[at - 1]) && !isspace(text[at]);
    }
    return words;
}

static void count_in(score_table *table, size_t row, bool is_gold, bool matched) {
    tally *counts = &table->items[row].counts;
    if (is_gold) {
        counts->gold++;
        counts->found += matched;
    } else {
        counts->predicted++;
        counts->correct += matched;
    }
}

static void classify(scoreboard *board, span entity, size_t length, bool is_gold, bool matched) {
    score_table *tables = board->tables;
    count_in(&tables[TABLE_TYPES], entity.type, is_gold, matched);
    count_in(&tables[TABLE_LENGTHS], (length < COUNT(LENGTH_ROWS) ? length : COUNT(LENGTH_ROWS)) - 1, is_gold, matched);
    count_in(&tables[TABLE_NESTING], entity.nesting ? ROW_NESTED : ROW_FLAT, is_gold, matched);
    if (entity.nesting & SPAN_OUTER) {
        count_in(&tables[TABLE_NESTING], ROW_OUTER, is_gold, matched);
    }
    if (entity.nesting & SPAN_INNER) {
        count_in(&tables[TABLE_NESTING], ROW_INNER, is_gold, matched);
    }
}

/* The two sides of one record, as they are to be compared. */
typedef struct {
    span_set gold, predicted;
} span_pair;

static void span_pair_free(span_pair *pair) {
    free(pair->gold.items);
    free(pair->predicted.items);
}

static bool project(const span_pair *pair, unsigned parts, span_pair *out) {
    if (!spans_project(&pair->gold, parts, &out->gold)) {
        return false;
    }
    return spans_project(&pair->predicted, parts, &out->predicted);
}

static bool gather(scoreboard *board, const gold_record *gold, const ht_result *result, span_pair *out,
                   failure *error) {
    for (size_t i = 0; i < result->entity_count; i++) {
        const ht_entity *entity = &result->entities[i];
        span found = gold_place(gold, entity->field, entity->byte_start, entity->byte_end);
        found.score = entity->score;
        if (!label_index(&board->scheme, entity->type, &found.type, error)) {
            return false;
        }
        if (!array_push(&out->predicted, found)) {
            return fail_memory(error);
        }
    }
    spans_tidy(&out->predicted);
    if (!spans_project(&gold->spans, KEEP_START | KEEP_END | KEEP_TYPE, &out->gold)) {
        return fail_memory(error);
    }
    return true;
}

static void apply_outermost(const scoreboard *board, span_pair *pair) {
    if (board->outermost) {
        spans_keep_outermost(&pair->gold);
        spans_keep_outermost(&pair->predicted);
    }
}

static bool count_classes(scoreboard *board, const gold_record *gold, const ht_result *result, const span_pair *pair) {
    const string_list *types = &board->scheme.types;
    if (!add_missing_rows(&board->tables[TABLE_TYPES], (const char *const *)types->items, types->count) ||
        !add_missing_rows(&board->tables[TABLE_NESTING], NESTING_ROWS, COUNT(NESTING_ROWS)) ||
        !add_missing_rows(&board->tables[TABLE_LENGTHS], LENGTH_ROWS, COUNT(LENGTH_ROWS))) {
        return false;
    }
    for (int is_gold = 0; is_gold < 2; is_gold++) {
        const span_set *own = is_gold ? &pair->gold : &pair->predicted,
                       *other = is_gold ? &pair->predicted : &pair->gold;
        for (size_t i = 0; i < own->count; i++) {
            const span entity = own->items[i];
            classify(board, entity, length_of(gold, result, entity), is_gold, spans_hold(other, entity));
        }
    }
    return true;
}

static bool count_elements(score_table *table, const span_pair *pair) {
    span_pair reduced = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT(ELEMENTS); i++) {
        tally *row = score_table_row(table, ELEMENTS[i].name);
        if (!row || !project(pair, ELEMENTS[i].parts, &reduced)) {
            ok = false;
        } else {
            tally_add(row, &reduced.gold, &reduced.predicted);
        }
    }
    span_pair_free(&reduced);
    return ok;
}

bool scoreboard_add(scoreboard *board, const gold_record *gold, const ht_result *result, failure *error) {
    span_pair pair = {0};
    bool ok = gather(board, gold, result, &pair, error);
    if (ok) {
        apply_outermost(board, &pair);
        board->records++;
        tally_add(&board->total, &pair.gold, &pair.predicted);
        if (!count_classes(board, gold, result, &pair) || !count_elements(&board->tables[TABLE_ELEMENTS], &pair)) {
            ok = fail_memory(error);
        }
    }
    span_pair_free(&pair);
    return ok;
}

bool scoreboard_sweep(scoreboard *board, const gold_record *gold, const ht_result *result, failure *error) {
    span_pair all = {0}, pair = {0};
    bool ok = gather(board, gold, result, &all, error);
    for (int point = 1; ok && point <= SWEEP_POINTS; point++) {
        char name[8];
        snprintf(name, sizeof name, "%.2f", point * SWEEP_STEP);
        tally *row = score_table_row(&board->tables[TABLE_THRESHOLDS], name);
        if (!row || !project(&all, KEEP_START | KEEP_END | KEEP_TYPE, &pair)) {
            ok = fail_memory(error);
        } else {
            spans_keep_from_score(&pair.predicted, (float)(point * SWEEP_STEP));
            apply_outermost(board, &pair);
            tally_add(row, &pair.gold, &pair.predicted);
        }
    }
    span_pair_free(&all);
    span_pair_free(&pair);
    return ok;
}
