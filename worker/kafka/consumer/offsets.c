/* A consumer's offsets: those that are stored for librdkafka to commit, and how far they lag. */
#include <stdio.h>
#include <stdlib.h>

#include "worker/base/clock.h"
#include "worker/kafka/client/kafka_errors.h"
#include "worker/kafka/consumer/consumer_state.h"

enum { QUERY_MILLISECONDS = 200 };

static const double COMMIT_SILENCE_SECONDS = 3;

error_class consumer_note_commit(kafka_consumer *in, rd_kafka_event_t *event, failure *error) {
    rd_kafka_resp_err_t code = rd_kafka_event_error(event);
    if (code == RD_KAFKA_RESP_ERR__NO_OFFSET) {
        return ERROR_PASSING;
    }
    in->commit_heard_at = clock_seconds();
    partition_list *offsets = rd_kafka_event_topic_partition_list(event);
    for (int i = 0; offsets && !code && i < offsets->cnt; i++) {
        code = offsets->elems[i].offset >= 0 ? offsets->elems[i].err : code;
    }
    partition *each;
    for (size_t i = 0; offsets && !code && (each = offset_tracker_owner_at(in->options.tracker, i)); i++) {
        const rd_kafka_topic_partition_t *done = rd_kafka_topic_partition_list_find(offsets, each->topic, each->number);
        each->committed = done && done->offset >= 0 && each->stored != NO_OFFSET ? done->offset : each->committed;
    }
    metrics_add(in->options.metrics, code ? COUNT_FAILED_COMMITS : COUNT_COMMITS, 1);
    if (code && kafka_explain(in->settings, code, NULL, NULL, error)) {
        return ERROR_REFUSAL;
    }
    if (code && !in->commits_failing) {
        log_warning(in->log, "a commit failed (%s), so a few records may be served twice", rd_kafka_err2str(code));
    }
    in->commits_failing = code != RD_KAFKA_RESP_ERR_NO_ERROR;
    in->handover_uncommitted &= in->commits_failing && (in->leaving || !in->state.joined);
    return ERROR_PASSING;
}

void consumer_store_offsets(kafka_consumer *in) {
    partition_list *offsets = NULL;
    partition *each;
    for (size_t i = 0; (each = offset_tracker_owner_at(in->options.tracker, i)); i++) {
        if (partition_offsets_committable(each->records) != each->stored) {
            offsets = offsets ? offsets : rd_kafka_topic_partition_list_new(4);
            each->stored = partition_offsets_committable(each->records);
            rd_kafka_topic_partition_list_add(offsets, each->topic, each->number)->offset = each->stored;
        }
    }
    if (offsets) {
        rd_kafka_offsets_store(in->handle, offsets);
        rd_kafka_topic_partition_list_destroy(offsets);
    }
}

bool consumer_is_committed(const kafka_consumer *in) {
    const partition *each;
    for (size_t i = 0; (each = offset_tracker_owner_at(in->options.tracker, i)); i++) {
        if (each->stored != each->committed) {
            return false;
        }
    }
    return !in->handover_uncommitted;
}

/* The question is answered only while the group is steady, so the commit is unlikely to meet a new generation. */
void consumer_mend_commits(kafka_consumer *in) {
    if (consumer_is_committed(in)) {
        in->commit_heard_at = clock_seconds();
    }
    if (clock_seconds() - in->commit_heard_at < COMMIT_SILENCE_SECONDS || in->state.revoking) {
        return;
    }
    partition_list *known = rd_kafka_topic_partition_list_new(4), *mended = rd_kafka_topic_partition_list_new(4);
    const partition *each;
    for (size_t i = 0; (each = offset_tracker_owner_at(in->options.tracker, i)); i++) {
        rd_kafka_topic_partition_list_add(known, each->topic, each->number);
    }
    const bool answered = known->cnt && !rd_kafka_committed(in->handle, known, QUERY_MILLISECONDS);
    for (size_t i = 0; answered && (each = offset_tracker_owner_at(in->options.tracker, i)); i++) {
        const rd_kafka_topic_partition_t *found = rd_kafka_topic_partition_list_find(known, each->topic, each->number);
        if (each->stored != each->committed && !found->err && found->offset >= each->stored) {
            rd_kafka_topic_partition_list_add(mended, each->topic, each->number)->offset = each->stored;
        }
    }
    if (mended->cnt) {
        rd_kafka_commit_queue(in->handle, mended, in->group_queue, NULL, NULL);
    }
    rd_kafka_topic_partition_list_destroy(known);
    rd_kafka_topic_partition_list_destroy(mended);
    in->commit_heard_at = clock_seconds();
}

void consumer_report_lag(kafka_consumer *in) {
    partition_lag *lags = calloc(metrics_get(in->options.metrics, GAUGE_PARTITIONS) + 1, sizeof *lags);
    size_t count = 0;
    const partition *each;
    for (size_t i = 0; lags && (each = offset_tracker_owner_at(in->options.tracker, i)); i++) {
        const int64_t delivered = partition_offsets_committable(each->records);
        const int64_t position = delivered == NO_OFFSET ? each->first_offset : delivered;
        int64_t low, high;
        if (position != NO_OFFSET &&
            !rd_kafka_get_watermark_offsets(in->handle, each->topic, each->number, &low, &high)) {
            lags[count] = (partition_lag){.partition = each->number, .records = high > position ? high - position : 0};
            snprintf(lags[count++].topic, sizeof lags->topic, "%s", each->topic);
        }
    }
    metrics_set_lag(in->options.metrics, lags, count);
}
