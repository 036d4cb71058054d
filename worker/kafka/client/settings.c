#include "worker/kafka/client/settings.h"

#include <regex.h>
#include <string.h>

#include "worker/base/sanitize.h"

enum { MAX_TOPIC_NAME = 249 };

static const char *const DELIVERY_NAMES[] = {"at-least-once", "exactly-once", NULL};

/* Properties that would break the promise of delivery, or that have a key of their own. */
static const struct {
    const char *name, *reason;
} RESERVED[] = {
    {"bootstrap.servers", "set kafka.brokers"},
    {"metadata.broker.list", "set kafka.brokers"},
    {"group.id", "set kafka.group"},
    {"enable.auto.commit", "the worker decides what may be committed"},
    {"auto.commit.enable", "the worker decides what may be committed"},
    {"enable.auto.offset.store", "the worker decides what may be committed"},
    {"enable.partition.eof", "the worker has to know where a partition ends"},
    {"delivery.report.only.error", "the worker has to know what was delivered"},
    {"enable.idempotence", "it keeps results in order"},
    {"enable.gapless.guarantee", "it keeps results in order"},
    {"isolation.level", "input is always read committed"},
};

const char *delivery_name(delivery_mode delivery) {
    return DELIVERY_NAMES[delivery];
}

/* The value in "NAME=VALUE", or NULL if the name is another. */
static const char *value_of(const char *property, const char *name) {
    const size_t length = strlen(name);
    return strncmp(property, name, length) == 0 && property[length] == '=' ? property + length + 1 : NULL;
}

const char *kafka_property(const kafka_settings *settings, const char *name) {
    const char *value = NULL;
    for (size_t i = settings->properties.count; i > 0 && !value; i--) {
        value = value_of(settings->properties.items[i - 1], name);
    }
    return value;
}

bool kafka_uses_consumer_protocol(const kafka_settings *settings) {
    const char *protocol = kafka_property(settings, "group.protocol");
    return protocol && strcasecmp(protocol, "consumer") == 0;
}

bool kafka_starts_at_end(const kafka_settings *settings) {
    const char *reset = kafka_property(settings, "auto.offset.reset");
    return reset &&
           (strcasecmp(reset, "latest") == 0 || strcasecmp(reset, "largest") == 0 || strcasecmp(reset, "end") == 0);
}

bool kafka_is_event_hubs(const kafka_settings *settings) {
    return strcasestr(settings->brokers, ".servicebus.") != NULL;
}

static bool matches(const char *pattern, const char *topic) {
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB)) {
        return false;
    }
    const bool found = regexec(&compiled, topic, 0, NULL, 0) == 0;
    regfree(&compiled);
    return found;
}

bool kafka_is_input(const kafka_settings *settings, const char *topic) {
    for (size_t i = 0; i < settings->topics.count; i++) {
        const char *input = settings->topics.items[i];
        if (topic_is_pattern(input) ? matches(input, topic) : strcmp(input, topic) == 0) {
            return true;
        }
    }
    return false;
}

bool kafka_refuse_loop(const kafka_settings *settings, const char *input_topic, failure *error) {
    const bool results = strcmp(input_topic, settings->output_topic) == 0;
    if (!results && strcmp(input_topic, settings->dead_letter_topic) != 0) {
        return true;
    }
    return fail_usage(error,
                      "the topic %s is both an input and an output, so the worker would read what it writes. Change "
                      "input.topics or %s",
                      input_topic, results ? "output.topic" : "output.dead_letter_topic");
}

bool kafka_refuse_loops(const kafka_settings *settings, failure *error) {
    const char *const outputs[] = {settings->output_topic, settings->dead_letter_topic};
    for (size_t i = 0; i < 2; i++) {
        if (kafka_is_input(settings, outputs[i])) {
            return kafka_refuse_loop(settings, outputs[i], error);
        }
    }
    return true;
}

static bool check_topic_name(const char *key, const char *topic, failure *error) {
    const size_t length = strlen(topic);
    const size_t legal = strspn(topic, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-");
    if (length && legal == length && length <= MAX_TOPIC_NAME) {
        return true;
    }
    return fail_usage(error, "%s: \"%s\" is not a topic's name, which has 1 to %d letters, digits, '.', '_' and '-'",
                      key, sanitized_excerpt(topic, length).text, MAX_TOPIC_NAME);
}

static bool check_input(const char *topic, failure *error) {
    if (!topic_is_pattern(topic)) {
        return check_topic_name("input.topics", topic, error);
    }
    regex_t compiled;
    if (regcomp(&compiled, topic, REG_EXTENDED | REG_NOSUB)) {
        return fail_usage(error, "input.topics: %s is not a regular expression",
                          sanitized_excerpt(topic, strlen(topic)).text);
    }
    regfree(&compiled);
    return true;
}

/* No message quotes a property, which may be a secret. */
static bool check_properties(const kafka_settings *settings, failure *error) {
    for (size_t i = 0; i < settings->properties.count; i++) {
        const char *property = settings->properties.items[i];
        const size_t name = strspn(property, "abcdefghijklmnopqrstuvwxyz0123456789._");
        if (!name || property[name] != '=') {
            return fail_usage(error,
                              "kafka.properties: item %zu is not of the form key=value. If a value holds a comma, "
                              "give the list as a JSON array",
                              i + 1);
        }
    }
    for (size_t i = 0; i < sizeof RESERVED / sizeof *RESERVED; i++) {
        if (kafka_property(settings, RESERVED[i].name)) {
            return fail_usage(error, "kafka.properties: %s cannot be set here: %s", RESERVED[i].name,
                              RESERVED[i].reason);
        }
    }
    if (settings->delivery != EXACTLY_ONCE && kafka_property(settings, "transactional.id")) {
        return fail_usage(error, "kafka.properties: transactional.id needs kafka.delivery = \"exactly-once\"");
    }
    return true;
}

static bool finish(void *untyped, const configuration *config, failure *error) {
    (void)config;
    kafka_settings *settings = untyped;
    if (!*settings->group && !option_set_string(&settings->group, error, "headtail.%s", settings->output_topic)) {
        return false;
    }
    if (!*settings->dead_letter_topic &&
        !option_set_string(&settings->dead_letter_topic, error, "%s.dlq", settings->output_topic)) {
        return false;
    }
    for (size_t i = 0; i < settings->topics.count; i++) {
        if (!check_input(settings->topics.items[i], error)) {
            return false;
        }
    }
    if (!check_topic_name("output.topic", settings->output_topic, error)) {
        return false;
    }
    if (!check_topic_name("output.dead_letter_topic", settings->dead_letter_topic, error)) {
        return false;
    }
    if (strcmp(settings->output_topic, settings->dead_letter_topic) == 0) {
        return fail_usage(error, "output.dead_letter_topic must not be output.topic");
    }
    if (settings->max_memory && settings->max_memory < LEAST_MEMORY) {
        return fail_usage(error, "kafka.max_memory must be at least 16MiB, or 0 to let the worker choose");
    }
    return check_properties(settings, error);
}

#define FIELD(name) offsetof(kafka_settings, name)

static const option OPTIONS[] = {
    {"kafka.brokers", OPTION_STRING, FIELD(brokers), .fallback = "localhost:9092", .min = 1,
     .help = "The brokers to start from, as `host:port`, with commas between them."},
    {"kafka.properties", OPTION_LIST, FIELD(properties), .secret = true,
     .help = "librdkafka's properties, each as `key=value`, for the consumer and the producer. Give a secret as "
             "`${NAME}` or `${file:PATH}`."},
    {"kafka.token_file", OPTION_STRING, FIELD(token_file),
     .help = "A file that holds an OAUTHBEARER token. It is read again before the token expires."},
    {"kafka.group", OPTION_STRING, FIELD(group),
     .help = "The consumer group. The default is `headtail.` and the output topic."},
    {"kafka.delivery", OPTION_CHOICE, FIELD(delivery), .fallback = "at-least-once", .choices = DELIVERY_NAMES,
     .help = "With `exactly-once`, results and offsets are committed together in transactions."},
    {"kafka.stop_seconds", OPTION_REAL, FIELD(stop_seconds), .fallback = "8", .min = 1, .max = 3600,
     .help = "The longest time from SIGTERM to the exit. Records in flight get the first half of it to finish."},
    {"kafka.max_memory", OPTION_BYTES, FIELD(max_memory), .fallback = "0", .max = 1ULL << 40,
     .help =
         "The memory for records that are in flight or fetched ahead, at least 16MiB. A record that needs more than "
         "this alone is a dead letter. 0 is 512MiB, or less if the container's limit leaves less."},
    {"input.topics", OPTION_LIST, FIELD(topics), .fallback = "sentences", .min = 1,
     .help = "The topics to read. One that starts with `^` is a regular expression."},
    {"input.fail_fast", OPTION_BOOL, FIELD(fail_fast), .fallback = "true",
     .help = "Stop, with nothing written, if the group has never committed and its first hundred records all fail "
             "in the same way."},
    {"output.topic", OPTION_STRING, FIELD(output_topic), .fallback = "entities", .min = 1,
     .help = "The topic for results."},
    {"output.dead_letter_topic", OPTION_STRING, FIELD(dead_letter_topic),
     .help = "The topic for records that cannot be served. The default is the output topic and `.dlq`."},
    {0},
};

const option_table kafka_options = {OPTIONS, sizeof(kafka_settings), finish};
