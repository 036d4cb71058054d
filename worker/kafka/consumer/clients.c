#include "worker/kafka/consumer/clients.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

/* librdkafka's defaults, and its greatest value. */
static const size_t MESSAGE_BYTES = 1000000, FETCH_BYTES = 50 << 20, RECEIVE_BYTES = 100000000,
                    GREATEST_BYTES = INT32_MAX;

typedef struct {
    char text[24];
} decimal;

static decimal decimal_of(size_t number) {
    decimal digits;
    snprintf(digits.text, sizeof digits.text, "%zu", number);
    return digits;
}

static size_t size_property(const kafka_settings *settings, const char *name, size_t fallback) {
    const char *given = kafka_property(settings, name);
    return given ? strtoull(given, NULL, 10) : fallback;
}

/* One response must be a small part of the budget, because partitions are paused only after it has arrived. */
static size_t fetch_bytes(const consumer_options *options) {
    const kafka_settings *settings = options->target->settings;
    const size_t wanted = MIN(options->prefetch_budget / 32, FETCH_BYTES);
    const size_t least = MAX(size_property(settings, "message.max.bytes", MESSAGE_BYTES), options->prefetch_bytes);
    return size_property(settings, "fetch.max.bytes", MAX(wanted, least));
}

/* librdkafka also stops a zstd batch from expanding to more than this. */
static decimal receive_bytes(const consumer_options *options) {
    enum { RESPONSE_HEADER = 512 };
    const size_t least = MAX(RECEIVE_BYTES, fetch_bytes(options) + RESPONSE_HEADER);
    return decimal_of(MIN(MAX(options->max_batch_bytes, least), GREATEST_BYTES));
}

kafka_client *member_client_new(const consumer_options *options, failure *error) {
    const kafka_settings *settings = options->target->settings;
    const bool classic = !kafka_uses_consumer_protocol(settings);
    const decimal kilobytes = decimal_of(options->prefetch_bytes >> 10U), bytes = decimal_of(options->prefetch_bytes);
    const decimal fetch = decimal_of(fetch_bytes(options)), receive = receive_bytes(options);
    const property defaults[] = {
        /* With Kafka 4's protocol these three are the broker's to choose. */
        {"partition.assignment.strategy", classic ? "cooperative-sticky" : NULL},
        {"session.timeout.ms", classic ? "15000" : NULL},
        {"heartbeat.interval.ms", classic ? "1000" : NULL},
        /* librdkafka commits whether or not the last commit was answered, and heartbeats queue behind them: on a
         * broker that is slower than this, the worker would be thrown out of its group. */
        {"auto.commit.interval.ms", options->alone ? "50" : "1000"},
        {"queued.max.messages.kbytes", kilobytes.text},
        {"max.partition.fetch.bytes", bytes.text},
        {"fetch.max.bytes", fetch.text},
        {"receive.message.max.bytes", receive.text},
        {"fetch.error.backoff.ms", "200"},
        {0},
    };
    /* librdkafka's own commits wait for the group to be steady. One of ours could meet a new generation, and
     * that costs the whole assignment. */
    const property fixed[] = {{"enable.auto.commit", settings->delivery == AT_LEAST_ONCE ? "true" : "false"},
                              /* positions.c starts a new group at the end. librdkafka would also jump there whenever an
                                 offset is out of range. */
                              {"auto.offset.reset", kafka_starts_at_end(settings) ? "earliest" : NULL},
                              {0}};
    const client_options client = {RD_KAFKA_CONSUMER, defaults, fixed, options->waker};
    return client_new(options->target, &client, error);
}

kafka_client *probe_client_new(const consumer_options *options, failure *error) {
    const decimal fetch = decimal_of(fetch_bytes(options)), receive = receive_bytes(options);
    const property defaults[] = {{"fetch.max.bytes", fetch.text}, {"receive.message.max.bytes", receive.text}, {0}};
    const property fixed[] = {
        /* With Kafka 4's protocol a consumer cannot be given its partitions by hand. */
        {"group.protocol", kafka_property(options->target->settings, "group.protocol") ? "classic" : NULL},
        {"isolation.level", "read_uncommitted"},
        {"auto.offset.reset", "error"},
        /* One batch, at once. */
        {"queued.min.messages", "1"},
        {"max.partition.fetch.bytes", "1"},
        {"fetch.min.bytes", "1"},
        {"fetch.wait.max.ms", "10"},
        {"reconnect.backoff.ms", "100"},
        {"reconnect.backoff.max.ms", "500"},
        {0},
    };
    return client_new(options->target, &(client_options){RD_KAFKA_CONSUMER, defaults, fixed, NULL}, error);
}
