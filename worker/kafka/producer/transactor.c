#include "worker/kafka/producer/transactor.h"

#include <pthread.h>
#include <stdlib.h>

#include "worker/kafka/client/kafka_errors.h"

struct transactor {
    rd_kafka_t *producer;
    const stream_settings *settings;
    waker *bell, order;
    pthread_t thread;
    atomic_bool ordered, stopping;
    _Atomic transaction_outcome outcome;

    /* These are the thread's from the order to its outcome. */
    rd_kafka_topic_partition_list_t *offsets;
    rd_kafka_consumer_group_metadata_t *member;
    failure why;
};

/* A call that has timed out goes on in the background, and has to be made again until it ends. */
static rd_kafka_error_t *insist(transactor *agent, rd_kafka_error_t *(*call)(rd_kafka_t *, int)) {
    rd_kafka_error_t *cause;
    while ((cause = call(agent->producer, -1)) && rd_kafka_error_is_retriable(cause) && !agent->stopping) {
        rd_kafka_error_destroy(cause);
        waker_wait(&agent->order, -1, 0.1);
    }
    return cause;
}

static transaction_outcome give_up(transactor *agent, rd_kafka_error_t *cause) {
    return advise_on(agent->settings, cause, &agent->why) ? TRANSACTION_REFUSED : TRANSACTION_BROKEN;
}

static transaction_outcome end_transaction(transactor *agent) {
    /* Without offsets to send, a call that cannot succeed is the way to learn what librdkafka has against it. */
    rd_kafka_error_t *cause =
        agent->member ? rd_kafka_send_offsets_to_transaction(agent->producer, agent->offsets, agent->member, -1)
                      : rd_kafka_begin_transaction(agent->producer);
    if (agent->member && !cause) {
        cause = insist(agent, rd_kafka_commit_transaction);
        return cause ? give_up(agent, cause) : TRANSACTION_COMMITTED;
    }
    if (rd_kafka_error_is_fatal(cause)) {
        return give_up(agent, cause);
    }
    bool refused = false;
    if (agent->member || rd_kafka_error_txn_requires_abort(cause)) {
        refused = advise_on(agent->settings, cause, &agent->why);
    } else {
        rd_kafka_error_destroy(cause);
        fail(&agent->why, "this worker's partitions have changed");
    }
    cause = insist(agent, rd_kafka_abort_transaction);
    if (cause && !refused) {
        return give_up(agent, cause);
    }
    rd_kafka_error_destroy(cause);
    return refused ? TRANSACTION_REFUSED : TRANSACTION_ABORTED;
}

static void forget_order(transactor *agent) {
    rd_kafka_topic_partition_list_destroy(agent->offsets);
    if (agent->member) {
        rd_kafka_consumer_group_metadata_destroy(agent->member);
    }
}

static void *serve(void *argument) {
    transactor *agent = argument;
    pthread_setname_np(pthread_self(), "transactor");
    for (;;) {
        if (atomic_exchange(&agent->ordered, false)) {
            const transaction_outcome outcome = end_transaction(agent);
            forget_order(agent);
            agent->outcome = outcome;
            waker_ring(agent->bell);
        } else if (agent->stopping) {
            return NULL;
        } else {
            waker_wait(&agent->order, -1, -1);
        }
    }
}

transactor *transactor_new(kafka_client *producer, waker *bell, failure *error) {
    transactor *agent = calloc(1, sizeof *agent);
    if (!agent) {
        fail_memory(error);
        return NULL;
    }
    agent->producer = client_handle(producer);
    agent->settings = client_cluster(producer)->settings;
    agent->bell = bell;
    if (waker_open(&agent->order, error) &&
        (!pthread_create(&agent->thread, NULL, serve, agent) || fail(error, "cannot start a thread"))) {
        return agent;
    }
    waker_close(&agent->order);
    free(agent);
    return NULL;
}

void transactor_free(transactor *agent) {
    if (agent) {
        agent->stopping = true;
        waker_ring(&agent->order);
        pthread_join(agent->thread, NULL);
        waker_close(&agent->order);
        free(agent);
    }
}

void transactor_end(transactor *agent, rd_kafka_topic_partition_list_t *offsets,
                    rd_kafka_consumer_group_metadata_t *member) {
    agent->offsets = offsets;
    agent->member = member;
    agent->outcome = TRANSACTION_BUSY;
    agent->ordered = true;
    waker_ring(&agent->order);
}

transaction_outcome transactor_poll(transactor *agent, failure *why) {
    const transaction_outcome outcome = agent->outcome;
    if (outcome != TRANSACTION_BUSY && outcome != TRANSACTION_COMMITTED) {
        *why = agent->why;
    }
    return outcome;
}
