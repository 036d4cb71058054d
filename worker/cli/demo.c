/* headtail demo: produce, run and consume in turn, on the broker that librdkafka carries for its own tests. */
#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "worker/base/output.h"
#include "worker/cli/command.h"
#include "worker/cli/samples.h"
#include "worker/cli/topic_json.h"
#include "worker/config/config.h"
#include "worker/display/terminal.h"
#include "worker/kafka/consumer/topic_reader.h"
#include "worker/kafka/producer/topic_writer.h"
#include "worker/kafka/session/worker.h"
#include "worker/tagging/model_settings.h"
#include "worker/tagging/tagger.h"

/* It needs rdkafka.h before it. */
#include <librdkafka/rdkafka_mock.h>

typedef struct {
    const char *model_name; /* As the user gave it. */
    tagger running;
    const char *const *samples;
    size_t sample_count;
    int dictionary, watch_list; /* Files in memory. */
    rd_kafka_t *host;
    rd_kafka_mock_cluster_t *broker;
    configuration *config; /* Its own, so that the user's settings cannot send it to a real cluster. */
    cluster target;
    const record_settings *records;

    record_converter *converter;
    terminal_style style;
    buffer out;
    size_t results, entities, nested, linked;
} demo_state;

/* Makes a file in memory, and sets the key to its path. */
static bool set_list(demo_state *demo, const char *key, const char *table, int *descriptor, failure *error) {
    *descriptor = memfd_create(key, MFD_CLOEXEC);
    if (*descriptor < 0) {
        return fail(error, "cannot make the demo's %s: %s", key, strerror(errno));
    }
    if (!output_write_bytes(*descriptor, (ht_string){table, strlen(table)}, error)) {
        return false;
    }
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", *descriptor);
    return config_set(demo->config, key, path, error);
}

static bool configure(demo_state *demo, failure *error) {
    static const option_table *const TABLES[] = {&kafka_options, &record_options, NULL};
    demo->config = config_new(TABLES, error);
    if (!demo->config ||
        !config_set(demo->config, "kafka.brokers", rd_kafka_mock_cluster_bootstraps(demo->broker), error) ||
        !config_set(demo->config, "output.offsets", "utf8", error) ||
        !set_list(demo, "link.dictionaries", sample_dictionary, &demo->dictionary, error) ||
        !set_list(demo, "link.watch", sample_watch_list, &demo->watch_list, error) ||
        !config_finish(demo->config, error)) {
        return false;
    }
    demo->target.settings = config_settings(demo->config, &kafka_options);
    demo->records = config_settings(demo->config, &record_options);
    return linker_start(&demo->running.linker, demo->records, demo->running.model, demo->target.log, error);
}

static bool start_broker(demo_state *demo, failure *error) {
    char reason[256] = "";
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set(conf, "log_level", "0", NULL, 0);
    demo->host = rd_kafka_new(RD_KAFKA_PRODUCER, conf, reason, sizeof reason);
    if (demo->host) {
        demo->broker = rd_kafka_mock_cluster_new(demo->host, 1);
    } else {
        rd_kafka_conf_destroy(conf);
    }
    if (!demo->broker) {
        return fail(error, "cannot start the embedded broker on 127.0.0.1. %s", reason);
    }
    if (!configure(demo, error)) {
        return false;
    }
    const kafka_settings *settings = demo->target.settings;
    rd_kafka_mock_topic_create(demo->broker, settings->topics.items[0], 1, 1);
    rd_kafka_mock_topic_create(demo->broker, settings->output_topic, 1, 1);
    rd_kafka_mock_topic_create(demo->broker, settings->dead_letter_topic, 1, 1);
    return true;
}

static bool send_samples(demo_state *demo, topic_writer *writer, failure *error) {
    for (; demo->samples[demo->sample_count]; demo->sample_count++) {
        const char *text = demo->samples[demo->sample_count];
        const record_message record = {.value = {text, strlen(text)}, .format = INPUT_TEXT};
        rejection why;
        const send_outcome outcome = topic_writer_send(writer, &record, &why, error);
        if (outcome == SEND_REJECTED) {
            return fail(error, "%s", why.message);
        }
        if (outcome != SEND_QUEUED) {
            return false;
        }
    }
    return topic_writer_flush(writer, error);
}

static bool produce_samples(demo_state *demo, failure *error) {
    topic_writer *writer = topic_writer_new(&demo->target, demo->records, NULL, error);
    if (!writer) {
        return false;
    }
    const bool sent = send_samples(demo, writer, error);
    topic_writer_free(writer);
    return sent;
}

static bool run_worker(demo_state *demo, failure *error) {
    const worker_options options = {.target = demo->target,
                                    .records = demo->records,
                                    .engine = demo->running.engine,
                                    .linker = demo->running.linker,
                                    .metrics = metrics_new("", false),
                                    .drain = true,
                                    .alone = true};
    bool ok = false;
    if (options.metrics && metrics_watch_engine(options.metrics, options.engine, demo->running.model)) {
        ok = worker_run(&options, error);
    } else {
        fail_memory(error);
    }
    metrics_free(options.metrics);
    return ok;
}

/* A result that was put together again from its record on the output topic. */
typedef struct {
    ht_result result;
    ht_concept *concepts; /* One for each entity. */
} read_result;

/* The demo's lists give no entity more. */
enum { MAX_IDS = 2 };

static const ht_concept *concept_of(const ht_result *result, size_t entity) {
    return &((const read_result *)result)->concepts[entity];
}

static json_int_t integer_at(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

static ht_concept read_concept(const json_t *result, const json_t *entity, const char **ids) {
    const json_t *concept = json_array_get(json_object_get(result, "concepts"), (size_t)integer_at(entity, "concept"));
    const json_t *listed = json_object_get(concept, "ids");
    ht_concept read = {.ids = ids, .watched = json_is_true(json_object_get(concept, "watched"))};
    for (; read.id_count < json_array_size(listed) && read.id_count < MAX_IDS; read.id_count++) {
        ids[read.id_count] = json_string_value(json_array_get(listed, read.id_count));
    }
    return read;
}

static bool draw(demo_state *demo, const json_t *result, failure *error) {
    const json_t *list = json_object_get(result, "entities");
    const size_t sample = (size_t)integer_at(json_object_get(result, "source"), "offset"),
                 count = json_array_size(list);
    if (!list || sample >= demo->sample_count) {
        return fail(error, "a result is not one of the demo's");
    }
    ht_entity *entities = calloc(count + 1, sizeof *entities);
    ht_concept *concepts = calloc(count + 1, sizeof *concepts);
    const char **ids = calloc(count * MAX_IDS + 1, sizeof *ids);
    const bool ok = entities && concepts && ids;
    for (size_t i = 0; ok && i < count; i++) {
        const json_t *item = json_array_get(list, i);
        entities[i] = (ht_entity){.type = json_string_value(json_object_get(item, "type")),
                                  .byte_start = (uint32_t)integer_at(item, "start"),
                                  .byte_end = (uint32_t)integer_at(item, "end")};
        concepts[i] = read_concept(result, item, ids + i * MAX_IDS);
        demo->nested += json_is_integer(json_object_get(item, "parent"));
        demo->linked += concepts[i].id_count > 0;
    }
    if (ok) {
        const ht_string text = {demo->samples[sample], strlen(demo->samples[sample])};
        const read_result read = {{.fields = &text, .field_count = 1, .entities = entities, .entity_count = count},
                                  concepts};
        terminal_draw(&demo->out, demo->style, (ht_string){"", 0}, &read.result);
        demo->results++;
        demo->entities += count;
    } else {
        fail_memory(error);
    }
    free(entities);
    free(concepts);
    free(ids);
    return ok;
}

static bool take_result(void *context, input_message *record, failure *error) {
    demo_state *demo = context;
    const record_message message = record->task.message;
    converted_record line;
    if (!topic_json_convert(NULL, demo->converter, &message, &line, error)) {
        return false;
    }
    json_t *result = line.bytes.data ? json_loadb(line.bytes.data, line.bytes.length, 0, NULL) : NULL;
    const bool ok = draw(demo, result, error);
    json_decref(result);
    return ok;
}

static bool draw_results(demo_state *demo, failure *error) {
    const ht_model_info *model = ht_model_describe(demo->running.model);
    const kafka_settings *settings = demo->target.settings;
    demo->style = terminal_style_of(STDOUT_FILENO);
    demo->style.types = model->types;
    demo->style.type_count = model->type_count;
    demo->style.concept_of = concept_of;
    buffer_put(&demo->out, '\n');
    const topic_read_options options = {.topic = settings->output_topic, .visit = take_result, .context = demo};
    demo->converter = converter_new(demo->records, NULL, error);
    if (!demo->converter || !topic_read(&demo->target, &options, error)) {
        return false;
    }
    buffer_printf(&demo->out,
                  "%zu Avro records went from the topic \"%s\" of an embedded broker, through %s,\n"
                  "to the topic \"%s\": %zu entities, %zu of them inside another.\n"
                  "%zu have an id from the demo's own small dictionary or watch list.\n\n"
                  "Your own text:   echo '...' | headtail tag -m %s\n"
                  "Your own topic:  headtail run -m %s --set kafka.brokers=HOST:9092 --set input.topics=TOPIC\n",
                  demo->results, settings->topics.items[0], ht_engine_describe(demo->running.engine)->model,
                  settings->output_topic, demo->entities, demo->nested, demo->linked, demo->model_name,
                  demo->model_name);
    if (!output_write(STDOUT_FILENO, &demo->out, error)) {
        return false;
    }
    if (demo->results != demo->sample_count) {
        return fail(error, "only %zu of %zu records came back", demo->results, demo->sample_count);
    }
    return true;
}

static bool run_steps(demo_state *demo, const invocation *call, failure *error) {
    const bool debug = logger_wants(call->log, LOG_LEVEL_DEBUG);
    demo->target.log = logger_new(debug ? LOG_LEVEL_DEBUG : LOG_LEVEL_WARNING, LOG_FORMAT_BRIEF);
    if (!demo->target.log) {
        return fail_memory(error);
    }
    const tagger_options options = {.all_entities = true, .unlinked = true, .announce = true};
    if (!tagger_start(&demo->running, call->config, options, call->log, error)) {
        return false;
    }
    demo->samples = samples_for(ht_model_describe(demo->running.model));
    if (!start_broker(demo, error) || !produce_samples(demo, error) || !run_worker(demo, error)) {
        return false;
    }
    return draw_results(demo, error);
}

static bool run_demo(const invocation *call, failure *error) {
    const model_settings *model = config_settings(call->config, &model_options);
    demo_state demo = {
        .model_name = model->name, .dictionary = -1, .watch_list = -1, .target = {.retry_seconds = RETRY_SECONDS}};
    const bool ok = run_steps(&demo, call, error);
    tagger_stop(&demo.running);
    if (demo.dictionary >= 0) {
        close(demo.dictionary);
    }
    if (demo.watch_list >= 0) {
        close(demo.watch_list);
    }
    buffer_free(&demo.out);
    converter_free(demo.converter);
    config_free(demo.config);
    if (demo.broker) {
        rd_kafka_mock_cluster_destroy(demo.broker);
    }
    if (demo.host) {
        rd_kafka_destroy(demo.host);
    }
    logger_free(demo.target.log);
    return ok;
}

const command demo_command = {
    .name = "demo",
    .summary = "Run the whole pipeline on an embedded broker, and draw the entities",
    .description = "Starts a Kafka broker inside this process, puts sample text on a topic as Avro, runs the worker, "
                   "and draws what arrives on the output topic. The samples suit the model. It touches no other "
                   "cluster, whatever the configuration says.",
    .examples = "headtail demo\n"
                "headtail demo -m news",
    .model_options = true,
    .run = run_demo,
};
