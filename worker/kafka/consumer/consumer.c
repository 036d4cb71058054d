/* The consumer as a member of its group: joining, assignments, revocations and leaving. */
#include "worker/kafka/consumer/consumer.h"

#include <stdlib.h>

#include "worker/base/buffer.h"
#include "worker/base/clock.h"
#include "worker/kafka/client/kafka_errors.h"
#include "worker/kafka/client/topics.h"
#include "worker/kafka/consumer/clients.h"
#include "worker/kafka/consumer/consumer_state.h"
#include "worker/kafka/consumer/topic_identity.h"

static bool list_input(kafka_consumer *consumer, failure *error) {
    consumer->inputs = topics_list_input(consumer->client, error);
    if (!consumer->inputs) {
        return false;
    }
    if (!consumer->options.drain) {
        return true;
    }
    if (!consumer->inputs->cnt) {
        return fail(error, "no topic matches input.topics");
    }
    consumer->starts = rd_kafka_topic_partition_list_copy(consumer->inputs);
    consumer->ends = rd_kafka_topic_partition_list_copy(consumer->inputs);
    if (!partitions_read_offsets(consumer->client, consumer->starts, RD_KAFKA_OFFSET_BEGINNING, error)) {
        return false;
    }
    return partitions_read_offsets(consumer->client, consumer->ends, RD_KAFKA_OFFSET_END, error);
}

kafka_consumer *consumer_new(const consumer_options *options, failure *error) {
    kafka_consumer *consumer = malloc(sizeof *consumer);
    if (!consumer) {
        fail_memory(error);
        return NULL;
    }
    *consumer =
        (kafka_consumer){.options = *options, .settings = options->target->settings, .log = options->target->log};
    consumer->classic = !kafka_uses_consumer_protocol(consumer->settings);
    consumer->starts_at_end = kafka_starts_at_end(consumer->settings);
    consumer->metadata = commit_metadata_of(options->conditions);
    consumer->client = member_client_new(options, error);
    if (!consumer->client) {
        goto failed;
    }
    consumer->handle = client_handle(consumer->client);
    consumer->group_queue = rd_kafka_queue_get_consumer(consumer->handle);
    client_watch(consumer->client, consumer->group_queue);
    consumer->probe = probe_client_new(options, error);
    if (!consumer->probe) {
        goto failed;
    }
    if (!list_input(consumer, error)) {
        goto failed;
    }
    return consumer;

failed:
    consumer_free(consumer);
    return NULL;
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
    added->identity = topic_identity_acquire(&consumer->identities, given->topic, given->partition);
    if (!added->identity) {
        added->leaving = true;
        return fail_memory(error);
    }
    /* Before it is assigned, or its first records would go to the group's queue. */
    added->queue = rd_kafka_queue_get_partition(consumer->handle, given->topic, given->partition);
    if (!added->queue) {
        added->leaving = true;
        return fail(error, "librdkafka has no queue for partition %d of %s", given->partition, given->topic);
    }
    rd_kafka_queue_forward(added->queue, NULL);
    rd_kafka_queue_cb_event_enable(added->queue, on_records, added);
    prefetch_pause(consumer, added); /* Until it is started, and the budget has room for it. */
    return true;
}

static void drop_message(void *record) {
    input_message_free(record);
}

static void close_partition(kafka_consumer *consumer, partition *gone) {
    consumer->handover_uncommitted |= gone->stored != gone->committed;
    positions_note_close(consumer, gone);
    topic_identity_release(gone->identity);
    partition_drop_messages(gone);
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
    for (partition *each; (each = consumer_partition(consumer, kept));) {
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
    partition_list *const lists[] = {consumer->revoked, consumer->inputs, consumer->starts, consumer->ends};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        if (lists[i]) {
            rd_kafka_topic_partition_list_destroy(lists[i]);
        }
    }
    topic_identities_free(consumer->identities);
    client_free(consumer->probe);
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

static error_class assign(kafka_consumer *consumer, partition_list *given, failure *error) {
    error_class outcome = ERROR_TRANSIENT;
    if (consumer_partition(consumer, 0) && !is_same_member(consumer)) {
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
    /* librdkafka before 2.1 commits the metadata that it is given here, and not that of the stored offsets. */
    commit_metadata_attach(&consumer->metadata, false, given);
    consumer->positions_retry_at = 0;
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
    for (size_t i = 0; (each = consumer_partition(consumer, i)); i++) {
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
    partition_list *inputs = rd_kafka_topic_partition_list_copy(consumer->inputs);
    for (int i = 0; i < inputs->cnt; i++) {
        inputs->elems[i].offset = RD_KAFKA_OFFSET_STORED;
    }
    const error_class outcome = assign(consumer, inputs, error);
    rd_kafka_topic_partition_list_destroy(inputs);
    return outcome == ERROR_TRANSIENT;
}

static void add_subscription(const kafka_consumer *consumer, partition_list *topics, const char *name) {
    buffer whole = {0};
    /* With Kafka 4's protocol the broker matches a pattern against the whole name. */
    if (!consumer->classic && topic_is_pattern(name)) {
        buffer_printf(&whole, "^.*(%s).*", name);
        name = buffer_text(&whole);
    }
    if (!rd_kafka_topic_partition_list_find(topics, name, RD_KAFKA_PARTITION_UA)) {
        rd_kafka_topic_partition_list_add(topics, name, RD_KAFKA_PARTITION_UA);
    }
    buffer_free(&whole);
}

bool consumer_join(kafka_consumer *consumer, failure *error) {
    if (consumer->options.alone) {
        return assign_all(consumer, error);
    }
    const string_list *names = &consumer->settings->topics;
    partition_list *topics = rd_kafka_topic_partition_list_new(1);
    for (size_t i = 0; i < names->count; i++) {
        add_subscription(consumer, topics, names->items[i]);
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
        consumer->assignment_differs = false;
        if (rd_kafka_event_error(event) == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS) {
            return assign(consumer, rd_kafka_event_topic_partition_list(event), error);
        }
        revoke(consumer, rd_kafka_event_topic_partition_list(event));
        return ERROR_TRANSIENT;
    case RD_KAFKA_EVENT_OFFSET_COMMIT:
        return offsets_note_commit(consumer, event, error);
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
    const error_class outcome = positions_advance(consumer, error);
    if (!consumer->leaving) {
        prefetch_balance(consumer);
    }
    return outcome;
}

void consumer_check_cluster(kafka_consumer *consumer) {
    /* A new topic that ends where the old one did sends no message that would start this check. */
    const partition *each;
    for (size_t i = 0; (each = consumer_partition(consumer, i)); i++) {
        positions_check_topic(consumer, each);
    }
    if (consumer->state.joined) {
        group_offsets_check_conditions(consumer);
    }
}

bool consumer_is_ready(const kafka_consumer *consumer) {
    const partition *each;
    for (size_t i = 0; consumer->starts_at_end && (each = consumer_partition(consumer, i)); i++) {
        if (!each->started) {
            return false;
        }
    }
    return consumer->state.joined;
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
