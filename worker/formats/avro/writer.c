#include "worker/formats/avro/writer.h"

#include <stdlib.h>

#include "worker/formats/avro/schema.h"
#include "worker/formats/value_tree.h"

/* A value keeps the room that its arrays once took, so it is made anew after a record of this size. */
enum { LARGE_RECORD_BYTES = 64 * 1024 };

struct avro_output {
    avro_value_iface_t *class;
    avro_value_t record;
    avro_writer_t memory;
    uint64_t fingerprint; /* Avro C has none. */
    buffer key;
    bool failed;
};

static bool build_class(avro_output *output, const char *text, failure *error) {
    avro_tree *tree = avro_tree_parse(string_of(text), error);
    if (!tree) {
        return false;
    }
    output->fingerprint = avro_tree_fingerprint(tree);
    avro_tree_free(tree);

    avro_schema_t schema;
    if (avro_schema_from_json_length(text, strlen(text), &schema)) {
        return fail(error, "Apache Avro C cannot parse a built-in schema");
    }
    output->class = avro_generic_class_from_schema(schema);
    avro_schema_decref(schema);
    output->memory = avro_writer_memory(NULL, 0);
    if (!output->class || !output->memory) {
        return fail_memory(error);
    }
    return true;
}

avro_output *avro_output_new(const char *schema, failure *error) {
    avro_output *output = calloc(1, sizeof *output);
    if (!output) {
        fail_memory(error);
        return NULL;
    }
    if (!build_class(output, schema, error)) {
        avro_output_free(output);
        return NULL;
    }
    return output;
}

static void drop_record(avro_output *output) {
    if (output->record.self) {
        avro_value_decref(&output->record);
    }
    output->record = (avro_value_t){0};
}

void avro_output_free(avro_output *output) {
    if (!output) {
        return;
    }
    drop_record(output);
    if (output->class) {
        avro_value_iface_decref(output->class);
    }
    if (output->memory) {
        avro_writer_free(output->memory);
    }
    buffer_free(&output->key);
    free(output);
}

/* Goes by Avro C's return codes, because its message is one buffer for all threads. */
static void check(avro_output *output, int code) {
    output->failed |= code != 0;
}

avro_place avro_write_start(avro_output *output) {
    output->failed = false;
    if (output->record.self) {
        check(output, avro_value_reset(&output->record));
    } else {
        check(output, avro_generic_value_new(output->class, &output->record));
    }
    return (avro_place){output, output->record};
}

bool avro_write_finish(avro_output *output, int64_t schema_id, buffer *out) {
    size_t size = 0;
    if (output->failed || avro_value_sizeof(&output->record, &size)) {
        return false;
    }
    const avro_frame frame = avro_frame_for(schema_id, output->fingerprint);
    buffer_append(out, frame.bytes, frame.length);
    char *room = buffer_reserve(out, size);
    if (!room) {
        return false;
    }
    avro_writer_memory_set_dest(output->memory, room, (int64_t)size);
    if (avro_value_write(output->memory, &output->record)) {
        return false;
    }
    out->length += (size_t)avro_writer_tell(output->memory);
    if (size > LARGE_RECORD_BYTES) {
        drop_record(output);
    }
    return !out->failed;
}

avro_place avro_field(avro_place record, const char *name) {
    avro_place field = record;
    if (!record.output->failed) {
        check(record.output, avro_value_get_by_name(&record.value, name, &field.value, NULL));
    }
    return field;
}

avro_place avro_add_item(avro_place array) {
    avro_place item = array;
    if (!array.output->failed) {
        check(array.output, avro_value_append(&array.value, &item.value, NULL));
    }
    return item;
}

avro_place avro_add_entry(avro_place map, ht_string key) {
    avro_output *output = map.output;
    avro_place entry = map;
    buffer_clear(&output->key);
    buffer_append(&output->key, key.data, key.length);
    const char *terminated = buffer_text(&output->key);
    output->failed |= output->key.failed;
    if (!output->failed) {
        check(output, avro_value_add(&map.value, terminated, &entry.value, NULL, NULL));
    }
    return entry;
}

/* Any place that is not a union stands for itself. */
static avro_place choose_branch(avro_place place, bool null) {
    if (place.output->failed || avro_value_get_type(&place.value) != AVRO_UNION) {
        return place;
    }
    const bool null_is_first = is_avro_null(avro_schema_union_branch(avro_value_get_schema(&place.value), 0));
    avro_place branch = place;
    check(place.output, avro_value_set_branch(&place.value, null == null_is_first ? 0 : 1, &branch.value));
    return branch;
}

avro_place avro_not_null(avro_place place) {
    return choose_branch(place, false);
}

void avro_put_null(avro_place place) {
    place = choose_branch(place, true);
    if (!place.output->failed) {
        check(place.output, avro_value_set_null(&place.value));
    }
}

void avro_put_boolean(avro_place place, bool truth) {
    place = avro_not_null(place);
    if (!place.output->failed) {
        check(place.output, avro_value_set_boolean(&place.value, truth));
    }
}

void avro_put_integer(avro_place place, int64_t number) {
    place = avro_not_null(place);
    if (place.output->failed) {
        return;
    }
    if (avro_value_get_type(&place.value) == AVRO_INT32) {
        check(place.output, avro_value_set_int(&place.value, (int32_t)number));
    } else {
        check(place.output, avro_value_set_long(&place.value, number));
    }
}

void avro_put_double(avro_place place, double real) {
    place = avro_not_null(place);
    if (!place.output->failed) {
        check(place.output, avro_value_set_double(&place.value, real));
    }
}

void avro_put_string(avro_place place, ht_string text) {
    if (!text.data) {
        avro_put_null(place);
        return;
    }
    place = avro_not_null(place);
    /* Avro C counts a closing NUL in a string's size, but never reads it when it writes the string. */
    avro_wrapped_buffer_t borrowed = {.buf = text.data, .size = text.length + 1};
    if (!place.output->failed) {
        check(place.output, avro_value_give_string_len(&place.value, &borrowed));
    }
}
