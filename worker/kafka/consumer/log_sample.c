#include "worker/kafka/consumer/log_sample.h"

#include <string.h>
#include <sys/param.h>

#include "worker/base/hash.h"
#include "worker/kafka/client/topics.h"

enum { TIMEOUT_MILLISECONDS = 1000, FETCH_MILLISECONDS = 2500, HASHED_BYTES = 64 };

static uint64_t hash_record(const rd_kafka_message_t *message) {
    const int64_t numbers[] = {rd_kafka_message_timestamp(message, NULL), (int64_t)message->len};
    unsigned char bytes[sizeof numbers];
    memcpy(bytes, numbers, sizeof numbers);
    uint64_t hash = hash_bytes(HASH_START, bytes, sizeof bytes);
    hash = hash_bytes(hash, message->key, MIN(message->key_len, (size_t)HASHED_BYTES));
    return hash_bytes(hash, message->payload, MIN(message->len, (size_t)HASHED_BYTES));
}

log_sample log_sample_of(const rd_kafka_message_t *record) {
    return (log_sample){record->partition, record->offset, CONTENT_RECORD, hash_record(record)};
}

static void fetch_sample(rd_kafka_t *handle, const char *topic, log_sample *sample) {
    /* Errors from earlier would be taken for the answer. */
    for (rd_kafka_message_t *stale; (stale = rd_kafka_consumer_poll(handle, 0));) {
        rd_kafka_message_destroy(stale);
    }
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(list, topic, sample->partition)->offset = sample->offset;
    rd_kafka_assign(handle, list);
    rd_kafka_topic_partition_list_destroy(list);
    rd_kafka_message_t *message = rd_kafka_consumer_poll(handle, FETCH_MILLISECONDS);
    if (message) {
        if (!message->err && message->offset == sample->offset) {
            sample->content = CONTENT_RECORD;
            sample->hash = hash_record(message);
        } else if (message->offset > sample->offset &&
                   (!message->err || message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF)) {
            sample->content = CONTENT_NO_RECORD;
        }
        rd_kafka_message_destroy(message);
    }
    rd_kafka_assign(handle, NULL);
}

/* Not rd_kafka_query_watermark_offsets, which before 2.3 ignores its timeout and waits until the leader is back. */
static bool read_offset(kafka_client *probe, const char *topic, int32_t number, int64_t which, int64_t *offset) {
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(list, topic, number);
    const bool ok = partitions_try_read_offsets(probe, list, which, TIMEOUT_MILLISECONDS);
    *offset = list->elems[0].offset;
    rd_kafka_topic_partition_list_destroy(list);
    return ok;
}

static log_sample read_again(kafka_client *probe, const char *topic, log_sample sample) {
    sample.content = CONTENT_UNKNOWN;
    int64_t low, high;
    if (!read_offset(probe, topic, sample.partition, RD_KAFKA_OFFSET_BEGINNING, &low)) {
        return sample;
    }
    if (!read_offset(probe, topic, sample.partition, RD_KAFKA_OFFSET_END, &high)) {
        return sample;
    }
    if (sample.offset >= high) {
        sample.content = CONTENT_PAST_END;
    } else if (sample.offset < low) {
        sample.content = CONTENT_EXPIRED;
    } else {
        fetch_sample(client_handle(probe), topic, &sample);
    }
    return sample;
}

static topic_verdict compare(kafka_client *probe, const char *topic, log_sample before, log_sample now) {
    if (now.content == CONTENT_UNKNOWN) {
        return TOPIC_UNSURE;
    }
    /* A committed offset may lie past the end, where records come later. */
    if (before.content == CONTENT_UNKNOWN || before.content == CONTENT_PAST_END || now.content == CONTENT_EXPIRED) {
        return TOPIC_SAME;
    }
    if (before.content == CONTENT_RECORD && now.content == CONTENT_NO_RECORD) {
        topic_info info;
        if (!topic_try_describe(probe, topic, &info)) {
            return TOPIC_UNSURE;
        }
        return info.limit_known && !info.compacted ? TOPIC_REPLACED : TOPIC_SAME;
    }
    if (before.content == CONTENT_RECORD && before.hash != now.hash) {
        return TOPIC_REPLACED;
    }
    return before.content == now.content ? TOPIC_SAME : TOPIC_REPLACED;
}

topic_verdict log_sample_check(log_sample *sample, const char *topic, kafka_client *probe) {
    const log_sample now = read_again(probe, topic, *sample);
    const topic_verdict verdict = compare(probe, topic, *sample, now);
    if (verdict == TOPIC_SAME) {
        *sample = now;
    }
    return verdict;
}
