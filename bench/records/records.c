/* CPU time to read one sentence and to write its result, beside Apache Avro C and jansson on the same bytes. Avro C
 * writes our Avro too, so that row shows what it costs to fill its value. */
#include <avro.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "worker/base/buffer.h"
#include "worker/config/config.h"
#include "worker/formats/avro/builtin.h"
#include "worker/formats/avro/frame.h"
#include "worker/records/convert.h"
#include "worker/records/result_writer.h"

enum { ROUNDS = 9, REPEATS = 5000, ENTITIES = 3 };

/* GENIA's test sentences have 31 tokens and 3 entities on average. */
static const char line[] =
    "{\"id\":\"test-1234\",\"tokens\":[\"In\",\"resting\",\"human\",\"T\",\"cells\",\",\",\"transcription\",\"of\","
    "\"the\",\"IL\",\"-\",\"2\",\"gene\",\"depends\",\"on\",\"two\",\"signals\",\"that\",\"together\",\"move\",\"NF\","
    "\"-\",\"kappa\",\"B\",\"from\",\"the\",\"cytoplasm\",\"into\",\"the\",\"nucleus\",\".\"]}";

typedef struct {
    record_reader *records;
    result_writer *results;
    ht_string input;
    record_passthrough *passthrough;
    ht_result result;
    /* The peers start from a finished value, so they are not charged for building it. */
    avro_value_t sentence, entities;
    avro_reader_t reader;
    avro_writer_t writer;
    json_t *json;
    char room[4096];
} bench;

static void require(bool condition) {
    if (!condition) {
        fputs("bench_records: a step failed\n", stderr);
        abort();
    }
}

static void decode(bench *run) {
    input_record out;
    require(record_read(run->records, &(record_message){.value = run->input}, &out) == RECORD_READY);
    passthrough_free(run->passthrough);
    run->passthrough = out.passthrough;
}

static ht_string encoded(bench *run) {
    ht_string bytes;
    require(
        result_write(run->results, run->passthrough, &run->result, &(record_source){"sentences", 3, 170000}, &bytes));
    return bytes;
}

static void encode(bench *run) {
    encoded(run);
}

static void read_value(bench *run, ht_string framed, avro_value_t *value) {
    avro_reader_memory_set_source(run->reader, framed.data + SINGLE_OBJECT_FRAME_BYTES,
                                  (int64_t)framed.length - SINGLE_OBJECT_FRAME_BYTES);
    require(!avro_value_read(run->reader, value));
}

static void avro_c_decode(bench *run) {
    read_value(run, run->input, &run->sentence);
}

static void avro_c_encode(bench *run) {
    avro_writer_memory_set_dest(run->writer, run->room, sizeof run->room);
    require(!avro_value_write(run->writer, &run->entities));
}

static void jansson_decode(bench *run) {
    json_t *json = json_loadb(run->input.data, run->input.length, 0, NULL);
    require(json);
    json_decref(json);
}

static void jansson_encode(bench *run) {
    require(json_dumpb(run->json, run->room, sizeof run->room, JSON_COMPACT));
}

static void compare(bench *run, const char *name, void (*ours)(bench *), void (*peer)(bench *)) {
    double best[2] = {1e9, 1e9};
    for (int round = 0; round < 2 * ROUNDS; round++) {
        const clock_t start = clock();
        for (int i = 0; i < REPEATS; i++) {
            (round % 2 ? peer : ours)(run);
        }
        const double microseconds = (double)(clock() - start) * 1e6 / CLOCKS_PER_SEC / REPEATS;
        best[round % 2] = microseconds < best[round % 2] ? microseconds : best[round % 2];
    }
    printf("%-12s %5.2f µs, peer %5.2f µs, %4.1f times as fast\n", name, best[0], best[1], best[1] / best[0]);
}

static avro_value_t new_value(const char *text) {
    avro_schema_t schema;
    avro_value_t value;
    require(!avro_schema_from_json_length(text, strlen(text), &schema));
    require(!avro_generic_value_new(avro_generic_class_from_schema(schema), &value));
    return value;
}

int main(void) {
    static const option_table *const tables[] = {&record_options, NULL};
    static bench run;
    failure error;
    configuration *config = config_new(tables, &error);
    require(config && config_finish(config, &error));
    const record_settings *settings = config_settings(config, &record_options);
    const ht_entity entity = {
        "protein", {"NF - kappa B", 12}, {"NF - kappa B", 12}, 0, 107, 119, 107, 119, 20, 24, 0, 0.9712F, -1, 0};
    const ht_entity entities[ENTITIES] = {entity, entity, entity};
    run.result = (ht_result){.entities = entities, .entity_count = ENTITIES};
    run.records = record_reader_new(settings, NULL, &error);
    run.sentence = new_value(sentence_schema);
    run.entities = new_value(entities_schema);
    run.reader = avro_reader_memory(NULL, 0);
    run.writer = avro_writer_memory(NULL, 0);

    run.input = (ht_string){line, sizeof line - 1};
    run.results = result_writer_new(settings, OUTPUT_JSON, "genia-small@3f9c2a1b", NO_SCHEMA_ID, &error);
    compare(&run, "decode JSON", decode, jansson_decode);
    const ht_string text = encoded(&run);
    run.json = json_loadb(text.data, text.length, 0, NULL);
    compare(&run, "encode JSON", encode, jansson_encode);

    converted_record avro;
    const record_message json = {.value = run.input, .format = INPUT_JSON};
    require(convert_to_input(converter_new(settings, NULL, &error), &json, NO_SCHEMA_ID, &avro) == RECORD_READY);
    run.input = avro.bytes;
    run.results = result_writer_new(settings, OUTPUT_AVRO, "genia-small@3f9c2a1b", NO_SCHEMA_ID, &error);
    compare(&run, "decode Avro", decode, avro_c_decode);
    read_value(&run, encoded(&run), &run.entities);
    compare(&run, "encode Avro", encode, avro_c_encode);
    return 0;
}
