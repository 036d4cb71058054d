/* One input record on its way to the output. It belongs to one thread at a time, and outlives its message. */
#ifndef WORKER_KAFKA_INPUT_MESSAGE_H
#define WORKER_KAFKA_INPUT_MESSAGE_H

#include <librdkafka/rdkafka.h>
#include <sys/queue.h>

#include "worker/kafka/consumer/offset_tracker.h"
#include "worker/records/record_reader.h"
#include "worker/records/result_writer.h"

typedef enum {
    JOB_RESULT,
    JOB_TOMBSTONE,
    JOB_DEAD_LETTER,
    JOB_SKIPPED,
    JOB_GAP,    /* No record: offsets that transaction markers took up. */
    JOB_PARKED, /* Its schema is being fetched. */
    JOB_FAULT,  /* The device or memory failed. It never finishes, so nothing after it is committed. */
} job_outcome;

typedef struct job job;

struct job {
    TAILQ_ENTRY(job) link;
    ledger_mark mark; /* Its epoch is also its lane in the engine. */

    record_source source;
    ht_string key, value;        /* NULL data is Kafka's null. */
    rd_kafka_headers_t *headers; /* NULL: none. */
    int64_t timestamp;           /* Milliseconds since 1970, or 0. */
    double read_at;

    size_t work, held;   /* What its partition was charged for it. */
    size_t text_bytes;   /* What the model was given. */
    size_t result_limit; /* Of the output topic. */
    bool sampled;        /* The guard waits to hear how it went. */

    record_passthrough *passthrough;
    uint64_t schema_generation;

    job_outcome outcome;
    reject_code code;
    char *reason; /* Of a dead letter or a fault. NULL if memory ran out. */
    char *result;
    size_t result_length;
    rd_kafka_resp_err_t delivery_error;

    char bytes[]; /* The topic, the key and the value. */
};

typedef TAILQ_HEAD(job_list, job) job_list;

/* Copies the message, and takes its headers. NULL: out of memory. */
job *job_new(rd_kafka_message_t *message, double now);
void job_free(job *done);

/* The memory that it takes, give or take. */
size_t job_size(const job *record);

/* The header's last value. NULL data if there is none. */
ht_string job_header(const job *record, const char *name);

/* What a decoder reads. */
record_message job_message(const job *record);

/* Takes out the first one, or returns NULL. */
job *jobs_pop(job_list *jobs);
void jobs_free(job_list *jobs);

#endif
