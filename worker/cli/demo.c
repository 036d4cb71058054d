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
} demo;

static bool start_broker(demo *show, failure *error) {
    static const option_table *const TABLES[] = {&stream_options, &record_options, NULL};
    char reason[256] = "";
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set(conf, "log_level", "0", NULL, 0);
    if (!(show->host = rd_kafka_new(RD_KAFKA_PRODUCER, conf, reason, sizeof reason))) {
        rd_kafka_conf_destroy(conf);
    }
    if (!show->host || !(show->broker = rd_kafka_mock_cluster_new(show->host, 1))) {
        return fail(error, "cannot start the embedded broker on 127.0.0.1. %s", reason);
    }
    if (!(show->config = config_new(TABLES, error)) ||
        !config_set(show->config, "kafka.brokers", rd_kafka_mock_cluster_bootstraps(show->broker), error) ||
        !config_set(show->config, "output.offsets", "utf8", error) || !config_finish(show->config, error)) {
        return false;
    }
    const stream_settings *settings = show->target.settings = config_settings(show->config, &stream_options);
    show->records = config_settings(show->config, &record_options);
    rd_kafka_mock_topic_create(show->broker, settings->topics.items[0], 1, 1);
    rd_kafka_mock_topic_create(show->broker, settings->output_topic, 1, 1);
    rd_kafka_mock_topic_create(show->broker, settings->dead_letter_topic, 1, 1);
    return true;
}

static bool produce_samples(demo *show, failure *error) {
    feeder *in = feeder_new(&show->target, show->records, NULL, error);
    feed_outcome outcome = in ? FED : FEED_FAILED;
    rejection why;
    for (const char *text; outcome == FED && (text = show->samples[show->sample_count]); show->sample_count++) {
        outcome = feeder_send(in, (ht_string){text, strlen(text)}, false, &why, error);
    }
    const bool ok =
        outcome == FEED_REJECTED ? fail(error, "%s", why.message) : outcome == FED && feeder_flush(in, error);
    feeder_free(in);
    return ok;
}

static bool run_worker(demo *show, failure *error) {
    const stream_plan plan = {.target = show->target,
                              .records = show->records,
                              .engine = show->running.engine,
                              .metrics = metrics_new("", false, INT32_MAX),
                              .drain = true,
                              .alone = true};
    const bool ok = plan.metrics && metrics_watch_engine(plan.metrics, plan.engine, show->running.model)
                        ? stream_run(&plan, error)
                        : fail_memory(error);
    metrics_free(plan.metrics);
    return ok;
}

static bool draw(demo *show, const json_t *result, failure *error) {
    const json_t *list = json_object_get(result, "entities"), *item;
    const size_t sample = (size_t)json_integer_value(json_object_get(json_object_get(result, "source"), "offset"));
    if (!list || sample >= show->sample_count) {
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
        show->nested += json_is_integer(json_object_get(item, "parent"));
    }
    const ht_string text = {show->samples[sample], strlen(show->samples[sample])};
    terminal_draw(&show->out, show->style, (ht_string){"", 0},
                  &(ht_result){.fields = &text, .field_count = 1, .entities = entities, .entity_count = index});
    show->results++;
    show->entities += index;
    free(entities);
    return true;
}

static bool take_result(void *context, const job *record, failure *error) {
    demo *show = context;
    const record_message message = job_message(record);
    converted_record line;
    if (!schemas_convert(NULL, show->converter, &message, &line, error)) {
        return false;
    }
    json_t *result = line.bytes.data ? json_loadb(line.bytes.data, line.bytes.length, 0, NULL) : NULL;
    const bool ok = draw(show, result, error);
    json_decref(result);
    return ok;
}

static bool draw_results(demo *show, failure *error) {
    const ht_model_info *model = ht_model_describe(show->running.model);
    const stream_settings *settings = show->target.settings;
    show->style = terminal_style_of(STDOUT_FILENO);
    show->style.types = model->types;
    show->style.type_count = model->type_count;
    buffer_put(&show->out, '\n');
    const browse_plan plan = {.topic = settings->output_topic, .visit = take_result, .context = show};
    if (!(show->converter = converter_new(show->records, NULL, error)) || !browse(&show->target, &plan, error)) {
        return false;
    }
    buffer_printf(&show->out,
                  "%zu Avro records went from the topic \"%s\" of an embedded broker, through %s,\n"
                  "to the topic \"%s\": %zu entities, %zu of them inside another.\n\n"
                  "Your own text:   echo '...' | headtail tag -m %s\n"
                  "Your own topic:  headtail run -m %s --set kafka.brokers=HOST:9092 --set input.topics=TOPIC\n",
                  show->results, settings->topics.items[0], ht_engine_describe(show->running.engine)->model,
                  settings->output_topic, show->entities, show->nested, show->model_name, show->model_name);
    return output_write(STDOUT_FILENO, &show->out, error) &&
           (show->results == show->sample_count ||
            fail(error, "only %zu of %zu records came back", show->results, show->sample_count));
}

static bool run_demo(const invocation *call, failure *error) {
    const model_settings *model = config_settings(call->config, &model_options);
    demo show = {.model_name = model->name, .target = {.patience = PATIENCE_SECONDS}};
    const bool debug = logger_wants(call->log, LOG_LEVEL_DEBUG);
    show.target.log = logger_new(debug ? LOG_LEVEL_DEBUG : LOG_LEVEL_WARNING, LOG_FORMAT_BRIEF);
    bool ok = (show.target.log || fail_memory(error)) &&
              tagger_start(&show.running, call->config, NULL, false, call->log, error);
    if (ok) {
        show.samples = samples_for(ht_model_describe(show.running.model));
        ok = start_broker(&show, error) && produce_samples(&show, error) && run_worker(&show, error) &&
             draw_results(&show, error);
    }
    buffer_free(&show.out);
    converter_free(show.converter);
    config_free(show.config);
    if (show.broker) {
        rd_kafka_mock_cluster_destroy(show.broker);
    }
    if (show.host) {
        rd_kafka_destroy(show.host);
    }
    tagger_stop(&show.running);
    logger_free(show.target.log);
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
