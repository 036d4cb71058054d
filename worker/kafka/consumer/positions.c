/* Where each partition is read from: at first, and after its log has changed under the worker. */
#include <inttypes.h>
#include <string.h>

#include "worker/base/clock.h"
#include "worker/kafka/client/kafka_errors.h"
#include "worker/kafka/client/topics.h"
#include "worker/kafka/consumer/consumer_state.h"
#include "worker/kafka/consumer/topic_identity.h"

enum {
    QUERY_MILLISECONDS = 1000,
    NO_TIMEOUT = -1, /* For seeks, which wait only for librdkafka's own thread. */
};

static const double RETRY_SOON_SECONDS = 0.02, COMMIT_RETRY_SECONDS = 0.2;

static void note_committed(kafka_consumer *consumer, const partition *target) {
    rd_kafka_topic_partition_t *known = partition_list_find(consumer->inputs, target);
    if (known) {
        known->offset = 0;
    }
}

/* The records that are in flight are still served, but no longer move the committed offset. */
static void go_back(kafka_consumer *consumer, partition *target) {
    partition_offsets_reset(target->records);
    target->first_offset = target->next_offset = NO_OFFSET;
    target->went_back = true;
    target->at_end = false;
    metrics_add(consumer->options.metrics, COUNT_REWINDS, 1);
}

static void start_at(partition *target, int64_t offset) {
    target->started = true;
    target->first_offset = target->next_offset = offset;
}

/* auto.offset.reset=latest is meant for a topic that is new to the group. All records of a partition that has appeared
 * since, or whose commit has gone with its topic, are new. Returns whether the partition is left to start at its end.
 */
static bool start_without_commit(kafka_consumer *consumer, partition *target, const partition_list *commits) {
    const rd_kafka_topic_partition_t *known = partition_list_find(consumer->inputs, target);
    if (known && known->offset >= 0) {
        log_once(consumer->log, LOG_LEVEL_WARNING, target->topic,
                 "the group's offsets for %s are gone, as when a topic is deleted and created again. Reading it from "
                 "its beginning",
                 target->topic);
    } else if (known && consumer->starts_at_end && !commits_cover_topic(commits, target->topic)) {
        return true;
    }
    start_at(target, NO_OFFSET);
    return false;
}

static rd_kafka_resp_err_t commit_and_wait(kafka_consumer *consumer, const partition_list *offsets) {
    rd_kafka_queue_t *queue = rd_kafka_queue_new(consumer->handle);
    rd_kafka_resp_err_t code = rd_kafka_commit_queue(consumer->handle, offsets, queue, NULL, NULL);
    if (!code) {
        rd_kafka_event_t *event = rd_kafka_queue_poll(queue, QUERY_MILLISECONDS);
        code = event ? rd_kafka_event_error(event) : RD_KAFKA_RESP_ERR__TIMED_OUT;
        rd_kafka_event_destroy(event);
    }
    rd_kafka_queue_destroy(queue);
    return code;
}

/* The ends are committed before anything is read. Otherwise each restart would skip to the end again. A partition
 * starts once that commit has been read back. */
static error_class commit_ends(kafka_consumer *consumer, partition_list *ends, failure *error) {
    consumer->positions_retry_at = clock_seconds() + COMMIT_RETRY_SECONDS;
    if (!partitions_try_read_offsets(consumer->client, ends, RD_KAFKA_OFFSET_END, QUERY_MILLISECONDS)) {
        return ERROR_TRANSIENT;
    }
    commit_metadata_attach(&consumer->metadata, true, ends);
    const rd_kafka_resp_err_t code = commit_and_wait(consumer, ends);
    if (code && kafka_explain(consumer->settings, code, NULL, NULL, error)) {
        return ERROR_REFUSAL;
    }
    return ERROR_TRANSIENT;
}

/*
 * Takes out the partitions that librdkafka has not started yet. Until it has, a transaction of their last owner may
 * still move their offsets, and resuming them could overtake the start, which librdkafka then drops. It does not tell
 * when it has, but it refuses this seek, which changes nothing, with another error before than after.
 */
static void keep_started(kafka_consumer *consumer, partition_list *partitions) {
    for (int i = 0; i < partitions->cnt; i++) {
        partitions->elems[i].offset = RD_KAFKA_OFFSET_STORED;
    }
    rd_kafka_error_destroy(rd_kafka_seek_partitions(consumer->handle, partitions, NO_TIMEOUT));
    for (int i = partitions->cnt - 1; i >= 0; i--) {
        if (partitions->elems[i].err != RD_KAFKA_RESP_ERR__INVALID_ARG && partitions->elems[i].err) {
            rd_kafka_topic_partition_list_del_by_idx(partitions, i);
        } else {
            partitions->elems[i].err = RD_KAFKA_RESP_ERR_NO_ERROR;
        }
    }
}

/* Other members' partitions too, so that the whole topic starts at once, and one without a commit is known to be newer.
 */
static void add_uncommitted(partition_list *at_end, const partition_list *commits, const char *topic) {
    for (int i = 0; i < commits->cnt; i++) {
        const rd_kafka_topic_partition_t *entry = &commits->elems[i];
        if (!entry->err && entry->offset < 0 && strcmp(entry->topic, topic) == 0 &&
            !rd_kafka_topic_partition_list_find(at_end, topic, entry->partition)) {
            rd_kafka_topic_partition_list_add(at_end, topic, entry->partition);
        }
    }
}

static partition_list *read_commits(kafka_consumer *consumer, partition_list *unstarted) {
    partition_list *wanted = rd_kafka_topic_partition_list_copy(unstarted);
    for (int i = 0; consumer->starts_at_end && i < consumer->inputs->cnt; i++) {
        const rd_kafka_topic_partition_t *input = &consumer->inputs->elems[i];
        if (!rd_kafka_topic_partition_list_find(unstarted, input->topic, input->partition)) {
            rd_kafka_topic_partition_list_add(wanted, input->topic, input->partition);
        }
    }
    partition_list *commits = group_offsets_read(consumer, wanted);
    rd_kafka_topic_partition_list_destroy(wanted);
    return commits;
}

/* Whether the commit belongs to the topic as it is now. If so, the record before it is how the topic is known. */
static topic_verdict check_commit(kafka_consumer *consumer, const partition *target,
                                  const rd_kafka_topic_partition_t *commit) {
    topic_identity_note_start(target->identity, target->number, commit->offset);
    if (positions_check_topic(consumer, target) == TOPIC_UNSURE) {
        return TOPIC_UNSURE;
    }
    return topic_identity_check_commit(target->identity, commit, consumer->probe);
}

static error_class start_partitions(kafka_consumer *consumer, partition_list *unstarted, failure *error) {
    partition_list *commits = read_commits(consumer, unstarted);
    if (!commits) {
        return ERROR_TRANSIENT;
    }
    partition_list *at_end = rd_kafka_topic_partition_list_new(0);
    partition *each;
    for (size_t i = 0; (each = consumer_partition(consumer, i)); i++) {
        const rd_kafka_topic_partition_t *commit = partition_list_find(commits, each);
        if (!partition_list_find(unstarted, each) || commit->err) {
            continue;
        }
        const topic_verdict verdict = check_commit(consumer, each, commit);
        if (verdict == TOPIC_UNSURE) {
            continue;
        }
        if (verdict == TOPIC_REPLACED) {
            go_back(consumer, each);
            each->started = each->must_seek = true;
        } else if (commit->offset >= 0) {
            start_at(each, commit->offset);
            note_committed(consumer, each);
            each->must_seek = consumer->starts_at_end; /* librdkafka may have looked before the start was committed. */
        } else if (start_without_commit(consumer, each, commits) && !partition_list_find(at_end, each)) {
            add_uncommitted(at_end, commits, each->topic);
        }
    }
    error_class outcome = ERROR_TRANSIENT;
    if (at_end->cnt) {
        outcome = commit_ends(consumer, at_end, error);
    }
    rd_kafka_topic_partition_list_destroy(at_end);
    rd_kafka_topic_partition_list_destroy(commits);
    return outcome;
}

static void seek_partitions(kafka_consumer *consumer, partition_list *targets) {
    rd_kafka_error_t *cause = rd_kafka_seek_partitions(consumer->handle, targets, NO_TIMEOUT);
    if (cause) {
        rd_kafka_error_destroy(cause);
        return;
    }
    partition *each;
    for (size_t i = 0; (each = consumer_partition(consumer, i)); i++) {
        const rd_kafka_topic_partition_t *result = partition_list_find(targets, each);
        if (result && !result->err) {
            each->must_seek = false;
            each->checked_messages = 0;
            each->has_messages = true;
        }
    }
}

static bool is_positioned(const partition *each) {
    return each->leaving || (each->started && !each->must_seek);
}

error_class positions_advance(kafka_consumer *consumer, failure *error) {
    size_t index = 0;
    partition *each;
    while ((each = consumer_partition(consumer, index)) && is_positioned(each)) {
        index++;
    }
    if (!each || consumer->leaving || clock_seconds() < consumer->positions_retry_at) {
        return ERROR_TRANSIENT;
    }
    consumer->positions_retry_at = clock_seconds() + RETRY_SOON_SECONDS;
    partition_list *unstarted = rd_kafka_topic_partition_list_new(0), *seeks = rd_kafka_topic_partition_list_new(0);
    for (; (each = consumer_partition(consumer, index)); index++) {
        if (is_positioned(each)) {
            continue;
        }
        if (each->started) {
            partition_list_add(seeks, each)->offset =
                each->next_offset == NO_OFFSET ? RD_KAFKA_OFFSET_BEGINNING : each->next_offset;
        } else {
            partition_list_add(unstarted, each);
        }
    }
    error_class outcome = ERROR_TRANSIENT;
    if (seeks->cnt) {
        seek_partitions(consumer, seeks);
    }
    if (unstarted->cnt) {
        keep_started(consumer, unstarted);
    }
    if (unstarted->cnt) {
        outcome = start_partitions(consumer, unstarted, error);
    }
    rd_kafka_topic_partition_list_destroy(unstarted);
    rd_kafka_topic_partition_list_destroy(seeks);
    return outcome;
}

topic_verdict positions_check_topic(kafka_consumer *consumer, const partition *member) {
    const topic_verdict verdict =
        topic_identity_check(member->identity, client_interruptions(consumer->client), consumer->probe);
    if (verdict != TOPIC_REPLACED) {
        return verdict;
    }
    log_warning(consumer->log,
                "the topic %s was deleted and created again, or its log was truncated. Reading it from its beginning",
                member->topic);
    partition *each;
    for (size_t i = 0; (each = consumer_partition(consumer, i)); i++) {
        if (each->identity != member->identity || !each->started) {
            continue;
        }
        go_back(consumer, each);
        each->must_seek = true;
        each->blocked = false;
        partition_drop_messages(each);
    }
    consumer->positions_retry_at = 0;
    waker_wake(consumer->options.waker);
    return verdict;
}

bool positions_accept_offset(kafka_consumer *consumer, partition *from, int64_t offset) {
    const int64_t expected = from->next_offset;
    /* librdkafka may undo a seek or a pause with an earlier lookup of the log's start. If it goes back twice, the log
     * is really shorter. */
    from->sought_again = offset < expected && !from->sought_again;
    if (from->sought_again) {
        from->must_seek = true;
        return false;
    }
    if (expected == NO_OFFSET || offset == expected) {
        return true;
    }
    if (offset < expected) {
        log_warning(consumer->log,
                    "offset reset in %s, partition %d: its log ends before offset %" PRId64 ". Going on from "
                    "offset %" PRId64,
                    from->topic, from->number, expected, offset);
        go_back(consumer, from);
        return true;
    }
    /* Compaction and transactions leave gaps too, but above the log's start. */
    int64_t low, high;
    if (!rd_kafka_get_watermark_offsets(consumer->handle, from->topic, from->number, &low, &high) && low > expected) {
        log_warning(consumer->log,
                    "%" PRId64 " records of %s, partition %d will have no result: offset %" PRId64 " was deleted "
                    "before it was read. Going on from offset %" PRId64
                    ". Keep the topic's records longer, or add workers",
                    offset - expected, from->topic, from->number, expected, offset);
        metrics_add(consumer->options.metrics, COUNT_EXPIRED, (uint64_t)(offset - expected));
    }
    return true;
}

void positions_note_close(kafka_consumer *consumer, const partition *gone) {
    const bool exactly_once = consumer->settings->delivery == EXACTLY_ONCE;
    if ((exactly_once ? partition_offsets_committable(gone->records) : gone->committed) != NO_OFFSET &&
        !gone->in_transaction) {
        note_committed(consumer, gone);
    }
}
