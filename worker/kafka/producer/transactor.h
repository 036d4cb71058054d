/* Ends transactions on a thread of its own: those calls block, for as long as an outage lasts, and the Kafka thread
 * has a group to answer. Nothing may be in flight or be produced while it is busy. */
#ifndef WORKER_KAFKA_PRODUCER_TRANSACTOR_H
#define WORKER_KAFKA_PRODUCER_TRANSACTOR_H

#include "worker/kafka/client/client.h"

typedef struct kafka_transactor kafka_transactor;

typedef enum {
    TRANSACTION_BUSY,
    TRANSACTION_COMMITTED,
    TRANSACTION_ABORTED, /* Certainly not committed, and the producer can go on. */
    TRANSACTION_BROKEN,  /* Only the committed offsets can tell, and the producer is of no more use. */
    TRANSACTION_REFUSED, /* Not committed, and no other will be until the user has changed something. */
} transaction_outcome;

/* `waker` is woken when a transaction has ended. */
kafka_transactor *transactor_new(kafka_client *producer, thread_waker *waker, failure *error);

/* Gives up a commit or an abort that is under way, whose outcome is then unknown. False: a call into librdkafka does
 * not return, so the thread stays until the process ends, and the producer must be abandoned. */
bool transactor_free(kafka_transactor *transactor);

/* Commits the open transaction with these offsets, or aborts it if `member` is NULL. Takes both over. */
void transactor_end(kafka_transactor *transactor, rd_kafka_topic_partition_list_t *offsets,
                    rd_kafka_consumer_group_metadata_t *member);

/* How the last one ended. Unless it is busy or was committed, `why` is filled. */
transaction_outcome transactor_poll(kafka_transactor *transactor, failure *why);

#endif
