#include "worker/formats/avro/writer.h"
#include "worker/formats/value_tree.h"
#include "worker/records/result.h"

/* A negative index is null. */
static void put_index(avro_place place, int32_t index) {
    if (index < 0) {
        avro_put_null(place);
    } else {
        avro_put_integer(place, index);
    }
}

static void put_source(avro_place place, const record_source *source) {
    if (!source) {
        avro_put_null(place);
        return;
    }
    const avro_place out = avro_not_null(place);
    avro_put_string(avro_field(out, "topic"), string_of(source->topic));
    avro_put_integer(avro_field(out, "partition"), source->partition);
    avro_put_integer(avro_field(out, "offset"), source->offset);
}

static void put_sentence(avro_place out, const ht_sentence *sentence, const ht_string *fields) {
    avro_put_string(avro_field(out, "field"), fields[sentence->field]);
    avro_put_integer(avro_field(out, "start"), sentence->start);
    avro_put_integer(avro_field(out, "end"), sentence->end);
}

static void put_entity(avro_place out, const ht_entity *entity, const ht_string *fields) {
    avro_put_string(avro_field(out, "type"), string_of(entity->type));
    avro_put_string(avro_field(out, "text"), entity->text);
    avro_put_string(avro_field(out, "name"), entity->name);
    avro_put_string(avro_field(out, "field"), fields[entity->field]);
    avro_put_integer(avro_field(out, "start"), entity->start);
    avro_put_integer(avro_field(out, "end"), entity->end);
    put_index(avro_field(out, "token_start"), entity->token_start);
    put_index(avro_field(out, "token_end"), entity->token_end);
    avro_put_integer(avro_field(out, "sentence"), entity->sentence);
    avro_put_double(avro_field(out, "score"), (double)score_units(entity->score) / SCORE_UNITS);
    put_index(avro_field(out, "parent"), entity->parent);
    avro_put_integer(avro_field(out, "depth"), entity->depth);
}

static void put_ids(avro_place out, const ht_concept *concept) {
    for (size_t i = 0; i < concept->id_count; i++) {
        avro_put_string(avro_add_item(out), string_of(concept->ids[i]));
    }
}

static void put_entity_links(avro_place out, const ht_result *found, size_t entity) {
    const size_t concept = ht_result_entity_concept(found, entity);
    put_ids(avro_field(out, "ids"), ht_result_concept(found, concept));
    avro_put_integer(avro_field(out, "concept"), (int64_t) concept);
}

static void put_links(avro_place out, const ht_result *found) {
    const avro_place concepts = avro_field(out, "concepts"), abbreviations = avro_field(out, "abbreviations");
    for (size_t i = 0; ht_result_concept(found, i); i++) {
        const ht_concept *concept = ht_result_concept(found, i);
        const avro_place item = avro_add_item(concepts);
        put_ids(avro_field(item, "ids"), concept);
        avro_put_string(avro_field(item, "name"), concept->name);
        avro_put_string(avro_field(item, "type"), string_of(concept->type));
        avro_put_integer(avro_field(item, "count"), concept->count);
        avro_put_boolean(avro_field(item, "watched"), concept->watched);
    }
    for (size_t i = 0; ht_result_abbreviation(found, i); i++) {
        const ht_abbreviation *abbreviation = ht_result_abbreviation(found, i);
        const avro_place item = avro_add_item(abbreviations);
        avro_put_string(avro_field(item, "short"), abbreviation->short_form);
        avro_put_string(avro_field(item, "long"), abbreviation->long_form);
    }
}

void result_write_avro(avro_place out, const output_record *record) {
    const record_passthrough *passthrough = record->passthrough;
    const ht_result *found = record->found;
    avro_put_string(avro_field(out, "id"), passthrough->id);
    avro_put_string(avro_field(out, "model"), record->model);
    avro_put_string(avro_field(out, "offset_unit"), record->offset_unit);
    put_source(avro_field(out, "source"), record->source);

    const avro_place sentences = avro_field(out, "sentences");
    for (size_t i = 0; i < record->sentence_count; i++) {
        put_sentence(avro_add_item(sentences), &found->sentences[i], passthrough->fields);
    }
    const avro_place entities = avro_field(out, "entities");
    for (size_t i = 0; i < found->entity_count; i++) {
        const avro_place item = avro_add_item(entities);
        put_entity(item, &found->entities[i], passthrough->fields);
        if (record->linked) {
            put_entity_links(item, found, i);
        }
    }
    if (record->linked) {
        put_links(out, found);
    }
    const avro_place copied = avro_field(out, "copied");
    for (size_t i = 0; i < passthrough->copied_count; i++) {
        avro_put_string(avro_add_entry(copied, passthrough->copied[i].path), passthrough->copied[i].value);
    }
}
