#include <stdio.h>
#include <stdlib.h>

#include "worker/base/clock.h"
#include "worker/kafka/client/kafka_errors.h"
#include "worker/kafka/client/topics.h"
#include "worker/kafka/consumer/consumer_state.h"

static kafka_client *connect_consumer(const kafka_consumer *in, failure *error) {
    char kilobytes[24], bytes[24];
    snprintf(kilobytes, sizeof kilobytes, "%zu", in->options.prefetch_bytes >> 10U);
    snprintf(bytes, sizeof bytes, "%zu", in->options.prefetch_bytes);
    const property defaults[] = {
        /* With Kafka 4's protocol these three are the broker's to choose. */
        {"partition.assignment.strategy", in->classic ? "cooperative-sticky" : NULL},
        {"session.timeout.ms", in->classic ? "15000" : NULL},
        {"heartbeat.interval.ms", in->classic ? "1000" : NULL},
        /* librdkafka commits whether or not the last commit was answered, and heartbeats queue behind them: on a
         * broker that is slower than this, the worker would be thrown out of its group. */
        {"auto.commit.interval.ms", in->options.alone ? "50" : "1000"},
        {"queued.max.messages.kbytes", kilobytes},
        {"max.partition.fetch.bytes", bytes},
        {"fetch.error.backoff.ms", "200"},
        {0},
    };
    /* librdkafka's own commits wait for the group to be steady. One of ours could meet a new generation, and
     * that costs the whole assignment. */
    const property fixed[] = {{"enable.auto.commit", in->settings->delivery == AT_LEAST_ONCE ? "true" : "false"}, {0}};
    const client_options options = {RD_KAFKA_CONSUMER, defaults, fixed, in->options.waker};
    return client_new(in->options.target, &options, error);
}

kafka_consumer *consumer_new(const consumer_options *options, failure *error) {
    kafka_consumer *in = malloc(sizeof *in);
    if (!in) {
        fail_memory(error);
        return NULL;
    }
    *in = (kafka_consumer){.options = *options, .settings = options->target->settings, .log = options->target->log};
    const char *protocol = stream_property(in->settings, "group.protocol");
    in->classic = !protocol || strcasecmp(protocol, "consumer") != 0;
    if (!(in->client = connect_consumer(in, error))) {
        consumer_free(in);
        return NULL;
    }
    in->handle = client_handle(in->client);
    in->group_queue = rd_kafka_queue_get_consumer(in->handle);
    client_watch(in->client, in->group_queue);

    partition_list *inputs = topics_list_input(in->client, error);
    const bool ok = inputs && (inputs->cnt || !options->needs_input || fail(error, "no topic matches input.topics"));
    if (inputs) {
        rd_kafka_topic_partition_list_destroy(inputs);
    }
    if (!ok) {
        consumer_free(in);
        return NULL;
    }
    return in;
}

static void on_records(rd_kafka_t *handle, void *opaque) {
    (void)handle;
    partition *target = opaque;
    target->has_news = true;
    waker_wake(target->waker);
}

static bool open_partition(kafka_consumer *in, const rd_kafka_topic_partition_t *given, failure *error) {
    const size_t topic_size = strlen(given->topic) + 1;
    partition *added = calloc(1, sizeof *added + topic_size);
    if (!added || !(added->records = offset_tracker_open(in->options.tracker, added))) {
        free(added);
        return fail_memory(error);
    }
    memcpy(added->topic, given->topic, topic_size);
    added->number = given->partition;
    added->waker = in->options.waker;
    added->has_news = true;
    added->first_offset = added->next_offset = added->stored = added->committed = NO_OFFSET;
    added->text_share = 1;
    TAILQ_INIT(&added->parked);
    /* Before it is assigned, or its first records would go to the group's queue. */
    added->queue = rd_kafka_queue_get_partition(in->handle, given->topic, given->partition);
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

static void close_partition(kafka_consumer *in, partition *gone) {
    in->handover_uncommitted |= gone->stored != gone->committed;
    if (gone->queue) {
        rd_kafka_queue_cb_event_enable(gone->queue, NULL, NULL);
        rd_kafka_queue_destroy(gone->queue);
    }
    ht_engine_cancel(in->options.engine, partition_offsets_epoch(gone->records));
    input_messages_free(&gone->parked);
    offset_tracker_close(in->options.tracker, gone->records, drop_message);
    free(gone);
}

/* Returns how many are left. */
static size_t close_partitions(kafka_consumer *in, bool all) {
    size_t kept = 0;
    for (partition *each; (each = offset_tracker_owner_at(in->options.tracker, kept));) {
        if (all || each->leaving) {
            close_partition(in, each);
        } else {
            kept++;
        }
    }
    metrics_set(in->options.metrics, GAUGE_PARTITIONS, kept);
    return kept;
}

/* Older librdkafka aborts if it is destroyed between joining a group and its first sticky assignment. */
static bool is_unsafe_to_destroy(const kafka_consumer *in) {
    enum { FIXED_IN = 0x02030000 };
    return rd_kafka_version() < FIXED_IN && in->leaving && !in->options.alone && !in->member_id;
}

void consumer_free(kafka_consumer *in) {
    if (!in) {
        return;
    }
    close_partitions(in, true);
    metrics_set_lag(in->options.metrics, NULL, 0);
    if (in->revoked) {
        rd_kafka_topic_partition_list_destroy(in->revoked);
    }
    if (in->group_queue) {
        rd_kafka_queue_cb_event_enable(in->group_queue, NULL, NULL);
        rd_kafka_queue_destroy(in->group_queue);
    }
    const bool unsafe = is_unsafe_to_destroy(in);
    rd_kafka_mem_free(in->handle, in->member_id);
    if (unsafe) {
        client_abandon(in->client);
    } else {
        client_free(in->client);
    }
    free(in);
}

static bool is_cooperative(const kafka_consumer *in) {
    return !in->options.alone && strcmp(rd_kafka_rebalance_protocol(in->handle), "COOPERATIVE") == 0;
}

static const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

/* Whether the group still knows this worker by the name under which it was given its partitions. */
static bool is_same_member(const kafka_consumer *in) {
    char *current = rd_kafka_memberid(in->handle);
    const bool same = current && in->member_id && *current && strcmp(current, in->member_id) == 0;
    rd_kafka_mem_free(in->handle, current);
    return same;
}

static error_class assign(kafka_consumer *in, const partition_list *given, failure *error) {
    error_class outcome = ERROR_PASSING;
    if (offset_tracker_owner_at(in->options.tracker, 0) && !is_same_member(in)) {
        fail(error, "the group forgot this worker, and others may have had its partitions since");
        outcome = ERROR_FATAL;
    }
    rd_kafka_mem_free(in->handle, in->member_id);
    in->member_id = rd_kafka_memberid(in->handle);
    for (int i = 0; outcome == ERROR_PASSING && i < given->cnt; i++) {
        const bool ok = stream_refuse_loop(in->settings, given->elems[i].topic, error) &&
                        open_partition(in, &given->elems[i], error);
        outcome = ok ? outcome : ERROR_REFUSAL;
    }
    /* The group waits for an answer, whatever has gone wrong. */
    if (is_cooperative(in)) {
        rd_kafka_error_t *cause = rd_kafka_incremental_assign(in->handle, given);
        if (cause) {
            kafka_explain_error(in->settings, cause, error);
            outcome = ERROR_FATAL;
        }
    } else if (rd_kafka_assign(in->handle, given)) {
        fail(error, "librdkafka refuses the partitions that it was assigned");
        outcome = ERROR_FATAL;
    }
    const size_t owned = close_partitions(in, false);
    if (given->cnt || !in->state.joined) {
        log_info(in->log, "assigned %d partition%s in the group %s; this worker now has %zu", given->cnt,
                 plural((size_t)given->cnt), in->settings->group, owned);
        metrics_add(in->options.metrics, COUNT_ASSIGNED, 1);
    }
    in->handover_uncommitted = false;
    in->state = (membership){.joined = true, .changed_at = clock_seconds()};
    return outcome;
}

static void revoke(kafka_consumer *in, const partition_list *taken) {
    in->revoked = rd_kafka_topic_partition_list_copy(taken);
    in->state.revoking = true;
    in->state.lost = rd_kafka_assignment_lost(in->handle);
    in->state.joined &= !in->state.lost;
    in->state.expects_assignment = in->classic;
    in->heartbeats_before_joining = client_heartbeats(in->client);
    in->state.changed_at = clock_seconds();
    const bool all = !is_cooperative(in);
    partition *each;
    for (size_t i = 0; (each = offset_tracker_owner_at(in->options.tracker, i)); i++) {
        each->leaving = all || rd_kafka_topic_partition_list_find(in->revoked, each->topic, each->number);
    }
    metrics_add(in->options.metrics, in->state.lost ? COUNT_LOST : COUNT_REVOKED, 1);
}

void consumer_hand_over(kafka_consumer *in) {
    const size_t taken = (size_t)in->revoked->cnt, kept = close_partitions(in, false);
    if (is_cooperative(in)) {
        rd_kafka_error_destroy(rd_kafka_incremental_unassign(in->handle, in->revoked));
    } else {
        rd_kafka_assign(in->handle, NULL);
    }
    if (in->state.lost) {
        log_warning(in->log,
                    "lost %zu partition%s: the group did not hear from this worker in time, or a topic of "
                    "input.topics is gone. Joining it again",
                    taken, plural(taken));
    } else if (!in->leaving) {
        log_info(in->log, "gave up %zu partition%s; this worker now has %zu", taken, plural(taken), kept);
    }
    rd_kafka_topic_partition_list_destroy(in->revoked);
    in->revoked = NULL;
    in->state.revoking = in->state.lost = false;
    consumer_report_lag(in);
}

bool consumer_join(kafka_consumer *in, failure *error) {
    partition_list *list =
        in->options.alone ? topics_list_input(in->client, error) : rd_kafka_topic_partition_list_new(1);
    if (!list) {
        return false;
    }
    bool ok;
    if (in->options.alone) {
        ok = assign(in, list, error) == ERROR_PASSING;
    } else {
        for (size_t i = 0; i < in->settings->topics.count; i++) {
            if (!rd_kafka_topic_partition_list_find(list, in->settings->topics.items[i], RD_KAFKA_PARTITION_UA)) {
                rd_kafka_topic_partition_list_add(list, in->settings->topics.items[i], RD_KAFKA_PARTITION_UA);
            }
        }
        const rd_kafka_resp_err_t code = rd_kafka_subscribe(in->handle, list);
        ok = !code || fail_usage(error, "cannot subscribe to input.topics: %s", rd_kafka_err2str(code));
    }
    rd_kafka_topic_partition_list_destroy(list);
    return ok;
}

void consumer_leave(kafka_consumer *in) {
    in->leaving = true;
    rd_kafka_error_t *cause = rd_kafka_consumer_close_queue(in->handle, client_queue(in->client));
    in->state.closed = cause != NULL;
    rd_kafka_error_destroy(cause);
}

static error_class serve_event(kafka_consumer *in, rd_kafka_event_t *event, failure *error) {
    switch (rd_kafka_event_type(event)) {
    case RD_KAFKA_EVENT_REBALANCE:
        if (rd_kafka_event_error(event) == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS) {
            return assign(in, rd_kafka_event_topic_partition_list(event), error);
        }
        revoke(in, rd_kafka_event_topic_partition_list(event));
        return ERROR_PASSING;
    case RD_KAFKA_EVENT_OFFSET_COMMIT:
        return consumer_note_commit(in, event, error);
    case RD_KAFKA_EVENT_ERROR:
        return client_judge(in->client, event, error);
    case RD_KAFKA_EVENT_FETCH:
        fail(error, "a record came on the group's queue, where none is expected");
        return ERROR_FATAL;
    default:
        return ERROR_PASSING;
    }
}

/* With Kafka 4's protocol no event tells of an assignment that is empty. */
static void notice_empty_assignment(kafka_consumer *in) {
    if (!in->state.joined && !in->state.revoking &&
        client_heartbeats(in->client) >= in->heartbeats_before_joining + 2) {
        log_info(in->log, "joined the group %s, so far without partitions", in->settings->group);
        in->state.joined = true;
        in->state.changed_at = clock_seconds();
    }
}

error_class consumer_serve(kafka_consumer *in, failure *error) {
    /* Asked first, so that all that came before the close is served. */
    const bool closed = in->leaving && rd_kafka_consumer_closed(in->handle);
    rd_kafka_queue_t *const queues[] = {in->group_queue, client_queue(in->client)};
    for (size_t i = 0; i < 2; i++) {
        for (rd_kafka_event_t *event; (event = rd_kafka_queue_poll(queues[i], 0));) {
            if (in->revoked && rd_kafka_event_type(event) == RD_KAFKA_EVENT_REBALANCE) {
                consumer_hand_over(in);
            }
            const error_class outcome = serve_event(in, event, error);
            rd_kafka_event_destroy(event);
            if (outcome != ERROR_PASSING) {
                waker_wake(in->options.waker);
                return outcome;
            }
        }
    }
    notice_empty_assignment(in);
    in->state.closed |= closed;
    return ERROR_PASSING;
}

const membership *consumer_membership(const kafka_consumer *in) {
    return &in->state;
}

kafka_client *consumer_client(const kafka_consumer *in) {
    return in->client;
}

/* A worker that was thrown out has no name or generation, and the broker takes that for a client of the kind that
 * it does not fence. So the checks come after the metadata is taken. */
rd_kafka_consumer_group_metadata_t *consumer_credentials(kafka_consumer *in) {
    rd_kafka_consumer_group_metadata_t *metadata = rd_kafka_consumer_group_metadata(in->handle);
    if (metadata && (rd_kafka_assignment_lost(in->handle) || !is_same_member(in))) {
        rd_kafka_consumer_group_metadata_destroy(metadata);
        return NULL;
    }
    return metadata;
}
