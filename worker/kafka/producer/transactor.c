#include "worker/kafka/producer/transactor.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "worker/kafka/client/kafka_errors.h"

/* Short, so that a commit that never ends can be given up. */
enum { CALL_MILLISECONDS = 500, JOIN_SECONDS = 1 };

struct kafka_transactor {
    rd_kafka_t *producer;
    const kafka_settings *settings;
    thread_waker *waker, request;
    pthread_t thread;
    atomic_bool requested, stopping;
    _Atomic transaction_outcome outcome;

    /* These are the thread's from the request to its outcome. */
    rd_kafka_topic_partition_list_t *offsets;
    rd_kafka_consumer_group_metadata_t *member;
    failure why;
};

/* A call that has timed out goes on in the background, and has to be made again until it ends. */
static rd_kafka_error_t *call_until_done(kafka_transactor *transactor, rd_kafka_error_t *(*call)(rd_kafka_t *, int)) {
    rd_kafka_error_t *cause;
    while ((cause = call(transactor->producer, CALL_MILLISECONDS)) && rd_kafka_error_is_retriable(cause) &&
           !transactor->stopping) {
        rd_kafka_error_destroy(cause);
        waker_wait(&transactor->request, -1, 0.01);
    }
    return cause;
}

static transaction_outcome classify_failure(kafka_transactor *transactor, rd_kafka_error_t *cause) {
    return kafka_explain_error(transactor->settings, cause, &transactor->why) ? TRANSACTION_REFUSED
                                                                              : TRANSACTION_BROKEN;
}

static transaction_outcome end_transaction(kafka_transactor *transactor) {
    /* Without offsets to send, a call that cannot succeed is the way to learn what librdkafka has against it. */
    rd_kafka_error_t *cause =
        transactor->member
            ? rd_kafka_send_offsets_to_transaction(transactor->producer, transactor->offsets, transactor->member, -1)
            : rd_kafka_begin_transaction(transactor->producer);
    if (transactor->member && !cause) {
        cause = call_until_done(transactor, rd_kafka_commit_transaction);
        return cause ? classify_failure(transactor, cause) : TRANSACTION_COMMITTED;
    }
    if (rd_kafka_error_is_fatal(cause)) {
        return classify_failure(transactor, cause);
    }
    bool refused = false;
    if (transactor->member || rd_kafka_error_txn_requires_abort(cause)) {
        refused = kafka_explain_error(transactor->settings, cause, &transactor->why);
    } else {
        rd_kafka_error_destroy(cause);
        fail(&transactor->why, "this worker's partitions have changed");
    }
    cause = call_until_done(transactor, rd_kafka_abort_transaction);
    if (cause && !refused) {
        return classify_failure(transactor, cause);
    }
    rd_kafka_error_destroy(cause);
    return refused ? TRANSACTION_REFUSED : TRANSACTION_ABORTED;
}

static void free_request(kafka_transactor *transactor) {
    rd_kafka_topic_partition_list_destroy(transactor->offsets);
    if (transactor->member) {
        rd_kafka_consumer_group_metadata_destroy(transactor->member);
    }
}

static void *serve(void *argument) {
    kafka_transactor *transactor = argument;
    pthread_setname_np(pthread_self(), "transactor");
    for (;;) {
        if (atomic_exchange(&transactor->requested, false)) {
            const transaction_outcome outcome = end_transaction(transactor);
            free_request(transactor);
            transactor->outcome = outcome;
            if (!transactor->stopping) {
                waker_wake(transactor->waker);
            }
        } else if (transactor->stopping) {
            return NULL;
        } else {
            waker_wait(&transactor->request, -1, -1);
        }
    }
}

kafka_transactor *transactor_new(kafka_client *producer, thread_waker *waker, failure *error) {
    kafka_transactor *transactor = calloc(1, sizeof *transactor);
    if (!transactor) {
        fail_memory(error);
        return NULL;
    }
    transactor->producer = client_handle(producer);
    transactor->settings = client_cluster(producer)->settings;
    transactor->waker = waker;
    transactor->outcome = TRANSACTION_COMMITTED;
    if (!waker_open(&transactor->request, error)) {
        free(transactor);
        return NULL;
    }
    if (pthread_create(&transactor->thread, NULL, serve, transactor) != 0) {
        fail(error, "cannot start a thread");
        waker_close(&transactor->request);
        free(transactor);
        return NULL;
    }
    return transactor;
}

bool transactor_free(kafka_transactor *transactor) {
    if (!transactor) {
        return true;
    }
    const bool idle = transactor->outcome != TRANSACTION_BUSY;
    transactor->stopping = true;
    waker_wake(&transactor->request);
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += JOIN_SECONDS;
    if (pthread_timedjoin_np(transactor->thread, NULL, idle ? NULL : &deadline) != 0) {
        pthread_detach(transactor->thread);
        return false;
    }
    waker_close(&transactor->request);
    free(transactor);
    return true;
}

void transactor_end(kafka_transactor *transactor, rd_kafka_topic_partition_list_t *offsets,
                    rd_kafka_consumer_group_metadata_t *member) {
    transactor->offsets = offsets;
    transactor->member = member;
    transactor->outcome = TRANSACTION_BUSY;
    transactor->requested = true;
    waker_wake(&transactor->request);
}

transaction_outcome transactor_poll(kafka_transactor *transactor, failure *why) {
    const transaction_outcome outcome = transactor->outcome;
    if (outcome != TRANSACTION_BUSY && outcome != TRANSACTION_COMMITTED) {
        *why = transactor->why;
    }
    return outcome;
}
