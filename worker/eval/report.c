#include "worker/eval/report.h"

#include <inttypes.h>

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
};

static bool is_shown(const score_row *row) {
    return row->counts.gold || row->counts.predicted;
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
    buffer_printf(out, " (%s, %s) on ", subject.decoder, subject.arithmetic);
    sanitized_append(out, subject.gold, strlen(subject.gold));
    buffer_printf(out, ", %s record%s\n\n%*s %9s %7s %7s %8s %10s\n", prose_number((double)board->records).text,
                  prose_plural((double)board->records), width, "", "precision", "recall", "F1", "gold", "predicted");
    text_row(out, "", board->outermost ? "Outermost entities" : "All entities", width, board->total);
    for (int kind = 0; kind < TABLE_COUNT; kind++) {
        bool started = false;
        for (size_t i = 0; i < board->tables[kind].count; i++) {
            const score_row *row = &board->tables[kind].items[i];
            if (is_shown(row)) {
                if (!started) {
                    buffer_printf(out, "\n%s\n", TABLES[kind].heading);
                }
                started = true;
                text_row(out, "  ", row->name, width, row->counts);
            }
        }
    }
}

static void json_counts(buffer *out, tally counts) {
    buffer_printf(out,
                  "\"precision\":%.4f,\"recall\":%.4f,\"f1\":%.4f,\"gold\":%" PRIu64 ",\"predicted\":%" PRIu64
                  ",\"correct\":%" PRIu64 ",\"found\":%" PRIu64,
                  tally_precision(counts), tally_recall(counts), tally_f1(counts), counts.gold, counts.predicted,
                  counts.correct, counts.found);
}

void report_json(buffer *out, const scoreboard *board, report_subject subject) {
    buffer_put(out, '{');
    json_counts(out, board->total);
    buffer_print(out, ",\"model\":");
    buffer_json_string(out, subject.model, strlen(subject.model));
    buffer_printf(out, ",\"decoder\":\"%s\",\"arithmetic\":\"%s\",\"records\":%" PRIu64 ",\"outermost\":%s",
                  subject.decoder, subject.arithmetic, board->records, board->outermost ? "true" : "false");
    for (int kind = 0; kind < TABLE_COUNT; kind++) {
        const char *separator = "";
        buffer_printf(out, ",\"%s\":{", TABLES[kind].key);
        for (size_t i = 0; i < board->tables[kind].count; i++) {
            const score_row *row = &board->tables[kind].items[i];
            if (is_shown(row) || kind != TABLE_TYPES) {
                buffer_print(out, separator);
                buffer_json_string(out, row->name, strlen(row->name));
                buffer_print(out, ":{");
                json_counts(out, row->counts);
                buffer_put(out, '}');
                separator = ",";
            }
        }
        buffer_put(out, '}');
    }
    buffer_print(out, "}\n");
}
