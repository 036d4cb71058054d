/* A consumer's offsets: those that are stored for librdkafka to commit, and how far they lag. */
#include <stdio.h>
#include <stdlib.h>

#include "worker/base/clock.h"
#include "worker/kafka/client/kafka_errors.h"
#include "worker/kafka/consumer/consumer.h"
#include "worker/kafka/consumer/consumer_state.h"
#include "worker/kafka/consumer/topic_identity.h"

enum { QUERY_MILLISECONDS = 200 };

static const double REPAIR_SECONDS = 1;

error_class offsets_note_commit(kafka_consumer *consumer, rd_kafka_event_t *event, failure *error) {
    rd_kafka_resp_err_t code = rd_kafka_event_error(event);
    if (code == RD_KAFKA_RESP_ERR__NO_OFFSET) {
        return ERROR_TRANSIENT;
    }
    partition_list *offsets = rd_kafka_event_topic_partition_list(event);
    partition *each;
    for (size_t i = 0; offsets && !code && (each = consumer_partition(consumer, i)); i++) {
        const rd_kafka_topic_partition_t *done = rd_kafka_topic_partition_list_find(offsets, each->topic, each->number);
        if (done && !done->err && done->offset >= 0 && each->stored != NO_OFFSET) {
            each->committed = done->offset;
            each->went_back &= each->next_offset == NO_OFFSET || done->offset > each->stored;
        }
    }
    /* A commit can fail for only some of its partitions. */
    for (int i = 0; offsets && !code && i < offsets->cnt; i++) {
        if (offsets->elems[i].offset >= 0) {
            code = offsets->elems[i].err;
        }
    }
    metrics_add(consumer->options.metrics, code ? COUNT_FAILED_COMMITS : COUNT_COMMITS, 1);
    if (code && kafka_explain(consumer->settings, code, NULL, NULL, error)) {
        return ERROR_REFUSAL;
    }
    if (code && !consumer->commits_failing) {
        log_warning(consumer->log, "a commit failed (%s), so a few records may be served twice",
                    rd_kafka_err2str(code));
    }
    consumer->commits_failing = code != RD_KAFKA_RESP_ERR_NO_ERROR;
    consumer->handover_uncommitted &= consumer->commits_failing && (consumer->leaving || !consumer->state.joined);
    return ERROR_TRANSIENT;
}

void consumer_attach_metadata(const kafka_consumer *consumer, partition_list *offsets) {
    commit_metadata_attach(&consumer->metadata, false, offsets);
    const partition *each;
    for (size_t i = 0; (each = consumer_partition(consumer, i)); i++) {
        rd_kafka_topic_partition_t *entry = partition_list_find(offsets, each);
        if (entry) {
            topic_identity_mark_commit(each->identity, entry);
        }
    }
}

void consumer_store_offsets(kafka_consumer *consumer) {
    partition_list *offsets = NULL;
    partition *each;
    for (size_t i = 0; (each = consumer_partition(consumer, i)); i++) {
        if (partition_offsets_committable(each->records) != each->stored) {
            if (!offsets) {
                offsets = rd_kafka_topic_partition_list_new(4);
            }
            each->stored = partition_offsets_committable(each->records);
            rd_kafka_topic_partition_list_add(offsets, each->topic, each->number)->offset = each->stored;
        }
    }
    if (offsets) {
        consumer_attach_metadata(consumer, offsets);
        rd_kafka_offsets_store(consumer->handle, offsets);
        rd_kafka_topic_partition_list_destroy(offsets);
    }
}

bool consumer_is_committed(const kafka_consumer *consumer) {
    const partition *each;
    for (size_t i = 0; (each = consumer_partition(consumer, i)); i++) {
        if (each->stored != each->committed) {
            return false;
        }
    }
    return !consumer->handover_uncommitted;
}

void consumer_repair_offsets(kafka_consumer *consumer) {
    if (clock_seconds() < consumer->repair_at || consumer->state.revoking) {
        return;
    }
    partition_list *lower = rd_kafka_topic_partition_list_new(0);
    const partition *each;
    for (size_t i = 0; (each = consumer_partition(consumer, i)); i++) {
        if (each->went_back && each->stored != each->committed) {
            partition_list_add(lower, each)->offset = each->stored;
        }
    }
    if (lower->cnt) {
        /* This question is answered only while the group is steady, so the commit is unlikely to meet a new generation.
         */
        partition_list *answer = rd_kafka_topic_partition_list_copy(lower);
        if (!rd_kafka_committed(consumer->handle, answer, QUERY_MILLISECONDS)) {
            consumer_attach_metadata(consumer, lower);
            rd_kafka_commit_queue(consumer->handle, lower, consumer->group_queue, NULL, NULL);
            consumer->repair_at = clock_seconds() + REPAIR_SECONDS;
        }
        rd_kafka_topic_partition_list_destroy(answer);
    }
    rd_kafka_topic_partition_list_destroy(lower);
}

void consumer_report_lag(kafka_consumer *consumer) {
    partition_lag *lags = calloc(offset_tracker_count(consumer->options.tracker) + 1, sizeof *lags);
    size_t count = 0, paused = 0, blocked = 0;
    const partition *each;
    for (size_t i = 0; lags && (each = consumer_partition(consumer, i)); i++) {
        paused += each->paused && !each->blocked;
        blocked += each->blocked;
        const int64_t delivered = partition_offsets_committable(each->records);
        const int64_t position = delivered == NO_OFFSET ? each->first_offset : delivered;
        int64_t low, high;
        if (position != NO_OFFSET &&
            !rd_kafka_get_watermark_offsets(consumer->handle, each->topic, each->number, &low, &high)) {
            lags[count] = (partition_lag){.partition = each->number, .records = high > position ? high - position : 0};
            snprintf(lags[count++].topic, sizeof lags->topic, "%s", each->topic);
        }
    }
    metrics_set_lag(consumer->options.metrics, lags, count);
    metrics_set(consumer->options.metrics, GAUGE_PAUSED_PARTITIONS, paused);
    metrics_set(consumer->options.metrics, GAUGE_BLOCKED_PARTITIONS, blocked);
}
