/* The keys that say which cluster, group and topics. */
#ifndef WORKER_KAFKA_CLIENT_SETTINGS_H
#define WORKER_KAFKA_CLIENT_SETTINGS_H

#include "worker/config/option.h"

enum { LEAST_MEMORY = 16 << 20 };

typedef enum { AT_LEAST_ONCE, EXACTLY_ONCE } delivery_mode;

typedef struct {
    char *brokers;
    string_list properties;
    char *token_file;
    char *group;
    delivery_mode delivery;
    double stop_seconds;
    size_t max_memory; /* 0: chosen by the worker. */

    string_list topics;
    bool fail_fast;

    char *output_topic, *dead_letter_topic;
} kafka_settings;

extern const option_table kafka_options;

const char *delivery_name(delivery_mode delivery);

/* The value that kafka.properties gives one of librdkafka's properties, or NULL. */
const char *kafka_property(const kafka_settings *settings, const char *name);

/* Whether group.protocol chooses Kafka 4's protocol. */
bool kafka_uses_consumer_protocol(const kafka_settings *settings);

/* Whether auto.offset.reset starts a new group at the end of its input. */
bool kafka_starts_at_end(const kafka_settings *settings);

bool kafka_is_event_hubs(const kafka_settings *settings);

static inline bool topic_is_pattern(const char *topic) {
    return topic[0] == '^';
}

/* Whether input.topics names or matches this topic. */
bool kafka_is_input(const kafka_settings *settings, const char *topic);

/* Refuses an input topic that the worker also writes to. */
bool kafka_refuse_loop(const kafka_settings *settings, const char *input_topic, failure *error);

/* The same for all of input.topics, as far as can be told without a broker. */
bool kafka_refuse_loops(const kafka_settings *settings, failure *error);

#endif
