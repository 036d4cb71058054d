/* What lies at one offset of a partition. It is read again later, to see whether the log is still the same. */
#ifndef WORKER_KAFKA_CONSUMER_LOG_SAMPLE_H
#define WORKER_KAFKA_CONSUMER_LOG_SAMPLE_H

#include "worker/kafka/client/client.h"

typedef enum {
    CONTENT_UNKNOWN,
    CONTENT_EXPIRED,
    CONTENT_PAST_END,
    CONTENT_NO_RECORD, /* A transaction marker, or a record that compaction has removed. */
    CONTENT_RECORD,
} offset_content;

typedef struct {
    int32_t partition;
    int64_t offset;
    offset_content content;
    uint64_t hash; /* Of a record. */
} log_sample;

typedef enum { TOPIC_SAME, TOPIC_UNSURE, TOPIC_REPLACED } topic_verdict;

log_sample log_sample_of(const rd_kafka_message_t *record);

/* Reads the sample's offset again through `probe`, which blocks for a moment. If the log is the same, `sample` becomes
 * what lies there now. */
topic_verdict log_sample_check(log_sample *sample, const char *topic, kafka_client *probe);

#endif
