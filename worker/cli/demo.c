/* headtail demo: produce, run and consume in turn, on the broker that librdkafka carries for its own tests. */
#include <jansson.h>
#include <stdlib.h>
#include <unistd.h>

#include "worker/base/output.h"
#include "worker/cli/command.h"
#include "worker/cli/samples.h"
#include "worker/config/config.h"
#include "worker/display/terminal.h"
#include "worker/formats/registry/blocking.h"
#include "worker/kafka/consumer/topic_reader.h"
#include "worker/kafka/producer/topic_writer.h"
#include "worker/kafka/session/session.h"
#include "worker/tagging/model_settings.h"
#include "worker/tagging/tagger.h"

/* It needs rdkafka.h before it. */
#include <librdkafka/rdkafka_mock.h>

typedef struct {
    const char *model_name; /* As the user gave it. */
    tagger running;
    const char *const *samples;
    size_t sample_count;
    rd_kafka_t *host;
    rd_kafka_mock_cluster_t *broker;
    configuration *config; /* Its own, so that the user's settings cannot send it to a real cluster. */
    cluster target;
    const record_settings *records;

    record_converter *converter;
    terminal_style style;
    buffer out;
    size_t results, entities, nested;
} demo_state;

static bool start_broker(demo_state *demo, failure *error) {
    static const option_table *const TABLES[] = {&stream_options, &record_options, NULL};
    char reason[256] = "";
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set(conf, "log_level", "0", NULL, 0);
    if (!(demo->host = rd_kafka_new(RD_KAFKA_PRODUCER, conf, reason, sizeof reason))) {
        rd_kafka_conf_destroy(conf);
    }
    if (!demo->host || !(demo->broker = rd_kafka_mock_cluster_new(demo->host, 1))) {
        return fail(error, "cannot start the embedded broker on 127.0.0.1. %s", reason);
    }
    if (!(demo->config = config_new(TABLES, error)) ||
        !config_set(demo->config, "kafka.brokers", rd_kafka_mock_cluster_bootstraps(demo->broker), error) ||
        !config_set(demo->config, "output.offsets", "utf8", error) || !config_finish(demo->config, error)) {
        return false;
    }
    const stream_settings *settings = demo->target.settings = config_settings(demo->config, &stream_options);
    demo->records = config_settings(demo->config, &record_options);
    rd_kafka_mock_topic_create(demo->broker, settings->topics.items[0], 1, 1);
    rd_kafka_mock_topic_create(demo->broker, settings->output_topic, 1, 1);
    rd_kafka_mock_topic_create(demo->broker, settings->dead_letter_topic, 1, 1);
    return true;
}

static bool produce_samples(demo_state *demo, failure *error) {
    topic_writer *in = topic_writer_new(&demo->target, demo->records, NULL, error);
    send_outcome outcome = in ? SEND_QUEUED : SEND_FAILED;
    rejection why;
    for (const char *text; outcome == SEND_QUEUED && (text = demo->samples[demo->sample_count]); demo->sample_count++) {
        outcome = topic_writer_send(in, (ht_string){text, strlen(text)}, false, &why, error);
    }
    const bool ok = outcome == SEND_REJECTED ? fail(error, "%s", why.message)
                                             : outcome == SEND_QUEUED && topic_writer_flush(in, error);
    topic_writer_free(in);
    return ok;
}

static bool run_worker(demo_state *demo, failure *error) {
    const stream_plan plan = {.target = demo->target,
                              .records = demo->records,
                              .engine = demo->running.engine,
                              .metrics = metrics_new("", false, INT32_MAX),
                              .drain = true,
                              .alone = true};
    const bool ok = plan.metrics && metrics_watch_engine(plan.metrics, plan.engine, demo->running.model)
                        ? stream_run(&plan, error)
                        : fail_memory(error);
    metrics_free(plan.metrics);
    return ok;
}

static bool draw(demo_state *demo, const json_t *result, failure *error) {
    const json_t *list = json_object_get(result, "entities"), *item;
    const size_t sample = (size_t)json_integer_value(json_object_get(json_object_get(result, "source"), "offset"));
    if (!list || sample >= demo->sample_count) {
        return fail(error, "a result is not one of the demo's");
    }
    ht_entity *entities = calloc(json_array_size(list) + 1, sizeof *entities);
    if (!entities) {
        return fail_memory(error);
    }
    size_t index;
    json_array_foreach (list, index, item) {
        entities[index] = (ht_entity){.type = json_string_value(json_object_get(item, "type")),
                                      .byte_start = (uint32_t)json_integer_value(json_object_get(item, "start")),
                                      .byte_end = (uint32_t)json_integer_value(json_object_get(item, "end"))};
        demo->nested += json_is_integer(json_object_get(item, "parent"));
    }
    const ht_string text = {demo->samples[sample], strlen(demo->samples[sample])};
    terminal_draw(&demo->out, demo->style, (ht_string){"", 0},
                  &(ht_result){.fields = &text, .field_count = 1, .entities = entities, .entity_count = index});
    demo->results++;
    demo->entities += index;
    free(entities);
    return true;
}

static bool take_result(void *context, input_message *record, failure *error) {
    demo_state *demo = context;
    const record_message message = record->task.message;
    converted_record line;
    if (!schemas_convert(NULL, demo->converter, &message, &line, error)) {
        return false;
    }
    json_t *result = line.bytes.data ? json_loadb(line.bytes.data, line.bytes.length, 0, NULL) : NULL;
    const bool ok = draw(demo, result, error);
    json_decref(result);
    return ok;
}

static bool draw_results(demo_state *demo, failure *error) {
    const ht_model_info *model = ht_model_describe(demo->running.model);
    const stream_settings *settings = demo->target.settings;
    demo->style = terminal_style_of(STDOUT_FILENO);
    demo->style.types = model->types;
    demo->style.type_count = model->type_count;
    buffer_put(&demo->out, '\n');
    const topic_read_options plan = {.topic = settings->output_topic, .visit = take_result, .context = demo};
    if (!(demo->converter = converter_new(demo->records, NULL, error)) || !topic_read(&demo->target, &plan, error)) {
        return false;
    }
    buffer_printf(&demo->out,
                  "%zu Avro records went from the topic \"%s\" of an embedded broker, through %s,\n"
                  "to the topic \"%s\": %zu entities, %zu of them inside another.\n\n"
                  "Your own text:   echo '...' | headtail tag -m %s\n"
                  "Your own topic:  headtail run -m %s --set kafka.brokers=HOST:9092 --set input.topics=TOPIC\n",
                  demo->results, settings->topics.items[0], ht_engine_describe(demo->running.engine)->model,
                  settings->output_topic, demo->entities, demo->nested, demo->model_name, demo->model_name);
    return output_write(STDOUT_FILENO, &demo->out, error) &&
           (demo->results == demo->sample_count ||
            fail(error, "only %zu of %zu records came back", demo->results, demo->sample_count));
}

static bool run_demo(const invocation *call, failure *error) {
    const model_settings *model = config_settings(call->config, &model_options);
    demo_state demo = {.model_name = model->name, .target = {.retry_seconds = RETRY_SECONDS}};
    const bool debug = logger_wants(call->log, LOG_LEVEL_DEBUG);
    demo.target.log = logger_new(debug ? LOG_LEVEL_DEBUG : LOG_LEVEL_WARNING, LOG_FORMAT_BRIEF);
    bool ok = (demo.target.log || fail_memory(error)) &&
              tagger_start(&demo.running, call->config, (tagger_options){.all_entities = true, .announce = true},
                           call->log, error);
    if (ok) {
        demo.samples = samples_for(ht_model_describe(demo.running.model));
        ok = start_broker(&demo, error) && produce_samples(&demo, error) && run_worker(&demo, error) &&
             draw_results(&demo, error);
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
    tagger_stop(&demo.running);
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
