#include "worker/formats/value_tree.h"
#include "worker/records/result.h"
#include "worker/records/settings.h"

/* Each writes `before`, which holds the punctuation and the name, and then a value. */

static inline void write_string(buffer *out, const char *before, ht_string text) {
    buffer_print(out, before);
    if (text.data) {
        buffer_json_string(out, text.data, text.length);
    } else {
        buffer_print(out, "null");
    }
}

/* A negative number is null. */
static inline void write_number(buffer *out, const char *before, int64_t number) {
    buffer_print(out, before);
    if (number >= 0) {
        buffer_integer(out, number);
    } else {
        buffer_print(out, "null");
    }
}

static void write_score(buffer *out, const char *before, float score) {
    char text[] = "0.000000";
    size_t length = sizeof text - 1;
    uint32_t rest = score_units(score);
    for (size_t i = length - 1; i >= 2; i--, rest /= 10) {
        text[i] = (char)('0' + rest % 10);
    }
    text[0] = (char)('0' + rest);
    while (length > 3 && text[length - 1] == '0') {
        length--;
    }
    buffer_print(out, before);
    buffer_append(out, text, length);
}

static void write_ids(buffer *out, const char *before, const ht_concept *concept) {
    buffer_print(out, before);
    buffer_put(out, '[');
    for (size_t i = 0; i < concept->id_count; i++) {
        write_string(out, i ? "," : "", string_of(concept->ids[i]));
    }
    buffer_put(out, ']');
}

static void write_links(buffer *out, const ht_result *found) {
    buffer_print(out, ",\"concepts\":[");
    for (size_t i = 0; ht_result_concept(found, i); i++) {
        const ht_concept *concept = ht_result_concept(found, i);
        write_ids(out, i ? ",{\"ids\":" : "{\"ids\":", concept);
        write_string(out, ",\"name\":", concept->name);
        write_string(out, ",\"type\":", string_of(concept->type));
        write_number(out, ",\"count\":", concept->count);
        buffer_print(out, concept->watched ? ",\"watched\":true}" : ",\"watched\":false}");
    }
    buffer_print(out, "],\"abbreviations\":[");
    for (size_t i = 0; ht_result_abbreviation(found, i); i++) {
        const ht_abbreviation *abbreviation = ht_result_abbreviation(found, i);
        write_string(out, i ? ",{\"short\":" : "{\"short\":", abbreviation->short_form);
        write_string(out, ",\"long\":", abbreviation->long_form);
        buffer_put(out, '}');
    }
    buffer_put(out, ']');
}

static void write_entities(buffer *out, const output_record *record) {
    buffer_put(out, '[');
    for (size_t i = 0; i < record->found->entity_count; i++) {
        const ht_entity *entity = &record->found->entities[i];
        buffer_append(out, ",", i > 0);
        write_string(out, "{\"type\":", string_of(entity->type));
        write_string(out, ",\"text\":", entity->text);
        write_string(out, ",\"name\":", entity->name);
        write_string(out, ",\"field\":", record->passthrough->fields[entity->field]);
        write_number(out, ",\"start\":", entity->start);
        write_number(out, ",\"end\":", entity->end);
        write_number(out, ",\"token_start\":", entity->token_start);
        write_number(out, ",\"token_end\":", entity->token_end);
        write_number(out, ",\"sentence\":", entity->sentence);
        write_score(out, ",\"score\":", entity->score);
        write_number(out, ",\"parent\":", entity->parent);
        write_number(out, ",\"depth\":", entity->depth);
        if (record->linked) {
            const size_t concept = ht_result_entity_concept(record->found, i);
            write_ids(out, ",\"ids\":", ht_result_concept(record->found, concept));
            write_number(out, ",\"concept\":", (int64_t) concept);
        }
        buffer_put(out, '}');
    }
    buffer_put(out, ']');
}

/* From the opening brace up to the entities. */
static void write_head(buffer *out, const output_record *record) {
    write_string(out, "{\"id\":", record->passthrough->id);
    write_string(out, ",\"model\":", record->model);
    write_string(out, ",\"offset_unit\":", record->offset_unit);
    if (record->source) {
        write_string(out, ",\"source\":{\"topic\":", string_of(record->source->topic));
        write_number(out, ",\"partition\":", record->source->partition);
        write_number(out, ",\"offset\":", record->source->offset);
        buffer_put(out, '}');
    } else {
        buffer_print(out, ",\"source\":null");
    }
    buffer_print(out, ",\"sentences\":[");
    for (size_t i = 0; i < record->sentence_count; i++) {
        const ht_sentence *sentence = &record->found->sentences[i];
        buffer_append(out, ",", i > 0);
        write_string(out, "{\"field\":", record->passthrough->fields[sentence->field]);
        write_number(out, ",\"start\":", sentence->start);
        write_number(out, ",\"end\":", sentence->end);
        buffer_put(out, '}');
    }
    buffer_put(out, ']');
}

/* From after the entities to the closing brace. */
static void write_tail(buffer *out, const output_record *record) {
    const record_passthrough *passthrough = record->passthrough;
    buffer_print(out, ",\"copied\":{");
    for (size_t i = 0; i < passthrough->copied_count; i++) {
        write_string(out, i ? "," : "", passthrough->copied[i].path);
        write_string(out, ":", passthrough->copied[i].value);
    }
    buffer_put(out, '}');
    if (record->linked) {
        write_links(out, record->found);
    }
    buffer_put(out, '}');
}

void result_write_json(buffer *out, const output_record *record) {
    write_head(out, record);
    buffer_print(out, ",\"entities\":");
    write_entities(out, record);
    write_tail(out, record);
}

void result_write_merged(buffer *out, const output_record *record, const char *field) {
    const ht_string members = record->passthrough->members;
    buffer_put(out, '{');
    buffer_append(out, members.data, members.length);
    write_string(out, members.length ? "," : "", string_of(field));
    buffer_put(out, ':');
    write_entities(out, record);
    buffer_print(out, ",\"" MERGE_DETAILS_FIELD "\":");
    write_head(out, record);
    write_tail(out, record);
    buffer_put(out, '}');
}

void rejection_write_json(buffer *out, ht_string id, const rejection *why) {
    write_string(out, "{\"id\":", id);
    write_string(out, ",\"error\":{\"code\":", string_of(reject_name(why->code)));
    write_string(out, ",\"message\":", string_of(why->message));
    buffer_print(out, "}}");
}

void deletion_write_json(buffer *out, ht_string id) {
    write_string(out, "{\"id\":", id);
    buffer_print(out, ",\"deleted\":true}");
}
