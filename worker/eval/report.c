#include "worker/eval/report.h"

#include <math.h>
#include <stdlib.h>

#include "worker/base/json.h"
#include "worker/base/sanitize.h"
#include "worker/display/prose.h"

static const struct {
    const char *key, *heading;
} TABLES[TABLE_COUNT] = {
    [TABLE_TYPES] = {"types", "By type"},
    [TABLE_NESTING] = {"nesting", "By nesting"},
    [TABLE_LENGTHS] = {"lengths", "By length in words"},
    [TABLE_ELEMENTS] = {"elements", "Judged only by"},
    [TABLE_DECODERS] = {"decoders", "Decoders and their parts"},
    [TABLE_THRESHOLDS] = {"thresholds", "By threshold"},
    [TABLE_IDS] = {"ids", "Entities with their ids"},
    [TABLE_FOUND_IDS] = {"ids_of_found", "Ids of entities found"},
    [TABLE_ABBREVIATIONS] = {"abbreviations", "Abbreviations"},
};

/* Where no label of a type has an id that the dictionaries know, its ids cannot be judged. */
static bool is_shown(int kind, const score_row *row) {
    return row->counts.gold || (row->counts.predicted && kind < TABLE_IDS);
}

static bool has_table(report_subject subject, int kind) {
    if (subject.gold_mentions) {
        return kind == TABLE_IDS || kind == TABLE_ABBREVIATIONS;
    }
    return subject.linked || kind < TABLE_IDS;
}

static int widest_name(const scoreboard *board) {
    int widest = (int)strlen(TABLES[TABLE_LENGTHS].heading);
    for (int kind = 0; kind < TABLE_COUNT; kind++) {
        for (size_t i = 0; i < board->tables[kind].count; i++) {
            const char *name = board->tables[kind].items[i].name;
            const int width = sanitized_width(name, strlen(name));
            widest = width > widest ? width : widest;
        }
    }
    return widest + 2;
}

static void text_row(buffer *out, const char *indent, const char *name, int width, tally counts) {
    buffer_print(out, indent);
    sanitized_append(out, name, strlen(name));
    buffer_printf(out, "%*s %9.2f %7.2f %7.2f %8s %10s\n",
                  width - (int)strlen(indent) - sanitized_width(name, strlen(name)), "", tally_precision(counts),
                  tally_recall(counts), tally_f1(counts), prose_number((double)counts.gold).text,
                  prose_number((double)counts.predicted).text);
}

void report_text(buffer *out, const scoreboard *board, report_subject subject) {
    const int width = widest_name(board);
    sanitized_append(out, subject.model, strlen(subject.model));
    if (subject.gold_mentions) {
        buffer_print(out, " (its aliases only) on the gold mentions of ");
    } else {
        buffer_printf(out, " (%s, %s) on ", subject.decoder, subject.arithmetic);
    }
    sanitized_append(out, subject.gold, strlen(subject.gold));
    buffer_printf(out, ", %s record%s\n\n%*s %9s %7s %7s %8s %10s\n", prose_number((double)board->records).text,
                  prose_plural((double)board->records), width, "", "precision", "recall", "F1", "gold", "predicted");
    if (!subject.gold_mentions) {
        text_row(out, "", board->outermost ? "Outermost entities" : "All entities", width, board->total);
    }
    for (int kind = 0; kind < TABLE_COUNT; kind++) {
        bool started = false;
        for (size_t i = 0; i < board->tables[kind].count; i++) {
            const score_row *row = &board->tables[kind].items[i];
            if (has_table(subject, kind) && is_shown(kind, row)) {
                if (!started) {
                    buffer_printf(out, "\n%s\n", TABLES[kind].heading);
                }
                started = true;
                text_row(out, "  ", row->name, width, row->counts);
            }
        }
    }
}

static json_t *json_percent(double value) {
    return json_real(round(value * 1e4) / 1e4);
}

static json_t *json_counts(tally counts) {
    return json_pack("{so so so sI sI sI sI}", "precision", json_percent(tally_precision(counts)), "recall",
                     json_percent(tally_recall(counts)), "f1", json_percent(tally_f1(counts)), "gold",
                     (json_int_t)counts.gold, "predicted", (json_int_t)counts.predicted, "correct",
                     (json_int_t)counts.correct, "found", (json_int_t)counts.found);
}

static json_t *json_table(const score_table *table, int kind) {
    const bool keeps_empty_rows = kind != TABLE_TYPES && kind < TABLE_IDS;
    json_t *rows = json_object();
    for (size_t i = 0; i < table->count; i++) {
        const score_row *row = &table->items[i];
        if (!keeps_empty_rows && !is_shown(kind, row)) {
            continue;
        }
        /* A long name may have been cut within a character. */
        json_t *name = json_of_bytes((ht_string){row->name, strlen(row->name)});
        const int status = json_object_set_new(rows, json_string_value(name), json_counts(row->counts));
        json_decref(name);
        if (status != 0) {
            json_decref(rows);
            return NULL;
        }
    }
    return rows;
}

void report_json(buffer *out, const scoreboard *board, report_subject subject) {
    json_t *root = subject.gold_mentions ? json_object() : json_counts(board->total);
    json_t *about =
        json_pack("{so ss? ss? sI sb}", "model", json_of_bytes((ht_string){subject.model, strlen(subject.model)}),
                  "decoder", subject.decoder, "arithmetic", subject.arithmetic, "records", (json_int_t)board->records,
                  "outermost", board->outermost);
    out->failed |= json_object_update_new(root, about) != 0;
    for (int kind = 0; kind < TABLE_COUNT; kind++) {
        if (has_table(subject, kind)) {
            out->failed |= json_object_set_new(root, TABLES[kind].key, json_table(&board->tables[kind], kind)) != 0;
        }
    }
    char *text = json_dumps(root, JSON_COMPACT | JSON_REAL_PRECISION(7));
    if (text) {
        buffer_printf(out, "%s\n", text);
    } else {
        out->failed = true;
    }
    free(text);
    json_decref(root);
}
