#include "worker/kafka/consumer/topic_identity.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "worker/base/clock.h"
#include "worker/base/hash.h"
#include "worker/kafka/client/topics.h"

enum {
    TIMEOUT_MILLISECONDS = 1000,
    FETCH_MILLISECONDS = 2500,
    HASHED_BYTES = 64,
    MAX_SAMPLE_BYTES = 8 << 20, /* A larger record is not worth fetching again. */
    RETRY_FACTOR = 4, /* After a check without an answer, the next waits this many times as long as it took. */
};

/* A deletion often revokes the topic's partitions, whose old offsets may then be committed to the new topic. So what is
 * known outlasts a rebalance. After a longer time, other workers have dealt with any change. */
static const double KEPT_SECONDS = 60;

/* What lies at an offset. */
typedef enum {
    CONTENT_UNKNOWN,
    CONTENT_RECORD,
    CONTENT_NO_RECORD, /* A transaction marker, or a record that compaction has removed. */
    CONTENT_EXPIRED,
    CONTENT_PAST_END,
} offset_content;

typedef struct {
    bool taken;
    int32_t partition;
    int64_t offset;
    offset_content content;
    uint64_t hash; /* Of a record. */
} log_sample;

typedef enum { TOPIC_SAME, TOPIC_UNSURE, TOPIC_REPLACED } topic_verdict;

struct topic_identity {
    topic_identity *next;
    size_t users;
    double released_at;
    log_sample latest;
    log_sample checked; /* The latest at the last check, in case newer ones come from a new topic already. */
    uint64_t interruptions;
    double retry_at;
    char topic[];
};

topic_identity *topic_identity_acquire(topic_identity **list, const char *topic) {
    topic_identity *identity = *list;
    while (identity && strcmp(identity->topic, topic) != 0) {
        identity = identity->next;
    }
    if (!identity) {
        const size_t topic_size = strlen(topic) + 1;
        identity = calloc(1, sizeof *identity + topic_size);
        if (!identity) {
            return NULL;
        }
        memcpy(identity->topic, topic, topic_size);
        identity->next = *list;
        *list = identity;
    }
    if (!identity->users && clock_seconds() - identity->released_at > KEPT_SECONDS) {
        identity->latest.taken = identity->checked.taken = false;
    }
    identity->users++;
    return identity;
}

void topic_identity_release(topic_identity *identity) {
    if (identity) {
        identity->users--;
        identity->released_at = clock_seconds();
    }
}

void topic_identities_free(topic_identity *list) {
    while (list) {
        topic_identity *next = list->next;
        free(list);
        list = next;
    }
}

static uint64_t hash_record(const rd_kafka_message_t *message) {
    const int64_t numbers[] = {rd_kafka_message_timestamp(message, NULL), (int64_t)message->len};
    unsigned char bytes[sizeof numbers];
    memcpy(bytes, numbers, sizeof numbers);
    uint64_t hash = hash_bytes(HASH_START, bytes, sizeof bytes);
    hash = hash_bytes(hash, message->key, MIN(message->key_len, (size_t)HASHED_BYTES));
    return hash_bytes(hash, message->payload, MIN(message->len, (size_t)HASHED_BYTES));
}

void topic_identity_note_start(topic_identity *identity, int32_t partition_number, int64_t offset) {
    if (!identity->latest.taken && offset > 0) {
        identity->latest = (log_sample){.taken = true, .partition = partition_number, .offset = offset - 1};
        identity->interruptions = 0; /* So that the next check looks at it. */
    }
}

void topic_identity_note_record(topic_identity *identity, const rd_kafka_message_t *message) {
    if (message->len <= MAX_SAMPLE_BYTES) {
        identity->latest =
            (log_sample){true, message->partition, message->offset, CONTENT_RECORD, hash_record(message)};
    }
    if (!identity->checked.taken) {
        identity->checked = identity->latest;
    }
}

static void fetch_sample(rd_kafka_t *handle, const char *topic, log_sample *sample) {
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

/* What lies at the sample's offset now. */
static log_sample read_again(kafka_client *probe, const rd_kafka_metadata_topic_t *topic, log_sample sample) {
    rd_kafka_t *handle = client_handle(probe);
    sample.content = CONTENT_UNKNOWN;
    if (sample.partition >= topic->partition_cnt) {
        sample.content = CONTENT_PAST_END;
        return sample;
    }
    for (int i = 0; i < topic->partition_cnt; i++) {
        if (topic->partitions[i].id == sample.partition && topic->partitions[i].leader < 0) {
            return sample;
        }
    }
    int64_t low, high;
    if (!read_offset(probe, topic->topic, sample.partition, RD_KAFKA_OFFSET_BEGINNING, &low)) {
        return sample;
    }
    if (!read_offset(probe, topic->topic, sample.partition, RD_KAFKA_OFFSET_END, &high)) {
        return sample;
    }
    if (sample.offset >= high) {
        sample.content = CONTENT_PAST_END;
    } else if (sample.offset < low) {
        sample.content = CONTENT_EXPIRED;
    } else {
        fetch_sample(handle, topic->topic, &sample);
    }
    return sample;
}

static topic_verdict compare(kafka_client *probe, const char *topic, log_sample before, log_sample now) {
    if (now.content == CONTENT_UNKNOWN) {
        return TOPIC_UNSURE;
    }
    if (before.content == CONTENT_UNKNOWN || now.content == CONTENT_EXPIRED) {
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

static topic_verdict check_samples(topic_identity *identity, kafka_client *probe,
                                   const rd_kafka_metadata_topic_t *topic) {
    const log_sample older = identity->checked, newer = identity->latest;
    log_sample now = read_again(probe, topic, newer);
    topic_verdict verdict = compare(probe, topic->topic, newer, now);
    if (verdict == TOPIC_SAME && older.taken && (older.partition != newer.partition || older.offset != newer.offset)) {
        verdict = compare(probe, topic->topic, older, read_again(probe, topic, older));
    }
    if (verdict == TOPIC_SAME) {
        now.taken = now.content != CONTENT_PAST_END; /* A committed offset may be past the end. */
        identity->checked = identity->latest = now;
    }
    return verdict;
}

static topic_verdict check(topic_identity *identity, kafka_client *probe) {
    rd_kafka_t *handle = client_handle(probe);
    /* Errors from earlier would be taken for the answer to a fetch. */
    for (rd_kafka_message_t *stale; (stale = rd_kafka_consumer_poll(handle, 0));) {
        rd_kafka_message_destroy(stale);
    }
    rd_kafka_topic_t *topic = rd_kafka_topic_new(handle, identity->topic, NULL);
    if (!topic) {
        return TOPIC_UNSURE;
    }
    topic_verdict verdict = TOPIC_UNSURE;
    const rd_kafka_metadata_t *metadata;
    if (!rd_kafka_metadata(handle, false, topic, &metadata, TIMEOUT_MILLISECONDS)) {
        if (metadata->topic_cnt && !metadata->topics->err && metadata->topics->partition_cnt) {
            verdict = check_samples(identity, probe, metadata->topics);
        }
        rd_kafka_metadata_destroy(metadata);
    }
    rd_kafka_topic_destroy(topic);
    return verdict;
}

bool topic_identity_has_changed(topic_identity *identity, uint64_t interruptions, kafka_client *probe) {
    if (!identity->latest.taken) {
        identity->interruptions = interruptions;
    }
    if (identity->interruptions == interruptions) {
        return false;
    }
    const double started = clock_seconds();
    if (started < identity->retry_at) {
        return false;
    }
    const topic_verdict verdict = check(identity, probe);
    if (verdict == TOPIC_UNSURE) {
        identity->retry_at = started + (1 + RETRY_FACTOR) * (clock_seconds() - started);
        return false;
    }
    identity->interruptions = interruptions;
    if (verdict == TOPIC_REPLACED) {
        identity->latest.taken = identity->checked.taken = false;
    }
    return verdict == TOPIC_REPLACED;
}
