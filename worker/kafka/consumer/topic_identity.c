#include "worker/kafka/consumer/topic_identity.h"

#include <stdlib.h>
#include <string.h>

#include "worker/base/array.h"
#include "worker/base/clock.h"
#include "worker/kafka/client/commit_metadata.h"
#include "worker/kafka/client/topic_id.h"

enum {
    TIMEOUT_MILLISECONDS = 1000,
    SMALL_SAMPLE_BYTES = 256 << 10, /* A larger record makes checks slow, so it does not replace another. */
    MAX_SAMPLE_BYTES = 8 << 20,     /* A larger one is never worth fetching again. */
};

/* A deletion often revokes the topic's partitions, whose old offsets may then be committed to the new topic. So what is
 * known outlasts a rebalance. After a longer time, other workers have dealt with any change. */
static const double KEPT_SECONDS = 60;

static const double PAUSE_SECONDS = 0.05, SLOW_CHECK_SECONDS = 30;

/* Each partition has its own, so that a check does not depend on one broker. */
typedef struct {
    log_sample sample;
    uint64_t sequence; /* Higher is newer. 0: there is no sample. */
    unsigned failures; /* Of checks, since the last verdict. */
} partition_sample;

struct topic_identity {
    topic_identity *next;
    size_t users;
    double released_at;

    ARRAY(partition_sample) partitions; /* By their numbers. */
    uint64_t sequence;                  /* The highest of them. */
    log_sample checked;                 /* From the last check, in case newer ones come from a new topic already. */
    topic_id id;                        /* From the last check that had samples. */

    uint64_t interruptions; /* At the last verdict. */
    double unsure_since, retry_at;
    double doubts_commits_until;
    char topic[];
};

static void forget_samples(topic_identity *identity) {
    for (size_t i = 0; i < identity->partitions.count; i++) {
        identity->partitions.items[i] = (partition_sample){0};
    }
    identity->sequence = 0;
    identity->checked.content = CONTENT_UNKNOWN;
    identity->id = (topic_id){0};
    identity->unsure_since = 0;
}

topic_identity *topic_identity_acquire(topic_identity **list, const char *topic, int32_t partition_number) {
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
        forget_samples(identity);
    }
    while (identity->partitions.count <= (size_t)partition_number) {
        if (!array_push(&identity->partitions, (partition_sample){0})) {
            return NULL;
        }
    }
    identity->users++;
    identity->interruptions = 0; /* Nothing was fetched from the partition, so a change may have been missed. */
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
        free(list->partitions.items);
        free(list);
        list = next;
    }
}

static void note_sample(topic_identity *identity, log_sample sample) {
    identity->partitions.items[sample.partition] = (partition_sample){sample, ++identity->sequence, 0};
}

void topic_identity_note_start(topic_identity *identity, int32_t partition_number, int64_t offset) {
    if (offset <= 0 || identity->partitions.items[partition_number].sequence) {
        return;
    }
    if (!identity->sequence) {
        identity->interruptions = 0; /* So that the next check reads it. */
    }
    note_sample(identity, (log_sample){.partition = partition_number, .offset = offset - 1});
}

void topic_identity_note_record(topic_identity *identity, const rd_kafka_message_t *message) {
    const bool has_record = identity->partitions.items[message->partition].sample.content == CONTENT_RECORD;
    if (message->len > (has_record ? SMALL_SAMPLE_BYTES : MAX_SAMPLE_BYTES)) {
        return;
    }
    if (!identity->sequence && topic_ids_are_supported()) {
        identity->interruptions = 0; /* So that the next check learns the id. */
    }
    const log_sample sample = log_sample_of(message);
    note_sample(identity, sample);
    if (identity->checked.content == CONTENT_UNKNOWN) {
        identity->checked = sample;
    }
}

static bool has_leader(const rd_kafka_metadata_topic_t *topic, int32_t number) {
    for (int i = 0; i < topic->partition_cnt; i++) {
        if (topic->partitions[i].id == number) {
            return topic->partitions[i].leader >= 0;
        }
    }
    return false;
}

/* A record tells most. A broker that does not answer is asked last, and an old sample may have expired. */
static bool is_better(const partition_sample *one, const partition_sample *other) {
    const bool is_record = one->sample.content == CONTENT_RECORD;
    if (is_record != (other->sample.content == CONTENT_RECORD)) {
        return is_record;
    }
    if (one->failures != other->failures) {
        return one->failures < other->failures;
    }
    return one->sequence > other->sequence;
}

static topic_verdict check_samples(topic_identity *identity, kafka_client *probe,
                                   const rd_kafka_metadata_topic_t *topic) {
    partition_sample *best = NULL;
    for (size_t i = 0; i < identity->partitions.count; i++) {
        partition_sample *each = &identity->partitions.items[i];
        if (!each->sequence) {
            continue;
        }
        if (each->sample.partition >= topic->partition_cnt) {
            return TOPIC_REPLACED;
        }
        if ((!best || is_better(each, best)) && has_leader(topic, each->sample.partition)) {
            best = each;
        }
    }
    if (!best) {
        return TOPIC_SAME; /* A new topic has leaders. */
    }
    const topic_verdict verdict = log_sample_check(&best->sample, identity->topic, probe);
    if (verdict != TOPIC_SAME) {
        best->failures++;
        return verdict;
    }
    log_sample older = identity->checked;
    identity->checked = best->sample;
    const bool differs = older.partition != best->sample.partition || older.offset != best->sample.offset;
    if (older.content != CONTENT_UNKNOWN && differs && has_leader(topic, older.partition) &&
        log_sample_check(&older, identity->topic, probe) == TOPIC_REPLACED) {
        return TOPIC_REPLACED;
    }
    return TOPIC_SAME;
}

/* The samples are read even if the id is the same, because a log that was truncated keeps its id. */
static topic_verdict check_id_and_samples(topic_identity *identity, kafka_client *probe,
                                          const rd_kafka_metadata_t *metadata) {
    const topic_id id = topic_id_read(probe, identity->topic, metadata->orig_broker_id);
    if (topic_ids_differ(id, identity->id)) {
        return TOPIC_REPLACED;
    }
    const topic_verdict verdict = check_samples(identity, probe, metadata->topics);
    if (verdict == TOPIC_SAME && topic_id_is_known(id)) {
        identity->id = id;
    }
    return verdict;
}

static topic_verdict check(topic_identity *identity, kafka_client *probe) {
    rd_kafka_t *handle = client_handle(probe);
    rd_kafka_topic_t *topic = rd_kafka_topic_new(handle, identity->topic, NULL);
    if (!topic) {
        return TOPIC_UNSURE;
    }
    topic_verdict verdict = TOPIC_UNSURE;
    const rd_kafka_metadata_t *metadata;
    if (!rd_kafka_metadata(handle, false, topic, &metadata, TIMEOUT_MILLISECONDS)) {
        if (metadata->topic_cnt && !metadata->topics->err && metadata->topics->partition_cnt) {
            verdict = check_id_and_samples(identity, probe, metadata);
        }
        rd_kafka_metadata_destroy(metadata);
    }
    rd_kafka_topic_destroy(topic);
    return verdict;
}

/* The next check waits as long as this one took, so that the group and the producer are served between them. */
static void delay_next_check(topic_identity *identity, double started) {
    const double now = clock_seconds();
    identity->retry_at = now + (now - started) + PAUSE_SECONDS;
}

static void warn_if_slow(topic_identity *identity, double now, logger *log) {
    if (identity->unsure_since == 0) {
        identity->unsure_since = now;
    } else if (now - identity->unsure_since > SLOW_CHECK_SECONDS) {
        log_once(log, LOG_LEVEL_WARNING, "topic check",
                 "the topic %s is gone, or the leaders of its partitions do not answer. Its records wait until they do",
                 identity->topic);
    }
}

topic_verdict topic_identity_check(topic_identity *identity, uint64_t interruptions, kafka_client *probe) {
    if (!identity->sequence) {
        identity->interruptions = interruptions;
    }
    if (identity->interruptions == interruptions) {
        return TOPIC_SAME;
    }
    const double started = clock_seconds();
    if (started < identity->retry_at) {
        return TOPIC_UNSURE;
    }
    const topic_verdict verdict = check(identity, probe);
    if (verdict == TOPIC_UNSURE) {
        delay_next_check(identity, started);
        warn_if_slow(identity, started, client_cluster(probe)->log);
        return verdict;
    }
    identity->interruptions = interruptions;
    identity->unsure_since = 0;
    for (size_t i = 0; i < identity->partitions.count; i++) {
        identity->partitions.items[i].failures = 0;
    }
    if (verdict == TOPIC_REPLACED) {
        forget_samples(identity);
        identity->doubts_commits_until = clock_seconds() + KEPT_SECONDS;
    }
    return verdict;
}

bool topic_identity_is_in_doubt(const topic_identity *identity) {
    return identity->unsure_since > 0;
}

void topic_identity_mark_commit(const topic_identity *identity, rd_kafka_topic_partition_t *entry) {
    const log_sample *sample = &identity->partitions.items[entry->partition].sample;
    if (sample->content == CONTENT_RECORD) {
        commit_metadata_add_record(entry, sample->offset, sample->hash);
    }
}

topic_verdict topic_identity_check_commit(topic_identity *identity, const rd_kafka_topic_partition_t *commit,
                                          kafka_client *probe) {
    const double started = clock_seconds();
    if (started > identity->doubts_commits_until) {
        return TOPIC_SAME;
    }
    log_sample sample = {.partition = commit->partition, .content = CONTENT_RECORD};
    if (commit->offset < 0 || !commit_metadata_read_record(commit, &sample.offset, &sample.hash)) {
        return TOPIC_REPLACED;
    }
    if (started < identity->retry_at) {
        return TOPIC_UNSURE;
    }
    const topic_verdict verdict = log_sample_check(&sample, identity->topic, probe);
    if (verdict == TOPIC_UNSURE) {
        delay_next_check(identity, started);
    } else if (verdict == TOPIC_SAME) {
        note_sample(identity, sample);
    }
    return verdict;
}
