#include "worker/formats/avro/writer.h"
#include "worker/formats/value_tree.h"
#include "worker/records/result.h"

/* ["null", "int"]. A negative number is null. */
static void put_index(buffer *out, int32_t index) {
    put_long(out, index >= 0);
    if (index >= 0) {
        put_long(out, index);
    }
}

static void put_entity(buffer *out, const ht_entity *entity, ht_string field) {
    put_string(out, string_of(entity->type));
    put_string(out, entity->text);
    put_string(out, entity->name);
    put_string(out, field);
    put_long(out, entity->start);
    put_long(out, entity->end);
    put_index(out, entity->token_start);
    put_index(out, entity->token_end);
    put_long(out, entity->sentence);
    put_double(out, (double)score_units(entity->score) / SCORE_UNITS);
    put_index(out, entity->parent);
    put_long(out, entity->depth);
}

void result_write_avro(buffer *out, const output_record *record) {
    const record_passthrough *passthrough = record->passthrough;
    put_optional_string(out, passthrough->id);
    put_string(out, record->model);
    put_string(out, record->offset_unit);
    put_long(out, record->source != NULL);
    if (record->source) {
        put_string(out, string_of(record->source->topic));
        put_long(out, record->source->partition);
        put_long(out, record->source->offset);
    }

    put_count(out, record->sentence_count);
    for (size_t i = 0; i < record->sentence_count; i++) {
        const ht_sentence *sentence = &record->found->sentences[i];
        put_string(out, passthrough->fields[sentence->field]);
        put_long(out, sentence->start);
        put_long(out, sentence->end);
    }
    put_end(out);

    put_count(out, record->found->entity_count);
    for (size_t i = 0; i < record->found->entity_count; i++) {
        const ht_entity *entity = &record->found->entities[i];
        put_entity(out, entity, passthrough->fields[entity->field]);
    }
    put_end(out);

    put_count(out, passthrough->copied_count);
    for (size_t i = 0; i < passthrough->copied_count; i++) {
        put_string(out, passthrough->copied[i].path);
        put_string(out, passthrough->copied[i].value);
    }
    put_end(out);
}
