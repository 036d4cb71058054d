#include "worker/records/record_reader.h"

#include <stdlib.h>

#include "engine/text/utf8.h"
#include "worker/formats/framing.h"
#include "worker/formats/render.h"
#include "worker/records/fields.h"
#include "worker/records/selection.h"

enum { FIELD_LIST_BYTES = 280 };

/* Scratch space, which is emptied for each record. */
enum {
    PARTS,  /* ht_string */
    FIELDS, /* ht_string. Their bytes stand end to end in FIELD_BYTES, which may move until all are there. */
    FIELD_BYTES,
    COPIES, /* copied_field, likewise. */
    COPY_BYTES,
    MEMBERS,
    ID,
    TRAIL,
    SPARE,
    SCRATCH_COUNT
};

struct record_reader {
    const record_settings *settings;
    record_selection selection;
    message_reader *reader;
    value_tree record, key;
    buffer scratch[SCRATCH_COUNT];

    /* Of the record in hand. */
    const char *bytes;
    rejection *why;
};

record_reader *record_reader_new(const record_settings *settings, const schema_source *schemas, failure *error) {
    record_reader *decoder = calloc(1, sizeof *decoder);
    if (!decoder) {
        fail_memory(error);
        return NULL;
    }
    decoder->settings = settings;
    if (selection_parse(&decoder->selection, settings, error)) {
        decoder->reader = message_reader_new(settings, schemas, error);
    }
    if (!decoder->reader) {
        record_reader_free(decoder);
        return NULL;
    }
    return decoder;
}

void record_reader_free(record_reader *decoder) {
    if (!decoder) {
        return;
    }
    selection_free(&decoder->selection);
    message_reader_free(decoder->reader);
    value_tree_free(&decoder->record);
    value_tree_free(&decoder->key);
    for (size_t i = 0; i < SCRATCH_COUNT; i++) {
        buffer_free(&decoder->scratch[i]);
    }
    free(decoder);
}

static bool is_string(const value_node *item) {
    return item->kind == VALUE_STRING || item->kind == VALUE_BYTES;
}

static size_t part_count(const record_reader *decoder) {
    return decoder->scratch[PARTS].length / sizeof(ht_string);
}

static bool unfolds_too_far(const record_reader *decoder, const char *key) {
    return reject(decoder->why, REJECT_TOO_LARGE, "what %s takes from the record is over eight times input.max_bytes",
                  key);
}

/* ---- The text ---- */

static bool add_part(record_reader *decoder, const value_node *item, ht_string field) {
    const ht_string text = value_bytes(item);
    const size_t valid = item->kind == VALUE_BYTES ? ht_utf8_check(text) : text.length;
    if (valid < text.length) {
        return reject(decoder->why, REJECT_INVALID_UTF8, "invalid UTF-8 at byte %zu, in %.*s",
                      (size_t)(text.data - decoder->bytes) + valid, (int)field.length, field.data);
    }
    buffer_append(&decoder->scratch[PARTS], &text, sizeof text);
    return true;
}

static void add_field(record_reader *decoder, ht_string path) {
    buffer_append(&decoder->scratch[FIELD_BYTES], path.data, path.length);
    buffer_append(&decoder->scratch[FIELDS], &(ht_string){.length = path.length}, sizeof(ht_string));
}

static bool visit_text(void *context, const value_node *item, ht_string concrete) {
    record_reader *decoder = context;
    if (!is_string(item)) {
        buffer *inside = &decoder->scratch[SPARE];
        buffer_clear(inside);
        if (item->kind == VALUE_OBJECT) {
            buffer_print(inside, "; its fields: ");
            list_fields(inside, item, FIELD_LIST_BYTES);
        }
        return reject(decoder->why, REJECT_WRONG_TYPE, "%.*s is %s, and input.text needs a string%s",
                      (int)concrete.length, concrete.data, value_kind_name(item), buffer_text(inside));
    }
    add_field(decoder, concrete);
    return add_part(decoder, item, concrete);
}

static bool wrong_tokens(const record_reader *decoder, const char *verb, const char *what) {
    return reject(decoder->why, REJECT_WRONG_TYPE, "%s %s %s, and input.tokens needs an array of strings",
                  path_text(decoder->selection.tokens).data, verb, what);
}

static bool visit_token(void *context, const value_node *item, ht_string concrete) {
    (void)concrete;
    record_reader *decoder = context;
    return is_string(item) ? add_part(decoder, item, path_text(decoder->selection.tokens))
                           : wrong_tokens(decoder, "holds", value_kind_name(item));
}

static bool pick_tokens(record_reader *decoder, const value_node *root, bool *present, bool *found) {
    path_walk walk = {.visit = visit_token, .context = decoder, .spread = true};
    if (!path_follow(decoder->selection.tokens, root, &walk)) {
        return false;
    }
    *present = walk.present;
    *found = walk.present && walk.crossed;
    if (!walk.crossed && part_count(decoder)) {
        return wrong_tokens(decoder, "is", "a string");
    }
    /* Leaving a token out would shift the indices of those after it. */
    if (*found && (walk.nulls || walk.dead_ends)) {
        return wrong_tokens(decoder, "holds", "a null");
    }
    if (*found) {
        add_field(decoder, path_text(decoder->selection.tokens));
    }
    return true;
}

static bool reject_missing(record_reader *decoder, const value_node *root) {
    const record_selection *selection = &decoder->selection;
    buffer *text = &decoder->scratch[SPARE];
    buffer_clear(text);
    if (selection->tokens) {
        buffer_printf(text, "\"%s\" (input.tokens)%s", path_text(selection->tokens).data,
                      selection->text.count ? " or " : "");
    }
    for (size_t i = 0; i < selection->text.count; i++) {
        buffer_printf(text, "\"%s\"%s", path_text(selection->text.items[i]).data,
                      i + 1 < selection->text.count ? ", " : " (input.text)");
    }
    buffer_print(text, "; its fields: ");
    list_fields(text, root, FIELD_LIST_BYTES);
    return reject(decoder->why, REJECT_MISSING_FIELD, "the record has no field %s", buffer_text(text));
}

static bool pick_parts(record_reader *decoder, const value_node *root, bool *tokens) {
    const record_selection *selection = &decoder->selection;
    bool present = false;
    if (selection->tokens && !pick_tokens(decoder, root, &present, tokens)) {
        return false;
    }
    for (size_t i = 0; !*tokens && i < selection->text.count; i++) {
        path_walk walk = {.visit = visit_text, .context = decoder, .trail = &decoder->scratch[TRAIL], .spread = true};
        if (!path_follow(selection->text.items[i], root, &walk)) {
            return false;
        }
        present |= walk.present;
    }
    return present || reject_missing(decoder, root);
}

/* ---- What else the result needs ---- */

static bool visit_copy(void *context, const value_node *item, ht_string concrete) {
    record_reader *decoder = context;
    buffer *bytes = &decoder->scratch[COPY_BYTES];
    buffer_append(bytes, concrete.data, concrete.length);
    const size_t start = bytes->length;
    if (!render_text(bytes, item, render_limit(decoder->settings->max_bytes))) {
        return unfolds_too_far(decoder, "output.copy");
    }
    const copied_field copy = {.path.length = concrete.length, .value.length = bytes->length - start};
    buffer_append(&decoder->scratch[COPIES], &copy, sizeof copy);
    return true;
}

static bool pick_copies(record_reader *decoder, const value_node *root) {
    const record_settings *settings = decoder->settings;
    for (size_t i = 0; i < decoder->selection.copy.count; i++) {
        path_walk walk = {.visit = visit_copy, .context = decoder, .trail = &decoder->scratch[TRAIL]};
        if (!path_follow(decoder->selection.copy.items[i], root, &walk)) {
            return false;
        }
    }
    if (!settings->merge) {
        return true;
    }
    const ht_string added[] = {string_of(settings->merge_field), string_of(MERGE_DETAILS_FIELD)};
    return render_members(&decoder->scratch[MEMBERS], root, added, 2, render_limit(settings->max_bytes)) ||
           unfolds_too_far(decoder, "output.merge");
}

static ht_string id_from(record_reader *decoder, const value_node *item) {
    buffer *text = &decoder->scratch[ID];
    if (item->kind == VALUE_NULL || !render_text(text, item, render_limit(decoder->settings->max_bytes))) {
        return (ht_string){0};
    }
    return (ht_string){buffer_text(text), text->failed ? 0 : text->length};
}

/* A key of one field, such as a table's primary key, stands for that field. A binary key is no id. */
static record_status id_from_key(record_reader *decoder, ht_string key, ht_string *id) {
    const record_status status = message_read_key(decoder->reader, key, &decoder->key);
    if (status == RECORD_READY) {
        const value_node *root = value_tree_root(&decoder->key);
        *id = id_from(decoder, root->kind == VALUE_OBJECT && root->span == 2 ? root + 1 : root);
    } else if (!memchr(key.data, 0, key.length) && ht_utf8_check(key) == key.length) {
        *id = key;
    }
    return status == RECORD_REJECTED ? RECORD_READY : status;
}

static void place(ht_string *text, const char **next) {
    text->data = *next;
    *next += text->length;
}

static record_passthrough *issue_passthrough(record_reader *decoder, ht_string id) {
    buffer *scratch = decoder->scratch;
    ht_string *fields = (ht_string *)scratch[FIELDS].data;
    copied_field *copies = (copied_field *)scratch[COPIES].data;
    const record_passthrough draft = {.id = id,
                                      .fields = fields,
                                      .field_count = scratch[FIELDS].length / sizeof *fields,
                                      .copied = copies,
                                      .copied_count = scratch[COPIES].length / sizeof *copies,
                                      .members = {scratch[MEMBERS].data, scratch[MEMBERS].length}};
    const char *next = scratch[FIELD_BYTES].data;
    for (size_t i = 0; i < draft.field_count; i++) {
        place(&fields[i], &next);
    }
    next = scratch[COPY_BYTES].data;
    for (size_t i = 0; i < draft.copied_count; i++) {
        place(&copies[i].path, &next);
        place(&copies[i].value, &next);
    }
    return passthrough_new(&draft);
}

/* ---- The whole record ---- */

static record_status pick(record_reader *decoder, const value_node *root, bool *tokens) {
    /* A record that is only a string is taken for {"text": ...}, whatever the paths are. */
    value_node plain[] = {{.kind = VALUE_OBJECT, .span = 2}, *root};
    if (root->kind == VALUE_BYTES) {
        plain[1].name = "text";
        plain[1].name_length = sizeof "text" - 1;
        root = plain;
    }
    if (root->kind != VALUE_OBJECT) {
        reject(decoder->why, REJECT_WRONG_TYPE, "the record is %s, not an object with fields", value_kind_name(root));
        return RECORD_REJECTED;
    }
    for (size_t i = 0; i < decoder->selection.where_count; i++) {
        if (!condition_holds(decoder->selection.where[i], root, &decoder->scratch[SPARE])) {
            return RECORD_SKIPPED;
        }
    }
    const bool picked =
        root == plain ? visit_text(decoder, &plain[1], value_name(&plain[1])) : pick_parts(decoder, root, tokens);
    return picked && pick_copies(decoder, root) ? RECORD_READY : RECORD_REJECTED;
}

static record_status decode(record_reader *decoder, const record_message *message, input_record *out) {
    const record_status read =
        message_read(decoder->reader, message, message->format ? message->format : decoder->settings->input_format,
                     &decoder->record, &out->why);
    if (read != RECORD_READY && read != RECORD_REJECTED) {
        return read;
    }
    const value_node *root = value_tree_root(&decoder->record);
    const bool named = root && root->kind == VALUE_OBJECT && decoder->selection.id;
    const value_node *id = named ? path_first(decoder->selection.id, root) : NULL;
    out->id = id ? id_from(decoder, id) : (ht_string){0};
    const record_status status =
        read == RECORD_READY && root ? pick(decoder, root, &out->record.tokens) : RECORD_REJECTED;
    if (status == RECORD_SKIPPED || out->id.data || !message->key.data) {
        return status;
    }
    const record_status keyed = id_from_key(decoder, message->key, &out->id);
    return keyed == RECORD_READY || status == RECORD_REJECTED ? status : keyed;
}

record_status record_read(record_reader *decoder, const record_message *message, input_record *out) {
    const record_settings *settings = decoder->settings;
    for (size_t i = 0; i < SCRATCH_COUNT; i++) {
        scratch_clear(&decoder->scratch[i]);
    }
    decoder->bytes = message->value.data;
    decoder->why = &out->why;
    out->record = (ht_record){.offsets = settings->offsets, .markup = settings->markup, .newlines = settings->newlines};
    out->passthrough = NULL;
    out->id = (ht_string){0};
    const record_status status = decode(decoder, message, out);
    for (size_t i = 0; i < SCRATCH_COUNT; i++) {
        if (decoder->scratch[i].failed) {
            return RECORD_NO_MEMORY;
        }
    }
    if (status != RECORD_READY) {
        return status;
    }
    out->record.parts = (const ht_string *)decoder->scratch[PARTS].data;
    out->record.part_count = part_count(decoder);
    out->passthrough = issue_passthrough(decoder, out->id);
    return out->passthrough ? RECORD_READY : RECORD_NO_MEMORY;
}
