#include "worker/eval/label_check.h"

#include <ctype.h>
#include <utf8proc.h>

/* What must be added to a label that was counted in each way. */
static const struct {
    int start, end;
    const char *cause;
} CONVENTIONS[LABEL_CONVENTIONS] = {
    {0, 0, NULL},
    {0, 1, "their ends seem to be inclusive, so add 1 to each \"end\""},
    {-1, -1, "they seem to count from 1, so take 1 from each \"start\" and \"end\""},
    {-1, 0, "they seem to count from 1 with inclusive ends, so take 1 from each \"start\""},
};

static const char OUTSIDE[] = "lies outside the text";
static const char DIFFERS[] = "differs from its own \"text\"";

/* 0 at the end of the text. */
static int32_t character_at(ht_string text, size_t byte) {
    utf8proc_int32_t code = 0;
    utf8proc_iterate((const utf8proc_uint8_t *)text.data + byte, (utf8proc_ssize_t)(text.length - byte), &code);
    return byte < text.length && code > 0 ? code : 0;
}

/* 0 at the start of the text. */
static int32_t character_before(ht_string text, size_t byte) {
    if (byte == 0) {
        return 0;
    }
    do {
        byte--;
    } while (byte > 0 && ((unsigned char)text.data[byte] & 0xC0U) == 0x80);
    return character_at(text, byte);
}

/* Scripts without case are left out, since many of them put no spaces between words. */
static bool is_in_word(int32_t code) {
    const utf8proc_category_t category = utf8proc_category(code);
    return category == UTF8PROC_CATEGORY_LU || category == UTF8PROC_CATEGORY_LL || category == UTF8PROC_CATEGORY_ND;
}

static bool is_space(int32_t code) {
    return (code >= '\t' && code <= '\r') || utf8proc_category(code) == UTF8PROC_CATEGORY_ZS;
}

static bool cuts_word(ht_string text, size_t byte) {
    return is_in_word(character_before(text, byte)) && is_in_word(character_at(text, byte));
}

static size_t skip_spaces(ht_string text, size_t offset) {
    while (offset < text.length && isspace((unsigned char)text.data[offset])) {
        offset++;
    }
    return offset;
}

/* White space is not compared, since tokens lose it. */
static bool spell_the_same(const ht_string *parts, size_t count, ht_string text) {
    size_t offset = skip_spaces(text, 0);
    for (size_t part = 0; part < count; part++) {
        for (size_t i = skip_spaces(parts[part], 0); i < parts[part].length; i = skip_spaces(parts[part], i + 1)) {
            if (offset == text.length || text.data[offset] != parts[part].data[i]) {
                return false;
            }
            offset = skip_spaces(text, offset + 1);
        }
    }
    return offset == text.length;
}

/* These two say what is wrong with a label, or return NULL. */
static const char *fault_in_tokens(const ht_record *record, written_label label, ht_string *covered) {
    if (label.start < 0 || label.end <= label.start || (size_t)label.end > record->part_count) {
        return OUTSIDE;
    }
    *covered = record->parts[label.start];
    if (label.text.data && !spell_the_same(record->parts + label.start, label.end - label.start, label.text)) {
        return DIFFERS;
    }
    return NULL;
}

static const char *fault_in_text(text_cursor *cursor, ht_string text, ht_offsets unit, written_label label,
                                 ht_string *covered) {
    uint32_t start, end;
    if (label.end <= label.start || !text_cursor_seek(cursor, text, unit, label.start, &start) ||
        !text_cursor_seek(cursor, text, unit, label.end, &end)) {
        return OUTSIDE;
    }
    *covered = (ht_string){text.data + start, end - start};
    if (label.text.data && !spell_the_same(covered, 1, label.text)) {
        return DIFFERS;
    }
    if (is_space(character_at(text, start)) || is_space(character_before(text, end))) {
        return "starts or ends on a space";
    }
    if (cuts_word(text, start) || cuts_word(text, end)) {
        return "starts or ends inside a word";
    }
    return NULL;
}

void label_check_start_record(label_check *check) {
    check->records++;
    memset(check->cursors, 0, sizeof check->cursors);
}

void label_check_add(label_check *check, const ht_record *record, written_label label) {
    check->labels++;
    check->unit = record->offsets;
    for (ht_offsets unit = 0; unit < (ht_offsets)LABEL_UNITS; unit++) {
        for (size_t convention = 0; convention < LABEL_CONVENTIONS; convention++) {
            written_label moved = label;
            moved.start += CONVENTIONS[convention].start;
            moved.end += CONVENTIONS[convention].end;
            ht_string covered = {"", 0};
            const char *fault = NULL;
            if (record->tokens) {
                fault = fault_in_tokens(record, moved, &covered);
            } else {
                fault = fault_in_text(&check->cursors[unit], record->parts[label.field], unit, moved, &covered);
            }
            check->misfits[unit][convention] += fault != NULL;
            if (fault && unit == check->unit && convention == 0 && !check->first.fault) {
                check->first.record = check->records;
                check->first.fault = fault;
                check->first.covered = sanitized_excerpt(covered.data, covered.length);
            }
        }
    }
}

/* Another unit is likelier than another convention, and either is likelier than both. */
static int unlikeliness(const label_check *check, ht_offsets unit, size_t convention) {
    return (unit != check->unit) + 2 * (convention > 0);
}

/* Names the way of counting that leaves the fewest misfits, if it mends at least half of them. */
static void describe_cause(const label_check *check, buffer *out) {
    static const char *const FLAG_VALUES[] = {"codepoints", "utf8", "utf16"};
    ht_offsets best_unit = check->unit;
    size_t best = 0;
    for (ht_offsets unit = 0; unit < (ht_offsets)LABEL_UNITS; unit++) {
        for (size_t convention = 0; convention < LABEL_CONVENTIONS; convention++) {
            const size_t misfits = check->misfits[unit][convention], fewest = check->misfits[best_unit][best];
            const bool likelier = unlikeliness(check, unit, convention) < unlikeliness(check, best_unit, best);
            if (misfits < fewest || (misfits == fewest && likelier)) {
                best_unit = unit;
                best = convention;
            }
        }
    }
    if (check->misfits[best_unit][best] > check->misfits[check->unit][0] / 2) {
        return;
    }
    if (best_unit != check->unit) {
        buffer_printf(out, "; they seem to count %s, so try --offsets %s", offset_unit_in_words(best_unit),
                      FLAG_VALUES[best_unit]);
    }
    if (CONVENTIONS[best].cause) {
        buffer_printf(out, "; %s", CONVENTIONS[best].cause);
    }
}

void label_check_warn(const label_check *check, logger *log) {
    if (!check->first.fault) {
        return;
    }
    buffer cause = {0};
    describe_cause(check, &cause);
    log_warning(log, "%zu of %zu labels cannot be right%s. The first is in record %zu at \"%s\", and %s",
                check->misfits[check->unit][0], check->labels, buffer_text(&cause), check->first.record,
                check->first.covered.text, check->first.fault);
    buffer_free(&cause);
}
