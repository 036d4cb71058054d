#include <stdio.h>
#include <stdlib.h>

#include "worker/base/clock.h"
#include "worker/kafka/client/kafka_errors.h"
#include "worker/kafka/client/topics.h"
#include "worker/kafka/consumer/consumer_state.h"

static kafka_client *connect_consumer(const kafka_consumer *consumer, failure *error) {
    char kilobytes[24], bytes[24];
    snprintf(kilobytes, sizeof kilobytes, "%zu", consumer->options.prefetch_bytes >> 10U);
    snprintf(bytes, sizeof bytes, "%zu", consumer->options.prefetch_bytes);
    const property defaults[] = {
        /* With Kafka 4's protocol these three are the broker's to choose. */
        {"partition.assignment.strategy", consumer->classic ? "cooperative-sticky" : NULL},
        {"session.timeout.ms", consumer->classic ? "15000" : NULL},
        {"heartbeat.interval.ms", consumer->classic ? "1000" : NULL},
        /* librdkafka commits whether or not the last commit was answered, and heartbeats queue behind them: on a
         * broker that is slower than this, the worker would be thrown out of its group. */
        {"auto.commit.interval.ms", consumer->options.alone ? "50" : "1000"},
        {"queued.max.messages.kbytes", kilobytes},
        {"max.partition.fetch.bytes", bytes},
        {"fetch.error.backoff.ms", "200"},
        {0},
    };
    /* librdkafka's own commits wait for the group to be steady. One of ours could meet a new generation, and
     * that costs the whole assignment. */
    const property fixed[] = {{"enable.auto.commit", consumer->settings->delivery == AT_LEAST_ONCE ? "true" : "false"},
                              {0}};
    const client_options options = {RD_KAFKA_CONSUMER, defaults, fixed, consumer->options.waker};
    return client_new(consumer->options.target, &options, error);
}

static bool check_input_exists(kafka_consumer *consumer, failure *error) {
    partition_list *inputs = topics_list_input(consumer->client, error);
    if (!inputs) {
        return false;
    }
    const int count = inputs->cnt;
    rd_kafka_topic_partition_list_destroy(inputs);
    if (!count && consumer->options.needs_input) {
        return fail(error, "no topic matches input.topics");
    }
    return true;
}

kafka_consumer *consumer_new(const consumer_options *options, failure *error) {
    kafka_consumer *consumer = malloc(sizeof *consumer);
    if (!consumer) {
        fail_memory(error);
        return NULL;
    }
    *consumer =
        (kafka_consumer){.options = *options, .settings = options->target->settings, .log = options->target->log};
    const char *protocol = kafka_property(consumer->settings, "group.protocol");
    consumer->classic = !protocol || strcasecmp(protocol, "consumer") != 0;
    consumer->client = connect_consumer(consumer, error);
    if (!consumer->client) {
        consumer_free(consumer);
        return NULL;
    }
    consumer->handle = client_handle(consumer->client);
    consumer->group_queue = rd_kafka_queue_get_consumer(consumer->handle);
    client_watch(consumer->client, consumer->group_queue);
    if (!check_input_exists(consumer, error)) {
        consumer_free(consumer);
        return NULL;
    }
    return consumer;
}

static void on_records(rd_kafka_t *handle, void *opaque) {
    (void)handle;
    partition *target = opaque;
    target->has_messages = true;
    waker_wake(target->waker);
}

static bool open_partition(kafka_consumer *consumer, const rd_kafka_topic_partition_t *given, failure *error) {
    if (!kafka_refuse_loop(consumer->settings, given->topic, error)) {
        return false;
    }
    const size_t topic_size = strlen(given->topic) + 1;
    partition *added = calloc(1, sizeof *added + topic_size);
    if (!added) {
        return fail_memory(error);
    }
    added->records = offset_tracker_open(consumer->options.tracker, added);
    if (!added->records) {
        free(added);
        return fail_memory(error);
    }
    memcpy(added->topic, given->topic, topic_size);
    added->number = given->partition;
    added->waker = consumer->options.waker;
    added->has_messages = true;
    added->first_offset = added->next_offset = added->stored = added->committed = NO_OFFSET;
    added->text_share = 1;
    TAILQ_INIT(&added->parked);
    /* Before it is assigned, or its first records would go to the group's queue. */
    added->queue = rd_kafka_queue_get_partition(consumer->handle, given->topic, given->partition);
    if (!added->queue) {
        return fail(error, "librdkafka has no queue for partition %d of %s", given->partition, given->topic);
    }
    rd_kafka_queue_forward(added->queue, NULL);
    rd_kafka_queue_cb_event_enable(added->queue, on_records, added);
    return true;
}

static void drop_message(void *record) {
    input_message_free(record);
}

static void close_partition(kafka_consumer *consumer, partition *gone) {
    consumer->handover_uncommitted |= gone->stored != gone->committed;
    if (gone->queue) {
        rd_kafka_queue_cb_event_enable(gone->queue, NULL, NULL);
        rd_kafka_queue_destroy(gone->queue);
    }
    ht_engine_cancel(consumer->options.engine, partition_offsets_epoch(gone->records));
    input_messages_free(&gone->parked);
    offset_tracker_close(consumer->options.tracker, gone->records, drop_message);
    free(gone);
}

/* Returns how many are left. */
static size_t close_partitions(kafka_consumer *consumer, bool all) {
    size_t kept = 0;
    for (partition *each; (each = offset_tracker_owner_at(consumer->options.tracker, kept));) {
        if (all || each->leaving) {
            close_partition(consumer, each);
        } else {
            kept++;
        }
    }
    metrics_set(consumer->options.metrics, GAUGE_PARTITIONS, kept);
    return kept;
}

/* Older librdkafka aborts if it is destroyed between joining a group and its first sticky assignment. */
static bool is_unsafe_to_destroy(const kafka_consumer *consumer) {
    enum { FIXED_IN = 0x02030000 };
    return rd_kafka_version() < FIXED_IN && consumer->leaving && !consumer->options.alone && !consumer->member_id;
}

void consumer_free(kafka_consumer *consumer) {
    if (!consumer) {
        return;
    }
    close_partitions(consumer, true);
    metrics_set_lag(consumer->options.metrics, NULL, 0);
    if (consumer->revoked) {
        rd_kafka_topic_partition_list_destroy(consumer->revoked);
    }
    if (consumer->group_queue) {
        rd_kafka_queue_cb_event_enable(consumer->group_queue, NULL, NULL);
        rd_kafka_queue_destroy(consumer->group_queue);
    }
    const bool unsafe = is_unsafe_to_destroy(consumer);
    rd_kafka_mem_free(consumer->handle, consumer->member_id);
    if (unsafe) {
        client_abandon(consumer->client);
    } else {
        client_free(consumer->client);
    }
    free(consumer);
}

static bool is_cooperative(const kafka_consumer *consumer) {
    return !consumer->options.alone && strcmp(rd_kafka_rebalance_protocol(consumer->handle), "COOPERATIVE") == 0;
}

static const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

/* Whether the group still knows this worker by the name under which it was given its partitions. */
static bool is_same_member(const kafka_consumer *consumer) {
    char *current = rd_kafka_memberid(consumer->handle);
    const bool same = current && consumer->member_id && *current && strcmp(current, consumer->member_id) == 0;
    rd_kafka_mem_free(consumer->handle, current);
    return same;
}

static error_class assign(kafka_consumer *consumer, const partition_list *given, failure *error) {
    error_class outcome = ERROR_TRANSIENT;
    if (offset_tracker_owner_at(consumer->options.tracker, 0) && !is_same_member(consumer)) {
        fail(error, "the group forgot this worker, and others may have had its partitions since");
        outcome = ERROR_FATAL;
    }
    rd_kafka_mem_free(consumer->handle, consumer->member_id);
    consumer->member_id = rd_kafka_memberid(consumer->handle);
    for (int i = 0; outcome == ERROR_TRANSIENT && i < given->cnt; i++) {
        if (!open_partition(consumer, &given->elems[i], error)) {
            outcome = ERROR_REFUSAL;
        }
    }
    /* The group waits for an answer, whatever has gone wrong. */
    if (is_cooperative(consumer)) {
        rd_kafka_error_t *cause = rd_kafka_incremental_assign(consumer->handle, given);
        if (cause) {
            kafka_explain_error(consumer->settings, cause, error);
            outcome = ERROR_FATAL;
        }
    } else if (rd_kafka_assign(consumer->handle, given)) {
        fail(error, "librdkafka refuses the partitions that it was assigned");
        outcome = ERROR_FATAL;
    }
    const size_t owned = close_partitions(consumer, false);
    if (given->cnt || !consumer->state.joined) {
        log_info(consumer->log, "assigned %d partition%s in the group %s; this worker now has %zu", given->cnt,
                 plural((size_t)given->cnt), consumer->settings->group, owned);
        metrics_add(consumer->options.metrics, COUNT_ASSIGNED, 1);
    }
    consumer->handover_uncommitted = false;
    consumer->state = (membership){.joined = true, .changed_at = clock_seconds()};
    return outcome;
}

static void revoke(kafka_consumer *consumer, const partition_list *taken) {
    consumer->revoked = rd_kafka_topic_partition_list_copy(taken);
    consumer->state.revoking = true;
    consumer->state.lost = rd_kafka_assignment_lost(consumer->handle);
    consumer->state.joined &= !consumer->state.lost;
    consumer->state.expects_assignment = consumer->classic;
    consumer->heartbeats_before_joining = client_heartbeats(consumer->client);
    consumer->state.changed_at = clock_seconds();
    const bool all = !is_cooperative(consumer);
    partition *each;
    for (size_t i = 0; (each = offset_tracker_owner_at(consumer->options.tracker, i)); i++) {
        each->leaving = all || rd_kafka_topic_partition_list_find(consumer->revoked, each->topic, each->number);
    }
    metrics_add(consumer->options.metrics, consumer->state.lost ? COUNT_LOST : COUNT_REVOKED, 1);
}

void consumer_hand_over(kafka_consumer *consumer) {
    const size_t taken = (size_t)consumer->revoked->cnt, kept = close_partitions(consumer, false);
    if (is_cooperative(consumer)) {
        rd_kafka_error_destroy(rd_kafka_incremental_unassign(consumer->handle, consumer->revoked));
    } else {
        rd_kafka_assign(consumer->handle, NULL);
    }
    if (consumer->state.lost) {
        log_warning(consumer->log,
                    "lost %zu partition%s: the group did not hear from this worker in time, or a topic of "
                    "input.topics is gone. Joining it again",
                    taken, plural(taken));
    } else if (!consumer->leaving) {
        log_info(consumer->log, "gave up %zu partition%s; this worker now has %zu", taken, plural(taken), kept);
    }
    rd_kafka_topic_partition_list_destroy(consumer->revoked);
    consumer->revoked = NULL;
    consumer->state.revoking = consumer->state.lost = false;
    consumer_report_lag(consumer);
}

static bool assign_all(kafka_consumer *consumer, failure *error) {
    partition_list *inputs = topics_list_input(consumer->client, error);
    if (!inputs) {
        return false;
    }
    const error_class outcome = assign(consumer, inputs, error);
    rd_kafka_topic_partition_list_destroy(inputs);
    return outcome == ERROR_TRANSIENT;
}

bool consumer_join(kafka_consumer *consumer, failure *error) {
    if (consumer->options.alone) {
        return assign_all(consumer, error);
    }
    const string_list *names = &consumer->settings->topics;
    partition_list *topics = rd_kafka_topic_partition_list_new(1);
    for (size_t i = 0; i < names->count; i++) {
        if (!rd_kafka_topic_partition_list_find(topics, names->items[i], RD_KAFKA_PARTITION_UA)) {
            rd_kafka_topic_partition_list_add(topics, names->items[i], RD_KAFKA_PARTITION_UA);
        }
    }
    const rd_kafka_resp_err_t code = rd_kafka_subscribe(consumer->handle, topics);
    rd_kafka_topic_partition_list_destroy(topics);
    if (code) {
        return fail_usage(error, "cannot subscribe to input.topics: %s", rd_kafka_err2str(code));
    }
    return true;
}

void consumer_leave(kafka_consumer *consumer) {
    consumer->leaving = true;
    rd_kafka_error_t *cause = rd_kafka_consumer_close_queue(consumer->handle, client_queue(consumer->client));
    consumer->state.closed = cause != NULL;
    rd_kafka_error_destroy(cause);
}

static error_class serve_event(kafka_consumer *consumer, rd_kafka_event_t *event, failure *error) {
    switch (rd_kafka_event_type(event)) {
    case RD_KAFKA_EVENT_REBALANCE:
        if (rd_kafka_event_error(event) == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS) {
            return assign(consumer, rd_kafka_event_topic_partition_list(event), error);
        }
        revoke(consumer, rd_kafka_event_topic_partition_list(event));
        return ERROR_TRANSIENT;
    case RD_KAFKA_EVENT_OFFSET_COMMIT:
        return consumer_note_commit(consumer, event, error);
    case RD_KAFKA_EVENT_ERROR:
        return client_classify_error(consumer->client, event, error);
    case RD_KAFKA_EVENT_FETCH:
        fail(error, "a record came on the group's queue, where none is expected");
        return ERROR_FATAL;
    default:
        return ERROR_TRANSIENT;
    }
}

/* With Kafka 4's protocol no event tells of an assignment that is empty. */
static void notice_empty_assignment(kafka_consumer *consumer) {
    if (!consumer->state.joined && !consumer->state.revoking &&
        client_heartbeats(consumer->client) >= consumer->heartbeats_before_joining + 2) {
        log_info(consumer->log, "joined the group %s, so far without partitions", consumer->settings->group);
        consumer->state.joined = true;
        consumer->state.changed_at = clock_seconds();
    }
}

error_class consumer_serve(kafka_consumer *consumer, failure *error) {
    /* Asked first, so that all that came before the close is served. */
    const bool closed = consumer->leaving && rd_kafka_consumer_closed(consumer->handle);
    rd_kafka_queue_t *const queues[] = {consumer->group_queue, client_queue(consumer->client)};
    for (size_t i = 0; i < 2; i++) {
        for (rd_kafka_event_t *event; (event = rd_kafka_queue_poll(queues[i], 0));) {
            if (consumer->revoked && rd_kafka_event_type(event) == RD_KAFKA_EVENT_REBALANCE) {
                consumer_hand_over(consumer);
            }
            const error_class outcome = serve_event(consumer, event, error);
            rd_kafka_event_destroy(event);
            if (outcome != ERROR_TRANSIENT) {
                waker_wake(consumer->options.waker);
                return outcome;
            }
        }
    }
    notice_empty_assignment(consumer);
    consumer->state.closed |= closed;
    return ERROR_TRANSIENT;
}

const membership *consumer_membership(const kafka_consumer *consumer) {
    return &consumer->state;
}

kafka_client *consumer_client(const kafka_consumer *consumer) {
    return consumer->client;
}

/* A worker that was thrown out has no name or generation, and the broker takes that for a client of the kind that
 * it does not fence. So the checks come after the metadata is taken. */
rd_kafka_consumer_group_metadata_t *consumer_group_metadata(kafka_consumer *consumer) {
    rd_kafka_consumer_group_metadata_t *metadata = rd_kafka_consumer_group_metadata(consumer->handle);
    if (metadata && (rd_kafka_assignment_lost(consumer->handle) || !is_same_member(consumer))) {
        rd_kafka_consumer_group_metadata_destroy(metadata);
        return NULL;
    }
    return metadata;
}
