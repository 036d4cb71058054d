/* The message that a finished input message becomes: a result, a tombstone or a dead letter. */
#ifndef WORKER_KAFKA_PRODUCER_OUTPUT_MESSAGE_H
#define WORKER_KAFKA_PRODUCER_OUTPUT_MESSAGE_H

#include "worker/kafka/input_message.h"

#define ERROR_HEADER_PREFIX "headtail.error."
#define TRUNCATED_HEADER ERROR_HEADER_PREFIX "truncated"

/* The most that Kafka's format puts around a batch of one record. */
enum { MESSAGE_FRAMING_BYTES = 61 + 36 };

typedef struct {
    ht_string key, value;        /* They point into the input message. */
    rd_kafka_headers_t *headers; /* The caller's to destroy. May be NULL. */
    int64_t timestamp;           /* 0: now. */
} output_message;

/* What a result takes of the topic's limit besides its value. */
size_t output_message_overhead(const input_message *record, const record_settings *settings);

/* What is left for the value. `task` is an input message's. */
size_t output_message_room(const tagging_task *task, const record_settings *settings);

output_message output_message_of_result(const input_message *record, const record_settings *settings);

/* To fit the limit it gives up the end of the value, then the input's headers, then the end of the key. */
output_message output_message_of_dead_letter(const input_message *record, size_t limit);

/* The lowest limit under which the dead letter is not shortened. */
size_t output_message_dead_letter_size(const input_message *record);

#endif
