/* A consumer's partitions, read one record at a time. */
#include <inttypes.h>

#include "worker/kafka/client/kafka_errors.h"
#include "worker/kafka/consumer/consumer.h"
#include "worker/kafka/consumer/consumer_state.h"
#include "worker/kafka/consumer/topic_identity.h"

/* Nothing tells how many records the batch has, so they can neither be skipped nor become dead letters. */
static void block_partition(kafka_consumer *consumer, partition *from, const rd_kafka_message_t *message) {
    const char *remedy = "";
    if (message->err == RD_KAFKA_RESP_ERR__BAD_COMPRESSION) {
        remedy = " It may expand to more than is allowed: raise kafka.max_memory, and receive.message.max.bytes if "
                 "kafka.properties sets that.";
    }
    log_error(consumer->log,
              "%s, partition %d stops at offset %" PRId64 ", whose batch cannot be read (%s).%s To skip it, move "
              "the group's offset past it. The other partitions go on",
              from->topic, from->number, message->offset, rd_kafka_message_errstr(message), remedy);
    from->blocked = true;
    prefetch_pause(consumer, from);
}

static bool handle_fetch_error(kafka_consumer *consumer, partition *from, const rd_kafka_message_t *message,
                               failure *error) {
    const rd_kafka_resp_err_t code = message->err;
    if (code == RD_KAFKA_RESP_ERR__BAD_MSG || code == RD_KAFKA_RESP_ERR__BAD_COMPRESSION ||
        code == RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED) {
        block_partition(consumer, from, message);
        return true;
    }
    const bool refused = kafka_explain(consumer->settings, code, from->topic, rd_kafka_message_errstr(message), error);
    const bool deleted = code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART || code == RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC;
    if (refused && !deleted) {
        return false;
    }
    log_once(consumer->log, LOG_LEVEL_WARNING, rd_kafka_err2name(code), "%s", error->message);
    return true;
}

/* Whether the end of the partition lies past offsets without records, which have to be committed too. */
static bool ends_after_gap(const kafka_consumer *consumer, const partition *from, int64_t end) {
    if (from->next_offset != NO_OFFSET) {
        return end > from->next_offset;
    }
    int64_t low = 0, high;
    rd_kafka_get_watermark_offsets(consumer->handle, from->topic, from->number, &low, &high);
    return from->went_back || (end > 0 && end > low);
}

/* A check covers all that was queued before it began. Otherwise, with brokers so slow that each check meets a new
 * interruption, every record would wait for its own. */
static topic_verdict check_topic(kafka_consumer *consumer, partition *from) {
    if (from->checked_messages) {
        from->checked_messages--;
        return TOPIC_SAME;
    }
    const size_t queued = rd_kafka_queue_length(from->queue);
    const topic_verdict verdict = positions_check_topic(consumer, from);
    if (verdict == TOPIC_SAME) {
        from->checked_messages = queued;
    }
    return verdict;
}

/* Keeps the message in `from->peeked` if it is a record or a gap, or in `from->unchecked` if that is not known yet. */
static bool inspect(kafka_consumer *consumer, partition *from, rd_kafka_message_t *message, failure *error) {
    const bool end = message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
    if (message->err && !end) {
        from->checked_messages = 0;
        return handle_fetch_error(consumer, from, message, error);
    }
    const topic_verdict verdict = check_topic(consumer, from);
    if (verdict == TOPIC_UNSURE) {
        from->unchecked = message; /* If it were served now, a return to the beginning would serve it again. */
    }
    if (verdict != TOPIC_SAME) {
        return true;
    }
    if (!positions_accept_offset(consumer, from, message->offset)) {
        return true;
    }
    prefetch_note_message(consumer, from, message);
    if (from->first_offset == NO_OFFSET) {
        from->first_offset = message->offset;
    }
    if (end && !ends_after_gap(consumer, from, message->offset)) {
        from->next_offset = message->offset;
        from->at_end = true;
    } else {
        from->peeked = message;
        from->at_end = false;
    }
    return true;
}

static rd_kafka_message_t *pop_message(partition *from) {
    rd_kafka_message_t *message = from->unchecked;
    if (message) {
        from->unchecked = NULL;
        return message;
    }
    message = rd_kafka_consume_queue(from->queue, 0);
    if (!message) {
        from->checked_messages = 0;
        /* In this order, or a record that comes between the two would wait for the next. */
        from->has_messages = false;
        if (rd_kafka_queue_length(from->queue)) {
            from->has_messages = true;
        }
    }
    return message;
}

bool consumer_peek(kafka_consumer *consumer, partition *from, failure *error) {
    while (!from->peeked && partition_is_readable(from)) {
        /* A message that is out of its queue is out of the prefetch budget, so none is taken out only to wait. */
        if (!from->unchecked && topic_identity_is_in_doubt(from->identity)) {
            break;
        }
        rd_kafka_message_t *message = pop_message(from);
        if (!message) {
            continue;
        }
        const bool ok = inspect(consumer, from, message, error);
        if (from->unchecked == message) {
            break;
        }
        if (!from->peeked) {
            rd_kafka_message_destroy(message);
        }
        if (!ok) {
            return false;
        }
    }
    return true;
}

input_message *consumer_take(partition *from, size_t max_value, double now) {
    rd_kafka_message_t *message = from->peeked;
    input_message *record = input_message_new(message, max_value, now);
    if (!record) {
        return NULL;
    }
    record->is_gap = message->err != RD_KAFKA_RESP_ERR_NO_ERROR;
    if (record->is_gap) {
        from->next_offset = message->offset;
        from->at_end = true;
    } else {
        from->next_offset = message->offset + 1;
        topic_identity_note_record(from->identity, message);
    }
    from->peeked = NULL;
    rd_kafka_message_destroy(message);
    return record;
}
