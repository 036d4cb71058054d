#include "worker/records/picker.h"

#include <inttypes.h>
#include <math.h>

#include "worker/base/unicode.h"
#include "worker/formats/render.h"
#include "worker/records/date.h"
#include "worker/records/fields.h"

enum { FIELD_LIST_BYTES = 260, PATH_LIST_BYTES = 90 };

bool picker_init(field_picker *picker, const record_settings *settings, failure *error) {
    *picker = (field_picker){.settings = settings, .walks.max_depth = settings->max_depth};
    return selection_parse(&picker->selection, settings, error);
}

void picker_destroy(field_picker *picker) {
    selection_free(&picker->selection);
    walk_scratch_free(&picker->walks);
    for (size_t i = 0; i < PICKER_BUFFERS; i++) {
        buffer_free(&picker->buffers[i]);
    }
}

void picker_start(field_picker *picker, const char *bytes, rejection *why) {
    for (size_t i = 0; i < PICKER_BUFFERS; i++) {
        scratch_clear(&picker->buffers[i]);
    }
    walk_scratch_clear(&picker->walks);
    picker->root = NULL;
    picker->bytes = bytes;
    picker->why = why;
    picker->tokens = false;
}

bool picker_out_of_memory(const field_picker *picker) {
    for (size_t i = 0; i < PICKER_BUFFERS; i++) {
        if (picker->buffers[i].failed) {
            return true;
        }
    }
    return picker->walks.failed;
}

/* Counts a path that the user chose if it found nothing, and tells the monitor either way. */
static void note(field_picker *picker, const selected_path *entry, const walk_findings *found) {
    if (entry->is_default) {
        return;
    }
    if (found->misfit || (!found->present && !entry->is_optional)) {
        const path_miss miss = {.key = entry->key, .path = entry->setting, .other_shape = found->misfit != NULL};
        buffer_append(&picker->buffers[PICKED_MISSES], &miss, sizeof miss);
    }
    if (picker->monitor) {
        path_monitor_note(picker->monitor, (size_t)(entry - picker->selection.all.items), found, picker->root);
    }
}

bool picker_check_unicode(const field_picker *picker, const value_node *item, ht_string path) {
    const value_node *broken = value_find_broken(item);
    if (!broken) {
        return true;
    }
    return reject(picker->why, REJECT_INVALID_UTF8,
                  "%.*s has an escape of a lone surrogate, which UTF-8 cannot hold, at byte %" PRId64, (int)path.length,
                  path.data, broken[1].integer);
}

/* ---- The text ---- */

static bool add_part(field_picker *picker, const value_node *item, ht_string field) {
    const ht_string text = value_bytes(item);
    const size_t valid = item->kind == VALUE_BYTES ? utf8_valid_length(text) : text.length;
    if (valid < text.length) {
        return reject(picker->why, REJECT_INVALID_UTF8, "invalid UTF-8 at byte %zu, in %.*s",
                      (size_t)(text.data - picker->bytes) + valid, (int)field.length, field.data);
    }
    if (item->kind == VALUE_BROKEN_STRING) {
        return picker_check_unicode(picker, item, field);
    }
    buffer_append(&picker->buffers[PICKED_PARTS], &text, sizeof text);
    return true;
}

static void add_field(field_picker *picker, ht_string path) {
    buffer_append(&picker->buffers[PICKED_FIELD_BYTES], path.data, path.length);
    buffer_append(&picker->buffers[PICKED_FIELDS], &(ht_string){.length = path.length}, sizeof(ht_string));
}

static bool add_text(field_picker *picker, const value_node *item, ht_string field) {
    const bool is_list_item = field.length && field.data[field.length - 1] == ']';
    if (is_list_item && value_is_string(item) && !item->length && picker->buffers[PICKED_PARTS].length) {
        return true; /* It has no entities, and as a field it would take forty times its three bytes. */
    }
    if (value_is_string(item) || item->kind == VALUE_ELEMENT) {
        add_field(picker, field);
        return add_part(picker, item, field);
    }
    buffer *inside = &picker->buffers[PICKER_SPARE];
    buffer_clear(inside);
    if (item->kind == VALUE_OBJECT) {
        buffer_print(inside, "; its fields: ");
        list_fields(inside, item, FIELD_LIST_BYTES);
    }
    return reject(picker->why, REJECT_WRONG_TYPE, "%.*s is %s, and input.text needs a string%s", (int)field.length,
                  field.data, value_kind_name(item), buffer_text(inside));
}

bool pick_string(field_picker *picker, const value_node *member) {
    return add_text(picker, member, value_name(member));
}

typedef struct {
    field_picker *picker;
    const selected_path *entry;
} text_walk;

static bool visit_text(void *context, const value_node *item, ht_string concrete) {
    const text_walk *walk = context;
    if (walk->entry->has_lower && item->kind == VALUE_OBJECT) {
        return true; /* The path below this one reads it. */
    }
    if (walk->entry->has_upper && item->kind == VALUE_ELEMENT) {
        return true; /* It is part of the content that the path above this one reads. */
    }
    return add_text(walk->picker, item, concrete);
}

static bool pick_texts(field_picker *picker, bool *present) {
    for (size_t i = 0; i < picker->selection.text.count; i++) {
        const selected_path *entry = &picker->selection.text.items[i];
        path_walk walk = {.visit = visit_text,
                          .context = &(text_walk){picker, entry},
                          .scratch = &picker->walks,
                          .trail = &picker->buffers[PICKER_TRAIL],
                          .spread = true};
        if (!path_follow(entry->path, picker->root, &walk)) {
            return false;
        }
        *present |= walk.found.present;
        /* A string on the way is no miss if the path above this one reads it. */
        const bool read_above = entry->has_upper && walk.found.misfit;
        if (!read_above) {
            note(picker, entry, &walk.found);
        } else if (walk.found.reached) {
            note(picker, entry, &(walk_findings){.reached = true, .present = true});
        }
    }
    return true;
}

static bool wrong_tokens(const field_picker *picker, const char *verb, const char *what) {
    return reject(picker->why, REJECT_WRONG_TYPE, "%s %s %s, and input.tokens needs an array of strings",
                  picker->selection.tokens.items->setting, verb, what);
}

static bool visit_token(void *context, const value_node *item, ht_string concrete) {
    (void)concrete;
    field_picker *picker = context;
    if (item->kind == VALUE_ELEMENT) {
        item++; /* Tokens are not read as markup, so take its text. */
    }
    if (!value_is_string(item)) {
        return wrong_tokens(picker, "holds", value_kind_name(item));
    }
    return add_part(picker, item, picker->selection.tokens.items->path->text);
}

/* Sets picker->tokens if the record has a list of them, which may be empty. */
static bool pick_tokens(field_picker *picker, bool *present) {
    const selected_path *entry = picker->selection.tokens.items;
    path_walk walk = {.visit = visit_token, .context = picker, .scratch = &picker->walks, .spread = true};
    if (!path_follow(entry->path, picker->root, &walk)) {
        return false;
    }
    note(picker, entry, &walk.found);
    *present = walk.found.present;
    if (!walk.found.crossed && picker->buffers[PICKED_PARTS].length) {
        return wrong_tokens(picker, "is", "a string");
    }
    if (!walk.found.present || !walk.found.crossed) {
        return true;
    }
    /* Leaving a token out would shift the indices of those after it. */
    if (walk.found.nulls || walk.found.dead_ends) {
        return wrong_tokens(picker, "holds", "a null");
    }
    picker->tokens = true;
    return true;
}

static void list_paths(buffer *out, path_list paths) {
    const size_t start = out->length;
    for (size_t i = 0; i < paths.count; i++) {
        if (out->length - start > PATH_LIST_BYTES) {
            buffer_print(out, ", ...");
            break;
        }
        buffer_printf(out, "%s\"%s\"", i ? ", " : "", paths.items[i].setting);
    }
    if (paths.count) {
        buffer_printf(out, " (%s)", paths.items->key);
    }
}

static bool reject_missing(field_picker *picker) {
    const record_selection *selection = &picker->selection;
    buffer *text = &picker->buffers[PICKER_SPARE];
    buffer_clear(text);
    list_paths(text, selection->tokens);
    buffer_print(text, selection->tokens.count && selection->text.count ? " or " : "");
    list_paths(text, selection->text);
    if (picker->root->kind == VALUE_ELEMENT && !picker->settings->record.count) {
        buffer_print(text, "; if an XML file holds many records, name their element in input.record");
    }
    buffer_print(text, "; its fields: ");
    list_fields(text, picker->root, FIELD_LIST_BYTES);
    return reject(picker->why, REJECT_MISSING_FIELD, "the record has no field %s", buffer_text(text));
}

bool pick_text(field_picker *picker) {
    const path_list *tokens = &picker->selection.tokens;
    buffer *parts = &picker->buffers[PICKED_PARTS];
    bool present = false;
    const bool tokens_fit = !tokens->count || pick_tokens(picker, &present);
    if (!tokens_fit) {
        /* Many records have a field "tokens" that means something else, such as a count. It must not hide a text. */
        if (!tokens->items->is_default || picker->why->code != REJECT_WRONG_TYPE) {
            return false;
        }
        parts->length = 0;
    }
    if (!parts->length) {
        if (!pick_texts(picker, &present)) {
            return false;
        }
        if (parts->length) {
            picker->tokens = false;
            return true;
        }
    }
    if (!tokens_fit) {
        return false;
    }
    if (!present) {
        return reject_missing(picker);
    }
    if (picker->tokens) {
        add_field(picker, tokens->items->path->text);
    }
    return true;
}

/* ---- What else the result needs ---- */

static bool unfolds_too_far(const field_picker *picker, const char *key) {
    return reject(picker->why, REJECT_TOO_LARGE, "what %s takes from the record is over eight times input.max_bytes",
                  key);
}

static bool visit_copy(void *context, const value_node *item, ht_string concrete) {
    field_picker *picker = context;
    if (!picker_check_unicode(picker, item, concrete)) {
        return false;
    }
    buffer *bytes = &picker->buffers[PICKED_COPY_BYTES];
    buffer_append(bytes, concrete.data, concrete.length);
    const size_t start = bytes->length;
    if (!render_text(bytes, item, render_limit(picker->settings->max_bytes))) {
        return unfolds_too_far(picker, "output.copy");
    }
    const copied_field copy = {.path.length = concrete.length, .value.length = bytes->length - start};
    buffer_append(&picker->buffers[PICKED_COPIES], &copy, sizeof copy);
    return true;
}

bool pick_copies(field_picker *picker) {
    const record_settings *settings = picker->settings;
    for (size_t i = 0; i < picker->selection.copy.count; i++) {
        const selected_path *entry = &picker->selection.copy.items[i];
        path_walk walk = {
            .visit = visit_copy, .context = picker, .scratch = &picker->walks, .trail = &picker->buffers[PICKER_TRAIL]};
        if (!path_follow(entry->path, picker->root, &walk)) {
            return false;
        }
        note(picker, entry, &walk.found);
    }
    if (!settings->merge) {
        return true;
    }
    const ht_string added[] = {string_of(settings->merge_field), string_of(MERGE_DETAILS_FIELD)};
    if (!render_members(&picker->buffers[PICKED_MEMBERS], picker->root, added, sizeof added / sizeof *added,
                        render_limit(settings->max_bytes))) {
        return unfolds_too_far(picker, "output.merge");
    }
    return true;
}

typedef struct {
    const value_node *first;
    size_t count;
} value_count;

static bool visit_first(void *context, const value_node *item, ht_string concrete) {
    (void)concrete;
    value_count *seen = context;
    /* An empty element is XML's null. */
    if (item->kind == VALUE_ELEMENT && item->has_text && !string_trimmed(value_bytes(item + 1)).length) {
        return true;
    }
    if (!seen->count++) {
        seen->first = item;
    }
    return true;
}

const value_node *pick_first(field_picker *picker, path_list alternatives, size_t *count, bool report_misses) {
    value_count seen = {0};
    walk_findings found = {0};
    for (size_t i = 0; i < alternatives.count && !seen.count; i++) {
        path_walk walk = {.visit = visit_first, .context = &seen, .scratch = &picker->walks};
        path_follow(alternatives.items[i].path, picker->root, &walk);
        if (i == 0 || seen.count) {
            found = walk.found;
        }
    }
    /* The first path stands for all of them: it is a miss only if none has a value. */
    if (seen.count) {
        found.misfit = NULL;
    }
    if (alternatives.count && report_misses) {
        note(picker, alternatives.items, &found);
    }
    *count = seen.count;
    return seen.first;
}

bool pick_timestamp(field_picker *picker, int64_t *timestamp) {
    size_t count;
    const value_node *date = pick_first(picker, picker->selection.timestamp, &count, true);
    if (!date || (value_is_string(date) && !date->length)) {
        return true;
    }
    if (!date_of_value(date, &picker->buffers[PICKER_SPARE], timestamp)) {
        return reject(picker->why, REJECT_INVALID_DATE,
                      "what input.timestamp finds is not a date in ISO 8601 (2025-01-31T09:30:00Z) or RFC 822 (Fri, 31 "
                      "Jan 2025 09:30:00 GMT), nor seconds or milliseconds since 1970");
    }
    /* Kafka has no times before 1970, and its clients take 0 for now. */
    if (*timestamp < 1) {
        *timestamp = 1;
    }
    return true;
}

ht_string picker_render_id(field_picker *picker, const value_node *item) {
    buffer *text = &picker->buffers[PICKED_ID];
    const bool is_real = item->kind == VALUE_FLOAT || item->kind == VALUE_DOUBLE;
    if (item->kind == VALUE_NULL || (is_real && !isfinite(item->real)) || value_find_broken(item)) {
        return (ht_string){0};
    }
    text->length = 0;
    if (!render_text(text, item, render_limit(picker->settings->max_bytes))) {
        return (ht_string){0};
    }
    return string_in(text);
}

bool picker_meets_all(field_picker *picker, path_list conditions) {
    for (size_t i = 0; i < conditions.count; i++) {
        walk_findings found;
        const bool holds = condition_holds(conditions.items[i].condition, picker->root, &picker->walks, &found);
        note(picker, &conditions.items[i], &found);
        if (!holds) {
            return false;
        }
    }
    return true;
}

static void place(ht_string *text, const char **next) {
    text->data = *next;
    *next += text->length;
}

record_passthrough *picker_passthrough(field_picker *picker, ht_string id, int64_t timestamp) {
    buffer *buffers = picker->buffers;
    ht_string *fields = (ht_string *)buffers[PICKED_FIELDS].data;
    copied_field *copies = (copied_field *)buffers[PICKED_COPIES].data;
    const record_passthrough draft = {.id = id,
                                      .timestamp = timestamp,
                                      .fields = fields,
                                      .field_count = buffers[PICKED_FIELDS].length / sizeof *fields,
                                      .copied = copies,
                                      .copied_count = buffers[PICKED_COPIES].length / sizeof *copies,
                                      .members = {buffers[PICKED_MEMBERS].data, buffers[PICKED_MEMBERS].length}};
    const char *next = buffers[PICKED_FIELD_BYTES].data;
    for (size_t i = 0; i < draft.field_count; i++) {
        place(&fields[i], &next);
    }
    next = buffers[PICKED_COPY_BYTES].data;
    for (size_t i = 0; i < draft.copied_count; i++) {
        place(&copies[i].path, &next);
        place(&copies[i].value, &next);
    }
    record_passthrough *passthrough = passthrough_new(&draft);
    /* These can be large, and the engine is about to copy the parts. */
    scratch_clear(&buffers[PICKED_FIELDS]);
    scratch_clear(&buffers[PICKED_FIELD_BYTES]);
    return passthrough;
}
