/* One message of an input topic, from its fetch until its offset can be committed. It belongs to one thread at a time.
 */
#ifndef WORKER_KAFKA_INPUT_MESSAGE_H
#define WORKER_KAFKA_INPUT_MESSAGE_H

#include <librdkafka/rdkafka.h>

#include "worker/kafka/offset_tracker.h"
#include "worker/tagging/task.h"

typedef struct {
    tagging_task task; /* It has the key and the value, in which NULL data is Kafka's null. */
    offset_mark mark;
    uint64_t value_number; /* Its place among the partition's messages that are no tombstones. */
    bool is_gap;           /* There is no record, only offsets that transaction markers took up. */

    record_source source;
    rd_kafka_headers_t *headers; /* NULL: none. */
    bool incomplete;             /* Its headers could not be read, or its value was too large to keep. */
    int64_t timestamp;           /* Milliseconds since 1970, or 0. */
    double read_at;

    size_t work, scratch, held; /* What its partition was charged for it. */
    size_t result_limit;        /* Of the output topic. */
    bool sampled;               /* The fail-fast check waits for its outcome. */
    rd_kafka_resp_err_t delivery_error;

    char bytes[]; /* The topic, the key and the value. */
} input_message;

/* Copies the message, with at most `max_value` bytes of its value, and takes its headers. NULL: out of memory. */
input_message *input_message_new(rd_kafka_message_t *message, size_t max_value, double now);
void input_message_free(input_message *record);

/* About the memory that it takes. */
size_t input_message_size(const input_message *record);

/* The header's last value. NULL data if there is none. */
ht_string input_message_header(const input_message *record, const char *name);

/* Takes out the first one, or returns NULL. */
input_message *input_messages_pop(task_list *tasks);
void input_messages_free(task_list *tasks);

#endif
