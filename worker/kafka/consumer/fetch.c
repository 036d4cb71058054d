/* A consumer's partitions, read one record at a time. */
#include "worker/kafka/client/kafka_errors.h"
#include "worker/kafka/consumer/consumer_state.h"

/* librdkafka would step over a batch that it cannot read, and its records would be lost without a trace. */
static bool survive_fetch_error(const kafka_consumer *consumer, const partition *from,
                                const rd_kafka_message_t *message, failure *error) {
    const rd_kafka_resp_err_t code = message->err;
    const bool refused = kafka_explain(consumer->settings, code, from->topic, rd_kafka_message_errstr(message), error);
    const bool deleted = code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART || code == RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC;
    const bool unreadable = code == RD_KAFKA_RESP_ERR__BAD_MSG || code == RD_KAFKA_RESP_ERR__BAD_COMPRESSION ||
                            code == RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED;
    if (unreadable || (refused && !deleted)) {
        return false;
    }
    log_once(consumer->log, LOG_LEVEL_WARNING, rd_kafka_err2name(code), "%s", error->message);
    return true;
}

static bool take_message(kafka_consumer *consumer, partition *from, rd_kafka_message_t *message, double now,
                         input_message **out, failure *error) {
    const bool end = message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
    if (message->err && !end) {
        return survive_fetch_error(consumer, from, message, error);
    }
    from->at_end = end;
    if (from->first_offset == NO_OFFSET) {
        from->first_offset = from->next_offset = message->offset;
    }
    if (end && message->offset <= from->next_offset) {
        return true;
    }
    if (!(*out = input_message_new(message, now))) {
        return fail_memory(error);
    }
    (*out)->is_gap = end;
    from->next_offset = message->offset + !end;
    from->read_since_wake += message->len + 1;
    if (from->read_since_wake >= consumer->options.prefetch_bytes / 4) {
        from->read_since_wake = 0;
        client_wake_fetchers(consumer->client);
    }
    return true;
}

bool consumer_read(kafka_consumer *consumer, partition *from, double now, input_message **out, failure *error) {
    bool ok = true;
    for (*out = NULL; ok && !*out && from->has_messages;) {
        rd_kafka_message_t *message = rd_kafka_consume_queue(from->queue, 0);
        if (message) {
            ok = take_message(consumer, from, message, now, out, error);
            rd_kafka_message_destroy(message);
        } else {
            /* In this order, or a record that comes between the two would wait for the next. */
            from->has_messages = false;
            if (rd_kafka_queue_length(from->queue)) {
                from->has_messages = true;
            }
        }
    }
    return ok;
}
