/* What the writer and the converter write. Apache Avro C holds both encodings to schemas/entities.avsc. */
#include <avro.h>
#include <stdlib.h>

#include "worker/formats/avro/builtin.h"
#include "worker/formats/avro/frame.h"
#include "worker/records/convert.h"

#include "tests/unit/records/harness.h"

enum { MOST_ENTITIES = 150 };

static void assert_json_text(ht_string got, const char *wanted) {
    buffer expected = {0}, actual = {0};
    append_json(&expected, wanted);
    buffer_append(&actual, got.data, got.length);
    assert_string_equal(buffer_text(&actual), buffer_text(&expected));
    buffer_free(&expected);
    buffer_free(&actual);
}

static json_t *to_json(avro_value_t *value);

static json_t *container_to_json(avro_value_t *value, bool array) {
    json_t *json = array ? json_array() : json_object();
    size_t count = 0;
    assert_int_equal(avro_value_get_size(value, &count), 0);
    for (size_t i = 0; i < count; i++) {
        avro_value_t child = *value;
        const char *name = NULL;
        assert_int_equal(avro_value_get_by_index(value, i, &child, &name), 0);
        assert_int_equal(
            array ? json_array_append_new(json, to_json(&child)) : json_object_set_new(json, name, to_json(&child)), 0);
    }
    return json;
}

static json_t *to_json(avro_value_t *value) {
    avro_value_t branch = *value;
    const char *text = NULL;
    size_t size = 0;
    int32_t narrow = 0;
    int64_t wide = 0;
    double real = 0;
    switch (avro_value_get_type(value)) {
    case AVRO_NULL:
        return json_null();
    case AVRO_UNION:
        return avro_value_get_current_branch(value, &branch) ? NULL : to_json(&branch);
    case AVRO_STRING:
        return avro_value_get_string(value, &text, &size) ? NULL : json_stringn(text, size - 1);
    case AVRO_INT32:
        return avro_value_get_int(value, &narrow) ? NULL : json_integer(narrow);
    case AVRO_INT64:
        return avro_value_get_long(value, &wide) ? NULL : json_integer(wide);
    case AVRO_DOUBLE:
        return avro_value_get_double(value, &real) ? NULL : json_real(real);
    default:
        return container_to_json(value, avro_value_get_type(value) == AVRO_ARRAY);
    }
}

/* Also checks that the library would write the very same bytes. */
static json_t *read_by_library(const char *schema_text, ht_string framed) {
    const ht_string body = {framed.data + CONFLUENT_FRAME_BYTES, framed.length - CONFLUENT_FRAME_BYTES};
    assert_memory_equal(framed.data, "\0\1\2\3\4", CONFLUENT_FRAME_BYTES);
    avro_schema_t schema = NULL;
    assert_int_equal(avro_schema_from_json_length(schema_text, strlen(schema_text), &schema), 0);
    avro_value_iface_t *class = avro_generic_class_from_schema(schema);
    avro_value_t value;
    assert_int_equal(avro_generic_value_new(class, &value), 0);
    avro_reader_t reader = avro_reader_memory(body.data, (int64_t)body.length);
    assert_int_equal(avro_value_read(reader, &value), 0);
    char *again = malloc(body.length);
    avro_writer_t writer = avro_writer_memory(again, (int64_t)body.length);
    assert_int_equal(avro_value_write(writer, &value), 0);
    assert_int_equal(avro_writer_tell(writer), body.length);
    assert_memory_equal(again, body.data, body.length);
    json_t *json = to_json(&value);
    avro_writer_free(writer);
    free(again);
    avro_reader_free(reader);
    avro_value_decref(&value);
    avro_value_iface_decref(class);
    avro_schema_decref(schema);
    return json;
}

static uint32_t random_size(uint64_t *seed) {
    return (uint32_t)(random_next(seed) >> 33U) >> (unsigned)random_between(seed, 0, 31);
}

static ht_entity random_entity(uint64_t *seed) {
    const ht_string texts[] = {BYTES("IL-2"), BYTES("a\0\"b\"\n\\"), BYTES("NF-κB 🧬"), BYTES("")};
    const float scores[] = {0, 1, 0.97F, 1e-7F, 0.9999996F, (random_float(seed) + 1) / 2};
    ht_entity entity = {.type = "cell type"};
    entity.text = texts[random_between(seed, 0, 3)];
    entity.name = texts[random_between(seed, 0, 3)];
    entity.score = scores[random_between(seed, 0, 5)];
    entity.field = random_between(seed, 0, 1);
    uint32_t *const sizes[] = {&entity.start, &entity.end, &entity.sentence, &entity.depth};
    int32_t *const indices[] = {&entity.token_start, &entity.token_end, &entity.parent};
    for (size_t i = 0; i < 4; i++) {
        *sizes[i] = random_size(seed);
        *indices[i % 3] = (int32_t)random_size(seed) - 1;
    }
    return entity;
}

static void both_encodings_hold_the_same_record(void **state) {
    (void)state;
    harness *test = harness_new(NULL, SETTINGS("output.sentences=true", "output.offsets=utf16"));
    failure error;
    result_writer *avro = result_writer_new(test->settings, OUTPUT_AVRO, "m@0", 0x01020304, &error);
    record_converter *converter = converter_new(test->settings, NULL, &error);
    result_writer *single = result_writer_new(test->settings, OUTPUT_AVRO, "m@0", NO_SCHEMA_ID, &error);
    const ht_string fields[] = {BYTES("title"), BYTES("p[2].text")};
    const copied_field copied[] = {{BYTES("url"), BYTES("é")}, {BYTES("a\\.b"), BYTES("")}};
    const ht_sentence sentences[] = {{0, 0, 9}, {1, 70, 20000}};
    uint64_t seed = 1;
    for (int round = 0; round < 120; round++) {
        ht_entity entities[MOST_ENTITIES];
        const ht_result result = {.entities = entities,
                                  .entity_count = round % 10 ? round % 4 : MOST_ENTITIES,
                                  .sentences = sentences,
                                  .sentence_count = round % 3};
        for (size_t i = 0; i < result.entity_count; i++) {
            entities[i] = random_entity(&seed);
        }
        const record_passthrough passthrough = {
            round % 5 ? BYTES("s1") : (ht_string){0}, fields, 2, copied, round / 3 % 3, {0}, 0, 0};
        const record_source *source = round % 7 ? &(record_source){"in", round, (int64_t)round << 40U} : NULL;
        ht_string binary, text, object;
        assert_true(result_write(avro, &passthrough, &result, source, &binary));
        assert_true(result_write(test->writer, &passthrough, &result, source, &text));
        assert_true(result_write(single, &passthrough, &result, source, &object));
        assert_true(binary.length >= ENTITY_BYTES * result.entity_count);
        converted_record line;
        assert_int_equal(convert_to_json(converter, &(record_message){.value = object}, &line), RECORD_READY);
        json_t *views[] = {read_by_library(entities_schema, binary),
                           json_loadb(text.data, text.length, JSON_ALLOW_NUL, NULL),
                           json_loadb(line.bytes.data, line.bytes.length, JSON_ALLOW_NUL, NULL)};
        assert_true(json_equal(views[0], views[1]) && json_equal(views[0], views[2]));
        for (size_t i = 0; i < 3; i++) {
            json_decref(views[i]);
        }
    }
    result_writer_free(avro);
    result_writer_free(single);
    converter_free(converter);
    harness_free(test);
}

#define ENTITIES                                                                                                     \
    "[{'type':'protein','text':'IL-2','name':'IL 2','field':'text','start':4,'end':8,'token_start':1,'token_end':2," \
    "'sentence':3,'score':0.91,'parent':null,'depth':0}]"
#define HEAD "'id':'7','model':'m@0','offset_unit':'codepoints','source':null,'sentences':[]"

static void assert_result(const char *const *settings, const char *wanted) {
    const ht_entity entity = {"protein", BYTES("IL-2"), BYTES("IL 2"), 0, 4, 8, 5, 9, 1, 2, 3, 0.91F, -1, 0};
    const ht_result result = {
        .entities = &entity, .entity_count = 1, .sentences = &(ht_sentence){0}, .sentence_count = 1};
    harness *test = harness_new(NULL, settings);
    assert_outcome(test, "{\"entities\": 0, \"id\": 7,\n \"text\": \"\\u00e9\", \"n\": [1.50], \"headtail\": 0}",
                   "#7 *");
    ht_string bytes;
    assert_true(result_write(test->writer, test->input.passthrough, &result, NULL, &bytes));
    assert_json_text(bytes, wanted);
    harness_free(test);
}

static void json_has_the_documented_shapes(void **state) {
    (void)state;
    assert_result(SETTINGS("output.copy=n"), "{" HEAD ",'entities':" ENTITIES ",'copied':{'n':'[1.50]'}}");
    assert_result(SETTINGS("output.merge=true"),
                  "{'id':7,'text':'é','n':[1.50],'entities':" ENTITIES ",'headtail':{" HEAD ",'copied':{}}}");
    assert_result(SETTINGS("output.merge=true", "output.merge_field=names"),
                  "{'entities':0,'id':7,'text':'é','n':[1.50],'names':" ENTITIES ",'headtail':{" HEAD ",'copied':{}}}");

    harness *test = harness_new(NULL, SETTINGS("output.merge=true"));
    ht_string bytes;
    assert_true(rejection_write(test->writer, (ht_string){0}, &(rejection){.code = REJECT_CUT_SHORT, .message = "why"},
                                &bytes));
    assert_json_text(bytes, "{'id':null,'error':{'code':'cut_short','message':'why'}}");
    failure error;
    assert_null(result_writer_new(test->settings, OUTPUT_AVRO, "m@0", NO_SCHEMA_ID, &error));
    assert_non_null(strstr(error.message, "output.format"));
    harness_free(test);
}

/* `wanted` is the Avro record. NULL: the line is sent as it is. */
static void assert_input(const char *const *settings, const char *json, const char *wanted) {
    harness *test = harness_new(NULL, settings);
    failure error;
    record_converter *converter = converter_new(test->settings, NULL, &error);
    append_json(&test->line, json);
    const record_message line = {.value = string_in(&test->line), .format = INPUT_JSON};
    converted_record out;
    assert_int_equal(convert_to_input(converter, &line, 0x01020304, &out), RECORD_READY);
    json_t *record = wanted ? read_by_library(sentence_schema, out.bytes) : NULL;
    char *text = json_dumps(record, JSON_COMPACT);
    assert_json_text(text ? (ht_string){text, strlen(text)} : out.bytes, wanted ? wanted : json);
    free(text);
    json_decref(record);
    converter_free(converter);
    harness_free(test);
}

static void lines_become_input_records(void **state) {
    (void)state;
    assert_input(NULL, "{'id':7,'tokens':['a','']}", "{'id':'7','tokens':['a',''],'text':null}");
    assert_input(NULL, "{'tokens':[]}", "{'id':null,'tokens':[],'text':null}");
    assert_input(NULL, "{'text':'','more':1}", "{'id':null,'tokens':null,'text':''}");
    assert_input(NULL, "{'text':null}", "{'id':null,'tokens':null,'text':null}");
    assert_input(NULL, "{'text':['a','b']}", NULL);
    assert_input(SETTINGS("input.format=json"), "{'text': 'a'}", NULL);
    assert_input(SETTINGS("input.format=text"), "IL-2 binds.", NULL);
    assert_input(SETTINGS("input.text=body"), "{'body': 'a'}", NULL);
    assert_input(SETTINGS("input.where=lang=en"), "{'text': 'a', 'lang': 'de'}", NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_encodings_hold_the_same_record),
        cmocka_unit_test(json_has_the_documented_shapes),
        cmocka_unit_test(lines_become_input_records),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
