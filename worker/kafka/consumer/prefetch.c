/*
 * Keeps what librdkafka has fetched ahead within one budget. librdkafka bounds each partition's queue, but never to
 * less than one of the producer's batches, so its memory grows with the partitions. When more of them have a backlog
 * than the budget has room for, they take turns, and the others are paused.
 *
 * librdkafka tells only how many messages a queue has, so bytes are estimated from the messages that were read.
 */
#include <sys/param.h>

#include "worker/base/clock.h"
#include "worker/kafka/consumer/consumer_state.h"

enum {
    MESSAGE_OVERHEAD = 512,        /* What librdkafka allocates for each message. */
    UNKNOWN_QUEUE_BYTES = 4 << 20, /* Reserved for a partition until its first messages are read. */
};

/* Pausing throws away what was fetched, so a turn ends early only once a full queue's worth has been read. */
static const double TURN_SECONDS = 2, LONGEST_TURN_SECONDS = 15;

/* A rebalance may overtake a resume too, and librdkafka does not tell. After this long without a message it is
 * repeated. */
static const double SILENCE_SECONDS = 60;

static const double NEWEST_SIZE_WEIGHT = 1.0 / 64;

static void set_paused(kafka_consumer *consumer, partition *target, bool paused) {
    partition_list *list = rd_kafka_topic_partition_list_new(1);
    partition_list_add(list, target);
    /* Also before resuming: a rebalance may overtake a pause, and resuming a partition that is not paused rewinds it.
     */
    rd_kafka_pause_partitions(consumer->handle, list);
    if (!paused) {
        rd_kafka_resume_partitions(consumer->handle, list);
    }
    rd_kafka_topic_partition_list_destroy(list);
    target->paused = paused;
    target->turn_changed_at = clock_seconds();
    target->read_since_resume = 0;
}

/* Pausing empties the queue. Fetching resumes after the last message that was taken out of it. */
void prefetch_pause(kafka_consumer *consumer, partition *target) {
    if (!target->paused) {
        set_paused(consumer, target, true);
    }
}

static void update_mean(double *mean, double bytes) {
    *mean = *mean > 0 ? *mean + (bytes - *mean) * NEWEST_SIZE_WEIGHT : bytes;
}

void prefetch_note_message(kafka_consumer *consumer, partition *from, const rd_kafka_message_t *message) {
    if (message->err) {
        from->peak_queue_bytes = 0;
        return;
    }
    const size_t bytes = MESSAGE_OVERHEAD + message->key_len + message->len;
    update_mean(&from->mean_message_bytes, (double)bytes);
    update_mean(&consumer->mean_message_bytes, (double)bytes);
    if (!from->peak_queue_bytes) {
        from->peak_queue_bytes = (size_t)((double)(1 + rd_kafka_queue_length(from->queue)) * from->mean_message_bytes);
    }
    from->peak_queue_bytes = MAX(from->peak_queue_bytes, bytes);
    from->read_since_resume += bytes;
    from->read_since_wake += message->len + 1;
    if (from->read_since_wake >= consumer->options.prefetch_bytes / 4) {
        from->read_since_wake = 0;
        client_wake_fetchers(consumer->client);
    }
}

/* What the partition's queue takes, or will take again after its next fetch. */
static size_t queue_bytes(const kafka_consumer *consumer, partition *each) {
    size_t queued = 0;
    if (each->has_messages && !each->paused) {
        const double mean = each->mean_message_bytes > 0 ? each->mean_message_bytes : consumer->mean_message_bytes;
        const size_t length = rd_kafka_queue_length(each->queue);
        queued = (size_t)((double)length * MAX(mean, (double)MESSAGE_OVERHEAD));
        /* Until one of these is read, the mean is that of other messages. After a huge one, it would have the partition
         * paused again and again before it could read anything. */
        if (!each->read_since_resume) {
            queued = MIN(queued, UNKNOWN_QUEUE_BYTES + length * MESSAGE_OVERHEAD);
        }
    }
    if (each->at_end) {
        return queued;
    }
    if (!each->peak_queue_bytes) {
        return MAX(queued, (size_t)UNKNOWN_QUEUE_BYTES);
    }
    each->peak_queue_bytes = MAX(each->peak_queue_bytes, queued);
    return each->peak_queue_bytes;
}

static bool wants_turn(const kafka_consumer *consumer, const partition *each) {
    return each->paused && each->started && !each->must_seek && !each->leaving && !each->blocked &&
           TAILQ_EMPTY(&each->parked) && !(consumer->options.drain && each->at_end);
}

typedef struct {
    size_t bytes, queues; /* Of the partitions that are not paused. */
    partition *largest;
    partition *finished; /* One that has had its turn. */
    partition *next;     /* The one that has waited longest. */
} prefetch_summary;

static prefetch_summary summarize(const kafka_consumer *consumer, double now) {
    prefetch_summary summary = {0};
    size_t largest = 0;
    partition *each;
    for (size_t i = 0; (each = consumer_partition(consumer, i)); i++) {
        if (wants_turn(consumer, each) && (!summary.next || each->turn_changed_at < summary.next->turn_changed_at)) {
            summary.next = each;
        }
        const size_t bytes = each->paused ? 0 : queue_bytes(consumer, each);
        if (!bytes) {
            continue;
        }
        summary.bytes += bytes;
        summary.queues++;
        if (bytes > largest) {
            largest = bytes;
            summary.largest = each;
        }
        if (!each->at_end &&
            now - each->turn_changed_at > (each->read_since_resume >= bytes ? TURN_SECONDS : LONGEST_TURN_SECONDS)) {
            summary.finished = each;
        }
    }
    return summary;
}

static void end_turn(kafka_consumer *consumer, partition *target) {
    if (target->at_end && !consumer->options.drain) {
        target->at_end = false; /* It has had more since. */
    }
    prefetch_pause(consumer, target);
}

void prefetch_balance(kafka_consumer *consumer) {
    const size_t budget = consumer->options.prefetch_budget;
    const double now = clock_seconds();
    partition *each;
    for (size_t i = 0; (each = consumer_partition(consumer, i)); i++) {
        if (!each->at_end && !each->read_since_resume && !each->has_messages &&
            now - each->turn_changed_at > SILENCE_SECONDS) {
            prefetch_pause(consumer, each);
        }
    }
    prefetch_summary summary = summarize(consumer, now);
    while (summary.bytes > budget && summary.queues > 1) {
        end_turn(consumer, summary.largest);
        summary = summarize(consumer, now);
    }
    bool resumed = false;
    while (summary.next) {
        if (!summary.queues || summary.bytes + queue_bytes(consumer, summary.next) <= budget) {
            set_paused(consumer, summary.next, false);
            resumed = true;
        } else if (summary.finished) {
            end_turn(consumer, summary.finished);
        } else {
            break;
        }
        summary = summarize(consumer, now);
    }
    if (resumed) {
        client_wake_fetchers(consumer->client);
    }
}
